"""How the photos of one `analyze` relate to the rows that earlier runs left in the same folder."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from avviewer.align.alignment import align
from avviewer.photo.details import Details
from avviewer.study.copies import Claim
from avviewer.study.results import Result
from avviewer.workflows.cohort.results_folder import ResultsFolder


def pair_with_earlier(
    wanted: Sequence[Result], earlier: Sequence[Result], have_patients: Collection[str]
) -> tuple[list[Result | None], list[Result]]:
    """Each wanted row's predecessor, and the rows of other photos. `earlier` has the oldest first.

    A row goes with its photo's content. Another photo under the same name takes its place only if it is nobody's:
    `have_patients` holds the hashes of those that are somebody's.
    """
    left = {(result.file, result.photo_hash): result for result in earlier}
    found = [left.pop((result.file, result.photo_hash), None) for result in wanted]
    now, by_hash = {result.file: result.photo_hash for result in wanted}, defaultdict(list)
    for result in left.values():
        by_hash[result.photo_hash].append(result)
    for place, result in enumerate(wanted):
        twins = [] if found[place] else [twin for twin in by_hash[result.photo_hash] if _has_become(twin, result, now)]
        if twin := min(twins, key=lambda twin: twin.file.name != result.file.name, default=None):
            by_hash[twin.photo_hash].remove(twin)
            found[place] = left.pop((twin.file, twin.photo_hash))
    nobodys = {each.file: each for each in left.values() if not each.inputs or each.photo_hash not in have_patients}
    # The study keeps no hash of a file that could not be read.
    failures = {each.name: each for each in nobodys.values() if not each.inputs and not each.file.exists()}
    for place, result in enumerate(wanted):
        if found[place] is None and (former := nobodys.get(result.file) or failures.get(result.name)):
            found[place] = left.pop((former.file, former.photo_hash), None)
    return found, list(left.values())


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


def described_alike(replaced: Sequence[Result], said: Details, said_before: Details) -> Result | None:
    """The earlier photo of a file, if the table's row for that file may be left over from it."""

    def is_said(details: Details) -> bool:
        return all(getattr(details, name) == getattr(said, name) for name in Claim._fields)

    if said_before.patient and is_said(said_before):
        return None
    return next((each for each in reversed(replaced) if is_said(each.details)), None)


def is_another_version(folder: ResultsFolder, earlier: Result, present: Result) -> bool:
    """Whether both files state the same and show the same eye, as when a photo was saved or taken again."""
    old, new = (folder.study.results.cells(each.name) for each in (earlier, present))
    first, second = folder.maps.map(earlier), folder.maps.map(present)
    state_the_same = all(old.get(name, "") == new.get(name, "") for name in ("patient", "visit"))
    return bool(state_the_same and first and second and align(first, second))


def _has_become(earlier: Result, wanted: Result, now: Mapping[Path, str]) -> bool:
    """Whether a photo of the same content was moved or renamed, or is a copy that would give the same row."""
    if earlier.file in now or not earlier.file.exists():
        return True
    return (earlier.file.name, earlier.inputs) == (wanted.file.name, wanted.inputs)
