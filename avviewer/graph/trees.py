"""The graph as trees that grow outward from the disc."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from avviewer.graph.graph import JointKind, graph_of, kept_with_map
from avviewer.vessels.segment import Label, Segment, SegmentId
from avviewer.vessels.vessel_map import VesselMap

# Pixels nearer to the disc that a pixel of width is worth, or a twig that points at it would root its own trunk.
_WORTH_OF_WIDTH = 5


class Trees:
    """A tree that does not reach the disc is rooted where it comes nearest. Without a disc, at its widest segment."""

    def __init__(self, vessels: VesselMap) -> None:
        self._graph = graph = graph_of(vessels)
        self._center = complex(vessels.disc.x, vessels.disc.y) if vessels.disc else None
        self.parents: dict[SegmentId, SegmentId | None] = {}  # the next segment toward the disc; parents come first
        self.children: dict[SegmentId | None, list[SegmentId]] = {key: [] for key in (None, *vessels.segments)}
        self.hung_by: dict[SegmentId, int] = {}  # the end, its own or its parent's, by which a segment hangs on that
        self._on_sides: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for joint in graph.joints:
            if joint.other_end is None and joint.kind is not JointKind.CONTACT:
                self._on_sides[joint.other].append((joint.end // 2, joint.end))
                self._on_sides[joint.end // 2].append((joint.other, joint.end))
        distances_px = graph.from_disc * vessels.disc.diameter if vessels.disc else 0
        ranks = distances_px - _WORTH_OF_WIDTH * graph.layout.ends.width[::2]
        # Wherever they lie, what a grader has joined hangs on its trunk, and what they have cut off begins at a cut.
        is_joined = np.zeros(len(ranks), bool)
        for joint in (each for each in graph.joints if each.kind is JointKind.JOINED):
            is_joined[graph.branch_of(joint)] = True
        firsts = [root for root in (*graph.roots, *(end // 2 for end in graph.cuts)) if not is_joined[root]]
        for root in (*firsts, *np.lexsort((ranks, is_joined)).tolist()):
            if graph.segments[root].id not in self.parents:
                self._grow(root)

    @property
    def roots(self) -> list[SegmentId]:
        return self.children[None]

    def upstream(self, segment: SegmentId) -> list[SegmentId]:
        """The way from a segment to its root, both included."""
        way = [segment]
        while (parent := self.parents[way[-1]]) is not None:
            way.append(parent)
        return way

    def downstream(self, segment: SegmentId) -> list[SegmentId]:
        """A segment and all that hangs on it, parents before children."""
        found = [segment]
        for member in found:
            found.extend(self.children[member])
        return found

    def tree(self, segment: SegmentId) -> list[SegmentId]:
        return self.downstream(self.upstream(segment)[-1])

    def own_root(self, segment: SegmentId) -> SegmentId:
        """The last on the way to the disc that has its label."""
        labels, index = self._graph.labels, self._graph.index
        while (parent := self.parents[segment]) is not None and labels[index[parent]] == labels[index[segment]]:
            segment = parent
        return segment

    def begins_at(self, segment: SegmentId) -> float:
        """How far from the disc's center its label begins, in disc diameters. Without a disc, narrow counts as far."""
        index = self._graph.index[self.own_root(segment)]
        if self._center is None:
            return 1 + 1 / max(self._graph.segments[index].shape.width, 1)
        return float(self._graph.from_disc[index])

    def runs(self, kinds: Mapping[SegmentId, object]) -> list[tuple[SegmentId, ...]]:
        """The given segments, in groups that hang together and are of one kind. Each begins toward the disc."""
        heads: dict[SegmentId, SegmentId] = {}
        found: dict[SegmentId, list[SegmentId]] = defaultdict(list)
        for key, parent in self.parents.items():
            if key in kinds:
                heads[key] = heads[parent] if parent in heads and kinds[parent] == kinds[key] else key
                found[heads[key]].append(key)
        return list(map(tuple, found.values()))

    def runs_outward(self, segment: SegmentId) -> bool:
        """Whether its centerline starts at the end toward its parent, or else toward the disc."""
        index, end = self._graph.index[segment], self.hung_by.get(segment)
        if end is not None and end // 2 == index:
            return end % 2 == 0
        first, last = self._graph.layout.ends.tip[2 * index : 2 * index + 2]
        return self._center is None or bool(abs(first - self._center) <= abs(last - self._center))

    def _grow(self, root: int) -> None:
        graph, reached = self._graph, [root]
        self._hang(root, None)
        for index in reached:
            at_ends = ((end // 2, end) for side in (0, 1) for end in graph.ends_at[graph.nodes[2 * index + side]])
            for other, end in (*at_ends, *self._on_sides.get(index, ())):
                if graph.segments[other].id not in self.parents:
                    self._hang(other, graph.segments[index].id)
                    self.hung_by[graph.segments[other].id] = end
                    reached.append(other)

    def _hang(self, index: int, parent: SegmentId | None) -> None:
        key = self._graph.segments[index].id
        self.parents[key] = parent
        self.children[parent].append(key)


@kept_with_map
def trees_of(vessels: VesselMap) -> Trees:
    return Trees(vessels)


def trees_for_relabeling(vessels: VesselMap, key: SegmentId) -> Trees:
    """A swapped segment may have joined a tree of its new label, which swapping it back must not take along."""
    segment = vessels.segments[key]
    return trees_of(vessels) if _as_proposed(segment) is segment else _trees_as_proposed(vessels)


@kept_with_map
def _trees_as_proposed(vessels: VesselMap) -> Trees:
    return Trees(vessels.with_segments(map(_as_proposed, vessels.segments.values())))


def _as_proposed(segment: Segment) -> Segment:
    if segment.artery_probability is None or not segment.label.decided:
        return segment
    label = Label.ARTERY if segment.artery_probability > 0.5 else Label.VEIN
    return segment if label is segment.label else replace(segment, label=label)
