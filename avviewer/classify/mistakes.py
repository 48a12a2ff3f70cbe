"""How wrong a proposal is by a grader's reading, and the part of that which lies in its drawing, not its labels."""

from typing import NamedTuple

import cv2
import numpy as np
from skimage.morphology import skeletonize

from avviewer.photo.field import Frame
from avviewer.vessels.arrays import Mask
from avviewer.vessels.truth import Truth

# These constants are judgments: no tuning of them is on record. benchmarks.learning shows the verdicts that they give.

# How much it counts to contradict what a grader left alone, in an accepted reading and in any other. Such a label
# favors the model that proposed it, since some of its errors were overlooked.
UNTOUCHED_ACCEPTED, UNTOUCHED_OTHERWISE = 0.5, 0.25
# Pixels are those of the features' frame.
SHORTEST_PX = 12  # 1/64 of the field; a grader would not mend a shorter stretch
_SLACK_PX = 2  # by which two drawings of one vessel may differ
_LEAST_COVER = 60  # of 255; low, so that a vessel thinner than a pixel of the frame survives
_MOST_FOUND = 0.15  # of the vessels' area; a model that finds more than this beyond the reading is inventing it


class Mistakes(NamedTuple):
    segments: float  # mislabeled, missed or false
    swapped: float  # the share of artery and vein pixels that have the other label
    area: float  # all wrong pixels, as a share of the reading's vessels


class _Stretches(NamedTuple):
    number: float
    area: float  # as a share of the reading's vessels


def drawing_mistakes(proposed: Mask, frame: Frame, truth: Truth) -> Mistakes:
    """Stretches of vessel that only the proposal has, or only the reading."""
    drawn = truth.shown > 0
    proposal, reading, touched = (_in_frame(mask, frame) for mask in (proposed, drawn, truth.marks > 0))
    vessel_px = max(int(reading.sum()), 1)
    rejected, found = _lone_stretches(proposal, reading, touched, vessel_px)
    missed, lost = _lone_stretches(reading, proposal, touched, vessel_px)
    if truth.independent:
        number = rejected.number + found.number + missed.number + lost.number
        return Mistakes(number, 0.0, int(np.count_nonzero(proposed ^ drawn)) / max(int(np.count_nonzero(drawn)), 1))
    # The reading has the proposing model's own edges and faint vessels. Another model may trade some for others,
    # but not lose more than it finds, or find implausibly many.
    lost_weight = UNTOUCHED_OTHERWISE * _share_beyond(lost.area, found.area)
    found_weight = UNTOUCHED_OTHERWISE * _share_beyond(found.area, _MOST_FOUND)
    number = rejected.number + missed.number + lost_weight * lost.number + found_weight * found.number
    area = rejected.area + missed.area + lost_weight * lost.area + found_weight * found.area
    return Mistakes(number, 0.0, area)


def _in_frame(mask: Mask, frame: Frame) -> Mask:
    return (frame.cut(mask.view(np.uint8) * 255) > _LEAST_COVER) & frame.inside


def _lone_stretches(own: Mask, other: Mask, touched: Mask, vessel_px: int) -> tuple[_Stretches, _Stretches]:
    """The stretches of `own` that `other` lacks: those that the grader has acted on, and the rest."""
    reach = np.ones((2 * _SLACK_PX + 1,) * 2, np.uint8)
    lone = own & (cv2.dilate(other.view(np.uint8), reach) == 0)
    count, pieces = cv2.connectedComponents(lone.view(np.uint8))
    sizes, lengths, touched_px = (
        np.bincount(pieces[mask], minlength=count) for mask in (lone, skeletonize(lone), lone & touched)
    )
    long_enough, acted_on = lengths >= SHORTEST_PX, touched_px > sizes / 2

    def total(chosen: Mask) -> _Stretches:
        return _Stretches(float(chosen.sum()), float(sizes[chosen].sum() / vessel_px))

    return total(long_enough & acted_on), total(long_enough & ~acted_on)


def _share_beyond(amount: float, allowance: float) -> float:
    return 1 - allowance / amount if amount > allowance else 0
