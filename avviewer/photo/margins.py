"""Find the photo on a page, a slide or a screenshot."""

from typing import NamedTuple

import cv2
import numpy as np

from avviewer.vessels.arrays import Bytes, Ints, Mask

_SEARCH_SIZE = 600
_SAME_COLOR = 8  # levels; JPEG keeps a flat margin within this
_LEAST_BORDER_SHARE = 0.1  # of the picture's border, for a color to be tried as the margin's
_LEAST_FILLED = 0.9  # of its bounding box; a circle fills 0.79
_LEAST_PANEL_SHARE = 0.03  # of the picture's area
_LEAST_SECOND_PANEL = 0.25  # of the largest one's area
_MOST_NESTED = 4  # a photo in a pane, in a window, on a desktop


class Subpicture(NamedTuple):
    left: int
    top: int
    rgb: Bytes


def panels(rgb: Bytes, depth: int = _MOST_NESTED) -> list[Subpicture]:
    """The large rectangles within flat margins, from the largest down. Without margins, the picture itself."""
    for color in _border_colors(rgb) if depth else []:
        if found := _rectangles(rgb, color):
            return [
                Subpicture(outer.left + inner.left, outer.top + inner.top, inner.rgb)
                for outer in found
                for inner in panels(outer.rgb, depth - 1)
            ]
    return [Subpicture(0, 0, rgb)]


def _border_colors(rgb: Bytes) -> list[Bytes]:
    """The colors that much of the outermost pixels have, from the lightest down."""
    border = np.concatenate([rgb[0], rgb[-1], rgb[:, 0], rgb[:, -1]])
    _, places, counts = np.unique(border @ (2**16, 2**8, 1), return_index=True, return_counts=True)
    return sorted(border[places[counts >= _LEAST_BORDER_SHARE * len(border)]], key=lambda color: -int(color.sum()))


def _differs(rgb: Bytes, color: Bytes) -> Mask:
    return cv2.inRange(np.ascontiguousarray(rgb), color - float(_SAME_COLOR), color + float(_SAME_COLOR)) == 0


def _rectangles(rgb: Bytes, margin: Bytes) -> list[Subpicture]:
    step = max(1, max(rgb.shape) // _SEARCH_SIZE)
    small = _differs(rgb[::step, ::step], margin)
    # Text and thin lines must not tie the photo to other things.
    solid = cv2.morphologyEx(small.view(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    contours = sorted(cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=cv2.contourArea)
    found: list[Subpicture] = []
    for contour in reversed(contours):
        area, (left, top, width, height) = cv2.contourArea(contour), cv2.boundingRect(contour)
        if area < max(_LEAST_PANEL_SHARE * small.size, _LEAST_SECOND_PANEL * cv2.contourArea(contours[-1])):
            break
        # A field that is cut off on all sides is nearly a rectangle too, but lacks its corners. Text may hide one.
        inner = small[top + 2 : top + height - 2, left + 2 : left + width - 2]
        if area > _LEAST_FILLED * width * height and inner.size and inner[[0, 0, -1, -1], [0, -1, 0, -1]].sum() >= 3:
            found.append(_exactly(rgb, margin, np.array([left, top, width, height]) * step, step))
        elif not found:
            break
    return [] if found and found[0].rgb.shape == rgb.shape else found


def _exactly(rgb: Bytes, margin: Bytes, box: Ints, step: int) -> Subpicture:
    """The rectangle to the pixel, so that it gives the very result of the photo alone."""
    left, top = np.maximum(box[:2] - step, 0).tolist()
    right, bottom = box[:2] + box[2:] + step
    around = rgb[top:bottom, left:right]
    differs = _differs(around, margin)
    columns, rows = (np.flatnonzero(shares > shares.max() / 2) for shares in (differs.mean(0), differs.mean(1)))
    return Subpicture(
        left + int(columns[0]), top + int(rows[0]), around[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    )
