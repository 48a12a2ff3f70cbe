"""A hand that misses its aim a little."""

import numpy as np

from avviewer.vessels.arrays import Floats

_FIELD_ON_SCREEN = 1400  # screen units; a grader works at about twice the size that fits the window
_JITTER, _TOLERANCE = 1.5, 9  # screen units: the hand's SD, and how near a click must come


class Hand:
    def __init__(self, field_px: float, random: np.random.Generator) -> None:
        self._unit_px, self._random = field_px / _FIELD_ON_SCREEN, random
        self.tolerance_px = _TOLERANCE * self._unit_px

    def click(self, aim: Floats) -> Floats:
        return aim + self._random.normal(0, _JITTER * self._unit_px, aim.shape)
