"""A segment as a ribbon: a middle and a half-width at each point, taken from its pixels or from its measured walls."""

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d, median_filter
from scipy.spatial import KDTree

from avviewer.vessels.arrays import Floats, Ints, Mask
from avviewer.vessels.segment import Shape
from avviewer.vessels.strokes import as_points

_LEAST_HALF_WIDTH_PX = 0.6  # of a line that holds together
_DRAWN_SIGMA, _WALL_SIGMA = 1.5, 2.5  # points of the centerline, over which edges are smoothed
_WALL_MEDIAN = 5  # points, among which one stray cross-section is outvoted
_LEAST_WALLS = 3  # cross-sections; fewer say too little of a segment
_MOST_SHIFT = 0.6  # of the half-width. Walls that lie farther off the centerline are likely a neighbor's
_WALL_RANGE = (0.5, 1.5)  # of the width that is expected from the outline, for the same reason
_BLOCKS_ACROSS = 3  # a vessel. All pixels of a block share their nearest point of the centerline


class Ribbon(NamedTuple):
    """In pixels, for each point of the centerline."""

    middle: Floats  # along the normal
    half_width: Floats


class PixelsAround:
    """The pixels in and around a shape, each with its place along and across the centerline."""

    def __init__(self, shape: Shape, reach_px: float, size: tuple[int, int]) -> None:
        self._shape, line = shape, shape.centerline.astype(np.float32)
        block = max(int(shape.width / _BLOCKS_ACROSS), 1)
        own = as_points(shape.pixels, size)
        every = np.concatenate([line.astype(int), own])
        corner = np.maximum([every[:, 0].min(), every[:, 1].min()] - np.ceil(reach_px + 1), 0).astype(int)
        extent = np.array([every[:, 0].max(), every[:, 1].max()]) + reach_px + 2 - corner
        blocks = np.zeros((extent.clip(0) // block + 1).astype(int)[::-1], np.uint8)
        cv2.polylines(blocks, [((line - corner) // block).astype(np.int32)], False, 1, int(2 * reach_px / block) + 2)
        blocks[tuple(((own - corner) // block).T[::-1])] = 1
        rows, columns = np.divmod(np.flatnonzero(blocks.view(bool)), blocks.shape[1])
        left, top = (columns * block + corner[0]).astype(np.int32), (rows * block + corner[1]).astype(np.int32)
        nearest = KDTree(line).query(np.column_stack([left, top]) + (block - 1) / 2)[1]
        down, right = np.divmod(np.arange(block**2, dtype=np.int32), block)
        x, y = (left[:, None] + right).ravel(), (top[:, None] + down).ravel()
        within = (x < size[1]) & (y < size[0])
        x, y, nearest = x[within], y[within], np.repeat(nearest, block**2)[within]
        self.pixels: Ints = y * np.int32(size[1]) + x
        normal_x, normal_y = (values[nearest] for values in shape.normals.astype(np.float32).T)
        off_x, off_y = x.astype(np.float32) - line[:, 0][nearest], y.astype(np.float32) - line[:, 1][nearest]
        self._spacing = max(shape.length / (len(line) - 1), 1e-3)
        along = nearest.astype(np.float32) + (off_x * normal_y - off_y * normal_x) / self._spacing
        self._along = along.clip(0, len(line) - 1)
        self._past_end = (along - self._along) * self._spacing
        self._across = off_x * normal_x + off_y * normal_y
        self.points: Ints = np.rint(self._along).astype(np.intp)  # of the centerline

    def ribbon_of(self, own: Mask) -> Ribbon:
        """The ribbon that covers as much as these pixels do, and has its middle where they have."""
        count, beside = len(self._shape.widths), own & (self._past_end == 0)
        areas = np.bincount(self.points[beside], minlength=count).astype(float)
        lengths = (areas > 0) * self._spacing
        lengths[[0, -1]] /= 2
        if not lengths.any():
            return Ribbon(np.zeros(count), np.maximum(self._shape.widths / 2, _LEAST_HALF_WIDTH_PX))
        moments = np.bincount(self.points[beside], self._across[beside], count)
        area, length, moment = gaussian_filter1d(np.stack([areas, lengths, moments]), _DRAWN_SIGMA, mode="constant")
        known = areas > 0
        half_width = _bridged(area[known] / length[known] / 2, known)
        return Ribbon(_bridged(moment[known] / area[known], known), np.maximum(half_width, _LEAST_HALF_WIDTH_PX))

    def depths(self, ribbon: Ribbon) -> Floats:
        """Each pixel's distance from the ribbon's middle, in half-widths."""
        before = self._along.astype(np.intp)
        share = self._along - before.astype(np.float32)
        middle, half_width = (
            values[before] + share * np.diff(values, append=values[-1])[before]
            for values in np.array(ribbon, np.float32)
        )
        return np.sqrt((self._across - middle) ** 2 + self._past_end**2) / half_width


def wall_share(shapes: Iterable[Shape]) -> float:
    """The usual width between the walls, as a share of the width that was proposed or drawn. It is 1 without walls."""
    shares = np.concatenate([[np.nan], *(np.diff(each.walls)[:, 0] / each.widths.clip(0.5) for each in shapes)])
    return float(np.nanmedian(shares)) if np.isfinite(shares).any() else 1.0


def between_walls(shape: Shape, usual_share: float) -> Ribbon:
    """Stretches without walls are bridged. A shape without any gets `usual_share` of its width."""
    expected = usual_share * median_filter(shape.widths.astype(float), _WALL_MEDIAN, mode="nearest") / 2
    middle, half_width = shape.walls.mean(1), np.diff(shape.walls)[:, 0] / 2
    known = (half_width > _WALL_RANGE[0] * expected) & (half_width < _WALL_RANGE[1] * expected)
    if known.sum() < _LEAST_WALLS:
        middle, half_width = np.zeros(len(known)), expected
    else:
        middle, half_width = (
            _bridged(median_filter(values[known], _WALL_MEDIAN, mode="mirror"), known)
            for values in (middle, half_width)
        )
    middle, half_width = gaussian_filter1d(np.stack([middle, half_width]), _WALL_SIGMA, mode="nearest")
    half_width = np.maximum(half_width, _LEAST_HALF_WIDTH_PX)
    return Ribbon(middle.clip(-_MOST_SHIFT * half_width, _MOST_SHIFT * half_width), half_width)


def _bridged(values: Floats, known: Mask) -> Floats:
    return np.interp(np.arange(len(known)), np.flatnonzero(known), values)
