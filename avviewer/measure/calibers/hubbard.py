"""CRAE and CRVE by the formulas of Parr and Hubbard, which hold only in micrometers."""

import math
from collections.abc import Iterable

from avviewer.measure.calibers.avr import Calibers
from avviewer.measure.calibers.rings import Rings
from avviewer.vessels.segment import CLASSES, Label

NARROWEST_UM = 25  # narrower vessels are hardly seen, and each would add the veins' constant


def trunk_um(widths_um: Iterable[float], label: Label) -> float:
    """Join all vessels, widest with narrowest, until one is left. Zero if none is wide enough."""
    widths = sorted(each for each in widths_um if each >= NARROWEST_UM)
    while len(widths) > 1:
        pairs = len(widths) // 2
        joined = [_joined(widths[place], widths[-1 - place], label) for place in range(pairs)]
        widths = sorted(joined + widths[pairs:-pairs])
    return widths[0] if widths else 0.0


def hubbard_equivalents(calibers: Calibers, um_per_px: float) -> tuple[float, float] | None:
    """The means over the same rings as Knudtson's, and raised as those are for a side that is out of view."""
    if calibers.ratio is None:
        return None
    rings = Rings(calibers.vessels)
    trunks = [
        [trunk_um(ring, label) for ring in (widths * um_per_px).tolist()]
        for widths, label in zip(rings.widths, CLASSES, strict=True)
    ]
    if not all(map(all, trunks)):
        return None
    raised = calibers.ratio.crae_px / float(rings.equivalents()[0])
    crae, crve = (raised * sum(each) / len(each) for each in trunks)
    return crae, crve


def _joined(narrow: float, wide: float, label: Label) -> float:
    if label is Label.ARTERY:
        return math.sqrt(0.87 * narrow**2 + 1.01 * wide**2 - 0.22 * narrow * wide - 10.76)
    return math.sqrt(0.72 * narrow**2 + 0.91 * wide**2 + 450.05)
