"""What one click mends: it carries a broken vessel through a gap, or adds a suggestion to its tree."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from avviewer.editing.candidates import connected_suggestions, suggestion_near
from avviewer.editing.crossings import with_crossings
from avviewer.editing.reshaping import forked
from avviewer.editing.ways import TO_OTHER_LABEL, TO_SIDE, Bridge, Surroundings, Way, bridge_of
from avviewer.graph.ends import End, ends_of, misfit
from avviewer.graph.graph import AT_DISC
from avviewer.graph.trees import trees_of
from avviewer.vessels.arrays import Floats
from avviewer.vessels.change import Change
from avviewer.vessels.edits import Relabel
from avviewer.vessels.segment import Label, Provenance, Segment, SegmentId, Shape
from avviewer.vessels.strokes import Stroke, as_xy, gap, unclaimed_pixels
from avviewer.vessels.vessel_map import VesselMap

# Costs of ways, tuned on the training photos of three data sets.
_OFF_POINTER = 1.0  # of a way that passes the pointer at a click's tolerance
_SURE_OF_OTHER = 1.0  # of joining a suggestion to a vessel whose label it surely does not have
_MOST_TO_JOIN = 2.2  # a suggestion with no cheaper way to a tree is added loose, with its own label
_MOST_TO_RELABEL = 1.1  # a way that costs more is no reason to change a label


@dataclass(frozen=True, eq=False)
class Mend:
    """Everything in it is shown before the click, and so becomes the grader's own."""

    title: str
    label: Label
    bridges: tuple[Bridge, ...] = ()
    added: tuple[Segment, ...] = ()  # suggestions that hang together
    relabeled: tuple[SegmentId, ...] = ()

    def strokes(self, vessels: VesselMap) -> list[Stroke]:
        """Along all that it adds or relabels."""
        shapes = (each.shape for each in (*self.added, *(vessels.segments[key] for key in self.relabeled)))
        return [*(Stroke(each.centerline, each.widths / 2) for each in shapes), *(each.stroke for each in self.bridges)]

    def change(self, vessels: VesselMap) -> Change:
        result = vessels
        if self.relabeled:
            result = Relabel(dict.fromkeys(self.relabeled, self.label)).change(result).applied_to(result)
        ids: dict[Shape, SegmentId] = {}
        for suggestion in self.added:
            ids[suggestion.shape] = result.next_id
            result = self._with(result, suggestion.shape, suggestion.artery_probability)
        for bridge in self.bridges:
            stop = ids.get(bridge.stop.shape, bridge.stop.id)
            result = self._bridged(result, bridge, ids.get(bridge.start.shape, bridge.start.id), stop)
        return with_crossings(Change.between(self.title, vessels, result), vessels)

    def _bridged(self, vessels: VesselMap, bridge: Bridge, start: SegmentId, stop: SegmentId) -> VesselMap:
        line = bridge.line.astype(np.float32)
        # What was found in order has to be looked at again, now that it goes on.
        met = (vessels.segments[each] for each in (start, stop))
        vessels = vessels.updated([replace(each, dismissed=frozenset()) for each in met])
        if bridge.stroke.along[-1] > vessels.unit_px:
            widths, walls = 2 * bridge.stroke.radii.astype(np.float32), np.full(line.shape, np.nan, np.float32)
            vessels = self._with(vessels, Shape(line, widths, bridge.stroke.pixels(vessels.size), walls))
        return forked(vessels, stop, line[-1])

    def _with(self, vessels: VesselMap, shape: Shape, artery_probability: float | None = None) -> VesselMap:
        pixels = unclaimed_pixels(vessels.segments.values(), shape, self.label)
        shape = replace(shape, pixels=pixels if len(pixels) else shape.pixels)
        return vessels.updated([Segment(vessels.next_id, shape, self.label, artery_probability, Provenance.CORRECTED)])


def mend_at(vessels: VesselMap, point: Floats, tolerance_px: float, ink: Label | None = None) -> Mend | None:
    """What a click beside the map's vessels does: it adds the suggestion that it is on, or else closes a gap."""
    suggestion = suggestion_near(vessels, point, tolerance_px)
    return add_suggestion(vessels, suggestion, ink) if suggestion else _carry_through(vessels, point, tolerance_px)


def add_suggestion(vessels: VesselMap, suggestion: Segment, ink: Label | None = None) -> Mend:
    """With all that hangs together with it. Without ink it takes the label of the vessel that it fits best."""
    members = connected_suggestions(vessels, suggestion)
    around = Surroundings(vessels, np.concatenate([each.shape.centerline for each in members]), with_suggestions=False)
    ways = [way for end in _loose(ends_of(members), members, around.slack_px) for way in around.ways_from(end)]
    ways = [way for way in ways if ink in (None, way.stop.label)]
    if ink is None:
        ways = [way._replace(cost=way.cost + _cost_of_overruling(way)) for way in ways]
    ways = sorted((way for way in ways if way.cost <= _MOST_TO_JOIN), key=lambda way: way.cost)
    label = ink or next((way.stop.label for way in ways if way.stop.label.decided), suggestion.label)
    chosen: list[Way] = []
    for way in ways:
        # Past the first, only a vessel that goes on in line belongs to it.
        fits = way.stop.label is label and (not chosen or way.other_end)
        if fits and not any(way.start is each.start or way.stop is each.stop for each in chosen):
            chosen.append(way)
    return Mend("add a faint vessel", label, tuple(bridge_of(way, vessels) for way in chosen), tuple(members))


