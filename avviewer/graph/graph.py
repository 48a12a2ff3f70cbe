"""The joints between a map's segments.

Of all that could be joined, the likeliest comes first, and none is taken that would close a loop or join two vessels
that both reach the disc. So the joints make a forest, and the grader's own come before all others.
"""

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
    OTHER_LABEL = 7  # end to end, where the label changes along a vessel
    CONTACT = 8  # it merely touches or faces another label, which hints at a wrong one. It joins no trees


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
        self.nodes = list(range(2 * count))  # equal for ends that are joined to each other
        self.is_cut: Mask = np.zeros(2 * count, bool)  # for each end
        self._joined = [False] * (2 * count)
        self._sets = list(range(count + 1))  # each points toward its tree's own. The last one is the disc
        self._grow(vessels)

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

    def _grow(self, vessels: VesselMap) -> None:
        hung = np.zeros(len(self.segments), bool)
        for tie in vessels.ties[::-1] if self.segments else ():  # the grader's last word comes first
            if (end := _at(self.layout.marks, tie.end)) is None:
                continue  # that end has been erased or merged since
            if tie.to is None:
                self.is_cut[end] = True
            elif joint := self._tied(end, tie.to):
                hung[end // 2] = True
                self._take(joint)
        candidates = self._candidates(~self.is_cut)
        for kind in JointKind:
            if kind in (JointKind.IN_CORE, JointKind.AT_DISC):
                near = np.flatnonzero(~hung & (self.from_disc < (_CORE if kind is JointKind.IN_CORE else AT_DISC)))
                nearest_first = near[np.argsort(self.from_disc[near], kind="stable")].tolist()
                self.roots += [index for index in nearest_first if self._unite(index, len(self.segments))]
            for joint in candidates[kind]:
                if self._is_open_to(joint):
                    self._take(joint)

    def _tied(self, end: int, to: complex) -> Joint | None:
        layout = self.layout
        if (other_end := _at(layout.marks, to)) is not None:
            return Joint(JointKind.JOINED, end, other_end, other_end // 2, complex(layout.ends.tip[other_end]), 0)
        point = _at(layout.points, to)
        return None if point is None else Joint(JointKind.JOINED, end, None, int(layout.owners[point]), to, 0)

    def _candidates(self, allowed: Mask) -> dict[JointKind, list[Joint]]:
        found: dict[JointKind, list[Joint]] = {kind: [] for kind in JointKind}
        for joint in (*self._end_to_end(allowed), *self._end_to_side(allowed)):
            found[joint.kind].append(joint)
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
        for kind, *own, target in zip(kinds, end.tolist(), other.tolist(), layout.points[point].tolist(), strict=True):
            yield Joint(kind, own[0], None, own[1], target, np.inf)

    def _is_open_to(self, joint: Joint) -> bool:
        """Across a gap, both ends must still be loose. Where they touch, one must: two that go on elsewhere cross."""
        is_loose = not self._joined[joint.end]
        if joint.other_end is None:
            return is_loose
        other_is_loose = not self._joined[joint.other_end]
        if is_loose == other_is_loose or joint.kind <= JointKind.TOUCH:
            return is_loose or other_is_loose
        shares_tip = abs(self.layout.ends.tip[joint.end] - joint.target) < self.layout.unit_px
        return shares_tip or joint.kind is JointKind.CONTACT

    def _take(self, joint: Joint) -> None:
        if not self._unite(joint.end // 2, joint.other):
            if joint.kind in (JointKind.SHARED_TIP, JointKind.TOUCH, JointKind.SIDE):
                self.loops.append(joint)
            return
        self.joints.append(joint)
        if joint.other_end is not None and joint.kind is not JointKind.CONTACT:
            # Only a grader joins an end that is part of a node already to another such.
            loose, other = sorted((joint.end, joint.other_end), key=self._joined.__getitem__)
            old, new = self.nodes[loose], self.nodes[other]
            if self._joined[loose]:
                self.nodes = [new if node == old else node for node in self.nodes]
            self.nodes[loose] = new
            self._joined[joint.other_end] = True
        self._joined[joint.end] = True

    def _unite(self, first: int, second: int) -> bool:
        """False if they are in one tree already. SciPy's DisjointSet takes four times as long, behind every click."""
        sets = self._sets
        while first != sets[first]:
            sets[first] = first = sets[sets[first]]
        while second != sets[second]:
            sets[second] = second = sets[sets[second]]
        sets[first] = second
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


def _at(points: Complexes, place: complex) -> int | None:
    nearest = int(np.abs(points - place).argmin())
    return nearest if abs(points[nearest] - place) < _SAME_POINT_PX else None


def _as_kinds(codes: Ints) -> list[JointKind]:
    kinds = list(JointKind)
    return [kinds[code] for code in codes.tolist()]
