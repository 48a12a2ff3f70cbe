"""The files of a results folder. Only what `analyze` wrote, and nobody has changed since, is ever replaced."""

import itertools
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from avviewer.analysis.row import COLUMNS, Row
from avviewer.formats.own_folders import COHORT
from avviewer.formats.pairing import same_name
from avviewer.formats.tables import append_row, write_table
from avviewer.photo.read import hash_if_readable
from avviewer.study.results import Result
from avviewer.study.study import Study
from avviewer.vessels.errors import UserError

TABLE, MAPS = "results.csv", "labels"
_PNG_START, _PNG_END = b"\x89PNG\r\n\x1a\n", b"IEND\xaeB`\x82"


class ResultsFolder:
    def __init__(self, study: Study) -> None:
        self.study, self.path = study, study.path.parent
        self.notes: list[str] = []  # for the user
        self._taken: set[str] = set()

    def holds_map(self, result: Result) -> bool:
        """Whether the row's map is still as it was written."""
        return bool(result.labels) and hash_if_readable(self.path / result.labels) == result.labels_hash

    def remove_map(self, result: Result) -> None:
        path = self.path / result.labels
        if not path.is_file():
            return
        if self.holds_map(result) or _is_cut_short(path.read_bytes()):
            path.unlink()

    def reserve(self, labels: Iterable[str]) -> None:
        self._taken.update(same_name(name) for name in labels)

    def name_map(self, stem: str, former: str = "") -> str:
        """Reserve the first name that neither another row nor any file has."""
        numbered = (f"{MAPS}/{stem}~{number}.png" for number in itertools.count(1))
        names = itertools.chain([former] if former else [], [f"{MAPS}/{stem}.png"], numbered)
        name = next(name for name in names if same_name(name) not in self._taken and not self._exists(name))
        if former and name != former and same_name(former) not in self._taken:
            self.notes.append(f"{former} has been changed, so it was left alone. The new map is {name}.")
        self.reserve([name])
        return name

    def write_table(self, rows: Iterable[Row]) -> None:
        write_table(self.path / TABLE, COLUMNS, rows)

    def append_row(self, row: Row) -> None:
        # A spreadsheet that has the table open may lock it. The row is safe in the study, and is written at the end.
        with suppress(PermissionError):
            append_row(self.path / TABLE, COLUMNS, row)

    def set_edited_table_aside(self) -> None:
        table = self.path / TABLE
        if not table.is_file():
            return
        if written := self.study.settings.analyzed_table_hash:
            edited = hash_if_readable(table) != written
        else:  # a killed run, or an earlier release: only the header can tell
            with table.open(encoding="utf-8-sig", errors="replace") as file:
                edited = not set(file.readline().strip().split(",")) <= set(COLUMNS)
        if edited:
            names = (f"results edited {number}.csv" for number in itertools.count(1))
            kept = table.rename(self.path / next(name for name in names if not self._exists(name)))
            self.notes.append(f"{TABLE} has been changed, so it was kept as {kept.name}.")

    def _exists(self, name: str) -> bool:
        return (self.path / name).is_symlink() or (self.path / name).exists()


@contextmanager
def results_folder(out: Path) -> Iterator[ResultsFolder]:
    """Raises UserError, before anything is written, where a table or maps of someone else's are in the way."""
    if not (out / COHORT).exists():
        _refuse_if_in_use(out)
    out.mkdir(parents=True, exist_ok=True)
    with Study(out / COHORT, create=True) as study:
        if study.settings.analyzed_zone is None:
            _refuse_if_in_use(out)
        (out / MAPS).mkdir(exist_ok=True)
        folder = ResultsFolder(study)
        folder.set_edited_table_aside()
        study.settings.analyzed_table_hash = ""
        try:
            yield folder
        finally:
            study.settings.analyzed_table_hash = hash_if_readable(out / TABLE)


def _refuse_if_in_use(out: Path) -> None:
    for path in (out / TABLE, out / MAPS):
        if path.is_file() or any(path.glob("[!.]*")):
            raise UserError(
                f"{out} already holds {path.name}, which the results would overwrite."
                f" Choose another folder, such as {out / 'results'}."
            )


def _is_cut_short(content: bytes) -> bool:
    return _PNG_START.startswith(content[: len(_PNG_START)]) and _PNG_END not in content
