"""Which photo each later photo of an eye is compared with, for changes.csv."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from avviewer.analysis.follow_up import compare
from avviewer.analysis.row import Row
from avviewer.reports.change_rows import change_row
from avviewer.study.map_files import read_map
from avviewer.workflows.rules.visits import eye_series

_STATUSES = {
    "ungradable": "is ungradable",
    "unreadable": "could not be read",
    "withheld": "has its results withheld",
}
_NO_MAP = "has no stored vessels, and must be analyzed again"
_NOT_THE_FIRST = "The baseline is this eye's first photo that can be measured, and not its very first."


class Shot(NamedTuple):
    """A photo, as far as the comparison needs it."""

    name: str  # with the next three, as the user knows them, since they decide the order
    patient: str
    eye: str
    visit: str
    row_name: str  # as the tables call it
    eye_found: str
    status: str
    map: Path | None  # written by `map_bytes`

    @classmethod
    def of(cls, row: Row, stored: Path | None) -> "Shot":
        columns = ("photo", "patient", "eye", "visit", "photo", "eye_found", "status")
        return cls._make((*(str(row.get(column) or "") for column in columns), stored))

    @property
    def problem(self) -> str:
        return _STATUSES.get(self.status, "" if self.map else _NO_MAP)


class Pair(NamedTuple):
    baseline: Shot
    later: Shot
    note: str = ""

    def row(self, compared: Row) -> Row:
        reason = f"{compared['reason']} {self.note}".strip()
        return compared | {"photo": self.later.row_name, "baseline": self.baseline.row_name, "reason": reason}


def later_pairs(shots: Iterable[Shot]) -> list[Pair]:
    """One for each photo but an eye's first. Where that cannot be measured, the first that can takes its place."""
    pairs = []
    for first, *later in eye_series(shots, lambda shot: shot.eye_found).values():
        baseline = first
        for shot in later:
            pairs.append(Pair(baseline, shot, "" if baseline is first else _NOT_THE_FIRST))
            if baseline.problem and not shot.problem:
                baseline = shot
    return pairs


def compare_pair(pair: Pair) -> Row:
    """The cells that follow from the two maps."""
    maps = []
    for shot, which in ((pair.later, "later"), (pair.baseline, "first")):
        if shot.problem or not shot.map or (vessels := read_map(shot.map)) is None:
            return {"reason": f"The {which} photo {shot.problem or _NO_MAP}."}
        maps.append(vessels)
    return change_row(compare(maps[1], maps[0]))
