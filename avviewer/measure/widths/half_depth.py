"""Walls by the classic rule: where the green profile is half as dark as the vessel.

This sets the scale that the wall finder is taught, and it reveals the photo's blur.
"""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d

from avviewer.measure.widths.blur import estimate_blur, widening
from avviewer.measure.widths.sections import GREEN, LUMA, Sections, with_walls
from avviewer.vessels.arrays import Bytes, Floats, Mask
from avviewer.vessels.segment import Shape

_HALF = 24  # samples on each side of the centerline
_MARGIN_PX = 4.0  # a profile reaches this much farther from the centerline than the vessel is wide
_LEAST_DEPTH = 0.015  # of the background's brightness
_MOST_DEPTH_RATIO = 3  # of one side's depth to the other's
_LEAST_WIDTH = 0.55  # of the mask's width
_MOST_CROWDED_REACH = 1.25  # of the free side's; a wall that lies farther out is the neighbor's
_PROFILE_SIGMA = 0.7  # samples
_BLUR_SECTIONS = 1500  # about so many are enough to tell the blur


def half_depth_shapes(rgb: Bytes, shapes: Sequence[Shape], blur_px: float) -> list[Shape]:
    """The shapes with their walls at half depth, less the blur. Readings of study format 1 were measured so."""
    sections = Sections.of(shapes)
    crowded, at_junction = sections.surroundings(shapes, rgb.shape)
    walls = half_depth_walls(rgb, sections, crowded)[0]
    walls[at_junction] = np.nan
    return with_walls(shapes, walls + widening(walls[:, 1] - walls[:, 0], blur_px)[:, None] * (0.5, -0.5))


def photo_blur(rgb: Bytes, clear: Sections) -> float:
    """A sigma in pixels, from sections with no other vessel near them. It is 0 if they are too few."""
    if not (count := len(clear.owners)):
        return 0.0
    some = clear[np.arange(0, count, max(count // _BLUR_SECTIONS, 1))]
    walls, rise = half_depth_walls(rgb, some, np.zeros((2, len(some.owners)), bool), LUMA)
    found = ~np.isnan(walls[:, 0])
    return estimate_blur(walls[found, 1] - walls[found, 0], rise[found])


def half_depth_walls(rgb: Bytes, sections: Sections, crowded: Mask, color: Floats = GREEN) -> tuple[Floats, Floats]:
    """Each section's two walls as they look, or NaN, and the distance over which they rise.

    Each wall is measured against the darkest point on its own side, so a central reflex is ignored.
    """
    widths = sections.widths
    step = (widths + _MARGIN_PX) / _HALF
    profiles = sections.profiles(rgb, np.arange(-_HALF, _HALF + 1) * step[:, None], color)[:, 0]
    profiles = gaussian_filter1d(profiles, _PROFILE_SIGMA, axis=1, mode="nearest")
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
