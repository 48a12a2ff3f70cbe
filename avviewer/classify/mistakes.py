"""How wrong a proposal is by a grader's reading, in the two things that cost the grader work."""

from typing import NamedTuple

import numpy as np

from avviewer.photo.contrast import grow
from avviewer.vessels.arrays import Bytes, Floats, Mask
from avviewer.vessels.label_image import ARTERY, CROSSING, UNDECIDED, VEIN
from avviewer.vessels.reading import State
from avviewer.vessels.truth import Truth

# How much it counts to contradict what a grader left alone, in an accepted reading and in any other. That favors the
# model which proposed it, since some of its errors were overlooked. Both are judgments.
_UNTOUCHED_ACCEPTED, _UNTOUCHED_OTHERWISE = 0.75, 0.5
_SLACK = 1 / 300  # of the field's width, by which two drawings of one vessel may differ


class Mistakes(NamedTuple):
    area: float  # two minus the artery and the vein Dice
    swapped: float  # the share of the artery and vein pixels in both maps that have the other label


class Yardstick:
    """A reading, to hold drawings of its photo against."""

    def __init__(self, truth: Truth, field_px: float) -> None:
        self._truth, self._touched = truth, truth.marks > 0
        # Edges that are only the proposing model's own are no reason to find fault with another's.
        self._slack_px = 0 if truth.own_edges else max(round(_SLACK * field_px), 1)

    def mistakes(self, flags: Bytes) -> Mistakes:
        shown = self._truth.shown
        decided = shown & UNDECIDED == 0
        area = sum(self.wrong_area((flags & each > 0) & decided, shown & each > 0) for each in (ARTERY, VEIN))
        both = np.flatnonzero(_of_one_class(flags) & _of_one_class(shown))
        swapped = both[(flags.ravel()[both] ^ shown.ravel()[both]) & CROSSING > 0]
        return Mistakes(area, float(self._certainty(swapped).sum() / max(len(both), 1)))

    def wrong_area(self, proposed: Mask, drawn: Mask) -> float:
        """One minus their Dice, with each wrong pixel counting as much as the reading is sure of it."""
        wrong = proposed ^ drawn
        if self._slack_px:
            wrong &= self._touched | ~(grow(proposed, self._slack_px) & grow(drawn, self._slack_px))
        total = np.count_nonzero(proposed) + np.count_nonzero(drawn)
        return float(self._certainty(np.flatnonzero(wrong)).sum() / max(total, 1))

    def _certainty(self, pixels: Floats) -> Floats:
        """A label that its model doubted and nobody touched says least."""
        truth = self._truth
        if truth.independent:
            return np.ones(len(pixels))
        untouched = _UNTOUCHED_ACCEPTED if truth.state is State.ACCEPTED else _UNTOUCHED_OTHERWISE
        return np.where(self._touched.ravel()[pixels], 1, untouched * (1 - truth.doubts.ravel()[pixels] / 50))


def _of_one_class(flags: Bytes) -> Mask:
    classes = flags & CROSSING
    return (classes == ARTERY) | (classes == VEIN)
