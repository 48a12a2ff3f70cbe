"""What one click mends: it carries a broken vessel through a crossing or a gap, or adds a suggestion to its tree."""

import cmath
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from avviewer.editing.candidates import connected_suggestions, open_suggestions, suggestion_near
from avviewer.editing.crossings import crossings_along, with_crossings
from avviewer.editing.ends import Centerlines, End, as_complex, as_xy, curve, ends_of, grid_unit_px, misfit
from avviewer.editing.joining import forked, from_disc, hung, joined, own_root
from avviewer.tracing.strokes import Stroke, as_points, gap, holds, runs, segments_near
from avviewer.tracing.trace import SPACING_PX
from avviewer.vessels.arrays import Floats, Ints
from avviewer.vessels.change import Change
from avviewer.vessels.edits import Relabel
from avviewer.vessels.segment import Label, Provenance, Segment, SegmentId, Shape
from avviewer.vessels.vessel_map import VesselMap

# Pixels of the tracing grid, tuned on the training photos of three data sets.
_LONGEST_GAP_PX = 60  # between two ends in line
_LONGEST_TO_SIDE_PX = 40  # from an end to the vessel that it branches from
_LONGEST_RUN_PX = 35  # inside the vessel that it crosses
_SLACK_PX = 3  # between two vessels that still touch
_BEYOND_PX = 5  # how far a vessel with no other end is led out of the one that it crosses
_MOST_TURN_TO_SIDE = math.radians(40)
# Costs, on the scale of `misfit`. The cheapest way wins.
_TO_SIDE, _TO_OTHER_LABEL, _TO_SUGGESTION, _TO_NOTHING, _OFF_POINTER = 0.7, 0.5, 0.2, 2.0, 1.0
_SURE_OF_OTHER = 1.0
_MOST_TO_JOIN = 2.2  # a suggestion with no cheaper way to a tree is added loose, with its own label
_MOST_TO_RELABEL = 1.1  # a way that costs more is no reason to change a label


class Bridge(NamedTuple):
    line: Floats
    width_px: float
    start: Segment  # of the map, or a suggestion
    stop: Segment | None

    @property
    def stroke(self) -> Stroke:
        return Stroke(self.line, np.full(len(self.line), max(self.width_px / 2, 0.5)))


@dataclass(frozen=True, eq=False)
class Mend:
    """Everything in it is shown before the click, and so becomes the grader's own."""

    title: str
    label: Label
    bridges: tuple[Bridge, ...] = ()
    added: tuple[Segment, ...] = ()  # suggestions, each of which touches an earlier one
    relabeled: tuple[SegmentId, ...] = ()
    reshaped: tuple[Segment, ...] = ()  # with the pixels of a crossing that they lacked

    def change(self, vessels: VesselMap) -> Change:
        result = vessels.updated(self.reshaped)
        if self.relabeled:
            result = Relabel(dict.fromkeys(self.relabeled, self.label)).change(result).applied_to(result)
        ids: dict[Shape, SegmentId] = {}
        for suggestion in self.added:
            tips = suggestion.shape.centerline[[0, -1]]
            parent = min(ids, key=lambda shape: gap(shape.centerline, tips), default=None)
            ids[suggestion.shape] = key = result.next_id
            result = self._with(result, suggestion.shape, suggestion.artery_probability)
            result = result if parent is None else hung(result, key, ids[parent])
        for bridge in self.bridges:
            stop = ids.get(bridge.stop.shape, bridge.stop.id) if bridge.stop else None
            result = self._bridged(result, bridge, ids.get(bridge.start.shape, bridge.start.id), stop)
        return with_crossings(Change.between(self.title, vessels, result), vessels)

    def gains(self, vessels: VesselMap) -> list[Shape]:
        """The pixels that segments of the map gain."""
        return [replace(each.shape, pixels=_gained(each, vessels)) for each in self.reshaped]

    def _bridged(self, vessels: VesselMap, bridge: Bridge, start: SegmentId, stop: SegmentId | None) -> VesselMap:
        line, key = bridge.line.astype(np.float32), vessels.next_id
        # What was found in order has to be looked at again, now that it goes on.
        met = (vessels.segments[each] for each in (start, stop) if each is not None)
        vessels = vessels.updated([replace(each, dismissed=frozenset()) for each in met])
        if bridge.stroke.along[-1] > grid_unit_px(vessels):
            widths, walls = np.full(len(line), bridge.width_px, np.float32), np.full(line.shape, np.nan, np.float32)
            vessels = self._with(vessels, Shape(line, widths, bridge.stroke.pixels(vessels.size), walls))
            vessels, start = hung(vessels, key, start), key
        if stop is None:
            return vessels
        return joined(forked(vessels, stop, line[-1]), stop, start)

    def _with(self, vessels: VesselMap, shape: Shape, artery_probability: float | None = None) -> VesselMap:
        pixels: Ints = shape.pixels
        for other in segments_near(vessels.segments.values(), shape.centerline, shape.width):
            if other.label is self.label:
                pixels = pixels[~holds(other.shape.pixels, pixels)]
        shape = replace(shape, pixels=pixels if len(pixels) else shape.pixels)
        return vessels.updated([Segment(vessels.next_id, shape, self.label, artery_probability, Provenance.CORRECTED)])


