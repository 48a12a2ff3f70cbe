"""The joints between a map's segments.

Of all that could be joined, the likeliest comes first, and none is taken that would close a loop or join two vessels
that both reach the disc. So the joints make a forest, and the grader's own come before all others.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from enum import IntEnum
from functools import cached_property, wraps
from typing import NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from avviewer.graph.ends import IN_LINE, End
from avviewer.graph.layout import LONGEST_GAP_PX, layout_of
from avviewer.vessels.arrays import Complexes, Ints, Mask
from avviewer.vessels.segment import Label, Segment
from avviewer.vessels.vessel_map import VesselMap

# Disc diameters from its center. Vessels meet in the disc's core, but each is a tree of its own from there on.
_CORE, AT_DISC = 0.35, 0.75
_SAME_POINT_PX = 0.1  # more than storing or resizing a map moves a point
_CODES = {label: code for code, label in enumerate(Label)}

View = TypeVar("View")


class JointKind(IntEnum):
    """In the order in which they are taken. Within a kind, the best fit comes first."""

    JOINED = 0  # by a grader
    IN_CORE = 1
    SHARED_TIP = 2  # as along a vessel or at a fork
    AT_DISC = 3
    TOUCH = 4  # end to end
    GAP = 5
    SIDE = 6  # an end on the side of another segment
    FORKS = 7  # ends that touch and both go on elsewhere: an artery crosses no artery, so it forks twice there
    OTHER_LABEL = 8  # end to end, where the label changes along a vessel
    CONTACT = 9  # it merely touches or faces another label, which hints at a wrong one. It joins no trees


class Joint(NamedTuple):
    kind: JointKind
    end: int
    other_end: int | None  # None on a side
    other: int  # the index of the segment that `end` meets
    target: complex  # the place on that
    misfit: float


class Graph:
    """Segments go by their indices in `segments`. Segment n has the ends 2n and 2n + 1."""

    def __init__(self, vessels: VesselMap) -> None:
        self.segments, disc = list(vessels.segments.values()), vessels.disc
        self.layout = layout = layout_of([each.shape for each in self.segments], vessels.unit_px)
        self.labels: Ints = np.array([_CODES[each.label] for each in self.segments], int)
        count = len(self.segments)
        # In disc diameters. Without a disc, all are infinitely far from it.
        self.from_disc = np.full(count, np.inf)
        if disc and count:
            self.from_disc = layout.distances_from(complex(disc.x, disc.y)) / disc.diameter
        self.joints: list[Joint] = []
        self.loops: list[Joint] = []  # the touches that would have closed one
        self.roots: list[int] = []  # the segments from which the trees at the disc grow
        self.cuts: list[int] = []  # the ends that a grader has cut, in that order
        self._is_loose = [True] * (2 * count)  # a grader's join leaves an end open to its other joints
        self._trees, self._nodes = _Sets(count + 1), _Sets(2 * count)  # the last of the trees' members is the disc
        self._grow(vessels)
        self.nodes = [self._nodes.find(end) for end in range(2 * count)]  # equal for ends that are joined

    @cached_property
    def index(self) -> dict[int, int]:
        """By the segments' ids."""
        return {each.id: index for index, each in enumerate(self.segments)}

    @cached_property
    def ends_at(self) -> dict[int, list[int]]:
        """By node."""
        found: dict[int, list[int]] = {}
        for end, node in enumerate(self.nodes):
            found.setdefault(node, []).append(end)
        return found

    def end(self, number: int) -> End:
        return self.layout.ends.one(number, self.segments[number // 2])

    def both(self, joint: Joint) -> tuple[Segment, Segment]:
        return self.segments[joint.end // 2], self.segments[joint.other]

    def branch_of(self, joint: Joint) -> list[int]:
        """The segments that the forest has on the side of the joint's `end`."""
        neighbors = defaultdict(list)
        for each in self.joints:
            if each is not joint and each.kind is not JointKind.CONTACT:
                neighbors[each.end // 2].append(each.other)
                neighbors[each.other].append(each.end // 2)
        found = [joint.end // 2]
        for index in found:
            found += [other for other in neighbors.pop(index, ()) if other in neighbors]
        return found

    def _grow(self, vessels: VesselMap) -> None:
        hung = np.zeros(len(self.segments), bool)
        for tie in vessels.ties[::-1] if self.segments else ():  # the grader's last word comes first
            if (end := index_at(self.layout.marks, tie.end)) is None:
                continue  # a reference may lack the end that one of its graders tied
            if tie.to is None:
                self.cuts.insert(0, end)
            elif joint := self._tied(end, tie.to):
                hung[end // 2] = True
                self._take(joint)
        candidates = self._candidates(np.bincount(self.cuts, minlength=len(self._is_loose)) == 0)
        for kind in JointKind:
            if kind in (JointKind.IN_CORE, JointKind.AT_DISC):
                near = np.flatnonzero(~hung & (self.from_disc < (_CORE if kind is JointKind.IN_CORE else AT_DISC)))
                nearest_first = near[np.argsort(self.from_disc[near], kind="stable")].tolist()
                self.roots += [index for index in nearest_first if self._trees.unite(index, len(self.segments))]
            for joint in candidates[kind]:
                if self._is_open_to(joint):
                    self._take(joint)

    def _tied(self, end: int, to: complex) -> Joint | None:
        layout = self.layout
        if (other_end := index_at(layout.marks, to)) is not None:
            return Joint(JointKind.JOINED, end, other_end, other_end // 2, complex(layout.ends.tip[other_end]), 0)
        point = index_at(layout.points, to)
        return None if point is None else Joint(JointKind.JOINED, end, None, int(layout.owners[point]), to, 0)

    def _candidates(self, allowed: Mask) -> dict[JointKind, list[Joint]]:
        found: dict[JointKind, list[Joint]] = {kind: [] for kind in JointKind}
        for joint in (*self._end_to_end(allowed), *self._end_to_side(allowed)):
            found[joint.kind].append(joint)
        labeled = (each for each in found[JointKind.TOUCH] if self.segments[each.other].label.decided)
        found[JointKind.FORKS] = [each._replace(kind=JointKind.FORKS) for each in labeled]
        return found

    def _end_to_end(self, allowed: Mask) -> Iterator[Joint]:
        layout = self.layout
        first, second, distance_px, misfit, touching = layout.pairs
        same = self.labels[first // 2] == self.labels[second // 2]
        # Segments that were traced as one vessel share their tips, whatever labels they have been given since.
        shares_tip = distance_px < layout.unit_px
        one_vessel = shares_tip | (touching & (misfit < IN_LINE))
        kinds = np.select(
            [same & shares_tip, same & touching, same, one_vessel],
            [JointKind.SHARED_TIP, JointKind.TOUCH, JointKind.GAP, JointKind.OTHER_LABEL],
            JointKind.CONTACT,
        )
        order = np.argsort(misfit + distance_px / (LONGEST_GAP_PX * layout.unit_px), kind="stable")
        order = order[(allowed[first] & allowed[second])[order]]
        columns = (first, second, second // 2, layout.ends.tip[second], misfit)
        return map(Joint, _as_kinds(kinds[order]), *(each[order].tolist() for each in columns))

    def _end_to_side(self, allowed: Mask) -> Iterator[Joint]:
        layout = self.layout
        order = np.argsort(layout.sides.distance_px, kind="stable")
        end, point, _ = (each[order[allowed[layout.sides.end[order]]]] for each in layout.sides)
        other = layout.owners[point]
        kinds = _as_kinds(np.where(self.labels[end // 2] == self.labels[other], JointKind.SIDE, JointKind.CONTACT))
        columns = zip(kinds, end.tolist(), other.tolist(), layout.points[point].tolist(), strict=True)
        return (Joint(kind, own, None, met, target, np.inf) for kind, own, met, target in columns)

    def _is_open_to(self, joint: Joint) -> bool:
        """Two ends that both go on elsewhere cross. A loose end may fork from one that it touches, but not by a gap."""
        if joint.other_end is None:
            return self._is_loose[joint.end]
        loose_ends = self._is_loose[joint.end] + self._is_loose[joint.other_end]
        if loose_ends != 1:
            return loose_ends == 2 or joint.kind is JointKind.FORKS
        if joint.kind is JointKind.OTHER_LABEL:
            return bool(abs(self.layout.ends.tip[joint.end] - joint.target) < self.layout.unit_px)
        return joint.kind is not JointKind.GAP

    def _take(self, joint: Joint) -> None:
        if not self._trees.unite(joint.end // 2, joint.other):
            if joint.kind in (JointKind.SHARED_TIP, JointKind.TOUCH, JointKind.SIDE):
                self.loops.append(joint)
            return
        self.joints.append(joint)
        is_derived = joint.kind is not JointKind.JOINED
        if is_derived:
            self._is_loose[joint.end] = False
        if joint.other_end is not None and joint.kind is not JointKind.CONTACT:
            self._nodes.unite(joint.end, joint.other_end)
            if is_derived:
                self._is_loose[joint.other_end] = False


class _Sets:
    """Disjoint sets of numbers. SciPy's take four times as long, behind every click."""

    def __init__(self, count: int) -> None:
        self._above = list(range(count))

    def find(self, member: int) -> int:
        above = self._above
        while above[member] != member:
            above[member] = above[above[member]]
            member = above[member]
        return member

    def unite(self, first: int, second: int) -> bool:
        """False if they are in one set already."""
        first, second = self.find(first), self.find(second)
        self._above[first] = second
        return first != second


def kept_with_map(make: Callable[[VesselMap], View]) -> Callable[[VesselMap], View]:
    """Make a view of a map once, and keep it as long as the map lives. The view must not refer to the map."""
    known: WeakKeyDictionary[VesselMap, View] = WeakKeyDictionary()

    @wraps(make)
    def view(vessels: VesselMap) -> View:
        if (found := known.get(vessels)) is None:
            found = known[vessels] = make(vessels)
        return found

    return view


@kept_with_map
def graph_of(vessels: VesselMap) -> Graph:
    return Graph(vessels)


def index_at(points: Complexes, place: complex) -> int | None:
    nearest = int(np.abs(points - place).argmin())
    return nearest if abs(points[nearest] - place) < _SAME_POINT_PX else None


def _as_kinds(codes: Ints) -> list[JointKind]:
    kinds = list(JointKind)
    return [kinds[code] for code in codes.tolist()]
