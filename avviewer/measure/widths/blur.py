"""A photo's blur makes narrow vessels look wider than they are."""

from functools import cache

import numpy as np
from scipy.special import ndtr

from avviewer.vessels.arrays import Floats

_BARS = np.linspace(0.5, 12, 60)  # widths of ideal vessels, in sigmas of the blur
_LEAST_SECTIONS = 10


def estimate_blur(widths_px: Floats, rises_px: Floats) -> float:
    """The sigma that the steepest walls reveal, from widths at half depth and rises from a quarter to three."""
    if len(widths_px) < _LEAST_SECTIONS:
        return 0.0
    widths, rises = _blurred_bars()
    sigmas = rises_px / np.interp(widths_px / np.maximum(rises_px, 1e-3), widths / rises, rises)
    return max(float(np.percentile(sigmas, 30)), 0.0)


def widening(widths_px: Floats, blur_px: float) -> Floats:
    """How much of each width at half depth is the blur's."""
    widths = _blurred_bars()[0]
    # Below about twice the blur, a width no longer shows in the profile: the correction levels off.
    resolved = _BARS >= 2
    excess = blur_px * np.interp(widths_px / max(blur_px, 1e-6), widths[resolved], (widths - _BARS)[resolved])
    return np.minimum(excess, widths_px / 2)


@cache
def _blurred_bars() -> tuple[Floats, Floats]:
    """For a bar of each width under a blur of sigma 1: its width at half depth, and the rise of its wall."""
    x = np.linspace(10, 0, 400)
    darkness = ndtr(_BARS[:, None] / 2 - x) - ndtr(-_BARS[:, None] / 2 - x)
    outer, half, inner = np.array([np.interp((0.25, 0.5, 0.75), row / row[-1], x) for row in darkness]).T
    return 2 * half, outer - inner