def mend_at(vessels: VesselMap, point: Floats, tolerance_px: float, ink: Label | None = None) -> Mend | None:
    """What a click does: it adds the suggestion that it is on, and otherwise carries a vessel through."""
    suggestion = suggestion_near(vessels, point, tolerance_px)
    if suggestion is None:
        return carry_through(vessels, point, tolerance_px)
    on_it = gap(suggestion.shape.centerline[1:-1] if len(suggestion.shape.widths) > 2 else point[None], point[None])
    near = segments_near(vessels.segments.values(), point[None], tolerance_px)
    on_vessel = any(gap(each.shape.centerline, point[None]) - each.shape.width / 2 < on_it / 2 for each in near)
    carried = carry_through(vessels, point, tolerance_px) if on_vessel and ink is None else None
    return carried or add_suggestion(vessels, suggestion, ink)


def add_suggestion(vessels: VesselMap, suggestion: Segment, ink: Label | None = None) -> Mend:
    """With all that hangs together with it. Without ink it takes the label of the vessel that it fits best."""
    members = connected_suggestions(vessels, suggestion)
    around = _Surroundings(vessels, np.concatenate([each.shape.centerline for each in members]), with_suggestions=False)
    ways = [way for end in _loose(ends_of(members), members, around.slack_px) for way in around.ways_from(end)]
    ways = [way for way in ways if way.stop and (ink is None or way.stop.label is ink)]
    if ink is None:
        ways = [way._replace(cost=way.cost + _cost_of_overruling(way)) for way in ways]
    ways = sorted((way for way in ways if way.cost <= _MOST_TO_JOIN), key=lambda way: way.cost)
    label = ink or next((way.stop.label for way in ways if way.stop and way.stop.label.decided), suggestion.label)
    chosen: list[_Way] = []
    for way in ways:
        # Past the first, only a vessel that goes on in line belongs to it.
        fits = way.stop and way.stop.label is label and (not chosen or way.other_end)
        if fits and not any(way.start is each.start or way.stop is each.stop for each in chosen):
            chosen.append(way)
    return Mend("add a faint vessel", label, tuple(around.bridge(way) for way in chosen), tuple(members))


def carry_through(vessels: VesselMap, point: Floats, tolerance_px: float) -> Mend | None:
    """Continue the broken vessel whose way on passes the point. None if there is none."""
    around, place = _Surroundings(vessels, point[None]), complex(*point)
    if not around.segments:
        return None
    under, found = around.lines.touched(point[None], tolerance_px), []
    for end in around.ends:
        ahead, reach = (place - end.tip) / end.heading, tolerance_px + end.width + around.slack_px
        if not (-reach < ahead.real < around.longest_px and abs(ahead.imag) < reach + ahead.real):
            continue
        if not around.is_loose(end):
            continue
        for way in (*around.ways_from(end), *around.ways_through(end, place, tolerance_px)):
            # A suggestion is led only to a vessel of its own label. The ways to it begin at that vessel.
            if around.is_suggestion(end.segment) and way.stop and (way.other_end or way.stop.label is not way.label):
                continue
            if _distance_to_chord(place, end.tip, way.target) < 2 * reach:
                off = gap(np.vstack([around.bridge(way).line, as_xy([end.anchor])]), point[None])
                if off < reach:
                    found.append((way.cost + around.cost_of_labels(way) + _OFF_POINTER * off / tolerance_px, way))
    for _, way in sorted(found, key=lambda each: each[0]):
        if mend := _carried(vessels, way, around):
            return mend
    return _crossing_at(vessels, under, point, tolerance_px + around.longest_px / 3)


class _Way(NamedTuple):
    """How an end might go on."""

    cost: float
    start: End
    target: complex
    stop: Segment | None
    other_end: End | None = None

    @property
    def label(self) -> Label:
        return self.start.segment.label


