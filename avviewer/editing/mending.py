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
from avviewer.tracing.strokes import Stroke, gap, holds, segments_near
from avviewer.tracing.trace import SPACING_PX
from avviewer.vessels.arrays import Floats, Ints
from avviewer.vessels.change import Change
from avviewer.vessels.edits import Relabel
from avviewer.vessels.segment import Label, Provenance, Segment, SegmentId, Shape
from avviewer.vessels.vessel_map import VesselMap

# Pixels of the tracing grid, tuned on the training photos of three data sets.
_LONGEST_GAP_PX = 60  # between two ends in line
_LONGEST_TO_SIDE_PX = 30  # from an end to the vessel that it branches from
_LONGEST_RUN_PX = 30  # from an end to the far side of a vessel that it goes on through
_SLACK_PX = 3  # between two vessels that still touch
_BEYOND_PX = 5  # how far a vessel with no other end is led out of the one that it crosses
_MOST_TURN_TO_SIDE = math.radians(40)
# Costs, on the scale of `misfit`. The cheapest way wins.
_TO_SIDE, _TO_OTHER_LABEL, _TO_SUGGESTION, _TO_NOTHING, _OFF_POINTER = 0.7, 0.5, 0.2, 2.0, 1.0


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

    def _bridged(self, vessels: VesselMap, bridge: Bridge, start: SegmentId, stop: SegmentId | None) -> VesselMap:
        line, key = bridge.line.astype(np.float32), vessels.next_id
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
    ways.sort(key=lambda way: way.cost + (_TO_OTHER_LABEL if way.stop and way.stop.label is not way.label else 0))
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
    under = around.lines.touched(point[None], tolerance_px)
    found = []
    for end in ends_of(around.segments):
        ahead, reach = (place - end.tip) / end.heading, tolerance_px + end.width + around.slack_px
        if -reach < ahead.real < around.longest_px and abs(ahead.imag) < reach + ahead.real and around.is_loose(end):
            for way in (*around.ways_from(end), *around.ways_through(end)):
                if _distance_to_chord(place, end.tip, way.target) < 2 * reach:
                    off = gap(np.vstack([around.bridge(way).line, as_xy([end.anchor])]), point[None])
                    if off < reach:
                        found.append((way.cost + around.cost_of_labels(way) + _OFF_POINTER * off / reach, way))
    for _, way in sorted(found, key=lambda each: each[0]):
        if mend := _carried(vessels, way, around):
            return mend
    if len({each.label for each in under if each.label.decided}) == 2:
        reshaped = crossings_along(vessels, [each.id for each in under])
        if here := [
            each for each in reshaped if _gains_near(each, vessels, point, tolerance_px + around.longest_px / 3)
        ]:
            return Mend("carry a vessel through", here[0].label, reshaped=tuple(here))
    return None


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
        self._ends = ends_of([*self.segments, *self._suggestions])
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
        for other in self._ends:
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

    def ways_through(self, end: End) -> Iterator[_Way]:
        """Straight on through a vessel of the other class, to just beyond it."""
        steps = np.arange(0, _LONGEST_RUN_PX + _BEYOND_PX) * self._unit_px
        ray = end.tip + end.heading * steps
        others = np.array([each.label is end.segment.label.opposite for each in self.segments])[self.lines.owners]
        near = others & (np.abs(self._points - end.tip) < self.longest_px)
        inside = (np.abs(ray[:, None] - self._points[near]) <= self.lines.radii[near] + self._unit_px).any(1)
        if end.segment.label.decided and inside[: _LONGEST_RUN_PX // 2].any():
            out = inside.argmax() + np.append(inside[inside.argmax() :], False).argmin()
            if out < _LONGEST_RUN_PX:
                yield _Way(_TO_NOTHING, end, complex(ray[out + _BEYOND_PX - 1]), None)

    def cost_of_labels(self, way: _Way) -> float:
        if way.stop is None or (way.stop.label is way.label and not self.is_suggestion(way.stop)):
            return 0
        return _TO_SUGGESTION if self.is_suggestion(way.stop) else _TO_OTHER_LABEL

    def bridge(self, way: _Way) -> Bridge:
        end, other = way.start, way.other_end
        chord = cmath.exp(1j * cmath.phase(way.target - end.tip))
        # Tips that lie side by side, or have passed each other, are joined straight.
        leaving, arriving = (
            heading if (heading / chord).real > 0.5 else chord
            for heading in (end.heading, -other.heading if other else chord)
        )
        line = curve(end.tip, leaving, way.target, arriving, SPACING_PX * self._unit_px)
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
    if stop and around.is_suggestion(stop):
        return replace(mend, added=tuple(connected_suggestions(vessels, stop)))
    if stop is None or stop.label is way.label:
        return mend
    if way.other_end is None or not way.label.decided or not (piece := _piece_beyond(vessels, way.other_end)):
        return None
    # Across a mere gap the label that comes from the disc wins.
    start = way.start.segment
    wins = start.vouched or not stop.label.decided or from_disc(vessels, start.id) < from_disc(vessels, stop.id)
    return replace(mend, relabeled=piece) if wins or around.crosses_other_class(bridge, piece) else None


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


def _gains_near(segment: Segment, vessels: VesselMap, point: Floats, reach_px: float) -> bool:
    gained = segment.shape.pixels[~holds(vessels.segments[segment.id].shape.pixels, segment.shape.pixels)]
    rows, columns = np.divmod(gained, vessels.size[1])
    return bool((np.hypot(columns - point[0], rows - point[1]) <= reach_px).any())
