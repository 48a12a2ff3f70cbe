"""What the AVR is in eyes that were graded normal, and where one eye or one patient stands among them.

Published values do not carry over between programs, so a reference holds only for the method that measured it.
"""

import json
import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cache
from statistics import NormalDist, fmean, stdev
from typing import NamedTuple

from avviewer.assets import asset
from avviewer.measure.calibers.avr import METHOD_VERSION, Calibers, Ratio, measure_calibers
from avviewer.measure.calibers.zone import Zone
from avviewer.vessels.errors import UserError
from avviewer.vessels.modality import Modality
from avviewer.vessels.vessel_map import VesselMap

SHIPPED = "reference.json"  # `python -m benchmarks.reference DATA --store` writes it
SUFFIX, MOST_BYTES = ".avreference", 10_000
LEAST_EYES, _LEAST_PAIRS = 30, 15  # with fewer, an SD is off by over an eighth
_USUAL = (0.25, 0.75)  # the share of normal eyes that lie lower, for an AVR that is like most
_USUAL_PAIRS = 0.9


class MeasuredEye(NamedTuple):
    patient: str
    side: str  # OD or OS, or empty
    avr: float


@dataclass(frozen=True)
class Reference:
    """A normal distribution, which is all that it tells of its eyes."""

    name: str
    modality: str
    method: int
    eyes: int
    mean: float
    deviation: float
    pair_deviation: float  # of the difference between a patient's two eyes; 0 where too few had both

    @classmethod
    def of(cls, name: str, modality: Modality, measured: Iterable[MeasuredEye]) -> "Reference":
        """An eye counts once, with its first photo. Raises UserError for too few."""
        patients = defaultdict[str, dict[str, float]](dict)
        for each in measured:
            patients[each.patient].setdefault(each.side, each.avr)
        avrs = [avr for eyes in patients.values() for avr in eyes.values()]
        if len(avrs) < LEAST_EYES:
            raise UserError(
                f"A reference needs {LEAST_EYES} different eyes with an AVR, and these photos have {len(avrs)}."
            )
        squares = [(eyes["OD"] - eyes["OS"]) ** 2 for eyes in patients.values() if {"OD", "OS"} <= eyes.keys()]
        between = math.sqrt(fmean(squares)) if len(squares) >= _LEAST_PAIRS else 0
        figures = (round(each, 4) for each in (fmean(avrs), stdev(avrs), between))
        return cls(name, modality.value, METHOD_VERSION, len(avrs), *figures)._checked()

    @classmethod
    def from_text(cls, text: str | bytes) -> "Reference":
        try:
            return cls(**json.loads(text))._checked()
        except (TypeError, ValueError, RecursionError) as error:
            raise UserError("This is not a reference from AV Viewer, or it is damaged.") from error

    def to_text(self) -> str:
        return json.dumps(asdict(self), indent=1) + "\n"

    def ratio_of(self, vessels: VesselMap, calibers: Calibers) -> Ratio | None:
        """Zone B's, if it can be held against this: the same kind of photo, measured by the same method."""
        comparable = vessels.modality == self.modality and self.method == METHOD_VERSION and not vessels.earlier_widths
        if calibers.ratio is None or not comparable:
            return None
        return calibers.ratio if calibers.zone is Zone.B else measure_calibers(vessels).ratio

    def share_lower(self, avr: float) -> float:
        return NormalDist(self.mean, self.deviation).cdf(avr)

    def avr_at(self, share_lower: float) -> float:
        return NormalDist(self.mean, self.deviation).inv_cdf(share_lower)

    def sentence(self, ratio: Ratio) -> str:
        share = self.share_lower(ratio.avr)
        if _USUAL[0] <= share <= _USUAL[1]:
            return "Like most eyes that were graded normal."
        if share < _USUAL[0]:
            word, beyond, at_least = "Lower", 1 - share, 1 - self.share_lower(ratio.high)
        else:
            word, beyond, at_least = "Higher", share, self.share_lower(ratio.low)
        tenths, sure_tenths = (min(math.floor(10 * each), 9) for each in (beyond, at_least))
        if sure_tenths == tenths:
            allowance = ", over all of its range"
        else:
            allowance = (
                f"; given its range, at least {sure_tenths} of 10"
                if sure_tenths > 5
                else ", but the measurement is too uncertain to be sure"
            )
        return f"{word} than in {tenths} of 10 eyes that were graded normal{allowance}."

    def about_pair(self, first: Ratio, second: Ratio) -> str:
        """Empty if it knows no pairs."""
        if not self.pair_deviation:
            return ""
        difference = abs(first.avr - second.avr)
        usual = difference <= NormalDist(0, self.pair_deviation).inv_cdf((1 + _USUAL_PAIRS) / 2)
        verdict = "which is not unusual for normal pairs" if usual else "more than in 9 of 10 normal pairs"
        return f"The two eyes' AVRs differ by {abs(round(first.avr, 2) - round(second.avr, 2)):.2f}, {verdict}."

    @property
    def origin(self) -> str:
        return f"Reference: {self.name}, {self.eyes} eyes, AVR {self.mean:.2f} ± {self.deviation:.2f}."

    def _checked(self) -> "Reference":
        worded = isinstance(self.name, str) and isinstance(self.eyes, int) and self.modality in tuple(Modality)
        if not (worded and 0.2 < self.mean < 2 and 0.005 < self.deviation < 0.5 and 0 <= self.pair_deviation < 0.5):
            raise UserError("These figures are not those of a group of eyes, so they make no reference.")
        return self


@cache
def shipped_reference() -> Reference:
    return Reference.from_text(asset(SHIPPED).read_bytes())