class _Surroundings:
    def __init__(self, vessels: VesselMap, points: Floats, with_suggestions: bool = True) -> None:
        self._vessels, self._unit_px = vessels, grid_unit_px(vessels)
        self.slack_px, self.longest_px = _SLACK_PX * self._unit_px, _LONGEST_GAP_PX * self._unit_px
        near = segments_near(vessels.segments.values(), points, self.longest_px)
        self.segments = [each for each in near if each.label is not Label.NOT_VESSEL]
        self._suggestions = open_suggestions(vessels, points, self.longest_px / 2) if with_suggestions else []
        self.ends = ends_of([*self.segments, *self._suggestions])
        if self.segments:
            self.lines = Centerlines(self.segments)
            self._points = as_complex(self.lines.points)

    def is_suggestion(self, segment: Segment) -> bool:
        return self._vessels.segments.get(segment.id) is not segment

    def is_loose(self, end: End) -> bool:
        """Whether no vessel of its label goes on from it."""
        return not any(each.label is end.segment.label for each in self._touched(end))

    def ways_from(self, end: End) -> Iterator[_Way]:
        """To each end that faces it, and to the side of each vessel ahead."""
        if not self.segments:
            return
        for other in self.ends:
            distance = abs(other.tip - end.tip)
            if distance <= self.longest_px and (fit := misfit(end, other)) < math.inf:
                forks = not self.is_suggestion(other.segment) and not self.is_loose(other)
                cost = fit + distance / self.longest_px + (_TO_SIDE if forks else 0)
                yield _Way(cost, end, other.tip, other.segment, other)
        ahead = (self._points - end.anchor) / end.heading
        distances, turns = np.abs(self._points - end.tip) - self.lines.radii, np.abs(np.angle(ahead))
        costs = _TO_SIDE + turns + distances / (_LONGEST_TO_SIDE_PX * self._unit_px)
        within = np.flatnonzero((turns < _MOST_TURN_TO_SIDE) & (distances < _LONGEST_TO_SIDE_PX * self._unit_px))
        within = within[np.argsort(costs[within])]
        for at in within[np.unique(self.lines.owners[within], return_index=True)[1]]:
            if (segment := self.segments[self.lines.owners[at]]) is not end.segment:
                yield _Way(float(costs[at]), end, complex(self._points[at]), segment)

    def ways_through(self, end: End, place: complex, tolerance_px: float) -> Iterator[_Way]:
        """Through a vessel of the other class at this place, to just beyond it."""
        others = np.array([each.label is end.segment.label.opposite for each in self.segments])[self.lines.owners]
        near = others & (np.abs(self._points - place) < self.longest_px)
        # The farther off the pointer is, the more it steers.
        heading = cmath.exp(1j * cmath.phase(place - end.anchor + end.heading * tolerance_px))
        turn = abs(cmath.phase(heading / end.heading))
        ray = end.tip + heading * np.arange(_LONGEST_GAP_PX + _BEYOND_PX) * self._unit_px
        inside = (np.abs(ray[:, None] - self._points[near]) <= self.lines.radii[near] + self._unit_px).any(1)
        for run in runs(inside) if end.segment.label.decided and turn < _MOST_TURN_TO_SIDE else ():
            at_pointer = np.abs(ray[run] - place).min() <= tolerance_px + end.width / 2
            if at_pointer and run.stop <= _LONGEST_GAP_PX and run.stop - run.start <= _LONGEST_RUN_PX:
                cost = _TO_NOTHING + turn + run.start / _LONGEST_GAP_PX
                yield _Way(cost, end, complex(ray[run.stop + _BEYOND_PX - 1]), None)

    def cost_of_labels(self, way: _Way) -> float:
        suggested = any(each and self.is_suggestion(each) for each in (way.start.segment, way.stop))
        differs = way.stop and way.stop.label is not way.label
        return (_TO_SUGGESTION if suggested else 0) + (_TO_OTHER_LABEL if differs else 0)

    def goes_on_in_line(self, end: End, fit: float) -> bool:
        """Whether a vessel of its label continues it with less than this misfit."""
        return any(
            misfit(end, each) < fit for each in ends_of(self._touched(end)) if each.segment.label is end.segment.label
        )

    def bridge(self, way: _Way) -> Bridge:
        end, other = way.start, way.other_end
        chord = cmath.exp(1j * cmath.phase(way.target - end.tip))
        # Tips that lie side by side, or have passed each other, are joined straight.
        leaving, arriving = (
            heading if (heading / chord).real > 0.5 else chord
            for heading in (end.heading, -other.heading if other else chord)
        )
        line = curve(end.tip, leaving, way.target, arriving, SPACING_PX * self._unit_px)
        line = line.clip(0, np.array(self._vessels.size[::-1]) - 1)
        return Bridge(line, end.width, end.segment, way.stop)

    def crosses_other_class(self, bridge: Bridge, piece: Sequence[SegmentId]) -> bool:
        touched = self.lines.touched(bridge.line, self.slack_px)
        return any(each.label is bridge.start.label.opposite and each.id not in piece for each in touched)

    def _touched(self, end: End) -> list[Segment]:
        near = np.abs(self._points - end.tip) <= self.lines.radii + self._unit_px
        return [each for index in set(self.lines.owners[near]) if (each := self.segments[index]) is not end.segment]


