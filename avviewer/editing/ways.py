"""The ways in which the loose end of a vessel might go on, each with a cost."""

import cmath
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from avviewer.editing.candidates import open_suggestions
from avviewer.graph.ends import FACING, End, curve, ends_of, misfit
from avviewer.graph.layout import LONGEST_GAP_PX, SLACK_PX
from avviewer.graph.points import SegmentPoints
from avviewer.vessels.arrays import Floats
from avviewer.vessels.segment import Label, Segment, SegmentId, Shape
from avviewer.vessels.strokes import Stroke, as_complex, runs, segments_near
from avviewer.vessels.vessel_map import SPACING_PX, VesselMap

# Pixels of the tracing grid, tuned on the training photos of three data sets.
_LONGEST_TO_SIDE_PX = 40  # from an end to the vessel that it branches from
_MOST_TURN_TO_SIDE = math.radians(40)
# Costs, on the scale of `misfit`. The cheapest way wins.
TO_SIDE, TO_OTHER_LABEL, _TO_SUGGESTION = 0.7, 0.5, 0.2


class Bridge(NamedTuple):
    stroke: Stroke
    start: Segment  # of the map, or a suggestion
    stop: Segment

    @property
    def line(self) -> Floats:
        return self.stroke.path


class Way(NamedTuple):
    """How an end might go on."""

    cost: float
    start: End
    target: complex
    stop: Segment
    other_end: End | None = None

    @property
    def label(self) -> Label:
        return self.start.segment.label


def bridge_of(way: Way, vessels: VesselMap) -> Bridge:
    """It tapers from one end's width to the other's. To a vessel's side it is never wider than that vessel."""
    end, other = way.start, way.other_end
    chord = cmath.exp(1j * cmath.phase(way.target - end.tip))
    # Tips that lie side by side, or have passed each other, are joined straight.
    leaving, arriving = (
        heading if (heading / chord).real > 0.5 else chord
        for heading in (end.heading, -other.heading if other else chord)
    )
    line = curve(end.tip, leaving, way.target, arriving, SPACING_PX * vessels.unit_px)
    line = line.clip(0, np.array(vessels.size[::-1]) - 1)
    first = min(end.width, way.stop.shape.width) if other is None else end.width
    radii = np.linspace(first, other.width if other else first, len(line)) / 2
    return Bridge(Stroke(line, radii.clip(0.5)), end.segment, way.stop)


class Surroundings:
    """The vessels and open suggestions around some points."""

    def __init__(self, vessels: VesselMap, points: Floats, with_suggestions: bool = True) -> None:
        self._vessels, self._unit_px = vessels, vessels.unit_px
        self.slack_px, self.longest_px = SLACK_PX * self._unit_px, LONGEST_GAP_PX * self._unit_px
        near = segments_near(vessels.segments.values(), points, self.longest_px)
        self.segments = [each for each in near if each.label is not Label.NOT_VESSEL]
        self._suggestions = open_suggestions(vessels, points, self.longest_px / 2) if with_suggestions else []
        self._touching: dict[tuple[Shape, int], list[Segment]] = {}
        self.ends = ends_of([*self.segments, *self._suggestions])
        if self.segments:
            self.lines = SegmentPoints(self.segments)
            self._points = as_complex(self.lines.points)

    def is_suggestion(self, segment: Segment) -> bool:
        return self._vessels.segments.get(segment.id) is not segment

    def is_loose(self, end: End) -> bool:
        """Whether no vessel of its label goes on from it."""
        return not any(each.label is end.segment.label for each in self._touched(end))

    def ways_from(self, end: End) -> Iterator[Way]:
        """To each end that faces it, and to the side of each vessel ahead."""
        if not self.segments:
            return
        for other in self.ends:
            distance = abs(other.tip - end.tip)
            if (
                distance <= self.longest_px
                and other.segment is not end.segment
                and (fit := float(misfit(end, other, self._unit_px))) < FACING
            ):
                forks = not self.is_suggestion(other.segment) and not self.is_loose(other)
                cost = fit + distance / self.longest_px + (TO_SIDE if forks else 0)
                yield Way(cost, end, other.tip, other.segment, other)
        ahead = (self._points - end.anchor) / end.heading
        distances, turns = np.abs(self._points - end.tip) - self.lines.radii, np.abs(np.angle(ahead))
        costs = TO_SIDE + turns + distances / (_LONGEST_TO_SIDE_PX * self._unit_px)
        within = np.flatnonzero((turns < _MOST_TURN_TO_SIDE) & (distances < _LONGEST_TO_SIDE_PX * self._unit_px))
        within = within[np.argsort(costs[within])]
        for at in within[np.unique(self.lines.owners[within], return_index=True)[1]]:
            if (segment := self.segments[self.lines.owners[at]]) is not end.segment:
                yield Way(float(costs[at]), end, complex(self._points[at]), segment)

    def cost_of_labels(self, way: Way) -> float:
        suggested = any(self.is_suggestion(each) for each in (way.start.segment, way.stop))
        differs = way.stop.label is not way.label
        return (_TO_SUGGESTION if suggested else 0) + (TO_OTHER_LABEL if differs else 0)

    def goes_on_in_line(self, end: End, fit: float) -> bool:
        """Whether a vessel of its label continues it with less than this misfit."""
        alike = [each for each in self._touched(end) if each.label is end.segment.label]
        return any(misfit(end, each, self._unit_px) < fit for each in ends_of(alike))

    def passes_own_class(self, bridge: Bridge) -> bool:
        """An artery does not cross an artery, nor a vein a vein."""
        if not (bridge.start.label.decided and len(bridge.line) > 2):
            return False
        clearance, nearest = self.lines.clearance(bridge.line, 0)
        own = np.array([each.label is bridge.start.label for each in self.segments])[self.lines.owners[nearest]]
        return any(run.start > 0 and run.stop < len(own) - 2 for run in runs(own & (clearance < 0)))

    def crosses_other_class(self, bridge: Bridge, piece: Sequence[SegmentId]) -> bool:
        touched = self.lines.touched(bridge.line, self.slack_px)
        return any(each.label is bridge.start.label.opposite and each.id not in piece for each in touched)

    def _touched(self, end: End) -> list[Segment]:
        if (key := (end.segment.shape, end.at)) not in self._touching:
            near = np.abs(self._points - end.tip) <= self.lines.radii + self._unit_px
            owners = (self.segments[index] for index in set(self.lines.owners[near].tolist()))
            self._touching[key] = [each for each in owners if each is not end.segment]
        return self._touching[key]
