"""Follow each vessel outward from the disc, by where its segments lie. Parent links play no part."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from threading import Lock
from weakref import WeakKeyDictionary

import numpy as np

from avviewer.vessels.arrays import Floats, Ints, Mask
from avviewer.vessels.disc import Disc
from avviewer.vessels.segment import Counting, Label, Segment, SegmentId, Shape
from avviewer.vessels.vessel_map import VesselMap

# Lengths are in disc diameters. The limits were chosen on the experts' maps of hrf and on the repeats (benchmarks.avr).
NEAREST = 0.6  # to the disc's center; on the disc itself, vessels are measured against another background
_TOUCH_WIDTHS, _TOUCH = 0.75, 0.01  # two ends touch within this many vessel widths, and this much more
_FARTHEST_TURN, _LEAST_TURN = 0.85, 0.1  # from the disc's center, and from a segment's ends
_LONGEST_GAP = 0.5
_IN_LINE = 0.8  # the least cosine between a gap and the vessel on either side of it
_LIKE_WIDTH = 0.5  # the most by which the logarithms of two widths differ across a gap or a change of label
_DIRECTION_POINTS = 6  # of the centerline, over which an end's direction is taken
_GAP_COST, _LABEL_COST = 1, 3  # what touches is preferred to what is bridged, and that to another label
_FORK_LENGTH = 1.0  # a fork of equal branches parts the widths on its two sides as this much length would
_ADDING = Lock()  # to the known pieces; the window and its workers may measure one photo at the same time
_CODES = {label: code for code, label in enumerate(Label)}


@dataclass(frozen=True, eq=False)
class _Piece:
    """A shape, or one of its two halves, as seen from the disc and turned so that it runs outward."""

    at: Ints  # each point's index in the shape
    points: Floats
    radii: Floats
    wall_widths_px: Floats
    outline_widths_px: Floats
    nearest: float
    ends: Floats  # the first and the last point, the directions there, and the width


@dataclass(frozen=True, eq=False)
class Course:
    """One vessel's segments from the disc outward: over gaps, and along the likelier branch at each fork.

    The arrays have an entry for each centerline point. Places are in disc diameters from the disc's center.
    """

    segments: tuple[Segment, ...]
    pieces: tuple[_Piece, ...]
    branches: tuple[tuple[SegmentId, ...], ...]  # for each segment, those that leave this course at its outer end
    branch_sizes: tuple[float, ...]  # for each segment, the widest of those over the course's next segment
    source: SegmentId | None  # the segment that it branches from, or in which it came under another label
    sequel: SegmentId | None  # the segment in which it goes on under another label

    @property
    def label(self) -> Label:
        return self.segments[0].label

    @cached_property
    def counting(self) -> Counting:
        return max((segment.counting for segment in self.segments), key=list(Counting).index)

    @cached_property
    def owners(self) -> Ints:
        """The place in `segments` of each point's segment."""
        return np.repeat(np.arange(len(self.pieces)), [len(piece.at) for piece in self.pieces])

    @cached_property
    def at(self) -> Ints:
        return np.concatenate([piece.at for piece in self.pieces])

    @cached_property
    def points(self) -> Floats:
        return np.concatenate([piece.points for piece in self.pieces])

    @cached_property
    def radii(self) -> Floats:
        return np.concatenate([piece.radii for piece in self.pieces])

    @cached_property
    def wall_widths_px(self) -> Floats:
        return np.concatenate([piece.wall_widths_px for piece in self.pieces])

    @cached_property
    def outline_widths_px(self) -> Floats:
        return np.concatenate([piece.outline_widths_px for piece in self.pieces])

    @cached_property
    def along(self) -> Floats:
        """The length so far, in which each fork counts as a stretch of its own."""
        steps = np.append(0, np.hypot(*np.diff(self.points, axis=0).T))
        forks = np.cumsum([0, *(_FORK_LENGTH * min(size, 1) ** 2 for size in self.branch_sizes[:-1])])
        return np.cumsum(steps) + forks[self.owners]

    @cached_property
    def excluded(self) -> Mask:
        return self._marked([segment.excluded for segment in self.segments])

    @cached_property
    def pinned(self) -> Mask:
        return self._marked([segment.pinned for segment in self.segments])

    def by_segment(self, chosen: Mask) -> dict[SegmentId, Ints]:
        """The chosen points as indices into their segments' centerlines."""
        parts = {each.id: self.at[chosen & (self.owners == place)] for place, each in enumerate(self.segments)}
        return {key: np.sort(at) for key, at in parts.items() if len(at)}

    def _marked(self, marks: list[frozenset[int]]) -> Mask:
        if not any(marks):
            return np.zeros(len(self.owners), bool)
        return np.concatenate([np.isin(piece.at, list(own)) for piece, own in zip(self.pieces, marks, strict=True)])


