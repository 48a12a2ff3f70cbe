"""The graph as courses: each vessel from the disc outward, along the likelier branch at each fork."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, lru_cache
from threading import Lock
from weakref import WeakKeyDictionary

import numpy as np

from avviewer.graph.ends import IN_LINE, misfit
from avviewer.graph.graph import Graph, JointKind, graph_of
from avviewer.vessels.arrays import Floats, Ints, Mask
from avviewer.vessels.disc import Disc
from avviewer.vessels.segment import Counting, Label, Segment, SegmentId, Shape
from avviewer.vessels.strokes import as_complex, lengths_along
from avviewer.vessels.vessel_map import VesselMap

# Lengths are in disc diameters. The limits were chosen on the experts' maps of hrf and on the repeats (benchmarks.avr).
NEAREST = 0.6  # to the disc's center; on the disc itself, vessels are measured against another background
_FARTHEST_TURN, _LEAST_TURN = 0.85, 0.1  # from the disc's center, and from a segment's ends
_SHARPEST_JOINT = 0.3  # the cosine of a turn of about 70°
_ADDING = Lock()  # to the known pieces; the window and its workers may measure one photo at the same time


@dataclass(frozen=True, eq=False)
class _Piece:
    """A shape, or one of its two halves, as seen from the disc and turned so that it runs outward."""

    at: Ints  # each point's index in the shape
    points: Floats
    radii: Floats
    wall_widths_px: Floats
    outline_widths_px: Floats
    nearest: float
    inner: int | None  # the shape's end at which it begins, 0 or 1. None for a half
    outer: int


@dataclass(frozen=True, eq=False)
class Course:
    """One vessel's segments.

    The arrays have an entry for each centerline point. Places are in disc diameters from the disc's center.
    """

    segments: tuple[Segment, ...]
    pieces: tuple[_Piece, ...]
    branches: tuple[tuple[SegmentId, ...], ...]  # for each segment, those that leave this course at its outer end
    turns_back: tuple[bool, ...]  # for each segment but the last, whether the next one turns sharply from it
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
        return lengths_along(as_complex(self.points))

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
    if not vessels.segments:
        return []
    graph = graph_of(vessels)
    near = np.flatnonzero(graph.layout.distances_from(complex(disc.x, disc.y)) <= reach * disc.diameter).tolist()
    known = _pieces_of([graph.segments[index].shape for index in near], disc)
    flow = _Flow(graph, [(index, piece) for index in near for piece in known[graph.segments[index].shape]])
    return [flow.course(first) for first in flow.firsts]


class _Flow:
    """Which piece goes on in which. Pieces go by their places in the list, in which each has its segment's index."""

    def __init__(self, graph: Graph, pieces: list[tuple[int, _Piece]]) -> None:
        self._segments = segments = [graph.segments[index] for index, _ in pieces]
        self._pieces = [piece for _, piece in pieces]
        outer = [2 * index + piece.outer for index, piece in pieces]
        inner = {
            2 * index + piece.inner: place for place, (index, piece) in enumerate(pieces) if piece.inner is not None
        }
        met = [(upper, end, other) for upper, end in enumerate(outer) for other in graph.ends_at[graph.nodes[end]]]
        uppers, ends, others = np.array([each for each in met if each[2] in inner], int).reshape(-1, 3).T
        leaving, entering = graph.layout.ends[ends], graph.layout.ends[others]
        fits = misfit(leaving, entering, graph.layout.unit_px)
        alike = graph.labels[ends // 2] == graph.labels[others // 2]
        is_sharp = (-entering.heading / leaving.heading).real < _SHARPEST_JOINT
        self._following: dict[int, int] = {}
        self._turning: set[int] = set()
        self._branches: dict[int, list[int]] = defaultdict(list)
        self._sources: dict[int, SegmentId] = {}
        for at in np.lexsort((fits, ~alike)).tolist():
            upper, lower = int(uppers[at]), inner[others[at]]
            if lower in self._sources or not (alike[at] or fits[at] < IN_LINE):
                continue
            if upper not in self._following:
                self._following[upper] = lower
                self._turning |= {upper} if is_sharp[at] else set()
            elif alike[at]:
                self._branches[upper].append(lower)
            else:
                continue
            self._sources[lower] = segments[upper].id
        for joint in graph.joints:
            if joint.other_end is None and joint.kind is not JointKind.CONTACT and joint.end in inner:
                self._sources[inner[joint.end]] = graph.segments[joint.other].id
        self._next = {
            upper: lower for upper, lower in self._following.items() if segments[upper].label is segments[lower].label
        }
        self.firsts = sorted(set(range(len(pieces))) - set(self._next.values()))

    def course(self, first: int) -> Course:
        chain = [first]
        while chain[-1] in self._next:
            chain.append(self._next[chain[-1]])
        sequel = self._following.get(chain[-1])
        return _known_course(
            tuple(self._segments[each] for each in chain),
            tuple(self._pieces[each] for each in chain),
            tuple(tuple(self._segments[lower].id for lower in self._branches.get(each, ())) for each in chain),
            tuple(each in self._turning for each in chain[:-1]),
            self._sources.get(first),
            None if sequel is None else self._segments[sequel].id,
        )


# A click changes one or two courses. The others stay the same objects, with all that was worked out for them.
_known_course = lru_cache(maxsize=256)(Course)


@lru_cache(maxsize=8)
def _known_pieces(disc: Disc) -> WeakKeyDictionary[Shape, list[_Piece]]:
    """Every click measures again, and hardly any changes a shape or the disc."""
    return WeakKeyDictionary()


def _geometry(shape: Shape) -> tuple[int, ...]:
    """Equal for two living shapes of which one was made of the other by changing only its pixels."""
    return id(shape.centerline), id(shape.widths), id(shape.walls)


def _pieces_of(shapes: list[Shape], disc: Disc) -> WeakKeyDictionary[Shape, list[_Piece]]:
    known = _known_pieces(disc)
    if new := [shape for shape in shapes if shape not in known]:
        with _ADDING:
            alike = {_geometry(shape): (shape, own) for shape, own in known.items()}
            for shape in new:
                twin = alike.get(_geometry(shape))
                known[shape] = twin[1] if twin else _pieces(shape, disc)
    return known


def _pieces(shape: Shape, disc: Disc) -> list[_Piece]:
    """Two for a shape that runs to the disc and away again: it is two vessels that meet there."""
    points = (shape.centerline - np.array([disc.x, disc.y])) / disc.diameter
    radii = np.hypot(*points.T)
    every, turn = np.arange(len(radii)), int(radii.argmin())
    walls, outlines = (shape.walls[:, 1] - shape.walls[:, 0]).astype(float), shape.widths.astype(float)

    def piece(at: Ints, inner: int | None, outer: int) -> _Piece:
        return _Piece(at, points[at], radii[at], walls[at], outlines[at], float(radii[turn]), inner, outer)

    if radii[turn] < min(_FARTHEST_TURN, radii[0] - _LEAST_TURN, radii[-1] - _LEAST_TURN):
        return [piece(every[turn::-1], None, 0), piece(every[turn:], None, 1)]
    return [piece(every, 0, 1) if radii[0] <= radii[-1] else piece(every[::-1], 1, 0)]
