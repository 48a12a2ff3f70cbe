"""Whether a candidate model may take over from the one in use.

Both propose the photos of patients whom neither has learned from. The candidate takes over once its wrong area is
smaller by more than chance would explain, if it swaps no more labels. It is turned down once a worthwhile gain
is ruled out. Until then it is on trial, and the test is made anew after each patient.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from avviewer.classify.mistakes import Mistakes
from avviewer.vessels.arrays import Floats

# The gate's policy (benchmarks.gate). Gains are shares of the mistakes of the model in use.
LEAST_JUDGES, MOST_JUDGES = 2, 40  # patients
_RISK = 0.025  # of a gain by chance, at one look
_LEAST_GAIN = 0.03
# How much the gain is expected to vary between patients, and for how many patients that expectation counts. Without
# it, two or three patients could never be enough, or would be enough by a lucky likeness.
_USUAL_SPREAD, _USUAL_PATIENTS = 0.06, 4
# One swapped trunk moves a photo by a third, so a rise within this share is taken for none. So is one by a twig.
_SWAPPED_NOISE, _A_TWIG = 0.05, 0.002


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

    @property
    def patients(self) -> int:
        return len({look.patient for look in self.looks.values()})

    @property
    def gain(self) -> float:
        """The share of the wrong area that the candidate saves, with every patient counting alike."""
        return float(self._gains().mean()) if self.looks else 0.0

    @property
    def ahead(self) -> bool:
        """Whether the candidate has done better so far, by chance or not."""
        if not self.looks:
            return False
        before, after = self._means()
        return self.gain > 0 and after.swapped - before.swapped <= max(_SWAPPED_NOISE * before.swapped, _A_TWIG)

    @property
    def decision(self) -> Decision:
        if (count := self.patients) < LEAST_JUDGES:
            return Decision.ON_TRIAL
        gains, freedom = self._gains(), _USUAL_PATIENTS + count - 1
        variance = (_USUAL_PATIENTS * _USUAL_SPREAD**2 + count * gains.var()) / freedom
        margin = stdtrit(freedom, 1 - _RISK) * np.sqrt(variance / count)
        if self.ahead and gains.mean() > max(margin, _LEAST_GAIN):
            return Decision.TAKES_OVER
        hopeless = gains.mean() + margin < _LEAST_GAIN or count >= MOST_JUDGES
        return Decision.TURNED_DOWN if hopeless else Decision.ON_TRIAL

    @property
    def sentence(self) -> str:
        if not self.looks:
            return ""
        (before, after), count = self._means(), len(self.looks)
        area = f"{'fell' if self.gain > 0 else 'rose'} by {abs(self.gain):.0%}" if abs(self.gain) >= 0.005 else "stayed"
        return (
            f"On {count} {'photo' if count == 1 else 'photos'} that it had not seen, the wrongly drawn area {area},"
            f" and swapped labels went from {before.swapped:.1%} to {after.swapped:.1%} of the vessels."
        )

    def _by_patient(self) -> Floats:
        """(patients, before and after, mistakes)"""
        found = defaultdict(list)
        for look in self.looks.values():
            found[look.patient].append((look.before, look.after))
        return np.array([np.mean(own, 0) for own in found.values()])

    def _means(self) -> tuple[Mistakes, Mistakes]:
        before, after = self._by_patient().mean(0).tolist()
        return Mistakes(*before), Mistakes(*after)

    def _gains(self) -> Floats:
        before, after = self._by_patient()[..., 0].T
        return (before - after) / max(before.mean(), 1e-3)