def vessel_courses(vessels: VesselMap, disc: Disc, reach: float) -> list[Course]:
    """The courses of all segments that come within `reach` disc diameters of the disc's center."""
    known, segments, pieces = _known_pieces(disc), [], []
    if new := [each.shape for each in vessels.segments.values() if each.shape not in known]:
        with _ADDING:
            alike = {_geometry(shape): (shape, own) for shape, own in known.items()}
            for shape in new:
                twin = alike.get(_geometry(shape))
                known[shape] = twin[1] if twin else _pieces(shape, disc)
    for segment in vessels.segments.values():
        for piece in known[segment.shape]:
            if piece.nearest <= reach:
                segments.append(segment)
                pieces.append(piece)
    if not segments:
        return []
    ends, labels = np.array([piece.ends for piece in pieces]), np.array([_CODES[each.label] for each in segments])
    following, forks = _links(ends, labels)
    sources = {lower: upper for upper, lowers in forks.items() for lower in lowers}
    sources |= {lower: upper for upper, lower in following.items()}
    within = {upper: lower for upper, lower in following.items() if labels[upper] == labels[lower]}
    courses = []
    for first in sorted(set(range(len(segments))) - set(within.values())):
        chain = [first]
        while chain[-1] in within:
            chain.append(within[chain[-1]])
        leaving = [[lower for lower in forks.get(each, ()) if lower != within.get(each)] for each in chain]
        sizes = [
            float(ends[lowers, -1].max() / ends[within[each], -1]) if lowers and each in within else 0.0
            for each, lowers in zip(chain, leaving, strict=True)
        ]
        courses.append(
            _known_course(
                tuple(segments[each] for each in chain),
                tuple(pieces[each] for each in chain),
                tuple(tuple(segments[lower].id for lower in lowers) for lowers in leaving),
                tuple(sizes),
                segments[sources[first]].id if first in sources else None,
                segments[following[chain[-1]]].id if chain[-1] in following else None,
            )
        )
    return courses


# A click changes one or two courses. The others stay the same objects, with all that was worked out for them.
_known_course = lru_cache(maxsize=256)(Course)


@lru_cache(maxsize=8)
def _known_pieces(disc: Disc) -> WeakKeyDictionary[Shape, list[_Piece]]:
    """Every click measures again, and hardly any changes a shape or the disc."""
    return WeakKeyDictionary()


def _geometry(shape: Shape) -> tuple[int, ...]:
    """Equal for two living shapes of which one was made of the other by changing only its pixels."""
    return id(shape.centerline), id(shape.widths), id(shape.walls)


def _pieces(shape: Shape, disc: Disc) -> list[_Piece]:
    """Two for a shape that runs to the disc and away again: it is two vessels that meet there."""
    points = (shape.centerline - (disc.x, disc.y)) / disc.diameter
    radii = np.hypot(*points.T)
    at, turn = np.arange(len(radii)), int(radii.argmin())
    if radii[turn] < min(_FARTHEST_TURN, radii[0] - _LEAST_TURN, radii[-1] - _LEAST_TURN):
        parts = [at[turn::-1], at[turn:]]
    else:
        parts = [at if radii[0] <= radii[-1] else at[::-1]]
    return [_piece(shape, own, points[own], radii[own], disc) for own in parts]


def _piece(shape: Shape, at: Ints, points: Floats, radii: Floats, disc: Disc) -> _Piece:
    span, width = min(_DIRECTION_POINTS, len(at) - 1), shape.width
    if len(at) < len(shape.widths):
        width = float(np.median(shape.widths[at]))
    directions = [
        step / (math.hypot(*step) or 1) for step in (points[span] - points[0], points[-1] - points[-1 - span])
    ]
    ends = np.concatenate([points[0], points[-1], *directions, [max(width, 0.5) / disc.diameter]])
    walls = (shape.walls[at, 1] - shape.walls[at, 0]).astype(float)
    return _Piece(at, points, radii, walls, shape.widths[at].astype(float), float(radii.min()), ends)


def _links(ends: Floats, labels: Ints) -> tuple[dict[int, int], dict[int, list[int]]]:
    """For each piece, the one in which its vessel goes on, and all of its label that begin where it ends."""
    starts, stops, entering, leaving, widths = ends[:, :2], ends[:, 2:4], ends[:, 4:6], ends[:, 6:8], ends[:, 8]
    distances = np.hypot(starts[:, 0] - stops[:, :1], starts[:, 1] - stops[:, 1:])
    np.fill_diagonal(distances, np.inf)
    upper, lower = np.nonzero(distances < _LONGEST_GAP)
    distance, same = distances[upper, lower], labels[upper] == labels[lower]
    across = (starts[lower] - stops[upper]) / np.maximum(distance, 1e-9)[:, None]
    in_line = np.minimum((across * leaving[upper]).sum(1), (across * entering[lower]).sum(1))
    straight, unlike = (leaving[upper] * entering[lower]).sum(1), np.abs(np.log(widths[upper] / widths[lower]))
    touches = distance < _TOUCH_WIDTHS * np.maximum(widths[upper], widths[lower]) + _TOUCH
    joined, alike = touches & same, unlike < _LIKE_WIDTH
    bridged = same & alike & (in_line > _IN_LINE) & ~np.isin(lower, lower[joined])
    possible = np.flatnonzero(joined | bridged | (touches & alike & (straight > _IN_LINE)))
    costs = unlike + np.where(touches, 0.3 * (1 - straight), _GAP_COST + 2 * (distance + 1 - in_line))
    costs += np.where(same, 0, _LABEL_COST)
    order = possible[np.argsort(costs[possible], kind="stable")]
    following: dict[int, int] = {}
    taken = set()
    for first, second in zip(upper[order].tolist(), lower[order].tolist(), strict=True):
        if first not in following and second not in taken and not _leads_to(following, second, first):
            following[first] = second
            taken.add(second)
    forks: dict[int, list[int]] = {}
    for first, second in zip(upper[joined].tolist(), lower[joined].tolist(), strict=True):
        if second not in taken:
            forks.setdefault(first, []).append(second)
    return following, forks


def _leads_to(following: dict[int, int], piece: int, goal: int) -> bool:
    while piece != goal and piece in following:
        piece = following[piece]
    return piece == goal
