"""From evidence to segments."""

from collections import Counter
from typing import NamedTuple

import cv2
import numpy as np

from avviewer.photo.contrast import grow
from avviewer.photo.evidence import Evidence
from avviewer.photo.field import Field, Frame, resize
from avviewer.photo.masks import without_holes, without_specks
from avviewer.tracing.bridges import bridges
from avviewer.tracing.junctions import Junctions, resolve_junctions
from avviewer.tracing.layers import split_layers
from avviewer.tracing.ownership import Pixels, pixels_of_layers, pixels_on_grid, share_pixels, with_whole_centerlines
from avviewer.tracing.reflex import reflex_slits
from avviewer.tracing.skeleton import Branch, find_branches
from avviewer.vessels.arrays import Ints, Mask
from avviewer.vessels.segment import CLASSES, Segment, Shape
from avviewer.vessels.strokes import Stroke, smoothed
from avviewer.vessels.vessel_map import GRID_PX, SPACING_PX

_LEAST_AREA_PX = 50
_LARGEST_HOLE_PX = 12


def tracing_grid(frame: Frame, field: Field) -> Frame:
    """Its picture is blank, since tracing looks at the evidence alone."""
    zoom = GRID_PX / (field.diameter * frame.scale)
    height, width = (round(side * zoom) for side in frame.inside.shape)
    inside = resize(frame.inside.view(np.uint8) * 255, (width, height)) > 127
    return Frame(np.broadcast_to(np.uint8(0), (height, width, 3)), inside, frame.box)


def trace_evidence(evidence: Evidence, grid: Frame, size: tuple[int, ...]) -> list[Segment]:
    """Drop the specks of a segmenter's vessels, and trace the rest at the photo's `size`.

    Where the evidence tells arteries from veins, each class is traced by itself, and gives its segments their labels.
    """
    vessel, grid_size = evidence.vessel, grid.inside.shape[::-1]
    kept = without_specks((resize(vessel, grid_size) > 110) & grid.inside, _LEAST_AREA_PX)
    near = cv2.dilate(kept.view(np.uint8), np.ones((5, 5), np.uint8)) & grid.inside
    near = cv2.resize(near, vessel.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    logit = None if evidence.artery_logit is None else resize(evidence.artery_logit, grid_size)
    reflexes = reflex_slits(kept, logit)
    if reflexes.any():
        kept |= reflexes
        vessel = np.maximum(vessel, cv2.resize(grow(reflexes, 1).view(np.uint8) * 255, vessel.shape[::-1]))
    mask = grid.paste(vessel * near, size) > 127
    if logit is None or evidence.crossing_logit is None:
        return [
            Segment(key, shape) for key, shape in enumerate(_shapes(_skeleton(kept), pixels_on_grid(mask, grid), grid))
        ]
    layers = split_layers(kept, logit, resize(evidence.crossing_logit, grid_size))
    for layer, label in zip(layers, CLASSES, strict=True):
        for bridge in bridges(layer, label, evidence, grid):
            layer.put(on_grid := bridge.pixels(layer.shape), True)
            if not kept.take(on_grid).all():  # under the other class, the edges stay as they are
                mask.put(Stroke(grid.to_photo(bridge.path), bridge.radii / grid.scale).pixels(mask.shape), True)
    skeletons = [_skeleton(layer) for layer in layers]
    shares = pixels_of_layers(pixels_on_grid(mask, grid), layers, [each.branches.values() for each in skeletons])
    found: list[Segment] = []
    for label, skeleton, own in zip(CLASSES, skeletons, shares, strict=True):
        shapes = with_whole_centerlines(_shapes(skeleton, own, grid), own, size)
        found += [Segment(key, shape, label) for key, shape in enumerate(shapes, len(found))]
    return found


def trace_mask(mask: Mask, grid: Frame) -> list[Shape]:
    """Trace a photo-sized mask, keeping every pixel of it."""
    if not mask.any():
        return []
    coarse = grid.cut(mask.view(np.uint8) * 255) > 90
    if not coarse.any():
        spot = grid.from_photo(np.argwhere(mask)[0, ::-1]).clip(0, np.array(coarse.shape[::-1]) - 1)
        coarse[int(spot[1]), int(spot[0])] = True
    return _shapes(_skeleton(coarse), pixels_on_grid(mask, grid), grid)


class _Skeleton(NamedTuple):
    branches: dict[int, Branch]
    junctions: Junctions


def _skeleton(coarse: Mask) -> _Skeleton:
    branches = find_branches(without_holes(coarse, _LARGEST_HOLE_PX))
    junctions = resolve_junctions(branches)
    return _Skeleton(_carried_through(branches, junctions), junctions)


def _shapes(skeleton: _Skeleton, pixels: Pixels, grid: Frame) -> list[Shape]:
    """Each branch with its share of `pixels`."""
    branches, junctions = skeleton
    if not branches:
        return []
    shares = share_pixels(pixels, grid.inside.shape, branches, junctions.crossings)
    arms = Counter(node for branch in branches.values() for node in branch.nodes)
    # A short piece may lose all its pixels to its neighbors and still hold them together.
    kept = (key for key, each in branches.items() if len(shares[key]) or min(arms[node] for node in each.nodes) > 1)
    return [_shape(branches[key], shares[key], grid) for key in kept]


def _carried_through(branches: list[Branch], junctions: Junctions) -> dict[int, Branch]:
    """Replace the kinked ends at each crossing by a straight way to its middle."""
    kept = {index: branch for index, branch in enumerate(branches) if index not in junctions.overlaps}
    for pair in (pair for crossing in junctions.crossings for pair in crossing):
        if pair[0][0] == pair[1][0]:
            continue
        stubs = []
        for index, side in pair:
            points, radii = kept[index].points[:: 1 - 2 * side], kept[index].radii[:: 1 - 2 * side]
            start = min(int(radii[0] + 2), len(points) // 3)
            stubs.append((points[start:], radii[start:]))
        middle = (stubs[0][0][0] + stubs[1][0][0]) / 2
        for (index, side), (points, radii) in zip(pair, stubs, strict=True):
            way = np.linspace(middle, points[0], int(np.hypot(*(points[0] - middle))) + 1, endpoint=False)
            radii = np.concatenate([np.full(len(way), kept[index].width / 2), radii])
            order = slice(None, None, 1 - 2 * side)
            kept[index] = Branch(np.concatenate([way, points])[order], radii[order], kept[index].nodes)
    return kept


def _shape(branch: Branch, pixels: Ints, grid: Frame) -> Shape:
    line = Stroke(smoothed(branch.points, 2), branch.radii).resampled(SPACING_PX)
    widths, walls = 2 * line.radii / grid.scale, np.full(line.path.shape, np.nan, np.float32)
    return Shape(grid.to_photo(line.path).astype(np.float32), widths.astype(np.float32), pixels, walls)
