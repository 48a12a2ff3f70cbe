"""Join the pieces of one class along the network's faint evidence: through haze, sheen and the other class.

Lengths are pixels of the tracing grid. The search runs on cells of two by two, which takes a quarter of the time.
The limits were tuned on the validation photos (benchmarks.accuracy).
"""

from typing import NamedTuple

import cv2
import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.special import expit
from skimage.morphology import skeletonize

from avviewer.photo.contrast import grow
from avviewer.photo.evidence import Evidence
from avviewer.photo.field import Frame
from avviewer.photo.masks import count_neighbors
from avviewer.vessels.arrays import Floats, Ints, Mask
from avviewer.vessels.segment import Label
from avviewer.vessels.strokes import Stroke, as_points, smoothed

_LEAST_PROBABILITY = 0.08  # of a vessel, anywhere on a bridge
# A pixel of the way costs this, minus the logarithm of that probability, and more as it is the other class's.
_STEP_COST, _OTHER_CLASS_COST = 0.3, 1.2
_MOST_COST = 80  # about 50 pixels under the other class, or 30 where the network hardly sees a vessel
_AT_TIP_CELLS = 2
_BEHIND_TIP_PX = 7  # as far as a vessel's middle is looked for


class _Ways(NamedTuple):
    """From each usable cell, the cheapest way to a piece. Cells go by their indices in `cells`."""

    cells: Ints  # flat indices
    before: Ints  # the next cell on the way; below zero at its end
    meetings: Ints  # (pairs, 2): neighbors whose ways lead to different pieces, the cheapest first
    pieces: Ints


def bridges(layer: Mask, label: Label, evidence: Evidence, grid: Frame) -> list[Stroke]:
    """The cheapest ways from the layer's tips to its other pieces, or onto the disc. They close no loop."""
    solid = layer.astype(np.uint8)
    if disc := evidence.disc:
        center = np.rint(grid.from_photo(np.array([disc.x, disc.y]))).astype(int)
        cv2.circle(solid, center.tolist(), round(disc.diameter * grid.scale / 2), 1, -1)
    count, pieces = cv2.connectedComponents(solid, ltype=cv2.CV_16U)
    ways = _cheapest_ways(_as_cells(pieces), _as_cells(layer.view(np.uint8)) > 0, label, evidence, grid)
    joined, found = DisjointSet(range(count)), []
    for first, second in ways.meetings.tolist():
        if joined.merge(*ways.pieces[[first, second]].tolist()):
            cells = ways.cells[_way_back(ways, first)[::-1] + _way_back(ways, second)]
            path = 2 * as_points(cells, (0, layer.shape[1] // 2)) + 0.5
            ends = [_landing(path[at], layer, pieces, ways.pieces[cell]) for at, cell in ((0, first), (-1, second))]
            (start, start_radius), (stop, stop_radius) = ends
            path = smoothed(np.vstack([start, path[1:-1], stop]), 2)
            found.append(Stroke(path, np.full(len(path), max(min(start_radius, stop_radius), 1))))
    return found


def _as_cells(picture: Ints) -> Ints:
    """The greatest value in each."""
    return cv2.dilate(picture, np.ones((2, 2), np.uint8))[1::2, 1::2]


def _cheapest_ways(pieces: Ints, layer: Mask, label: Label, evidence: Evidence, grid: Frame) -> _Ways:
    assert evidence.probability is not None
    assert evidence.artery_logit is not None
    size = pieces.shape[::-1]
    probability = cv2.resize(evidence.probability, size)
    free = (probability > 255 * _LEAST_PROBABILITY) & (pieces == 0) & grid.inside[1::2, 1::2]
    usable = free | (pieces > 0)
    usable[[0, -1]] = usable[:, [0, -1]] = False
    cells = np.flatnonzero(usable)
    chance = np.maximum(probability.take(cells) / 255, _LEAST_PROBABILITY)
    other = expit(cv2.resize(evidence.artery_logit, size).take(cells) * (-1 if label is Label.ARTERY else 1))
    costs = _STEP_COST - np.log(chance) + _OTHER_CLASS_COST * chance * other

    numbers = np.full(pieces.size, -1, np.int32)
    numbers[cells] = np.arange(len(cells))
    beside = numbers[cells[:, None] + (1, size[0], size[0] - 1, size[0] + 1)]
    first, direction = np.nonzero(beside >= 0)
    second = beside[first, direction]
    steps = (costs[first] + costs[second]) * np.where(direction < 2, 1, np.sqrt(2))
    graph = csr_array((steps, (first, second)), (len(cells),) * 2)
    spent, before, ends = dijkstra(
        graph, False, np.flatnonzero(pieces.take(cells)), True, limit=_MOST_COST / 2, min_only=True
    )

    lines = skeletonize(layer)
    at_tip = grow(lines & (count_neighbors(lines) == 1), _AT_TIP_CELLS).take(cells[ends.clip(0)])
    reached, totals = pieces.take(cells[ends.clip(0)]), spent[first] + spent[second] + steps
    # A gap of a pixel or two does not show on the cells, and neither does the tip beside it.
    from_tip = at_tip[first] | at_tip[second] | (totals == steps)
    meets = (totals < _MOST_COST) & (reached[first] != reached[second]) & from_tip
    return _Ways(
        cells, before, np.column_stack([first, second])[meets][np.argsort(totals[meets], kind="stable")], reached
    )


def _way_back(ways: _Ways, cell: int) -> list[int]:
    way = [cell]
    while ways.before[way[-1]] >= 0:
        way.append(ways.before[way[-1]])
    return way


def _landing(point: Floats, layer: Mask, pieces: Ints, piece: int) -> tuple[Floats, float]:
    """The middle of the piece's vessel beside the point, and its radius. On the bare disc, that is infinite."""
    corner = np.maximum(point.astype(int) - 2 * _BEHIND_TIP_PX, 0)
    box = np.s_[corner[1] : int(point[1]) + 2 * _BEHIND_TIP_PX, corner[0] : int(point[0]) + 2 * _BEHIND_TIP_PX]
    own = layer[box] & (pieces[box] == piece)
    places = np.argwhere(own)[:, ::-1] + corner
    distances = np.hypot(*(places - point).T)
    if not (distances < 2).any():
        return point, np.inf
    depths = cv2.distanceTransform(own.view(np.uint8), cv2.DIST_L2, 3)[own]
    middle = np.where(distances < _BEHIND_TIP_PX, depths - 0.1 * distances, -1).argmax()
    return places[middle], min(float(depths[middle]), _BEHIND_TIP_PX)
