"""Find a vessel's two walls on the full-resolution photo, to a fraction of a pixel."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d, median_filter

from avviewer.measure.blur import estimate_blur, widening
from avviewer.photo.sample import sample
from avviewer.vessels.arrays import Bytes, Floats, Mask
from avviewer.vessels.segment import Shape

_HALF = 24  # samples on each side of the centerline
_MARGIN_PX = 4.0  # a profile reaches this much farther from the centerline than the vessel is wide
_LEAST_DEPTH = 0.015  # of the background's brightness
_MOST_DEPTH_RATIO = 3  # of one side's depth to the other's
_LEAST_WIDTH = 0.55  # of the mask's width
_MOST_CROWDED_REACH = 1.25  # of the free side's; a wall that lies farther out is the neighbor's
_PROFILE_SIGMA = 0.7  # samples
_MEDIAN_POINTS = 9  # of the centerline, over which the mask's widths are smoothed
# Where another segment is looked for, in vessel widths and pixels to add: beside a point, and ahead of or behind it.
_BESIDE, _BESIDE_PX = np.linspace(0.4, 1, 4), 3
_AHEAD, _AHEAD_PX = 0.7, 1


def measure_walls(rgb: Bytes, shapes: Sequence[Shape]) -> tuple[list[Shape], float]:
    """Set each shape's walls: where the green profile is half as dark as the vessel, less the blur.

    Each wall is measured against the darkest point on its own side, so a central reflex is ignored.
    A point gets no walls at a junction or a crossing, or between two other vessels.
    Also returns the photo's blur, as a sigma in pixels.
    """
    if not shapes:
        return [], 0.0
    crowded, at_junction = _surroundings(shapes, (), rgb.shape)
    walls, rise = _half_depth_walls(rgb, shapes, crowded)
    walls[at_junction] = np.nan
    clear = ~np.isnan(walls[:, 0]) & ~crowded.any(0)
    blur = estimate_blur(walls[clear, 1] - walls[clear, 0], rise[clear])
    return _with_walls(shapes, walls, blur), blur


def measure_more(rgb: Bytes, shapes: Sequence[Shape], neighbors: Sequence[Shape], blur_px: float) -> list[Shape]:
    """The same for shapes that are added to a photo whose blur is known."""
    crowded, at_junction = _surroundings(shapes, neighbors, rgb.shape)
    walls = _half_depth_walls(rgb, shapes, crowded)[0]
    walls[at_junction] = np.nan
    return _with_walls(shapes, walls, blur_px)


def rough_walls(rgb: Bytes, shape: Shape) -> Floats:
    """The walls as they look, whatever lies around."""
    return _half_depth_walls(rgb, [shape], np.zeros((2, len(shape.widths)), bool))[0]


def _sections(shapes: Sequence[Shape]) -> tuple[Floats, Floats, Floats]:
    """The points, normals and smoothed mask widths of all shapes in a row."""
    return (
        np.concatenate([shape.centerline for shape in shapes]),
        np.concatenate([shape.normals for shape in shapes]),
        np.concatenate([median_filter(shape.widths, _MEDIAN_POINTS, mode="reflect") for shape in shapes]),
    )


def _with_walls(shapes: Sequence[Shape], walls: Floats, blur_px: float) -> list[Shape]:
    excess = widening(walls[:, 1] - walls[:, 0], blur_px)
    true = (walls + excess[:, None] * (0.5, -0.5)).astype(np.float32)
    parts = np.split(true, np.cumsum([len(shape.widths) for shape in shapes])[:-1])
    return [replace(shape, walls=part) for shape, part in zip(shapes, parts, strict=True)]


def _half_depth_walls(rgb: Bytes, shapes: Sequence[Shape], crowded: Mask) -> tuple[Floats, Floats]:
    """Each point's two walls, or NaN, and the distance over which they rise."""
    points, normals, widths = _sections(shapes)
    counts = np.array([len(shape.widths) for shape in shapes])
    spacing = np.repeat([shape.length for shape in shapes] / (counts - 1), counts)
    step = (widths + _MARGIN_PX) / _HALF
    profiles = _profiles(rgb, points, normals, np.arange(-_HALF, _HALF + 1) * step[:, None], spacing)
    sides = np.stack([profiles[:, _HALF::-1], profiles[:, _HALF:]])
    inner = (widths / 2 + 0.5) / step
    outside = np.arange(_HALF + 1) >= (inner[:, None] + _HALF) / 2
    backgrounds = (sides * outside).sum(2) / outside.sum(1)
    # Beside another vessel there is no background to see, so the free side's stands in.
    backgrounds = np.where(crowded, backgrounds[::-1], backgrounds)
    reach, rise, depth = np.stack([_half_depth(*pair, inner) for pair in zip(sides, backgrounds, strict=True)], 1)
    # Where the two vessels merge, so does the free side's wall.
    merged = crowded & ((reach <= 1) | (reach > _MOST_CROWDED_REACH * reach[::-1]))
    left, right = np.where(merged, reach[::-1], reach) * step
    sound = ~crowded.all(0) & (left + right > _LEAST_WIDTH * widths)
    sound &= (depth.min(0) > _LEAST_DEPTH) & (depth.max(0) < _MOST_DEPTH_RATIO * depth.min(0))
    return np.where(sound[:, None], np.column_stack([-left, right]), np.nan), rise.mean(0) * step


