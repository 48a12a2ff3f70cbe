"""The ways that a trace can take through one photo.

Points on the middle of vessels, and of anything like one, are linked by steps. A step costs more off a vessel, on the
other class, and for turning or changing width. Each point is there once for either direction, so a way cannot double
back unpunished. Lengths are pixels of the tracing grid, and a pixel along a sure vessel costs 1.
The costs were tuned on the training photos' crossings (benchmarks.tracing).
"""

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree
from scipy.special import expit

from avviewer.photo.contrast import split_lighting
from avviewer.photo.evidence import Evidence
from avviewer.photo.field import Field, frame_field, resize
from avviewer.photo.ridges import Ridges, find_ridges
from avviewer.photo.sample import sample
from avviewer.vessels.arrays import Bytes, Floats, Ints, Mask
from avviewer.vessels.segment import Label, Shape
from avviewer.vessels.strokes import Stroke, as_complex
from avviewer.vessels.vessel_map import GRID_PX

_BARE_COST = 12.0  # of a pixel where nothing is to be seen
_OTHER_CLASS_COST = 4.0  # added for a pixel that is surely the other class's
_CLASS_CHANGE_COST = 10.0
_TURN_COST = 7.0  # for a radian squared
_WIDTH_CHANGE_COST = 4.0  # for a factor of e
_MISS_COST = 8.0  # for each pixel squared between a click and the way
_SURE_PROBABILITY = 0.4  # the cost levels off there, or a wide vessel nearby would lure the way from a faint one
_FAINT_POWER = 0.5  # of a probability. Even a slight one marks the course of a vessel that was missed
_RIDGE_TRUST = 0.5  # in the photo's darkest line, where the network sees none
_FAINTEST_RIDGE, _HALF_RIDGE = 0.06, 0.2  # in the photo's mean absolute detail
_FAINTEST_LAYER_RIDGE = 0.015  # of a probability
_SURE_CLASS = 0.3  # of 1
_LOGIT_SOFTENING = 2.0
_LONGEST_STEP_PX, _LONGEST_TURNING_STEP_PX = 26, 10
_MOST_TURN = 0.6  # radians, at either end of a longer step
_RIM_PX, _NEAR_RIM_PX = 3, 16
_MOST_RIDGE_POINTS = 12_000  # of the photo's own; the rest are noise
_LOOKAHEAD = 1.2  # a further search goes this much farther than it must, since the pointer moves on
_MOST_GROWTH = 1.5  # of the limit that it must reach, while no goal is found to tell
_MOST_SEARCHES = 32  # that are remembered, of half a megabyte each
_LEEWAY = 60  # a way that is this much dearer at one waypoint may still be the best to the next
_ACROSS_PX = np.arange(-14, 14.1, 0.25)  # the widest vessel is about 20 across
_NEAREST_POINTS = 16  # at which a way may pass a click
_PARTS_OF_GRAPH = 8  # in which its steps are costed; all at once would take 40 MB more
_OTHER_CLASS_SIGNS = {Label.ARTERY: -1, Label.VEIN: 1, Label.UNDECIDED: 0}


@dataclass(frozen=True, eq=False)
class _Search:
    """The cheapest ways to everywhere, through the waypoints up to this one."""

    key: tuple[Label, bytes]
    limit: float  # no dearer way was looked at
    costs: Floats
    before: Ints


