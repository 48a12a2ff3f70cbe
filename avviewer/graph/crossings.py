"""Where two vessels pass over each other, and where one forks. Points are x + iy, in pixels."""

from typing import NamedTuple

import numpy as np

from avviewer.graph.graph import Graph, JointKind, graph_of, kept_with_map
from avviewer.graph.points import quick_tree
from avviewer.graph.trees import trees_of
from avviewer.vessels.arrays import Complexes, Ints
from avviewer.vessels.segment import Segment
from avviewer.vessels.strokes import as_xy
from avviewer.vessels.vessel_map import SPACING_PX, VesselMap


class Crossing(NamedTuple):
    place: complex
    first: Segment
    second: Segment


class Branching(NamedTuple):
    place: complex
    trunk: Segment
    branches: tuple[Segment, ...]  # of the trunk's label. One alone leaves the trunk's side


@kept_with_map
def crossings_of(vessels: VesselMap) -> list[Crossing]:
    """Whatever their labels, and also in a gap. A vessel that ends on another, or just beyond it, crosses nothing."""
    graph = graph_of(vessels)
    starts, stops, owners = _steps(graph)
    places, first, second = _intersections(starts, stops, owners)
    nodes, ends = np.array(graph.nodes, int).reshape(-1, 2), graph.layout.ends
    are_joined = (nodes[first, :, None] == nodes[second, None, :]).any((1, 2))
    goes_on = np.bincount(nodes.ravel(), minlength=nodes.size)[nodes] > 1
    reach = ends.width[2 * first] / 2 + ends.width[2 * second] / 2
    stops_there = [
        ((np.abs(ends.tip.reshape(-1, 2)[each] - places[:, None]) < reach[:, None]) & ~goes_on[each]).any(1)
        for each in (first, second)
    ]
    kept = ~(are_joined | stops_there[0] | stops_there[1])
    found = zip(places[kept].tolist(), first[kept].tolist(), second[kept].tolist(), strict=True)
    return [Crossing(place, graph.segments[one], graph.segments[other]) for place, one, other in found]


@kept_with_map
def branchings_of(vessels: VesselMap) -> list[Branching]:
    graph, trees, found = graph_of(vessels), trees_of(vessels), []
    for trunk in graph.segments:
        by_node: dict[int, list[Segment]] = {}
        for child in (vessels.segments[key] for key in trees.children[trunk.id]):
            if child.label is trunk.label:
                by_node.setdefault(graph.nodes[trees.hung_by[child.id]], []).append(child)
        own_nodes = graph.nodes[2 * graph.index[trunk.id] : 2 * graph.index[trunk.id] + 2]
        for node, branches in by_node.items():
            if len(branches) > 1 or node not in own_nodes:
                place = graph.layout.ends.tip[trees.hung_by[branches[0].id]]
                found.append(Branching(complex(place), trunk, tuple(branches)))
    return found


def _steps(graph: Graph) -> tuple[Complexes, Complexes, Ints]:
    """Along every centerline and across every joint between two ends, each with its segment."""
    layout = graph.layout
    within = np.flatnonzero(np.diff(layout.owners) == 0)
    starts, stops, owners = [layout.points[within]], [layout.points[within + 1]], [layout.owners[within]]
    for joint in graph.joints:
        tip = layout.ends.tip[joint.end]
        if joint.other_end is not None and joint.kind is not JointKind.CONTACT and tip != joint.target:
            way = np.linspace(tip, joint.target, int(abs(joint.target - tip) / (SPACING_PX * layout.unit_px)) + 2)
            starts.append(way[:-1])
            stops.append(way[1:])
            owners.append(np.full(len(way) - 1, joint.end // 2))
    return np.concatenate(starts), np.concatenate(stops), np.concatenate(owners)


def _intersections(starts: Complexes, stops: Complexes, owners: Ints) -> tuple[Complexes, Ints, Ints]:
    """Of the steps of different segments, with those segments."""
    steps = stops - starts
    near = quick_tree(as_xy(starts + steps / 2)).query_pairs(np.abs(steps).max(initial=0), output_type="ndarray")
    near = near[owners[near[:, 0]] != owners[near[:, 1]]]
    first, second = near[np.lexsort(near.T)].T
    apart, turn = starts[second] - starts[first], (steps[first].conjugate() * steps[second]).imag
    with np.errstate(divide="ignore", invalid="ignore"):  # parallel steps never meet
        shares = np.array([(apart.conjugate() * steps[each]).imag / turn for each in (second, first)])
    meet = (np.floor(shares + 1e-6) == 0).all(0)  # a point between two steps belongs to the later one
    first, second = first[meet], second[meet]
    return starts[first] + shares[0, meet] * steps[first], owners[first], owners[second]
