"""How the photos of one `analyze` relate to the rows that earlier runs left in the same folder."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

from avviewer.study.results import Result


def pair_with_earlier(wanted: Sequence[Result], earlier: Sequence[Result]) -> tuple[list[Result | None], list[Result]]:
    """Each wanted row's predecessor, and the rows of other photos. `earlier` has the oldest first."""
    by_file = {result.file: result for result in earlier}
    found = [by_file.pop(result.file, None) for result in wanted]
    by_hash = defaultdict(list)
    for result in by_file.values():
        by_hash[result.photo_hash].append(result)
    # The study keeps no hash of a file that could not be read.
    failures = {result.name: result for result in by_file.values() if not result.inputs and not result.file.exists()}
    for place, result in enumerate(wanted):
        if found[place] is None:
            twins = [twin for twin in by_hash[result.photo_hash] if _has_become(twin, result)]
            if twin := min(twins, key=lambda twin: twin.file.name != result.file.name, default=None):
                by_hash[twin.photo_hash].remove(twin)
                found[place] = by_file.pop(twin.file, None)
            elif failure := failures.get(result.name):
                found[place] = by_file.pop(failure.file, None)
    return found, list(by_file.values())


def free_name(wanted: Result, former: Result | None, taken: Collection[str]) -> str:
    """Its name in results.csv, with no more of its folders than it needs to differ from the other rows."""
    parts = wanted.file.parts[1:]
    names = ["/".join(parts[-count:]) for count in range(1, len(parts) + 1)]
    # Photos from unrelated places have no folder in common, and their whole paths would tell too much.
    shortest = max(names.index(each.name) if each and each.name in names[:-1] else 0 for each in (wanted, former))
    name = next((name for name in names[shortest:] if name not in taken), names[-1])
    while name in taken:  # the same path on two drives
        name = f"~{name}"
    return name


def was_taken_out(result: Result, searched: Collection[Path]) -> bool:
    """Whether this run looked where the row's photo was, and it is gone."""
    return any(result.file.is_relative_to(folder) for folder in searched) and not result.file.exists()


def _has_become(earlier: Result, wanted: Result) -> bool:
    """Whether a photo of the same content was moved or renamed, or is a copy that would give the same row."""
    return not earlier.file.exists() or (earlier.file.name, earlier.inputs) == (wanted.file.name, wanted.inputs)
