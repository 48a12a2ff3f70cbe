"""The files of a results folder. Only what `analyze` wrote, and nobody has changed since, is ever replaced."""

import csv
import itertools
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from avviewer.analysis.columns import Column, names
from avviewer.analysis.row import Row
from avviewer.formats.file_errors import check_replaceable, explain
from avviewer.formats.pairing import same_name
from avviewer.formats.tables import append_row, write_table
from avviewer.photo.find import COHORT, OVERLAYS
from avviewer.photo.read import hash_if_readable
from avviewer.reports.columns import ANALYZED, RESULTS_FILE, own_columns, with_own_columns
from avviewer.reports.page import PAGE
from avviewer.study.results import Result
from avviewer.study.study import Study
from avviewer.vessels.errors import UserError
from avviewer.workflows.cohort.given_details import described_row
from avviewer.workflows.cohort.kept_maps import KeptMaps
from avviewer.workflows.review.details import CONTESTED

MAPS = "labels"
_REPORTS = (*(name for name in ANALYZED if name != RESULTS_FILE), PAGE)  # written when a run ends
_WRITTEN = "written.json"  # the hash of each of those
_PNG_START, _PNG_END = b"\x89PNG\r\n\x1a\n", b"IEND\xaeB`\x82"


class ResultsFolder:
    def __init__(self, study: Study) -> None:
        self.study, self.path = study, study.path.parent
        self.notes: list[str] = []  # for the user
        self.maps, self.tables = KeptMaps(self.path), ANALYZED
        self._taken: set[str] = set()
        self._own_columns: dict[str, Column] = {}
        self._written: dict[str, str] = {}
        self._patients: dict[str, set[str]] = {}  # that tables give to each photo, by its hash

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
        name = next(name for name in names if same_name(name) not in self._taken and not self.has(self.path / name))
        if former and name != former and same_name(former) not in self._taken:
            self.notes.append(f"{former} has been changed, so it was left alone. The new map is {name}.")
        self.reserve([name])
        return name

    def expect(self, results: Sequence[Result]) -> None:
        """These are to be the rows. The user's own columns follow ours in results.csv."""
        self._patients = defaultdict(set)
        for result in (each for each in results if each.photo_hash and each.details.patient):
            self._patients[result.photo_hash].add(result.details.patient)
        self._own_columns = own_columns(heading for result in results for heading, _ in result.details.others)
        self.tables = with_own_columns(ANALYZED, self._own_columns.values())

    def row(self, result: Result) -> Row:
        own = {self._own_columns[heading].name: cell for heading, cell in result.details.others}
        row = described_row(self.study.results.cells(result.name), result.details)
        if self.withholds(result) and row["status"] != "unreadable":
            row = {name: row.get(name) for name in ("photo", "labels", "patient", "eye", "visit")}
            row |= {"status": "withheld", "reason": CONTESTED}
        return row | own

    def withholds(self, result: Result) -> bool:
        return len(self._patients.get(result.photo_hash, ())) > 1

    def set_aside(self, result: Result, taken: Collection[str]) -> Result:
        """Give another name to the row and the map of a photo whose file holds another one now."""
        name = PurePosixPath(result.name)
        free = (str(name.with_stem(f"{name.stem}~{number}")) for number in itertools.count(1))
        renamed = result._replace(name=next(each for each in free if each not in taken))
        if not self.holds_map(result):
            return renamed
        labels = self.name_map(Path(result.labels).stem)
        (self.path / result.labels).rename(self.path / labels)
        self._taken.discard(same_name(result.labels))
        return renamed._replace(labels=labels)

    def write_table(self, results: Iterable[Result]) -> None:
        write_table(self.path / RESULTS_FILE, names(self.tables[RESULTS_FILE]), map(self.row, results))

    def append_row(self, result: Result) -> None:
        # A spreadsheet that has the table open may lock it. The row is safe in the study, and is written at the end.
        with suppress(PermissionError):
            append_row(self.path / RESULTS_FILE, names(self.tables[RESULTS_FILE]), self.row(result))

    def write_report(self, name: str, rows: Iterable[Row]) -> None:
        write_table(self.path / name, names(self.tables[name]), rows)
        self._note_written(name)

    def write_map(self, result: Result, content: bytes) -> None:
        (self.path / result.labels).write_bytes(content)

    def write_page(self, page: str) -> None:
        (self.path / PAGE).write_text(page, encoding="utf-8", errors="replace")
        self._note_written(PAGE)

    def set_edited_table_aside(self) -> None:
        table = self.path / RESULTS_FILE
        if not table.is_file():
            return
        if written := self.study.settings.analyzed_table_hash:
            edited = hash_if_readable(table) != written
        else:  # a killed run, or the first release
            edited = not self._holds_only_ours(table)
        if edited:
            self._keep_edited(table)

    def clear_reports(self) -> None:
        """Should this run stop, those of the last one must not pass for its own."""
        written = self.maps.recall(_WRITTEN) or {}
        for path in (self.path / name for name in _REPORTS):
            if path.is_file() and hash_if_readable(path) == written.get(path.name):
                path.unlink()
            elif self.has(path):
                self._keep_edited(path)

    @staticmethod
    def has(path: Path) -> bool:
        return path.is_symlink() or path.exists()

    def _holds_only_ours(self, table: Path) -> bool:
        """Whether each of its cells is what the study has for it."""
        results = {result.name: result for result in self.study.results.all()}
        self.expect([result for result in results.values() if result.listed])
        headings = set(names(self.tables[RESULTS_FILE]))
        with suppress(csv.Error), table.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            header, *rows = ([cell.removeprefix("'") for cell in row] for row in [*csv.reader(file)] or [[]])
            return set(header) <= headings and all(self._is_ours(header, row, results) for row in rows if row)
        return False

    def _is_ours(self, header: list[str], cells: list[str], results: Mapping[str, Result]) -> bool:
        own = self.row(results[cells[0]]) if cells[0] in results else {}
        written = ("" if own.get(heading) is None else str(own[heading]).removeprefix("'") for heading in header)
        return all(cell in ("", ours) for cell, ours in itertools.zip_longest(cells, written, fillvalue=""))

    def _keep_edited(self, path: Path) -> None:
        paths = (path.with_stem(f"{path.stem} edited {number}") for number in itertools.count(1))
        kept = path.rename(next(each for each in paths if not self.has(each)))
        self.notes.append(f"{path.name} has been changed, so it was kept as {kept.name}.")

    def _note_written(self, name: str) -> None:
        self._written[name] = hash_if_readable(self.path / name)
        self.maps.remember(_WRITTEN, self._written)


