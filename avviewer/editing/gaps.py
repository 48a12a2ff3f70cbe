"""The gaps that part a piece of a map from its tree, and the edits that close them or leave them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from avviewer.editing.crossings import Crossed
from avviewer.editing.painting import Paint, bridging
from avviewer.editing.ways import Surroundings, Way, bridge_of
from avviewer.graph.ends import ends_of
from avviewer.graph.faults import Anomaly, faults_of
from avviewer.graph.graph import JointKind, graph_of
from avviewer.graph.trees import trees_of
from avviewer.vessels.change import Change
from avviewer.vessels.segment import Concern, Label, Segment, SegmentId
from avviewer.vessels.strokes import Stroke, as_points, as_xy, segments_near
from avviewer.vessels.vessel_map import VesselMap

_MOST_COST = 2.0  # of a way that is offered to a loose piece, on the scale of `Surroundings`


@dataclass(frozen=True, eq=False)
class Gap:
    """As an edit, it is closed."""

    label: Label
    segments: tuple[SegmentId, SegmentId]  # on its two sides
    stroke: Stroke
    beyond_px: float  # the length of all that it cuts off

    def change(self, vessels: VesselMap) -> Change:
        bridge = bridging(Paint(self.stroke, self.label), [vessels.segments[key] for key in self.segments])
        return replace(Crossed(bridge).change(vessels), title="close a gap")


@dataclass(frozen=True)
class LeaveGap:
    """Nobody is asked again whether these two segments are one vessel, or where this loose piece comes from."""

    segments: tuple[SegmentId, ...]
    concern: Concern = Concern.GAP

    def change(self, vessels: VesselMap) -> Change:
        own = (vessels.segments[key] for key in self.segments)
        dismissed = [replace(each, dismissed=each.dismissed | {self.concern}) for each in own]
        return Change.replacing("leave a gap", vessels, dismissed)


def gaps_of(vessels: VesselMap) -> Iterator[Gap]:
    """Those that the graph bridges though the pixels do not, and the likeliest way home of each loose piece."""
    for way, beyond in (*_bridged_by_graph(vessels), *_ways_home(vessels)):
        first, second = way.start.segment, way.stop
        if not first.label.decided or Concern.GAP in first.dismissed & second.dismissed:
            continue
        stroke = bridge_of(way, vessels).stroke
        if is_open(vessels, stroke, first):
            length = sum(vessels.segments[key].shape.length for key in beyond)
            yield Gap(first.label, (first.id, second.id), stroke, length)


def _bridged_by_graph(vessels: VesselMap) -> Iterator[tuple[Way, list[SegmentId]]]:
    graph, trees = graph_of(vessels), trees_of(vessels)
    for joint in (each for each in graph.joints if each.kind is JointKind.GAP and each.other_end is not None):
        first, second = graph.both(joint)
        way = Way(0, graph.end(joint.end), joint.target, second, graph.end(joint.other_end or 0))
        yield way, trees.downstream(first.id if trees.parents[first.id] == second.id else second.id)


def _ways_home(vessels: VesselMap) -> Iterator[tuple[Way, list[SegmentId]]]:
    """A piece that seems to come from the other class is first asked about its label."""
    for anomaly, keys, place in faults_of(vessels):
        piece = [vessels.segments[key] for key in keys]
        if anomaly is Anomaly.LOOSE or (anomaly is Anomaly.CHANGE_OF_CLASS and any(each.vouched for each in piece)):
            start = min(ends_of(piece), key=lambda end: abs(end.tip - place))
            ways = Surroundings(vessels, as_xy([start.tip]), with_suggestions=False).ways_from(start)
            home = [way for way in ways if way.stop.label is way.label and way.stop.id not in keys]
            if home and (best := min(home, key=lambda way: way.cost)).cost <= _MOST_COST:
                yield best, list(keys)


def is_open(vessels: VesselMap, stroke: Stroke, beside: Segment) -> bool:
    """Whether no pixels of its label lead from one end of the stroke to the other. Under a crossing some often do."""
    reach = 2 * float(stroke.radii.max()) + 2
    corner = (stroke.path.min(0) - reach).astype(int)
    patch = np.zeros((stroke.path.max(0) + reach - corner).astype(int)[::-1] + 1, np.uint8)
    for each in segments_near(vessels.segments.values(), stroke.path, reach):
        if each.label is beside.label:
            points = as_points(each.shape.pixels, vessels.size) - corner
            x, y = points[((points >= 0) & (points < patch.shape[::-1])).all(1)].T
            patch[y, x] = 1
    x, y = np.rint(stroke.path[[0, -1]] - corner).astype(int).T
    first, last = cv2.connectedComponents(patch)[1][y, x]
    return bool(first == 0 or first != last)
