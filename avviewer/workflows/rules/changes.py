"""Which photo each later photo of an eye is compared with, for changes.csv."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from avviewer.analysis.follow_up import compare
from avviewer.analysis.row import Row
from avviewer.photo.details import When
from avviewer.reports.change_rows import change_row
from avviewer.study.map_files import read_map
from avviewer.workflows.rules.visits import contradiction, eye_series, is_before, why_unordered

_STATUSES = {
    "ungradable": "is ungradable",
    "unreadable": "could not be read",
    "withheld": "has its results withheld",
}
_NO_MAP = "has no stored vessels, and must be analyzed again"
GIVE_AN_ORDER = "Give their dates in a table, or set their order in the window (F3)."
_NOT_THE_FIRST = "The baseline is this eye's first photo of this modality that can be measured, and not its very first."


class Shot(NamedTuple):
    """A photo, as far as the comparison needs it."""

    name: str  # with the next three, as the user knows them
    patient: str
    eye: str
    when: When
    row_name: str  # as the tables call it
    eye_found: str
    status: str
    map: Path | None  # written by `map_bytes`
    modality: str = ""

    @classmethod
    def of(cls, row: Row, when: When, stored: Path | None) -> "Shot":
        columns = ("photo", "patient", "eye", "eye_found", "status", "modality")
        name, patient, eye, eye_found, status, modality = (str(row.get(column) or "") for column in columns)
        return cls(name, patient, eye, when, name, eye_found, status, stored, modality)

    @property
    def problem(self) -> str:
        return _STATUSES.get(self.status, "" if self.map else _NO_MAP)


class Pair(NamedTuple):
    baseline: Shot
    later: Shot
    note: str = ""

    def row(self, compared: Row) -> Row:
        has_change = any(column.endswith("_pct") for column in compared)
        if has_change and (doubt := why_unordered(self.baseline.when, self.later.when)):
            compared = {"same_eye": compared["same_eye"], "reason": f"{doubt} {GIVE_AN_ORDER}"}
        notes = (str(compared["reason"]), self.note, contradiction(self.baseline.when, self.later.when))
        reason = " ".join(filter(None, notes))
        return compared | {"photo": self.later.row_name, "baseline": self.baseline.row_name, "reason": reason}


def later_pairs(shots: Iterable[Shot]) -> list[Pair]:
    """One for each photo but an eye's first: with the first earlier one of its modality that can be measured."""
    pairs = []
    for first, *later in eye_series(shots, lambda shot: shot.eye_found).values():
        for shot in later:
            earlier = [each for each in (first, *later) if is_before(each.when, shot.when)] or [first]
            measurable = [each for each in earlier if not each.problem] or earlier
            baseline = next((each for each in measurable if each.modality == shot.modality), measurable[0])
            pairs.append(Pair(baseline, shot, "" if baseline is earlier[0] else _NOT_THE_FIRST))
    return pairs


def compare_pair(pair: Pair) -> Row:
    """The cells that follow from the two maps."""
    maps = []
    for shot, which in ((pair.later, "later"), (pair.baseline, "first")):
        if shot.problem or not shot.map or (vessels := read_map(shot.map)) is None:
            return {"reason": f"The {which} photo {shot.problem or _NO_MAP}."}
        maps.append(vessels)
    return change_row(compare(maps[1], maps[0]))