@contextmanager
def results_folder(out: Path) -> Iterator[ResultsFolder]:
    """Raises UserError, before anything is written, where a table or pictures of someone else's are in the way.

    Also where one of our files is open in another program: at once for a table, and else when its turn comes.
    """
    if not (out / COHORT).exists():
        _refuse_if_in_use(out)
    out.mkdir(parents=True, exist_ok=True)
    with Study(out / COHORT, create=True) as study, _explained():
        if study.settings.analyzed_zone is None:
            _refuse_if_in_use(out)
        check_replaceable(out / name for name in (RESULTS_FILE, *_REPORTS))
        (out / MAPS).mkdir(exist_ok=True)
        folder = ResultsFolder(study)
        folder.set_edited_table_aside()
        folder.clear_reports()
        study.settings.analyzed_table_hash = ""
        try:
            yield folder
        finally:
            study.settings.analyzed_table_hash = hash_if_readable(out / RESULTS_FILE)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(f"{explain(error)} The photos that are done will not be analyzed again.") from error


def _refuse_if_in_use(out: Path) -> None:
    for path in (out / name for name in (RESULTS_FILE, MAPS, *_REPORTS, OVERLAYS)):
        if path.is_file() or any(path.glob("[!.]*")):
            raise UserError(
                f"{out} already holds {path.name}, which the results would overwrite."
                f" Choose another folder, such as {out / 'results'}."
            )


def _is_cut_short(content: bytes) -> bool:
    return _PNG_START.startswith(content[: len(_PNG_START)]) and _PNG_END not in content
