"""Knudtson's summary of the widest vessels as one trunk caliber."""

import math
from collections.abc import Iterable, Sequence

from avviewer.vessels.segment import Label

LEAST_VESSELS, MOST_VESSELS = 4, 6
_BRANCHING = {Label.ARTERY: 0.88, Label.VEIN: 0.95}


def central_equivalent(widths_px: Iterable[float], label: Label, count: int = MOST_VESSELS) -> float:
    """Join the `count` widest vessels, widest with narrowest, until one is left."""
    widths = sorted(widths_px)[-count:]
    while len(widths) > 1:
        pairs = len(widths) // 2
        joined = [_BRANCHING[label] * math.hypot(widths[index], widths[-1 - index]) for index in range(pairs)]
        widths = sorted(joined + widths[pairs : len(widths) - pairs])
    return widths[0]


def equivalents(arteries_px: Sequence[float], veins_px: Sequence[float]) -> tuple[float, float, int] | None:
    """CRAE and CRVE from equal counts, since unequal ones bias their ratio, and that count.

    Returns None for fewer than four vessels of a class, where the estimate runs too low.
    """
    count = min(len(arteries_px), len(veins_px), MOST_VESSELS)
    if count < LEAST_VESSELS:
        return None
    return central_equivalent(arteries_px, Label.ARTERY, count), central_equivalent(veins_px, Label.VEIN, count), count
