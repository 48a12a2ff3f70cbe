"""A model's segments of one photo, matched to a grader's reading: their training labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from avviewer.classify.ensemble import Ensemble
from avviewer.classify.features import Features
from avviewer.classify.fitting import Samples
from avviewer.classify.joint import Links
from avviewer.vessels.arrays import Bytes, Floats, Mask
from avviewer.vessels.label_image import ARTERY, CROSSING, VEIN
from avviewer.vessels.segment import Shape
from avviewer.vessels.truth import CORRECTED, Truth

# These three are judgments: no tuning of them is on record.
_CORRECTION_WEIGHT = 4  # times that of a label that was only confirmed or accepted
_LEAST_COVERED = 0.25  # of a segment's pixels; a reading that labels fewer only brushes it
_LEAST_LEAD = 0.4  # of its labeled pixels, by which one class must lead: 70% against 30%


class Votes(NamedTuple):
    """For each segment, how many of its pixels a reading has as artery alone, and as vein alone."""

    artery: Floats
    vein: Floats

    @property
    def total(self) -> Floats:
        return self.artery + self.vein

    @property
    def clear(self) -> Mask:
        return np.abs(self.artery - self.vein) > _LEAST_LEAD * self.total


@dataclass(frozen=True, eq=False)
class MatchedSegments:
    features: Features
    links: Links
    shown: Votes  # of the whole reading
    vouched: Votes  # of its ground truth
    corrected: Mask

    @property
    def samples(self) -> Samples:
        """The segments that the ground truth labels clearly. Longer and corrected ones weigh more."""
        clear, is_artery = self.vouched.clear, self.vouched.artery > self.vouched.vein
        weights = np.sqrt(self.features.lengths) * np.where(self.corrected, _CORRECTION_WEIGHT, 1)
        return Samples(self.features.rows[clear], is_artery[clear], weights[clear])

    def disagreement(self, ensemble: Ensemble) -> float:
        """The share of the reading's artery and vein pixels that the ensemble labels the other way."""
        says_artery = ensemble.probabilities(self.features, self.links) > 0.5
        return float(np.where(says_artery, self.shown.vein, self.shown.artery).sum() / max(self.shown.total.sum(), 1))


def match_segments(shapes: Sequence[Shape], links: Links, features: Features, truth: Truth) -> MatchedSegments:
    pixels = _SegmentPixels(shapes)
    corrected = pixels.mean(truth.marks == CORRECTED) > 0.5
    return MatchedSegments(features, links, _votes(pixels, truth.shown), _votes(pixels, truth.vouched), corrected)


class _SegmentPixels:
    """Gives one number for each segment, from a picture of the photo's size."""

    def __init__(self, shapes: Sequence[Shape]) -> None:
        counts = np.array([len(shape.pixels) for shape in shapes])
        self._indices = np.concatenate([shape.pixels for shape in shapes])
        self._owners = np.repeat(np.arange(len(shapes)), counts)
        self.sizes = counts.clip(1)

    def sum(self, picture: Bytes | Mask) -> Floats:
        return np.bincount(self._owners, picture.ravel()[self._indices], len(self.sizes))

    def mean(self, picture: Bytes | Mask) -> Floats:
        return self.sum(picture) / self.sizes


def _votes(pixels: _SegmentPixels, flags: Bytes) -> Votes:
    classes = flags & CROSSING  # both bits, so that a crossing votes for neither
    artery, vein = pixels.sum(classes == ARTERY), pixels.sum(classes == VEIN)
    covered = artery + vein > _LEAST_COVERED * pixels.sizes
    return Votes(artery * covered, vein * covered)
