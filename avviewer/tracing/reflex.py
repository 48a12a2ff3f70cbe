"""Mend a mask that splits one vessel along its light reflex."""

import math

import cv2
import numpy as np

from avviewer.photo.contrast import grow
from avviewer.photo.masks import holes_in
from avviewer.vessels.arrays import Floats, Mask

_WIDEST_SLIT_PX = 3  # of the tracing grid


def reflex_slits(mask: Mask, logit: Floats | None) -> Mask:
    """The narrow holes that a bright central reflex leaves: those with the same class on both sides."""
    slits = np.zeros_like(mask)
    for contour, area in holes_in(mask):
        left, top, width, height = cv2.boundingRect(contour)
        if area >= _WIDEST_SLIT_PX * math.hypot(width - 2, height - 2):
            continue
        left, top = max(left - 2, 0), max(top - 2, 0)
        box = np.s_[top : top + height + 4, left : left + width + 4]
        within = cv2.fillPoly(np.zeros(mask[box].shape, np.uint8), [contour], 1, offset=(-left, -top)).view(bool)
        own = within & ~mask[box]
        around = grow(own, 2) & mask[box]
        if around.any() and (logit is None or abs(np.sign(logit[box][around]).mean()) > 0.7):
            slits[box] |= own
    return slits
