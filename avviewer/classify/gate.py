"""Whether a candidate model may take over from the one in use. The test may be made anew after every patient."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from avviewer.classify.mistakes import Mistakes
from avviewer.vessels.arrays import Floats

# The gate's policy. The first risk and the least share gained were set on GAVE (benchmarks.gate, benchmarks.clinic).
LEAST_PATIENTS, MOST_PATIENTS = 3, 40
_PATIENTS_TO_GIVE_UP = 6
# Of passing by chance when training ends, and at each later look. Over a whole trial they add up to about a tenth.
_RISK_AT_FIRST, _RISK_LATER = 0.05, 0.01
# In mends a photo, and as a share of them. Readings that began as proposals flatter a bolder model by about 3%.
_LEAST_GAIN, _LEAST_SHARE_GAINED = 0.1, 0.05
_MOST_MORE_MENDS = 1.05  # times those of the model in use
# Shares of the artery and vein pixels: more that may be swapped on average, and more that must be ruled out.
_MOST_MORE_SWAPPED, _HARM = 0.001, 0.003
_RISK_OF_HARM = 0.02  # at one look; over all of them it stays under a twentieth
_RISK_OF_A_NEEDLESS_REFIT = 0.1


class Decision(Enum):
    TAKES_OVER = auto()
    ON_TRIAL = auto()
    TURNED_DOWN = auto()


class JudgedPhoto(NamedTuple):
    """Both models on one photo of a patient that neither has learned from."""

    patient: str
    before: Mistakes
    after: Mistakes


@dataclass(frozen=True)
class Trial:
    looks: Mapping[str, JudgedPhoto]  # by the photo's hash
    first: bool = False  # this is the test at the end of training, and not one of those that follow

    @property
    def patients(self) -> int:
        return len({look.patient for look in self.looks.values()})

    @property
    def means(self) -> tuple[Mistakes, Mistakes]:
        before, after = np.mean([(look.before, look.after) for look in self.looks.values()], 0).tolist()
        return Mistakes(*before), Mistakes(*after)

    @property
    def gain(self) -> float:
        """In mends a photo, with every patient counting alike."""
        return float(self._gains(lambda mistakes: mistakes.cost).mean())

    @property
    def decision(self) -> Decision:
        if self.patients < LEAST_PATIENTS:
            return Decision.ON_TRIAL
        gains = self._gains(lambda mistakes: mistakes.cost)
        least = max(_LEAST_GAIN, _LEAST_SHARE_GAINED * self.means[0].mends)
        risk = _RISK_AT_FIRST if self.first else _RISK_LATER
        if gains.mean() > least and _surely_above(gains, 0, risk) and self._harmless(risk):
            return Decision.TAKES_OVER
        enough = self.first or len(gains) >= _PATIENTS_TO_GIVE_UP or gains.max() <= least
        hopeless = enough and gains.mean() <= least
        return Decision.TURNED_DOWN if hopeless or len(gains) >= MOST_PATIENTS else Decision.ON_TRIAL

    @property
    def harmless_on_average(self) -> bool:
        old, new = self.means
        return new.swapped <= old.swapped + _MOST_MORE_SWAPPED and new.mends <= old.mends * _MOST_MORE_MENDS

    def labels_gain(self, tries: int) -> bool:
        """Whether fewer pixels are swapped than chance would readily explain, for the best of `tries` candidates."""
        return _surely_above(self._gains(lambda mistakes: mistakes.swapped), 0, _RISK_OF_A_NEEDLESS_REFIT / tries)

    @property
    def figures(self) -> list[tuple[float, float]]:
        return [(look.before.mends, look.after.mends) for look in self.looks.values()]

    @property
    def sentence(self) -> str:
        if not self.looks:
            return ""
        (old, new), count = self.means, len(self.looks)
        digits = int(max(old.mends, new.mends) < 10)
        sentence = (
            f"On {count} {'photo' if count == 1 else 'photos'} that it had not seen,"
            f" the stretches to mend {_change(old.mends, new.mends, f'.{digits}f')} a photo."
            f" Swapped arteries and veins {_change(old.swapped, new.swapped, '.1%')}"
        )
        if old.area > old.swapped:
            sentence += f", and all wrong pixels {_change(old.area, new.area, '.0%')}"
        return f"{sentence} of the vessels' area."

    def against(self, other: "Trial") -> "Trial":
        """This candidate against the other trial's, on the photos that both were judged on."""
        both = (key for key in self.looks if key in other.looks)
        return Trial({key: self.looks[key]._replace(before=other.looks[key].after) for key in both}, self.first)

    def _harmless(self, risk: float) -> bool:
        """Whatever it gains is not at the cost of labels or of clicks.

        One swapped trunk moves a photo by points, so few photos can rule harm out. That is asked of a candidate whose
        gain lies in its outlines alone, and not of one that leaves clearly less to mend, swapped stretches included.
        """
        mends, labels = self._gains(lambda mistakes: mistakes.mends), self._gains(lambda mistakes: mistakes.swapped)
        proven = _surely_above(mends, 0, risk) or _surely_above(labels, -_HARM, _RISK_OF_HARM)
        return self.harmless_on_average and proven

    def _gains(self, measure: Callable[[Mistakes], float]) -> Floats:
        by_patient = defaultdict(list)
        for look in self.looks.values():
            by_patient[look.patient].append(measure(look.before) - measure(look.after))
        return np.array([np.mean(own) for own in by_patient.values()])


def _surely_above(values: Floats, bound: float, risk: float) -> bool:
    """A one-sided t-test of their mean."""
    margin = stdtrit(len(values) - 1, 1 - risk) * values.std(ddof=1) / np.sqrt(len(values))
    return bool(values.mean() - margin > bound)


def _change(old: float, new: float, form: str) -> str:
    if format(old, form) == format(new, form):
        return f"stayed at {old:{form}}"
    return f"{'fell' if new < old else 'rose'} from {old:{form}} to {new:{form}}"
