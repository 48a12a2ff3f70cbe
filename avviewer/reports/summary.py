"""What a cohort's page tells, gathered from its rows one at a time."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from avviewer.analysis.row import Row
from avviewer.vessels.landmarks import Side, eye_contradiction

MOST_SHOWN = 12  # doubtful photos
_MEASURES = ("avr", "avr_c", "crae_px", "crve_px", "crae_um", "crve_um", "quality")
_CHANGES = ("artery_change_pct", "vein_change_pct", "avr_change_pct")
_SETTINGS = ("model", "zone", "avr_method", "um_source", "state", "status", "modality")


class Doubtful(NamedTuple):
    rank: tuple[int, float]  # the most doubtful is the least
    photo: str
    why: str


class CohortSummary:
    def __init__(self, results: Iterable[Row], changes: Iterable[Row]) -> None:
        self.photos = 0
        self.left_out = Counter[str]()  # photos without an AVR, by reason
        self.patients: set[str] = set()  # with an AVR
        self.values: dict[str, list[float]] = {name: [] for name in (*_MEASURES, *_CHANGES)}
        # The same again, since those of two modalities must not be pooled.
        self.by_modality: dict[str, dict[str, list[float]]] = defaultdict(lambda: {name: [] for name in self.values})
        self._modalities: dict[object, str] = {}  # by photo
        self.settings: dict[str, Counter[str]] = defaultdict(Counter)  # of the photos with an AVR, by column
        self.um_per_px: list[float] = []
        self.with_hubbard = 0
        self.later_photos = 0
        self.not_compared = Counter[str]()
        self._doubtful: dict[str, Doubtful] = {}
        for row in results:
            self._add_result(row)
        for row in changes:
            self._add_change(row)

    @property
    def measured(self) -> int:
        return len(self.values["avr"])

    @property
    def doubtful(self) -> list[Doubtful]:
        return sorted(self._doubtful.values())

    def _add_result(self, row: Row) -> None:
        self.photos += 1
        _add_values(self.values, row, _MEASURES)
        self._modalities[row["photo"]] = modality = str(row.get("modality") or "")
        _add_values(self.by_modality[modality], row, _MEASURES)
        photo, found = str(row["photo"]), Side(str(row["eye_found"])) if row.get("eye_found") else None
        contradiction = eye_contradiction(str(row.get("eye")), found)
        if not row.get("avr"):
            reason = str(row.get("reason") or "No reason was given.")
            self.left_out[_kind_of(str(row["status"]), reason.removesuffix(contradiction).strip())] += 1
            if row["status"] not in ("unreadable", "withheld") and row.get("state") != "ungradable":
                self._doubt(3, -float(row.get("quality") or 0), photo, reason)
            return
        self.patients.update(map(str, filter(None, [row.get("patient")])))
        for column in _SETTINGS:
            self.settings[column][str(row.get(column) or "")] += 1
        if row.get("crae_um"):
            self.um_per_px.append(float(row["crae_um"] or 0) / float(row["crae_px"] or 1))
        self.with_hubbard += bool(row.get("artery_hubbard_um"))
        low, avr, high = (float(row.get(column) or 0) for column in ("avr_low", "avr", "avr_high"))
        if contradiction:
            self._doubt(1, 0, photo, contradiction)
        elif row.get("settled") == "no" and row.get("state") not in ("accepted", "checked"):
            self._doubt(2, low - high, photo, f"AVR {avr:.2f} ({low:.2f}–{high:.2f}). It is not settled.")

    def _add_change(self, row: Row) -> None:
        self.later_photos += 1
        _add_values(self.values, row, _CHANGES)
        _add_values(self.by_modality[self._modalities.get(row["photo"], "")], row, _CHANGES)
        if row.get("avr_change_pct") is None:
            self.not_compared[str(row["reason"]).partition(". ")[0].rstrip(".") + "."] += 1
        if row.get("same_eye") == "no":
            self._doubt(0, 0, str(row["photo"]), f"Its vessels do not match those of {row['baseline']}.")

    def _doubt(self, kind: int, order: float, photo: str, why: str) -> None:
        self._doubtful[photo] = Doubtful((kind, order), photo, why)


def _add_values(values: dict[str, list[float]], row: Row, columns: Iterable[str]) -> None:
    for column in columns:
        if isinstance(value := row.get(column), int | float):
            values[column].append(value)


def _kind_of(status: str, reason: str) -> str:
    """The reason without what differs from photo to photo."""
    if status == "unreadable":
        return "The photo or its label map cannot be read or used."
    reason = re.sub(r"There is too little \w+ for some of its measures\.", "", reason).strip() or reason
    reason = re.sub(r"^Measured although it was refused: .*?\. ", "", reason)
    return re.sub(r" \(arteries: [^)]*\)", "", re.sub(r"^Only \d+% of", "Too little of", reason))
