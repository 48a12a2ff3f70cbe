"""Part a mask into an artery layer and a vein layer, which overlap where the two cross.

Lengths are pixels of the tracing grid. The limits were tuned on the validation photos (benchmarks.accuracy).
"""

import cv2
import numpy as np
from skimage.morphology import skeletonize

from avviewer.photo.contrast import grow
from avviewer.photo.masks import as_mask, count_neighbors, pieces_of
from avviewer.vessels.arrays import Floats, Mask, median
from avviewer.vessels.strokes import as_points

_LEAST_CROSSING_LOGIT = -1.0
_LEAST_EVIDENCE = 200  # logit summed over a piece's pixels; a weaker piece joins the layer that it touches
_LONGEST_PASSAGE_PX = 50  # from where a vessel still runs straight, through the other layer
_TURNS = np.radians([0, 8, -8, 16, -16, 26, -26])  # that a vessel may take on its way through
_HEADING_PX = 20  # of the centerline behind a tip, which give its direction
_LEAST_APPROACH_PX = 8


def split_layers(mask: Mask, artery_logit: Floats, crossing_logit: Floats) -> tuple[Mask, Mask]:
    crossing = crossing_logit > _LEAST_CROSSING_LOGIT
    artery, vein = mask & ((artery_logit > 0) | crossing), mask & ((artery_logit <= 0) | crossing)
    artery, vein = _without_weak_pieces(artery, vein, artery_logit)
    artery, vein = _carried_through(artery, vein), _carried_through(vein, artery)
    return _without_weak_pieces(artery, vein, artery_logit)


def _without_weak_pieces(artery: Mask, vein: Mask, logit: Floats) -> tuple[Mask, Mask]:
    artery, vein = _given_up(artery, vein, logit)
    vein, artery = _given_up(vein, artery, logit)
    return artery, vein


def _given_up(own: Mask, other: Mask, logit: Floats) -> tuple[Mask, Mask]:
    pixels, pieces = pieces_of(own)
    evidence = np.bincount(pieces, np.abs(logit.take(pixels)) * ~other.take(pixels))
    touching = np.bincount(pieces, grow(other, 1).take(pixels)) > 0
    weak = as_mask(pixels[(touching & (evidence < _LEAST_EVIDENCE))[pieces]], own.shape)
    return own & ~weak, other | weak


def _carried_through(own: Mask, other: Mask) -> Mask:
    """Lead each vessel that ends on the other layer straight through it, if its own layer goes on beyond."""
    lines = skeletonize(own)
    tips = lines & (count_neighbors(lines) == 1) & grow(other, 4)
    margin, steps = _LONGEST_PASSAGE_PX + _HEADING_PX, np.arange(_LONGEST_PASSAGE_PX)
    lines, own_around, either = (np.pad(each, margin) for each in (lines, own, grow(own | other, 1)))
    passages = np.zeros(lines.shape, np.uint8)
    for row, column in (as_points(np.flatnonzero(tips), own.shape)[:, ::-1] + margin).tolist():
        box = np.s_[row - _HEADING_PX : row + _HEADING_PX + 1, column - _HEADING_PX : column + _HEADING_PX + 1]
        if (approach := _approach(lines[box], own_around[box])) is None:
            continue
        start, heading, width = approach
        rays = complex(column, row) + start + heading * np.exp(1j * _TURNS)[:, None] * steps
        y, x = np.rint(rays.imag).astype(int), np.rint(rays.real).astype(int)
        on_own = own_around[y, x]
        has_left, unbroken = ~np.logical_and.accumulate(on_own, 1), np.logical_and.accumulate(either[y, x], 1)
        if len(arrivals := np.argwhere(on_own & has_left & unbroken)):
            ray, step = arrivals[0]
            # A little way into the vessel beyond, or its slanted end would keep a notch.
            end = min(step + width, steps[-1])
            cv2.line(passages, (int(x[ray, 0]), int(y[ray, 0])), (int(x[ray, end]), int(y[ray, end])), 1, width)
    return own | (passages[margin:-margin, margin:-margin].view(bool) & other)


def _approach(lines: Mask, own: Mask) -> tuple[complex, complex, int] | None:
    """Where the vessel whose tip is in the middle of these squares still runs straight, its direction and its width.

    The tip itself bends into a corner where the other vessel cuts it off at a slant.
    """
    parts = cv2.connectedComponents(lines.astype(np.uint8))[1]
    rows, columns = np.nonzero(parts == parts[_HEADING_PX, _HEADING_PX])
    if len(rows) < _LEAST_APPROACH_PX:
        return None
    points = columns - _HEADING_PX + 1j * (rows - _HEADING_PX)
    _, near, far = (part.sum() / len(part) for part in np.array_split(points[np.abs(points).argsort()], 3))
    depth = median(cv2.distanceTransform(own.astype(np.uint8), cv2.DIST_L2, 3)[rows, columns])
    return near, np.exp(1j * np.angle(near - far)), int(np.clip(round(2 * depth - 1.5), 2, _HEADING_PX))
