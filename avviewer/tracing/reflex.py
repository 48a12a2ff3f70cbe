"""Mend a mask that splits one vessel along its light reflex."""

import cv2
import numpy as np

from avviewer.vessels.arrays import Floats, Mask

_WIDEST_SLIT_PX = 3  # of the tracing grid


def reflex_slits(mask: Mask, logit: Floats | None) -> Mask:
    """The narrow holes that a bright central reflex leaves: those with the same class on both sides."""
    _, holes, stats, _ = cv2.connectedComponentsWithStats((~mask).view(np.uint8), connectivity=4)
    slits = np.zeros_like(mask)
    diagonals = np.hypot(stats[:, cv2.CC_STAT_WIDTH], stats[:, cv2.CC_STAT_HEIGHT])
    for index in np.flatnonzero(stats[:, cv2.CC_STAT_AREA] < _WIDEST_SLIT_PX * diagonals):
        left, top, width, height, _ = stats[index]
        box = (slice(max(top - 3, 0), top + height + 3), slice(max(left - 3, 0), left + width + 3))
        own = (holes[box] == index) & ~mask[box]
        around = cv2.dilate(own.view(np.uint8), np.ones((5, 5), np.uint8)).view(bool) & mask[box]
        if around.any() and (logit is None or abs(np.sign(logit[box][around]).mean()) > 0.7):
            slits[box] |= own
    return slits