def _carry_through(vessels: VesselMap, point: Floats, tolerance_px: float) -> Mend | None:
    """Continue the broken vessel whose way on passes the point. None if there is none."""
    around, place = Surroundings(vessels, point[None]), complex(*point)
    if not around.segments:
        return None
    found = list[Way]()
    for end in around.ends:
        ahead, reach = (place - end.tip) / end.heading, tolerance_px + end.width + around.slack_px
        if not (-reach < ahead.real < around.longest_px and abs(ahead.imag) < reach + ahead.real):
            continue
        if not around.is_loose(end):
            continue
        for way in around.ways_from(end):
            # A suggestion is led only to a vessel of its own label. The ways to it begin at that vessel.
            if around.is_suggestion(end.segment) and (way.other_end or way.stop.label is not way.label):
                continue
            if _distance_to_chord(place, end.tip, way.target) < 2 * reach:
                found.append(way)
    for way in _cheapest_first(found, vessels, around, point, tolerance_px):
        if mend := _carried(vessels, way, around):
            return mend
    return None


def _cheapest_first(
    ways: Sequence[Way], vessels: VesselMap, around: Surroundings, point: Floats, tolerance_px: float
) -> Iterator[Way]:
    """Those that pass the point. A way's curve, which can only add to its cost, is not made before its turn comes."""
    queue = sorted((way.cost + around.cost_of_labels(way), index, False) for index, way in enumerate(ways))
    while queue:
        cost, index, final = heapq.heappop(queue)
        way = ways[index]
        if final:
            yield way
            continue
        off = gap(np.vstack([bridge_of(way, vessels).line, as_xy([way.start.anchor])]), point[None])
        if off < tolerance_px + way.start.width + around.slack_px:
            heapq.heappush(queue, (cost + _OFF_POINTER * off / tolerance_px, index, True))


def _carried(vessels: VesselMap, way: Way, around: Surroundings) -> Mend | None:
    """None if the way passes through its own class, or leads to a vessel whose other label has to stand."""
    bridge, stop = bridge_of(way, vessels), way.stop
    if around.passes_own_class(bridge):
        return None
    mend = Mend("close a gap", way.label, (bridge,))
    if around.is_suggestion(way.start.segment):
        return replace(mend, added=tuple(connected_suggestions(vessels, way.start.segment)))
    if around.is_suggestion(stop):
        return replace(mend, added=tuple(connected_suggestions(vessels, stop)))
    if stop.label is way.label:
        return mend
    if way.other_end is None or not way.label.decided:
        return None
    if way.cost > _MOST_TO_RELABEL + (0 if around.is_loose(way.other_end) else TO_SIDE / 2):
        return None
    if around.goes_on_in_line(way.other_end, float(misfit(way.start, way.other_end, vessels.unit_px))):
        return None
    if not (piece := _piece_beyond(vessels, way.other_end)):
        return None
    # Across a mere gap the label that comes from the disc wins.
    start, trees = way.start.segment, trees_of(vessels)
    wins = start.vouched or not stop.label.decided or trees.begins_at(start.id) < trees.begins_at(stop.id)
    return replace(mend, relabeled=piece) if wins or around.crosses_other_class(bridge, piece) else None


def _cost_of_overruling(way: Way) -> float:
    """A suggestion that is surely of the other class than the vessel ahead more likely crosses it than joins it."""
    if way.stop.label is way.label or not way.label.decided:
        return 0
    sureness = 1 - 2 * way.start.segment.doubt
    # Where a grader changed the tree's label, the model is as likely wrong about its twigs.
    return TO_OTHER_LABEL + (0 if way.stop.provenance is Provenance.CORRECTED else _SURE_OF_OTHER * sureness)


def _piece_beyond(vessels: VesselMap, end: End) -> tuple[SegmentId, ...]:
    """What takes another label with this end. Nothing if a grader has judged it, or if it comes from the disc."""
    segment, trees = end.segment, trees_of(vessels)
    first = segment.id if trees.runs_outward(segment.id) == (end.at == 0) else trees.own_root(segment.id)
    piece = tuple(key for key in trees.downstream(first) if vessels.segments[key].label is segment.label)
    is_trunk = first == trees.own_root(segment.id) and trees.begins_at(first) < AT_DISC
    return () if is_trunk or any(vessels.segments[key].vouched for key in piece) else piece


def _loose(ends: Sequence[End], members: Sequence[Segment], slack_px: float) -> list[End]:
    tips = np.array([end.tip for end in ends])
    alone = (np.abs(tips[:, None] - tips) <= slack_px).sum(1) == 1
    return [end for end, is_alone in zip(ends, alone, strict=True) if is_alone or len(members) == 1]


def _distance_to_chord(place: complex, start: complex, stop: complex) -> float:
    along = ((place - start) / (stop - start)).real if stop != start else 0
    return abs(start + min(max(along, 0), 1) * (stop - start) - place)
