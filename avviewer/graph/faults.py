"""What cannot be so in a retina.

There, each vessel leads to the disc or leaves the field, and keeps its class. There is no loop, no vessel crosses its
own class, and none is wider than the one that it comes from.
"""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

import cv2
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import breadth_first_order, connected_components

from avviewer.graph.crossings import crossings_of
from avviewer.graph.graph import AT_DISC, Graph, Joint, graph_of, kept_with_map
from avviewer.graph.points import quick_tree
from avviewer.graph.trees import trees_of
from avviewer.vessels.arrays import Ints, Mask
from avviewer.vessels.segment import Label, SegmentId
from avviewer.vessels.strokes import as_xy
from avviewer.vessels.vessel_map import VesselMap

# Pixels of the tracing grid, tuned on the validation photos (benchmarks.accuracy).
_RIM_PX = 15
_BESIDE_PX = 20  # from a vessel's end to the vessel that it may come from
_SURE_LENGTH_PX = 256  # a longer tree is a retinal one, even if haze has cut it off
_REACHES_DISC = 0.6  # disc diameters from its center: just outside its margin
_BULGE, _TRUNK_SEGMENTS = 1.5, 3  # times the width of the widest of so many segments before it; a judgment
_NEARER_BY_WIDTHS = 30  # how much nearer to the disc an end counts for being wide; a judgment


class Anomaly(StrEnum):
    LOOSE = "leads nowhere"
    CHANGE_OF_CLASS = "changes its class"
    LOOP = "closes a loop"
    OWN_CROSSING = "crosses its own class"
    BULGE = "is wider than its trunk"


class Fault(NamedTuple):
    anomaly: Anomaly
    segments: tuple[SegmentId, ...]  # of the first two kinds, the whole piece that is cut off from the disc
    place: complex

    @property
    def of_piece(self) -> bool:
        return self.anomaly in (Anomaly.LOOSE, Anomaly.CHANGE_OF_CLASS)


@kept_with_map
def faults_of(vessels: VesselMap) -> list[Fault]:
    """Off the disc, where vessels may do anything."""
    if not vessels.segments:
        return []
    graph, trees = graph_of(vessels), trees_of(vessels)
    found = list(_pieces_apart(vessels))
    for joint in graph.loops:
        one, other = graph.both(joint)
        if one.label.decided and abs(graph.layout.ends.tip[joint.end] - joint.target) < other.shape.width / 2:
            found.append(Fault(Anomaly.LOOP, (one.id, other.id), joint.target))
    for place, one, other in crossings_of(vessels):
        if one.label is other.label and one.label.decided:
            found.append(Fault(Anomaly.OWN_CROSSING, (one.id, other.id), place))
    for key, end in trees.hung_by.items():
        segment, *trunk = (vessels.segments[each] for each in trees.upstream(key)[: 1 + _TRUNK_SEGMENTS])
        widest = max(each.shape.width for each in trunk)
        if segment.label is trunk[0].label and segment.label.decided and segment.shape.width > _BULGE * widest:
            found.append(Fault(Anomaly.BULGE, (key,), complex(graph.layout.ends.tip[end])))
    if (disc := vessels.disc) is None:
        return found
    return [fault for fault in found if abs(fault.place - complex(disc.x, disc.y)) > disc.diameter / 2]


def leads_somewhere(vessels: VesselMap) -> Mask:
    """For each segment, whether its tree leads to the disc or out of the field, or ends beside a tree that does.

    A choroidal vessel, a hemorrhage or the field's rim does not. Labels play no part, and a crossing is not enough.
    """
    graph = graph_of(vessels)
    layout, (count, trees) = graph.layout, _components(graph, graph.joints)
    tree_of_end, at_rim = np.repeat(trees, 2), _at_rim(vessels)
    lengths = np.bincount(trees, [each.shape.length for each in graph.segments])
    comes_inward, leaves = (np.bincount(tree_of_end, each, count) > 0 for each in (~at_rim, at_rim))
    rooted = comes_inward & (leaves | (lengths > _SURE_LENGTH_PX * layout.unit_px))
    rooted[trees[graph.from_disc < AT_DISC]] = True
    ends = np.flatnonzero(~rooted[tree_of_end])
    tips = quick_tree(as_xy(layout.ends.tip[ends]))
    near = tips.sparse_distance_matrix(layout.point_tree, _BESIDE_PX * layout.unit_px, output_type="ndarray")
    # One more node stands for the disc and for all beyond the field.
    sources = np.concatenate([trees[layout.owners[near["j"]]], np.full(rooted.sum(), count)])
    targets = np.concatenate([tree_of_end[ends[near["i"]]], np.flatnonzero(rooted)])
    feeds = coo_array((np.ones(len(sources)), (sources, targets)), (count + 1,) * 2).tocsr()
    return np.isin(trees, breadth_first_order(feeds, count, return_predecessors=False))


def _pieces_apart(vessels: VesselMap) -> Iterator[Fault]:
    """The pieces of one label that do not reach the disc, by what they meet at the free end where they begin."""
    graph, disc = graph_of(vessels), vessels.disc
    ends, at_rim = graph.layout.ends, _at_rim(vessels)
    alike = (joint for joint in graph.joints if graph.labels[joint.end // 2] == graph.labels[joint.other])
    count, pieces = _components(graph, alike)
    ranks = (np.abs(ends.tip - complex(disc.x, disc.y)) if disc else 0) - _NEARER_BY_WIDTHS * ends.width
    for piece in range(count):
        members = np.flatnonzero(pieces == piece)
        label, own = graph.segments[members[0]].label, np.flatnonzero(np.repeat(pieces, 2) == piece)
        if label is Label.NOT_VESSEL or graph.from_disc[members].min() < _REACHES_DISC:
            continue
        free = [
            end
            for end in own.tolist()
            if all(pieces[other] != piece or other == end // 2 for other in _met_by(graph, end))
        ]
        start = min(free or own.tolist(), key=ranks.__getitem__)
        keys, place = tuple(graph.segments[each].id for each in members), complex(ends.tip[start])
        met = {graph.segments[other].label for other in _met_by(graph, start) if pieces[other] != piece}
        if label.decided and label.opposite in met and label not in met:
            yield Fault(Anomaly.CHANGE_OF_CLASS, keys, place)
        elif disc and not at_rim[own].any():
            yield Fault(Anomaly.LOOSE, keys, place)


def _met_by(graph: Graph, end: int) -> list[int]:
    """The segments that it touches, or faces across a gap."""
    sides = graph.layout.sides
    joined = (
        each for joint in graph.joints if end in (joint.end, joint.other_end) for each in (joint.end // 2, joint.other)
    )
    others = [*(each // 2 for each in graph.layout.ends_touching(end)), *joined]
    return others + graph.layout.owners[sides.point[sides.end == end]].tolist()


def _components(graph: Graph, joints: Iterable[Joint]) -> tuple[int, Ints]:
    pairs = np.array([(joint.end // 2, joint.other) for joint in joints], int).reshape(-1, 2)
    size = (len(graph.segments),) * 2
    return connected_components(coo_array((np.ones(len(pairs)), pairs.T), size), directed=False)


def _at_rim(vessels: VesselMap) -> Mask:
    """For each end."""
    outline, tips = vessels.field_outline.astype(np.float32), as_xy(graph_of(vessels).layout.ends.tip)
    return np.array([cv2.pointPolygonTest(outline, tip, True) for tip in tips.tolist()]) <= _RIM_PX * vessels.unit_px
