"""How wrong a proposal is by a grader's reading, and the part of that which lies in its drawing, not its labels."""

from typing import NamedTuple

import cv2
import numpy as np
from skimage.morphology import skeletonize

from avviewer.photo.contrast import grow
from avviewer.photo.field import Frame
from avviewer.vessels.arrays import Floats, Mask
from avviewer.vessels.reading import State
from avviewer.vessels.truth import Truth

# How much it counts to contradict what a grader left alone, in an accepted reading and in any other. That favors the
# model which proposed it, since some of its errors were overlooked. With the first, a simulated grader's readings
# rank thresholds as the experts' maps do (benchmarks.clinic). The second is a judgment.
_UNTOUCHED_ACCEPTED, _UNTOUCHED_OTHERWISE = 0.75, 0.5
# Pixels are those of the features' frame.
SHORTEST_PX = 19  # 1/40 of the field; a grader would not mend a shorter stretch
_SLACK_PX = 3  # by which two drawings of one vessel may differ
_LEAST_COVER = 60  # of 255; low, so that a vessel thinner than a pixel of the frame survives
_MENDS_A_POINT = 0.5  # of the vessels' area that is wrong. With more, thin outlines win that lose many fine vessels


class Mistakes(NamedTuple):
    mends: float  # stretches that are swapped, missed or false
    swapped: float  # the share of artery and vein pixels that have the other label
    area: float  # all wrong pixels, as a share of the vessels' area

    @property
    def cost(self) -> float:
        """All of it in one number, in mends."""
        return float(cost_of(self.mends, self.area))


def cost_of(mends: Floats | float, area: Floats | float) -> Floats:
    return np.add(mends, np.multiply(100 * _MENDS_A_POINT, area))


def wrong_area(proposed: Mask, drawn: Mask) -> float:
    """As a share of the mean of both areas, like Dice. Against the drawn area alone, too thin a mask would win."""
    wrong, *areas = (int(np.count_nonzero(each)) for each in (proposed ^ drawn, proposed, drawn))
    return 2 * wrong / max(sum(areas), 1)


def untouched_certainty(truth: Truth) -> float:
    """How much it counts to contradict the reading where its grader did nothing."""
    if truth.independent:
        return 1
    return _UNTOUCHED_ACCEPTED if truth.state is State.ACCEPTED else _UNTOUCHED_OTHERWISE


class ReadingVessels:
    """Where a reading has vessels, to hold other drawings of its photo against."""

    def __init__(self, truth: Truth, frame: Frame) -> None:
        self._frame, self._truth = frame, truth
        reading, self._touched = self._in_frame(truth.shown > 0), self._in_frame(truth.marks > 0)
        self._lines, self._far = skeletonize(reading), ~grow(reading, _SLACK_PX)

    def mistakes(self, proposed: Mask) -> Mistakes:
        """Of a mask of the photo's size. Edges that are only the proposing model's own do not count."""
        area = wrong_area(proposed, self._truth.shown > 0) if self._truth.own_edges else 0.0
        return Mistakes(self.mends(self._in_frame(proposed)), 0.0, area)

    def mends(self, proposed: Mask) -> float:
        """The stretches that only a mask of the frame's size has, or only the reading."""
        missed, false = self._lines & ~grow(proposed, _SLACK_PX), proposed & self._far
        mends = 0.0
        for lone in (missed, false):
            for outline in cv2.findContours(lone.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
                if len(outline) >= 2 * SHORTEST_PX:  # it runs along both sides
                    acted_on = self._touched[outline[:, 0, 1], outline[:, 0, 0]].mean() > 0.5
                    mends += 1 if acted_on else untouched_certainty(self._truth)
        return mends

    def _in_frame(self, mask: Mask) -> Mask:
        return (self._frame.cut(mask.view(np.uint8) * 255) > _LEAST_COVER) & self._frame.inside
