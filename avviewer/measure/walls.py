"""Find a vessel's two walls on the full-resolution photo, to a fraction of a pixel."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d, median_filter
from scipy.special import ndtr

from avviewer.photo.sample import sample
from avviewer.vessels.arrays import Bytes, Floats, Mask
from avviewer.vessels.segment import Shape

_HALF = 24  # samples on each side of the centerline
_MARGIN_PX = 4.0
_LEAST_DEPTH = 0.015  # of the background's brightness


def measure_walls(rgb: Bytes, shapes: Sequence[Shape]) -> list[Shape]:
    """Set each shape's walls: where the green profile is half as dark as the vessel, less the blur.

    Each wall is measured against the darkest point on its own side, so a central reflex is ignored.
    A point gets no walls at a junction or a crossing, or between two other vessels.
    """
    if not shapes:
        return []
    counts = np.array([len(shape.centerline) for shape in shapes])
    points = np.concatenate([shape.centerline for shape in shapes])
    normals = np.concatenate([shape.normals for shape in shapes])
    widths = np.concatenate([median_filter(shape.widths, 9, mode="reflect") for shape in shapes])
    spacing = np.repeat([shape.length for shape in shapes] / (counts - 1), counts)
    step = (widths + _MARGIN_PX) / _HALF
    offsets = np.arange(-_HALF, _HALF + 1, dtype=np.float32) * step[:, None]
    profiles = _profiles(cv2.extractChannel(rgb, 1), points, normals, offsets, spacing)
    profiles = gaussian_filter1d(profiles, 0.7, axis=1, mode="nearest")

    crowded, at_junction = _surroundings(shapes, rgb.shape, points, normals, widths)
    sides = np.stack([profiles[:, _HALF::-1], profiles[:, _HALF:]])
    inner = (widths / 2 + 0.5) / step
    outside = np.arange(_HALF + 1) >= (inner[:, None] + _HALF) / 2
    backgrounds = (sides * outside).sum(2) / outside.sum(1)
    # Beside another vessel there is no background to see, so the free side's stands in.
    backgrounds = np.where(crowded, backgrounds[::-1], backgrounds)
    reach, rise, depth = np.stack([_half_depth(*pair, inner) for pair in zip(sides, backgrounds, strict=True)], 1)
    # Where the two vessels merge, so does the free side's wall.
    merged = crowded & ((reach <= 1) | (reach > 1.25 * reach[::-1]))
    left, right = np.where(merged, reach[::-1], reach) * step
    found = left + right
    sound = ~at_junction & ~crowded.all(0) & (found > 0.6 * widths)
    sound &= (depth.min(0) > _LEAST_DEPTH) & (depth.max(0) < 3 * depth.min(0))
    true = _without_blur(found, rise.mean(0) * step, sound & ~crowded.any(0))
    middle = (right - left) / 2
    walls = np.where(sound[:, None], np.column_stack([middle - true / 2, middle + true / 2]), np.nan)
    parts = np.split(walls.astype(np.float32), np.cumsum(counts)[:-1])
    return [replace(shape, walls=part) for shape, part in zip(shapes, parts, strict=True)]


def _profiles(green: Bytes, points: Floats, normals: Floats, offsets: Floats, spacing: Floats) -> Floats:
    """Brightness at `offsets` along each normal, averaged over `spacing` pixels of the vessel's length."""
    across = (points[:, None] + offsets[..., None] * normals[:, None]).astype(np.float32)
    along = (normals[:, ::-1] * (1, -1) * spacing[:, None] / 3).astype(np.float32)[:, None]
    deep = green.astype(np.uint16) << 8  # interpolated bytes would be rounded to whole gray levels
    return np.add.reduce([sample(deep, across + shift * along) / np.float32(3 * 256) for shift in (-1, 0, 1)])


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


def _surroundings(
    shapes: Sequence[Shape], size: tuple[int, ...], points: Floats, normals: Floats, widths: Floats
) -> tuple[Mask, Mask]:
    """Whether another segment lies in each side of each point's profile, and whether one touches the point."""
    owners = np.zeros(size[0] * size[1], np.int16)
    for owner, shape in enumerate(shapes, 1):
        owners[shape.pixels] = np.where(owners[shape.pixels], -1, owner)
    own = np.repeat(np.arange(1, len(shapes) + 1), [len(shape.centerline) for shape in shapes])[:, None]

    def taken(directions: Floats, offsets: Floats) -> Mask:
        x, y = np.rint(points[:, None] + offsets[..., None] * directions[:, None]).astype(int).transpose(2, 0, 1)
        in_photo = (x >= 0) & (x < size[1]) & (y >= 0) & (y < size[0])
        met = owners[np.where(in_photo, y * size[1] + x, 0)]
        return (~in_photo | ((met != 0) & (met != own))).any(1)

    across = np.linspace(0.4, 1, 4) * (widths[:, None] + 3)
    along = np.linspace(-1, 1, 7) * (0.7 * widths[:, None] + 1)
    return np.stack([taken(normals, -across), taken(normals, across)]), taken(normals[:, ::-1] * (1, -1), along)


def _without_blur(found: Floats, rise: Floats, sound: Mask) -> Floats:
    """Undo the widening of narrow vessels by the photo's blur, which its steepest walls reveal."""
    if sound.sum() < 10:
        return found
    # A bar of each width under a blur of sigma 1: its width at half depth, and the rise of its wall.
    bars, x = np.linspace(0.5, 12, 60), np.linspace(10, 0, 400)
    darkness = ndtr(bars[:, None] / 2 - x) - ndtr(-bars[:, None] / 2 - x)
    outer, half, inner = np.array([np.interp((0.25, 0.5, 0.75), row / row[-1], x) for row in darkness]).T
    sigmas = rise / np.interp(found / np.maximum(rise, 1e-3), 2 * half / (outer - inner), outer - inner)
    sigma = max(float(np.percentile(sigmas[sound], 30)), 0.3)
    # Below about twice the blur, a width no longer shows in the profile: the correction levels off.
    resolved = bars >= 2
    return found - sigma * np.interp(found / sigma, 2 * half[resolved], (2 * half - bars)[resolved])
