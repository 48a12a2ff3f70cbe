"""A hand that misses its aim a little."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from avviewer.vessels.arrays import Floats
from avviewer.vessels.strokes import Stroke

_FIELD_ON_SCREEN = 1400  # screen units; a grader works at about twice the size that fits the window
_JITTER, _TOLERANCE = 1.5, 9  # screen units: the hand's SD, and how near a click must come
_STEP = 4  # screen units between the points of a drag


class Hand:
    def __init__(self, field_px: float, random: np.random.Generator) -> None:
        self._unit_px, self._random = field_px / _FIELD_ON_SCREEN, random
        self.tolerance_px = _TOLERANCE * self._unit_px

    def click(self, aim: Floats) -> Floats:
        return aim + self._random.normal(0, _JITTER * self._unit_px, aim.shape)

    def drag(self, along: Floats) -> Floats:
        path = Stroke(along, np.ones(len(along))).resampled(_STEP * self._unit_px).path
        drift = gaussian_filter1d(self._random.standard_normal((len(path) + 24, 2)), 3, axis=0)[12:-12]
        return path + drift * np.sqrt(6 * np.sqrt(np.pi)) * _JITTER * self._unit_px

    def stroke(self, along: Floats, radius_px: float) -> Stroke:
        path = self.drag(along)
        return Stroke(path, np.full(len(path), radius_px))
