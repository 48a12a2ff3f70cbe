"""Give every vessel pixel to a segment, and a crossing's pixels to two."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from avviewer.photo.field import Frame
from avviewer.tracing.skeleton import Branch, BranchEnd
from avviewer.vessels.arrays import Ints, Mask
from avviewer.vessels.segment import Shape
from avviewer.vessels.strokes import as_complex, union

# Of a vessel's width. A wider overlap finds more crossings, and costs A/V accuracy (benchmarks.accuracy).
_CORE_SHARE = 0.7


class Pixels(NamedTuple):
    """Pixels of the photo, and where each lies on the tracing grid. Both are flat indices."""

    in_photo: Ints
    on_grid: Ints


def pixels_on_grid(mask: Mask, grid: Frame) -> Pixels:
    """Those of the photo-sized `mask`."""
    pixels = np.flatnonzero(mask).astype(np.int32)
    (height, width), limits = mask.shape, grid.inside.shape[::-1]
    columns, rows = (
        np.rint(grid.from_photo(np.arange(count)[:, None].repeat(2, 1))[:, axis]).clip(0, limit - 1).astype(np.int32)
        for axis, (count, limit) in enumerate(zip((width, height), limits, strict=True))
    )
    return Pixels(pixels, rows[pixels // width] * limits[0] + columns[pixels % width])


def pixels_of_layers(
    pixels: Pixels, layers: Sequence[Mask], branches: Sequence[Iterable[Branch]]
) -> tuple[Pixels, Pixels]:
    """A pixel in both layers, or in neither, goes to the nearer vessel. Where their cores meet, it goes to both."""
    distances = []
    for own in branches:
        cores = np.full(layers[0].shape, 255, np.uint8)
        for branch in own:
            _draw(cores, branch.points, 0, _CORE_SHARE * branch.width)
        distances.append(cv2.distanceTransform(cores, cv2.DIST_L1, 3, dstType=cv2.CV_8U).ravel()[pixels.on_grid])
    in_first, in_second = (layer.ravel()[pixels.on_grid] for layer in layers)
    first = np.where(in_first == in_second, distances[0] <= distances[1], in_first)
    second = ~first | (in_first & in_second & (distances[1] == 0))
    return Pixels(*(each[first] for each in pixels)), Pixels(*(each[second] for each in pixels))


def share_pixels(
    pixels: Pixels,
    grid_shape: tuple[int, ...],
    branches: Mapping[int, Branch],
    crossings: Sequence[Sequence[tuple[BranchEnd, BranchEnd]]],
) -> dict[int, Ints]:
    """Each branch's pixels, as ascending flat indices into the photo."""
    first = _nearest_owner(grid_shape, branches, pixels.on_grid)
    second = np.full_like(first, -1)
    for pairs in crossings:
        _share_crossing(first, second, branches, pairs)
    also = second.take(pixels.on_grid)
    owners = np.concatenate([first.take(pixels.on_grid), also[also >= 0]]).astype(np.int64)
    keys = np.sort(owners << 32 | np.concatenate([pixels.in_photo, pixels.in_photo[also >= 0]]))
    starts = np.searchsorted(keys, np.arange(max(branches) + 2) << 32)
    return {index: keys[starts[index] : starts[index + 1]].astype(np.int32) for index in branches}


def with_whole_centerlines(shapes: Sequence[Shape], held: Pixels, size: tuple[int, ...]) -> list[Shape]:
    """A fine vessel that is whole on the grid may be dotted in the photo's pixels, or lose some to one that it crosses.

    `held` are the pixels that the shapes have among them.
    """
    whole = []
    taken = np.zeros(size[0] * size[1], bool)
    taken[held.in_photo] = True
    for shape in shapes:
        line = as_complex(shape.centerline)
        dense = np.interp(np.linspace(0, len(line) - 1, int(1.5 * shape.length) + 2), np.arange(len(line)), line)
        pixels = np.ravel_multi_index(np.rint([dense.imag, dense.real]).astype(int), size[:2], "clip")
        lacking = pixels[~taken[pixels]].astype(np.int32)
        taken[lacking] = True
        whole.append(replace(shape, pixels=union(shape.pixels, lacking)) if len(lacking) else shape)
    return whole


def _draw(canvas: Ints, points: Ints, value: int, width: float) -> None:
    # OpenCV draws a thick line about one pixel wider than it is asked to.
    cv2.polylines(canvas, [np.rint(points).astype(np.int32)], False, (value,), max(round(width - 0.5), 1))


def _nearest_owner(shape: tuple[int, ...], branches: Mapping[int, Branch], wanted: Ints) -> Ints:
    """At least of the `wanted` pixels."""
    tubes = np.full(shape, -1, np.int32)
    # The widest go on last, so that a twig takes no bite out of its trunk.
    for index in sorted(branches, key=lambda index: branches[index].width):
        _draw(tubes, branches[index].points, index, branches[index].width)
    bare = (tubes < 0).view(np.uint8)
    nearest = cv2.distanceTransformWithLabels(bare, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL)[1]
    tubes.put(wanted, np.append(tubes[tubes >= 0], np.int32(0))[nearest.take(wanted) - 1])
    return tubes


def _share_crossing(
    first: Ints, second: Ints, branches: Mapping[int, Branch], pairs: Sequence[tuple[BranchEnd, BranchEnd]]
) -> None:
    stubs = {end: branches[end[0]].points[:: 1 - 2 * end[1]][:40] for pair in pairs for end in pair}
    every = np.concatenate(list(stubs.values()))
    left, top = np.maximum(every.min(0) - 12, 0).astype(int)
    right, bottom = (every.max(0) + 12).astype(int)
    box = (slice(top, bottom), slice(left, right))
    under = np.full(first[box].shape, -1, np.int32)
    for pair in pairs:
        tube = np.full_like(under, -1)
        for end in pair:
            _draw(tube, stubs[end] - (left, top), end[0], branches[end[0]].width)
        both = (tube >= 0) & (under >= 0)
        first[box][both], second[box][both] = tube[both], under[both]
        np.maximum(under, tube, out=under)
