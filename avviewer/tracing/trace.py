"""From evidence to segments and the links between them."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from avviewer.photo.field import Frame, resize
from avviewer.tracing.junctions import Junctions, evidence_along, resolve_junctions
from avviewer.tracing.ownership import share_pixels
from avviewer.tracing.separate import part_touching, reflex_slits, split_at_reversals
from avviewer.tracing.skeleton import Branch, find_branches, without_specks
from avviewer.tracing.strokes import Stroke, smoothed
from avviewer.vessels.arrays import Bytes, Floats, Ints, Mask
from avviewer.vessels.link import Link
from avviewer.vessels.segment import Shape

GRID_PX = 1024  # the field's diameter on the tracing grid
_LEAST_AREA_PX = 50
_LARGEST_HOLE_PX = 12
SPACING_PX = 3


@dataclass(frozen=True)
class Tracing:
    shapes: list[Shape]
    links: list[Link]


def trace_evidence(vessel: Bytes, artery_logit: Floats | None, grid: Frame, size: tuple[int, ...]) -> Tracing:
    """Drop the specks of a segmenter's vessels, and trace the rest at the photo's `size`."""
    coarse = resize(vessel, grid.inside.shape[::-1]) > 110
    kept = without_specks(coarse & grid.inside, _LEAST_AREA_PX)
    near = cv2.dilate(kept.view(np.uint8), np.ones((5, 5), np.uint8)) & grid.inside
    near = cv2.resize(near, vessel.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    logit = None if artery_logit is None else resize(artery_logit, kept.shape[::-1])
    reflexes = reflex_slits(kept, logit)
    kept |= reflexes
    filling = cv2.dilate(reflexes.view(np.uint8) * 255, np.ones((3, 3), np.uint8))
    vessel = np.maximum(vessel, cv2.resize(filling, vessel.shape[::-1]))
    return _trace(kept, logit, grid, grid.paste(vessel * near, size) > 127)


def trace_mask(mask: Mask, grid: Frame) -> Tracing:
    """Trace a photo-sized mask, keeping every pixel of it."""
    if not mask.any():
        return Tracing([], [])
    coarse = grid.cut(mask.view(np.uint8) * 255) > 90
    if not coarse.any():
        spot = grid.from_photo(np.argwhere(mask)[0, ::-1]).clip(0, np.array(coarse.shape[::-1]) - 1)
        coarse[int(spot[1]), int(spot[0])] = True
    return _trace(coarse, None, grid, mask)


def _trace(coarse: Mask, logit: Floats | None, grid: Frame, mask: Mask) -> Tracing:
    coarse = ~without_specks(~coarse, _LARGEST_HOLE_PX, connectivity=4)
    if logit is None:
        branches = find_branches(coarse)
    else:
        branches = find_branches(part_touching(coarse, logit))
        branches = split_at_reversals(branches, evidence_along(branches, logit))
    if not branches:
        return Tracing([], [])
    junctions = resolve_junctions(branches, evidence_along(branches, logit))
    kept = _carried_through(branches, junctions)
    pixels = share_pixels(mask, grid, kept, junctions.crossings)
    linked = {end[0] for link in junctions.links for end in (link.first, link.second)}
    # A short piece may lose all its pixels to its neighbors and still hold them together.
    places = {old: new for new, old in enumerate(key for key in kept if len(pixels[key]) or key in linked)}
    links = [
        replace(link, first=(places[link.first[0]], link.first[1]), second=(places[link.second[0]], link.second[1]))
        for link in junctions.links
    ]
    return Tracing([_shape(kept[index], pixels[index], grid) for index in places], links)


def _carried_through(branches: list[Branch], junctions: Junctions) -> dict[int, Branch]:
    """Replace the kinked ends at each crossing by a straight way to its middle."""
    kept = {index: branch for index, branch in enumerate(branches) if index not in junctions.bridges}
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
