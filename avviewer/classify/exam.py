"""One photo's segments, held against a grader's reading: what they teach, and what an ensemble gets wrong."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from skimage.morphology import skeletonize

from avviewer.classify.ensemble import Ensemble
from avviewer.classify.features import Features
from avviewer.classify.fitting import Lesson
from avviewer.photo.field import Frame
from avviewer.vessels.arrays import Bytes, Floats, Mask
from avviewer.vessels.label_image import ARTERY, CROSSING, VEIN
from avviewer.vessels.link import Link
from avviewer.vessels.reading import State
from avviewer.vessels.segment import Shape
from avviewer.vessels.truth import CORRECTED, Truth

_CORRECTION_WEIGHT = 4
# What a grader left alone favors the model that proposed it: some of its errors were overlooked,
# and most of those where it was in doubt itself.
_UNTOUCHED_ACCEPTED, _UNTOUCHED_OTHERWISE = 0.5, 0.25
_MOST_FOUND = 0.15  # of the vessels' area
# In pixels of the features' frame.
_SLACK_PX = 2
_SHORTEST_PX = 12


class Mistakes(NamedTuple):
    segments: float  # mislabeled, missed or false
    swapped: float  # the share of artery and vein pixels that have the other label
    area: float  # all wrong pixels, as a share of the reading's vessels


@dataclass(frozen=True, eq=False)
class Exam:
    features: Features
    links: Sequence[Link]
    shown: Floats  # (segments, 2): each one's pixels that the reading has as artery alone and as vein alone
    vouched: Floats  # the same, of the ground truth
    corrected: Mask
    trust: Floats  # how much a wrong label counts
    misdrawn: Mistakes  # what no choice of labels can mend

    @property
    def lesson(self) -> Lesson:
        clear = _clear(self.vouched)
        weights = np.sqrt(self.features.lengths) * np.where(self.corrected, _CORRECTION_WEIGHT, 1)
        return Lesson(self.features.rows[clear], (self.vouched[:, 0] > self.vouched[:, 1])[clear], weights[clear])

    def mistakes(self, ensemble: Ensemble) -> Mistakes:
        against = self._against(ensemble)
        flipped = _clear(self.shown) & (against > self.shown.sum(1) / 2)
        wrong = flipped & (self.features.lengths >= _SHORTEST_PX)
        # Where one untouched label ends and the next begins was the proposing model's choice too.
        swapped = float(against * (flipped | (self.trust == 1)) @ self.trust / max(self.shown.sum(), 1))
        return Mistakes(self.misdrawn.segments + float(self.trust[wrong].sum()), swapped, self.misdrawn.area + swapped)

    def disagreement(self, ensemble: Ensemble) -> float:
        """The share of the reading's artery and vein pixels that the ensemble labels the other way."""
        return float(self._against(ensemble).sum() / max(self.shown.sum(), 1))

    def _against(self, ensemble: Ensemble) -> Floats:
        return np.where(ensemble.probabilities(self.features, self.links) > 0.5, self.shown[:, 1], self.shown[:, 0])


def set_exam(shapes: Sequence[Shape], links: Sequence[Link], features: Features, frame: Frame, truth: Truth) -> Exam:
    owners = np.repeat(np.arange(len(shapes)), [len(shape.pixels) for shape in shapes])
    pixels = np.concatenate([shape.pixels for shape in shapes])
    sizes = np.bincount(owners, minlength=len(shapes)).clip(1)

    def count(hits: Mask) -> Floats:
        return np.bincount(owners, hits, len(shapes))

    def votes(flags: Bytes) -> Floats:
        found = np.column_stack([count(flags.ravel()[pixels] & CROSSING == flag) for flag in (ARTERY, VEIN)])
        return found * (found.sum(1) > 0.25 * sizes)[:, None]

    marks = truth.marks.ravel()[pixels]
    touched = count(marks > 0) > sizes / 2
    untouched = (
        1 if truth.independent else _UNTOUCHED_ACCEPTED if truth.state is State.ACCEPTED else _UNTOUCHED_OTHERWISE
    )
    doubts = np.bincount(owners, truth.doubts.ravel()[pixels], len(shapes)) / sizes / 100
    proposed = np.zeros(truth.shown.shape, bool)
    proposed.ravel()[pixels] = True
    return Exam(
        features,
        links,
        votes(truth.shown),
        votes(truth.vouched),
        count(marks == CORRECTED) > sizes / 2,
        np.where(touched, 1, untouched * (1 - 2 * doubts)),
        _misdrawn(proposed, frame, truth),
    )


def _clear(votes: Floats) -> Mask:
    return np.abs(votes[:, 0] - votes[:, 1]) > 0.4 * votes.sum(1)


def _misdrawn(proposed: Mask, frame: Frame, truth: Truth) -> Mistakes:
    """Stretches of vessel that only one side has."""
    drawn = truth.shown > 0
    ours, theirs, touched = (
        (frame.cut(mask.view(np.uint8) * 255) > 60) & frame.inside for mask in (proposed, drawn, truth.marks > 0)
    )
    reach = np.ones((2 * _SLACK_PX + 1,) * 2, np.uint8)
    total, certain, unspoken = max(int(theirs.sum()), 1), np.zeros(2), []
    for own, other in ((ours, theirs), (theirs, ours)):
        apart = own & (cv2.dilate(other.view(np.uint8), reach) == 0)
        count, pieces = cv2.connectedComponents(apart.view(np.uint8))
        sizes, lengths, marked = (
            np.bincount(pieces[mask], minlength=count) for mask in (apart, skeletonize(apart), apart & touched)
        )
        costs = np.array([np.ones(count), sizes / total]) * (lengths >= _SHORTEST_PX)
        spoken = truth.independent | (marked > sizes / 2)
        certain += costs @ spoken
        unspoken.append(costs @ ~spoken)
    if truth.independent:
        wrong_pixels = int(np.count_nonzero(proposed ^ drawn)) / max(int(np.count_nonzero(drawn)), 1)
        return Mistakes(float(certain[0]), 0.0, wrong_pixels)
    # The reading has the proposing model's own edges and faint vessels. Another model may trade some for others,
    # but not lose more than it finds, or find implausibly many.
    found, lost = unspoken
    excess = lost * max(1 - found[1] / (lost[1] + 1e-9), 0) + found * max(1 - _MOST_FOUND / (found[1] + 1e-9), 0)
    segments, area = certain + _UNTOUCHED_OTHERWISE * excess
    return Mistakes(float(segments), 0.0, float(area))
