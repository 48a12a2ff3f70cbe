"""From the network's vessel logit to a mask: how faint a vessel may be, and where its edges lie."""

from typing import NamedTuple

import cv2
import numpy as np
from scipy.special import expit, logit

from avviewer.vessels.arrays import Bytes, Floats

# As shipped (benchmarks.accuracy). An edge near half of its vessel's own peak keeps faint vessels without widening
# strong ones.
_EDGE_SHARE = 0.5 / 0.86  # of the peak's probability
_LEAST_PROBABILITY = 0.55 * _EDGE_SHARE


class Thresholds(NamedTuple):
    """Both are logits, and zero as shipped. A clinic's corrections set them."""

    sensitivity: float = 0.0  # with more, fainter vessels are drawn
    edge: float = 0.0  # with more, vessels are drawn wider


AS_SHIPPED = Thresholds()


class VesselPeaks(NamedTuple):
    """Each pixel's probability of being a vessel's, and that of the surest pixel beside it."""

    probability: Floats
    peak: Floats

    @classmethod
    def of(cls, probability: Floats) -> "VesselPeaks":
        probability = cv2.GaussianBlur(probability, (0, 0), 0.7)  # or a fading tip breaks into dots
        return cls(probability, cv2.GaussianBlur(cv2.dilate(probability, np.ones((7, 7), np.uint8)), (0, 0), 2))

    def vessel(self, thresholds: Thresholds) -> Bytes:
        """A vessel where above 127."""
        share = float(expit(logit(_EDGE_SHARE) - thresholds.edge))
        least = float(expit(logit(_LEAST_PROBABILITY) - thresholds.sensitivity))
        return cv2.divide(self.probability, np.maximum(self.peak, least / share), scale=127.5 / share, dtype=cv2.CV_8U)