class Guide:
    """Takes about half a second to make, and a few milliseconds to ask.

    It uses only what `evidence` has: without its artery logit it knows no classes, and without any just the photo.
    """

    def __init__(self, rgb: Bytes, field: Field, evidence: Evidence | None = None) -> None:
        grid = frame_field(rgb, field, GRID_PX)
        self.rgb, self.grid = rgb, grid
        self._vessel = evidence.vessel if evidence else None  # covers the grid, at a resolution of its own
        depth = cv2.distanceTransform(np.pad(grid.inside, 1).view(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1]
        ridges, likeness = _photo_ridges(grid.rgb, depth)
        arterial = np.zeros_like(likeness)  # from -1 on a sure vein to 1 on a sure artery
        if evidence is not None:
            ridges, likeness, arterial = _with_evidence(ridges, likeness, evidence)
        self._arterial = arterial.astype(np.float32)
        self._ridges = ridges[sample(depth, ridges.points) > _RIM_PX]
        self._tree = KDTree(self._ridges.points)
        self._graphs = _graphs(self._ridges, self._tree, 1 / (likeness + (1 - likeness) / _BARE_COST), arterial)
        self._searches: list[_Search] = []

    def way(self, waypoints: Floats, label: Label) -> Stroke:
        """Roughly along the vessel through two or more points. Where there is none, it goes straight."""
        clicks, label = self.grid.from_photo(waypoints), label if label.decided else Label.UNDECIDED
        disputed = sample(self._arterial, clicks) * (-1 if label is Label.ARTERY else 1) > _SURE_CLASS
        if disputed.all() or disputed[1:-1].any():
            label = Label.UNDECIDED  # the grader points at the other class on purpose, so the network has it wrong
        chosen = self._cheapest(clicks, label) if len(self._ridges.points) >= _NEAREST_POINTS else []
        if len(chosen) < 2 and len(waypoints) > 2:
            legs = [self.way(np.array(ends), label) for ends in pairwise(waypoints)]
            return Stroke(np.vstack([leg.path for leg in legs]), np.concatenate([leg.radii for leg in legs]))
        if len(chosen) < 2:
            return Stroke(waypoints, np.full(len(waypoints), 1.5 / self.grid.scale))
        passed = self._ridges[np.array(chosen)]
        path = np.vstack([_beside(clicks[0], passed[np.array([0])]), passed.points[1:-1]])
        path = np.vstack([path, _beside(clicks[-1], passed[np.array([-1])])])
        return Stroke(self.grid.to_photo(path), passed.widths / 2 / self.grid.scale)

    def likelier_label(self, waypoints: Floats) -> Label | None:
        """Of the way through these points. None where the evidence does not tell."""
        arterial = sample(self._arterial, self.grid.from_photo(self.way(waypoints, Label.UNDECIDED).path)).mean()
        return None if abs(arterial) < _SURE_CLASS else Label.ARTERY if arterial > 0 else Label.VEIN

    def outlined_walls(self, shape: Shape) -> Floats:
        """Where a proposal would put the edges of the vessel under each point. NaN where it would have none."""
        if self._vessel is None:
            return np.full(shape.centerline.shape, np.nan)
        points = self.grid.from_photo(shape.centerline)[:, None] + _ACROSS_PX[:, None] * shape.normals[:, None]
        zoom, middle = np.divide(self._vessel.shape, self._arterial.shape)[::-1], len(_ACROSS_PX) // 2
        classes = sample(self._arterial, points)
        # An artery and a vein that run side by side have no gap between them.
        outside = (sample(self._vessel, (points + 0.5) * zoom - 0.5) <= 127) | (classes * classes[:, [middle]] < -0.02)
        steps = np.column_stack([outside[:, middle::-1].argmax(1), outside[:, middle:].argmax(1)])
        walls = (steps - 0.5) * (-1, 1) * (_ACROSS_PX[1] - _ACROSS_PX[0]) / self.grid.scale
        return np.where(steps.min(1, keepdims=True) > 0, walls, np.nan)

    def _cheapest(self, clicks: Floats, label: Label) -> list[int]:
        """The points passed, or none if a leg is better taken straight. A preview reuses the earlier searches."""
        searches = list[_Search]()
        states, costs = self._arrivals(clicks[0])
        for start, end in pairwise(clicks):
            key, length = (label, clicks[: len(searches) + 1].tobytes()), float(np.hypot(*(end - start)))
            goals, misses = self._arrivals(end)
            straight = _BARE_COST * length + _LEEWAY
            search = next((each for each in self._searches if each.key == key), None)
            while search is None or search.limit < (needed := _limit_needed(search.costs[goals], misses, straight)):
                limit = _LOOKAHEAD * min(needed, _MOST_GROWTH * search.limit) if search else 2 * (length + _LEEWAY)
                search = _Search(key, limit, *_spread(self._graphs[label], states, costs - costs.min(), limit))
            searches.append(search)
            self._searches = [search, *(each for each in self._searches if each.key != key)][:_MOST_SEARCHES]
            first_miss = costs.min() if len(searches) == 1 else 0
            states, costs = goals, search.costs[goals] + misses
            if first_miss + costs.min() > straight:
                return []
        way = [int(states[costs.argmin()])]
        for search in reversed(searches):
            while (before := int(search.before[way[-1]])) < len(search.before) - 1:
                way.append(before)
        return [state // 2 for state in reversed(way)]

    def _arrivals(self, click: Floats) -> tuple[Ints, Floats]:
        """The points near a click, in both directions, and what it costs to pass the click at each."""
        nearest = self._tree.query(click, _NEAREST_POINTS)[1]
        near = self._ridges[nearest]
        offsets = as_complex(click - near.points) * np.exp(-1j * near.angles)
        # A click anywhere on a wide vessel means it.
        aside = np.maximum(np.abs(offsets.imag) - near.widths / 4, 0)
        costs = np.repeat(_MISS_COST * aside**2 + _BARE_COST * np.abs(offsets.real), 2)
        states = (2 * nearest[:, None] + (0, 1)).ravel()
        return states, costs


def _photo_ridges(rgb: Bytes, depth: Floats) -> tuple[Ridges, Floats]:
    """The dark lines, and from 0 to 1 how like a vessel each pixel is. `depth` is its distance from the rim."""
    inside: Mask = depth > _RIM_PX
    darkness = -split_lighting(rgb, inside)[0][..., 1]
    darkness /= max(cv2.mean(np.abs(darkness), inside.view(np.uint8))[0], 0.004)
    ridges, strength = find_ridges(darkness, _FAINTEST_RIDGE)
    ridges = ridges[np.argsort(-ridges.strengths)[:_MOST_RIDGE_POINTS]]
    step = np.column_stack([np.cos(ridges.angles), np.sin(ridges.angles)])
    inward = np.abs(sample(depth, ridges.points + step) - sample(depth, ridges.points - step)) / 2
    along_rim = (sample(depth, ridges.points) < _NEAR_RIM_PX) & (inward < 0.3)
    squared = (strength * np.minimum(depth / _NEAR_RIM_PX, 1)) ** 2
    return ridges[~along_rim], squared / (squared + _HALF_RIDGE**2)


def _with_evidence(ridges: Ridges, likeness: Floats, evidence: Evidence) -> tuple[Ridges, Floats, Floats]:
    """The network's vessels, class by class, and the photo's lines where it has none."""
    size = likeness.shape[::-1]
    seen = evidence.vessel if evidence.probability is None else evidence.probability
    probability = resize(seen, size).astype(np.float32) / 255
    layers, arterial = [probability], np.zeros_like(probability)
    if evidence.artery_logit is not None:
        arterial = resize(2 * expit(evidence.artery_logit / _LOGIT_SOFTENING) - 1, size)
        if evidence.crossing_logit is not None:
            arterial *= resize(expit(-evidence.crossing_logit - 1), size)
        arterial *= np.minimum(probability / _SURE_PROBABILITY, 1)
        layers = [probability * np.minimum(1 + sign * arterial, 1) for sign in (1, -1)]
    found = [find_ridges(layer, _FAINTEST_LAYER_RIDGE)[0] for layer in layers]
    missed = ridges[sample(probability, ridges.points) < _SURE_PROBABILITY]
    likeness = 1 - (1 - np.minimum(probability / _SURE_PROBABILITY, 1) ** _FAINT_POWER) * (1 - _RIDGE_TRUST * likeness)
    return Ridges.joined([*found, missed]), likeness, arterial


def _graphs(ridges: Ridges, tree: KDTree, pixel_costs: Floats, arterial: Floats) -> dict[Label, csr_array]:
    """For each label, the cost of every step. Point n is 2n along its angle, and 2n + 1 against it."""
    pairs = tree.query_pairs(_LONGEST_STEP_PX, output_type="ndarray").T.astype(np.int32)
    parts = [_steps(ridges, each, pixel_costs, arterial) for each in np.array_split(pairs, _PARTS_OF_GRAPH, axis=1)]
    ends, costs = (np.hstack(each) for each in zip(*parts, strict=True))
    del pairs, parts
    steps = np.hstack([ends, ends[::-1] ^ 1])
    size = (2 * len(ridges.points) + 1,) * 2  # the last is where a search starts
    return {
        label: csr_array((np.tile(own, 2), tuple(steps)), size)
        for label, own in zip(_OTHER_CLASS_SIGNS, costs, strict=True)
    }


def _steps(ridges: Ridges, pairs: Ints, pixel_costs: Floats, arterial: Floats) -> tuple[Ints, Floats]:
    """The two states of each step that these pairs of points allow, and its cost for each label."""
    places, headings = as_complex(ridges.points).astype(np.complex64), np.exp(1j * ridges.angles).astype(np.complex64)
    chords = places[pairs[1]] - places[pairs[0]]
    lengths = np.maximum(np.abs(chords), 1e-3)
    cosines = (chords * headings.conj()[pairs]).real / lengths
    possible = (np.abs(cosines).min(0) > np.cos(_MOST_TURN)) | (lengths < _LONGEST_TURNING_STEP_PX)
    pairs, lengths, cosines = pairs[:, possible], lengths[possible], cosines[:, possible]
    first, second = ridges.points[pairs].astype(np.float32)
    between = first + (second - first) * np.linspace(0.1, 0.9, 5, dtype=np.float32)[:, None, None]
    costs = lengths * sample(pixel_costs, between).mean(0)
    costs += _TURN_COST * (np.arccos(np.minimum(np.abs(cosines), 1)) ** 2).sum(0)
    costs += _WIDTH_CHANGE_COST * np.abs(np.subtract(*np.log(ridges.widths)[pairs]))
    costs += _CLASS_CHANGE_COST * np.subtract(*sample(arterial, ridges.points)[pairs]) ** 2 / 4
    classes, ends = sample(arterial, between), 2 * pairs + (cosines < 0)
    others = (np.maximum(sign * classes, 0).mean(0) for sign in _OTHER_CLASS_SIGNS.values())
    return ends.astype(np.int32), np.array([costs + _OTHER_CLASS_COST * lengths * each for each in others], float)


def _limit_needed(costs: Floats, misses: Floats, straight: float) -> float:
    """How far a search has to go to find every goal that matters, given the costs of those that it has found."""
    dearest = min((costs + misses).min() + _LEEWAY, straight)
    return float(dearest - misses[np.isinf(costs)].min(initial=np.inf))


def _spread(graph: csr_array, states: Ints, costs: Floats, limit: float) -> tuple[Floats, Ints]:
    """The cost of reaching each state from these, which have costs of their own, and the state before it."""
    reached, starts = np.isfinite(costs), graph.indptr.copy()
    starts[-1] += reached.sum()
    steps = np.append(graph.data, costs[reached] + 1), np.append(graph.indices, states[reached].astype(np.int32))
    totals, before = dijkstra(
        csr_array((*steps, starts), graph.shape), indices=len(starts) - 2, return_predecessors=True, limit=limit
    )
    return totals, before


def _beside(click: Floats, ridge: Ridges) -> Floats:
    """The click, moved sideways onto a line. One that is far from any line stays."""
    heading = np.array([np.cos(ridge.angles[0]), np.sin(ridge.angles[0])])
    moved = ridge.points[0] + heading * ((click - ridge.points[0]) @ heading)
    return moved if np.hypot(*(moved - click)) < _LONGEST_TURNING_STEP_PX else click
