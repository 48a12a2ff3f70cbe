"""Knudtson's summary of the widest vessels as one trunk caliber."""

from collections.abc import Sequence

import numpy as np

from avviewer.vessels.arrays import Floats, Mask
from avviewer.vessels.segment import Label

LEAST_VESSELS, MOST_VESSELS = 4, 6  # of each class
_BRANCHING = {Label.ARTERY: 0.88, Label.VEIN: 0.95}  # the coefficients of Knudtson et al. (2003)


def central_equivalent(widths_px: Floats, label: Label, count: int = MOST_VESSELS) -> Floats:
    """Join the `count` widest vessels along the last axis, widest with narrowest, until one is left."""
    widths = np.sort(widths_px)[..., -count:]
    while (left := widths.shape[-1]) > 1:
        pairs = left // 2
        joined = _BRANCHING[label] * np.hypot(widths[..., :pairs], widths[..., : -pairs - 1 : -1])
        widths = np.sort(np.concatenate([joined, widths[..., pairs : left - pairs]], -1))
    return widths[..., 0]


def equivalents(arteries_px: Sequence[float], veins_px: Sequence[float]) -> tuple[float, float, int] | None:
    """CRAE and CRVE from equal counts, since unequal ones bias their ratio, and that count.

    Returns None for fewer than four vessels of a class, where the estimate runs too low.
    """
    count = min(len(arteries_px), len(veins_px), MOST_VESSELS)
    if count < LEAST_VESSELS:
        return None
    crae = central_equivalent(np.array(arteries_px), Label.ARTERY, count)
    return float(crae), float(central_equivalent(np.array(veins_px), Label.VEIN, count)), count


def ratios(widths_px: Floats, is_artery: Mask, is_vein: Mask) -> Floats:
    """The AVR for each row of labels, as `equivalents` gives it: NaN where there are too few vessels."""
    arteries, veins = widths_px * is_artery, widths_px * is_vein
    counts = np.minimum(np.minimum(is_artery.sum(1), is_vein.sum(1)), MOST_VESSELS)
    found = np.full(len(counts), np.nan)
    for count in np.unique(counts[counts >= LEAST_VESSELS]).tolist():
        rows = counts == count
        crae = central_equivalent(arteries[rows], Label.ARTERY, count)
        found[rows] = crae / central_equivalent(veins[rows], Label.VEIN, count)
    return found
