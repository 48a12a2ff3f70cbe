"""From evidence to segments and the links between them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from avviewer.photo.evidence import Evidence
from avviewer.photo.field import Field, Frame, resize
from avviewer.tracing.contacts import contacts
from avviewer.tracing.junctions import Junctions, resolve_junctions
from avviewer.tracing.layers import split_layers
from avviewer.tracing.ownership import Pixels, pixels_of_layers, pixels_on_grid, share_pixels
from avviewer.tracing.reflex import reflex_slits
from avviewer.tracing.skeleton import Branch, find_branches, without_specks
from avviewer.tracing.strokes import Stroke, smoothed
from avviewer.vessels.arrays import Ints, Mask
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


def tracing_grid(frame: Frame, field: Field) -> Frame:
    return frame.zoomed(GRID_PX / (field.diameter * frame.scale))


def trace_evidence(evidence: Evidence, grid: Frame, size: tuple[int, ...]) -> Tracing:
    """Drop the specks of a segmenter's vessels, and trace the rest at the photo's `size`.

    Where the evidence tells arteries from veins, each class is traced by itself.
    """
    vessel, grid_size = evidence.vessel, grid.inside.shape[::-1]
    kept = without_specks((resize(vessel, grid_size) > 110) & grid.inside, _LEAST_AREA_PX)
    near = cv2.dilate(kept.view(np.uint8), np.ones((5, 5), np.uint8)) & grid.inside
    near = cv2.resize(near, vessel.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    logit = None if evidence.artery_logit is None else resize(evidence.artery_logit, grid_size)
    reflexes = reflex_slits(kept, logit)
    kept |= reflexes
    filling = cv2.dilate(reflexes.view(np.uint8) * 255, np.ones((3, 3), np.uint8))
    vessel = np.maximum(vessel, cv2.resize(filling, vessel.shape[::-1]))
    pixels = pixels_on_grid(grid.paste(vessel * near, size) > 127, grid)
    if logit is None or evidence.crossing_logit is None:
        return _tracing(*_with_pixels(_graph(kept), pixels, grid), grid)
    layers = split_layers(kept, logit, resize(evidence.crossing_logit, grid_size))
    graphs = [_graph(layer) for layer in layers]
    shares = pixels_of_layers(pixels, layers, [graph.branches.values() for graph in graphs])
    (arteries, artery_pixels, artery_links), (veins, vein_pixels, vein_links) = (
        _with_pixels(graph, own, grid) for graph, own in zip(graphs, shares, strict=True)
    )
    first = len(arteries)
    links = artery_links + _renumbered(vein_links, range(first, first + len(veins)))
    links += contacts(dict(enumerate(arteries)), dict(enumerate(veins, first)), links)
    return _tracing(arteries + veins, artery_pixels + vein_pixels, links, grid)


def trace_mask(mask: Mask, grid: Frame) -> Tracing:
    """Trace a photo-sized mask, keeping every pixel of it."""
    if not mask.any():
        return Tracing([], [])
    coarse = grid.cut(mask.view(np.uint8) * 255) > 90
    if not coarse.any():
        spot = grid.from_photo(np.argwhere(mask)[0, ::-1]).clip(0, np.array(coarse.shape[::-1]) - 1)
        coarse[int(spot[1]), int(spot[0])] = True
    return _tracing(*_with_pixels(_graph(coarse), pixels_on_grid(mask, grid), grid), grid)


class _Graph(NamedTuple):
    branches: dict[int, Branch]
    junctions: Junctions


def _graph(coarse: Mask) -> _Graph:
    branches = find_branches(~without_specks(~coarse, _LARGEST_HOLE_PX, connectivity=4))
    junctions = resolve_junctions(branches)
    return _Graph(_carried_through(branches, junctions), junctions)


def _with_pixels(graph: _Graph, pixels: Pixels, grid: Frame) -> tuple[list[Branch], list[Ints], list[Link]]:
    """The branches, the share of `pixels` that each has, and their links."""
    kept, junctions = graph
    if not kept:
        return [], [], []
    shares = share_pixels(pixels, grid.inside.shape, kept, junctions.crossings)
    linked = {end[0] for link in junctions.links for end in (link.first, link.second)}
    # A short piece may lose all its pixels to its neighbors and still hold them together.
    places = {old: new for new, old in enumerate(key for key in kept if len(shares[key]) or key in linked)}
    return [kept[key] for key in places], [shares[key] for key in places], _renumbered(junctions.links, places)


def _renumbered(links: list[Link], places: Mapping[int, int] | Sequence[int]) -> list[Link]:
    return [
        replace(link, first=(places[link.first[0]], link.first[1]), second=(places[link.second[0]], link.second[1]))
        for link in links
    ]


def _tracing(branches: list[Branch], pixels: list[Ints], links: list[Link], grid: Frame) -> Tracing:
    return Tracing([_shape(branch, own, grid) for branch, own in zip(branches, pixels, strict=True)], links)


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
