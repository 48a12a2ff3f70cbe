"""Which segment comes next, for a grader who moves over a map by keys."""

import cmath

from avviewer.graph.trees import trees_of
from avviewer.vessels.segment import Segment, SegmentId
from avviewer.vessels.vessel_map import VesselMap

_SIDEWAYS_COST = 2  # of a pixel to the side, against one ahead: chosen by eye, so that an arrow keeps its course


def middle_of(segment: Segment) -> complex:
    line = segment.shape.centerline
    return complex(*line[len(line) // 2].tolist())


def nearest(vessels: VesselMap, place: complex) -> SegmentId | None:
    segments = vessels.segments
    return min(segments, key=lambda key: abs(segments[key].shape.centerline @ (1, 1j) - place).min(), default=None)


def toward(vessels: VesselMap, key: SegmentId, direction: complex) -> SegmentId:
    """The nearest segment in a direction, which has the length 1. At the edge of the map it stays."""
    start = middle_of(vessels.segments[key])
    offsets = {each.id: (middle_of(each) - start) / direction for each in vessels.segments.values()}
    costs = {other: at.real + _SIDEWAYS_COST * abs(at.imag) for other, at in offsets.items() if at.real > 0}
    return min(costs, key=costs.__getitem__, default=key)


def along_trees(vessels: VesselMap, key: SegmentId, step: int) -> SegmentId:
    """Through all segments in a circle: each branch to its tip, and the trees clockwise around the disc."""
    order, waiting = [], _roots(vessels)[::-1]
    while waiting:
        order.append(waiting.pop())
        waiting += sorted(trees_of(vessels).children[order[-1]], reverse=True)
    return order[(order.index(key) + step) % len(order)]


def trunk_of(vessels: VesselMap, key: SegmentId) -> SegmentId:
    """A root stays where it is."""
    parent = trees_of(vessels).parents[key]
    return key if parent is None else parent


def next_tree(vessels: VesselMap, key: SegmentId) -> SegmentId:
    roots = _roots(vessels)
    return roots[(roots.index(trees_of(vessels).upstream(key)[-1]) + 1) % len(roots)]


def _roots(vessels: VesselMap) -> list[SegmentId]:
    center = complex(vessels.disc.x, vessels.disc.y) if vessels.disc else complex(*vessels.size[::-1]) / 2
    return sorted(
        trees_of(vessels).roots, key=lambda key: (cmath.phase(middle_of(vessels.segments[key]) - center), key)
    )