def _carried(vessels: VesselMap, way: _Way, around: _Surroundings) -> Mend | None:
    """None if the way leads to a vessel whose other label has to stand."""
    bridge, stop = around.bridge(way), way.stop
    mend = Mend("carry a vessel through", way.label, (bridge,))
    if around.is_suggestion(way.start.segment):
        return replace(mend, added=tuple(connected_suggestions(vessels, way.start.segment)))
    if stop and around.is_suggestion(stop):
        return replace(mend, added=tuple(connected_suggestions(vessels, stop)))
    if stop is None or stop.label is way.label:
        return mend
    if way.other_end is None or not way.label.decided:
        return None
    if way.cost > _MOST_TO_RELABEL + (0 if around.is_loose(way.other_end) else _TO_SIDE / 2):
        return None
    if around.goes_on_in_line(way.other_end, misfit(way.start, way.other_end)):
        return None
    if not (piece := _piece_beyond(vessels, way.other_end)):
        return None
    # Across a mere gap the label that comes from the disc wins.
    start = way.start.segment
    wins = start.vouched or not stop.label.decided or from_disc(vessels, start.id) < from_disc(vessels, stop.id)
    return replace(mend, relabeled=piece) if wins or around.crosses_other_class(bridge, piece) else None


def _cost_of_overruling(way: _Way) -> float:
    """A suggestion that is surely of the other class than the vessel ahead more likely crosses it than joins it."""
    if way.stop is None or way.stop.label is way.label or not way.label.decided:
        return 0
    sureness = 1 - 2 * way.start.segment.doubt
    # Where a grader changed the tree's label, the model is as likely wrong about its twigs.
    return _TO_OTHER_LABEL + (0 if way.stop.provenance is Provenance.CORRECTED else _SURE_OF_OTHER * sureness)


def _piece_beyond(vessels: VesselMap, end: End) -> tuple[SegmentId, ...]:
    """What takes another label with this end. Nothing if a grader has judged it, or if it comes from the disc."""
    segment = end.segment
    if vessels.runs_outward(segment) == (end.at == 0):
        keys, is_trunk = vessels.downstream(segment.id), segment.parent is None
    else:
        keys, is_trunk = vessels.downstream(own_root(vessels, segment.id)), True
    piece = tuple(key for key in keys if vessels.segments[key].label is segment.label)
    if (is_trunk and from_disc(vessels, segment.id) <= 0.5) or any(vessels.segments[key].vouched for key in piece):
        return ()
    return piece


def _loose(ends: Sequence[End], members: Sequence[Segment], slack_px: float) -> list[End]:
    tips = np.array([end.tip for end in ends])
    alone = (np.abs(tips[:, None] - tips) <= slack_px).sum(1) == 1
    return [end for end, is_alone in zip(ends, alone, strict=True) if is_alone or len(members) == 1]


def _distance_to_chord(place: complex, start: complex, stop: complex) -> float:
    along = ((place - start) / (stop - start)).real if stop != start else 0
    return abs(start + min(max(along, 0), 1) * (stop - start) - place)


def _gained(segment: Segment, vessels: VesselMap) -> Ints:
    return segment.shape.pixels[~holds(vessels.segments[segment.id].shape.pixels, segment.shape.pixels)]


def _crossing_at(vessels: VesselMap, under: Sequence[Segment], point: Floats, reach_px: float) -> Mend | None:
    """Where an artery and a vein both go on, and only their pixels say otherwise."""
    if len({each.label for each in under if each.label.decided}) < 2:
        return None
    reshaped = []
    for segment in crossings_along(vessels, [each.id for each in under]):
        old, gained = vessels.segments[segment.id].shape, _gained(segment, vessels)
        if len(gained := gained[np.hypot(*(as_points(gained, vessels.size) - point).T) <= reach_px]):
            reshaped.append(replace(segment, shape=replace(old, pixels=np.union1d(old.pixels, gained))))
    return Mend("mark a crossing", reshaped[0].label, reshaped=tuple(reshaped)) if reshaped else None
