"""Whether a candidate model may take over from the one in use."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from avviewer.classify.mistakes import Mistakes

# These are the gate's policy, not fitted values. benchmarks.learning shows which candidates they let through.
LEAST_PATIENTS = 3
_RISK = 0.1  # of passing by chance
_LEAST_GAIN = 0.001  # of the vessels' area
_MOST_MORE_SEGMENTS = 1.05  # times the wrong segments of the model in use


@dataclass(frozen=True)
class Trial:
    """Both models on photos of patients that neither has learned from."""

    patients: Sequence[str]  # one for each photo
    before: Sequence[Mistakes]
    after: Sequence[Mistakes]
    tries: int = 1  # the candidate is the best of so many on these photos

    @property
    def means(self) -> tuple[Mistakes, Mistakes]:
        return Mistakes(*np.mean(self.before, 0).tolist()), Mistakes(*np.mean(self.after, 0).tolist())

    @property
    def passed(self) -> bool:
        """The wrong area falls by more than chance would explain, and not at the cost of labels or of clicks."""
        by_patient = defaultdict(list)
        for patient, old, new in zip(self.patients, self.before, self.after, strict=True):
            by_patient[patient].append(old.area - new.area)
        gains = np.array([np.mean(own) for own in by_patient.values()])
        if len(gains) < LEAST_PATIENTS:
            return False
        chance = stdtrit(len(gains) - 1, 1 - _RISK / self.tries) * gains.std(ddof=1) / np.sqrt(len(gains))
        old, new = self.means
        return bool(
            gains.mean() > max(chance, _LEAST_GAIN)
            and new.swapped <= old.swapped + _LEAST_GAIN
            and new.segments <= old.segments * _MOST_MORE_SEGMENTS
        )

    @property
    def sentence(self) -> str:
        old, new = self.means
        digits = int(max(old.segments, new.segments) < 10)
        return (
            f"On {len(self.patients)} photos that it had not seen,"
            f" wrong segments {_change(old.segments, new.segments, f'.{digits}f')} a photo,"
            f" and the wrong share of the vessels' area {_change(old.area, new.area, '.1%')}."
        )


def _change(old: float, new: float, form: str) -> str:
    if format(old, form) == format(new, form):
        return f"stayed at {old:{form}}"
    return f"{'fell' if new < old else 'rose'} from {old:{form}} to {new:{form}}"