def _profiles(rgb: Bytes, points: Floats, normals: Floats, offsets: Floats, spacing: Floats) -> Floats:
    """Green at `offsets` along each normal, averaged over `spacing` pixels of the vessel's length."""
    across = points[:, None] + offsets[..., None] * normals[:, None]
    along = (normals[:, ::-1] * (1, -1) * spacing[:, None] / 3)[:, None]
    total = np.add.reduce([sample(rgb, across + shift * along)[..., 1].astype(np.float32) for shift in (-1, 0, 1)])
    return gaussian_filter1d(total / 3, _PROFILE_SIGMA, axis=1, mode="nearest")


def _half_depth(side: Floats, background: Floats, inner: Floats) -> tuple[Floats, Floats, Floats]:
    """For profiles that run outward: the wall and the length of its rise, in samples, and the relative depth."""
    rows, steps = np.arange(len(side)), np.arange(side.shape[1])
    within = np.where(steps <= inner[:, None], side, np.inf)
    floor = within.min(1)
    depth = np.maximum(background - floor, 1e-3)

    def reaches(share: float) -> Floats:
        level = floor + share * depth
        # From the outermost dark sample within the mask: a reflex off the centerline is no wall either.
        start = ((within < level[:, None]) * steps).max(1)
        above = np.maximum(((side >= level[:, None]) & (steps > start[:, None])).argmax(1), 1)
        low, high = side[rows, above - 1], side[rows, above]
        return above - 1 + np.clip((level - low) / np.maximum(high - low, 1e-6), 0, 1)

    return reaches(0.5), reaches(0.75) - reaches(0.25), depth / np.maximum(background, 1)


def _surroundings(shapes: Sequence[Shape], neighbors: Sequence[Shape], size: tuple[int, ...]) -> tuple[Mask, Mask]:
    """Whether another segment lies in each side of each point's profile, and whether one touches the point."""
    points, normals, widths = _sections(shapes)
    owners = np.zeros(size[0] * size[1], np.int16)
    for owner, shape in enumerate([*shapes, *neighbors], 1):
        owners[shape.pixels] = np.where(owners[shape.pixels], -1, owner)
    own = np.repeat(np.arange(1, len(shapes) + 1), [len(shape.centerline) for shape in shapes])[:, None]

    def taken(directions: Floats, offsets: Floats) -> Mask:
        x, y = np.rint(points[:, None] + offsets[..., None] * directions[:, None]).astype(int).transpose(2, 0, 1)
        in_photo = (x >= 0) & (x < size[1]) & (y >= 0) & (y < size[0])
        met = owners[np.where(in_photo, y * size[1] + x, 0)]
        return (~in_photo | ((met != 0) & (met != own))).any(1)

    across = _BESIDE * (widths[:, None] + _BESIDE_PX)
    along = np.linspace(-1, 1, 7) * (_AHEAD * widths[:, None] + _AHEAD_PX)
    return np.stack([taken(normals, -across), taken(normals, across)]), taken(normals[:, ::-1] * (1, -1), along)
