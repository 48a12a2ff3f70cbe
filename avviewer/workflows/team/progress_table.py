"""How far each grader has come with each photo, as far as the one who asks may know."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from avviewer.analysis.columns import names
from avviewer.analysis.row import Row
from avviewer.formats.tables import write_table
from avviewer.reports.columns import PROGRESS
from avviewer.study.photos import PhotoId, PhotoRecord
from avviewer.study.readings import FIRST, REFERENCE, Work
from avviewer.study.study import Study
from avviewer.vessels.reading import State
from avviewer.workflows.rules.grading import study_rules
from avviewer.workflows.rules.masking import coordinates, masked_photos
from avviewer.workflows.rules.truth import Standing


class Status(StrEnum):
    """Of a photo, the most urgent first."""

    CONFLICT = "conflict"
    COMPARING = "comparing…"
    WAITING = "awaiting readings"
    NOT_BEGUN = "not begun"
    MASKED = "hidden from you"
    READ_ONCE = "read once"
    AGREED = "agreed"
    ADJUDICATED = "adjudicated"


class ProgressCell(NamedTuple):
    """One grader's first reading of one photo."""

    state: str = ""
    finished: bool = False
    seconds: float | None = None
    edits: int | None = None
    note: str = ""


@dataclass
class PhotoRow:
    photo: PhotoRecord
    status: Status
    cells: list[ProgressCell]  # by grader


class Total(NamedTuple):
    grader: str
    finished: int
    begun: int
    repeats: int  # that are finished
    seconds: float
    edits: int


@dataclass(frozen=True)
class ProgressTable:
    totals: list[Total]
    rows: list[PhotoRow]
    photos: int
    masked: int  # of the photos


def progress_table(study: Study) -> ProgressTable:
    """Opens no map. Photos with several finished readings are left as comparing, for `compared_status`."""
    work, photos, masked = study.readings.work(), study.photos.all(), masked_photos(study)
    by_grader: dict[str, list[Work]] = defaultdict(list)
    by_photo: dict[PhotoId, list[Work]] = defaultdict(list)
    for each in work:
        if each.key.round != REFERENCE:
            by_grader[each.key.grader].append(each)
        by_photo[each.key.photo].append(each)
    graders = [name for name in study.readings.graders() if not coordinates(study, name) or name in by_grader]
    rules, rows = study_rules(study), []
    # Beside the names of the photos, a grader's own states would tell which ones come up again.
    for photo in () if rules.coded and masked else photos:
        readings, hidden = by_photo.get(photo.id, []), photo.id in masked
        firsts = {each.key.grader: each for each in readings if each.key.round == FIRST}  # the latest variant
        cells = [_cell(firsts.get(name), hidden and name != study.grader) for name in graders] if firsts else []
        status = _status(readings, rules.readings_needed, hidden)
        rows.append(PhotoRow(photo, status, cells or [ProgressCell()] * len(graders)))
    return ProgressTable([_total(name, by_grader[name]) for name in graders], rows, len(photos), len(masked))


def compared_status(standing: Standing) -> Status:
    if standing.disputed:
        return Status.CONFLICT
    if standing.reading is None:
        return Status.WAITING
    return Status.ADJUDICATED if standing.reading.key.round == REFERENCE else Status.AGREED


def write_progress(table: ProgressTable, rows: Iterable[PhotoRow], path: Path) -> None:
    """One line for each photo and grader."""
    lines: list[Row] = []
    for row in rows:
        for total, cell in zip(table.totals, row.cells, strict=True):
            seconds = None if cell.seconds is None else round(cell.seconds)
            of_photo = (row.photo.name, row.photo.patient, row.status)
            cells = (*of_photo, total.grader, cell.state or State.NEW, seconds, cell.edits, cell.note)
            lines.append(Row(zip(names(PROGRESS), cells, strict=True)))
    write_table(path, names(PROGRESS), lines)


def _cell(work: Work | None, masked: bool) -> ProgressCell:
    if work is None:
        return ProgressCell()
    finished = work.state.finished
    if masked:
        return ProgressCell("finished" if finished else State.IN_PROGRESS, finished)
    reason = work.reason if work.state is State.UNGRADABLE else ""
    return ProgressCell(work.state, finished, work.seconds, work.edits, " · ".join(filter(None, (reason, work.note))))


def _status(readings: list[Work], needed: int, masked: bool) -> Status:
    if not readings:
        return Status.NOT_BEGUN
    rounds = Counter(each.key.round for each in readings if each.state.finished or each.key.variant)
    if rounds[FIRST] > 1 or any(each.key.round == REFERENCE or each.key.variant for each in readings):
        return Status.MASKED if masked else Status.COMPARING
    return Status.READ_ONCE if rounds[FIRST] >= needed else Status.WAITING


def _total(grader: str, work: list[Work]) -> Total:
    latest = {each.key[:3]: each for each in work}.values()
    counts = Counter((each.key.round == FIRST, each.state.finished) for each in latest)
    seconds, edits = sum(each.seconds for each in latest), sum(each.edits for each in latest)
    return Total(grader, counts[True, True], counts[True, False], counts[False, True], seconds, edits)
