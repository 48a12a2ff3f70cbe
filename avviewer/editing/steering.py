"""Edits that say which vessels the AVR rests on, and where they are measured. None vouches for a label."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from avviewer.measure.zone_vessels import ZoneVessel
from avviewer.vessels.arrays import Floats
from avviewer.vessels.change import Change
from avviewer.vessels.segment import Concern, Counting, Segment, SegmentId
from avviewer.vessels.vessel_map import VesselMap

_SECTIONS_AT_A_SPOT = 7  # enough for their median to shrug off a few bad ones
_COUNTING_TITLES = {
    Counting.USUAL: "count a vessel as usual",
    Counting.INWARD: "count a vessel from the zone's inner ring",
    Counting.OUTWARD: "count a vessel to the zone's outer ring",
    Counting.WHOLE_ZONE: "count a vessel across the whole zone",
    Counting.ALWAYS: "always count a vessel",
}


@dataclass(frozen=True)
class MeasureAt:
    """Take a vessel's width at these centerline points alone. Without any, it is measured all along again."""

    vessel: ZoneVessel
    points: Mapping[SegmentId, frozenset[int]]

    @classmethod
    def spot(cls, vessel: ZoneVessel, vessels: VesselMap, place: Floats) -> "MeasureAt":
        """At the few sections around a place in the photo."""
        course = vessel.course
        line = np.concatenate([each.shape.centerline for each in _course(vessel, vessels)])
        starts = np.cumsum([0, *(len(each.shape.centerline) for each in course.segments)])
        nearest = np.hypot(*(line[starts[course.owners] + course.at] - place).T).argmin()
        around = np.abs(np.arange(len(course.at)) - nearest) <= _SECTIONS_AT_A_SPOT // 2
        return cls(vessel, {key: frozenset(at.tolist()) for key, at in course.by_segment(around).items()})

    def change(self, vessels: VesselMap) -> Change:
        segments = []
        for segment in _course(self.vessel, vessels):
            pinned = self.points.get(segment.id, frozenset())
            segments.append(replace(segment, pinned=pinned, excluded=segment.excluded - pinned))
        title = "measure a vessel here" if self.points else "measure a vessel all along"
        return Change.replacing(title, vessels, segments)


@dataclass(frozen=True)
class ExcludeVessel:
    """All of it goes, so that it stays out when the disc is moved. Its side branches stay."""

    vessel: ZoneVessel
    excluded: bool = True

    def change(self, vessels: VesselMap) -> Change:
        course = _course(self.vessel, vessels)
        if self.excluded:
            return Change.replacing("exclude a vessel", vessels, map(wholly_excluded, course))
        return Change.replacing("include a vessel", vessels, (replace(each, excluded=frozenset()) for each in course))


@dataclass(frozen=True)
class Count:
    segments: tuple[SegmentId, ...]
    counting: Counting

    @classmethod
    def of(cls, vessel: ZoneVessel, counting: Counting) -> "Count":
        return cls(tuple(each.id for each in vessel.course.segments), counting)

    def change(self, vessels: VesselMap) -> Change:
        segments = (replace(vessels.segments[key], counting=self.counting) for key in self.segments)
        return Change.replacing(_COUNTING_TITLES[self.counting], vessels, segments)


@dataclass(frozen=True)
class Dismiss:
    """A grader has looked at what seemed wrong with a vessel, and found it in order."""

    vessel: ZoneVessel
    concern: Concern

    def change(self, vessels: VesselMap) -> Change:
        segments = (vessels.segments[each.id] for each in self.vessel.segments)
        dismissed = (replace(each, dismissed=each.dismissed | {self.concern}) for each in segments)
        return Change.replacing("keep a vessel as it is", vessels, dismissed)


def wholly_excluded(segment: Segment) -> Segment:
    return replace(segment, excluded=frozenset(range(len(segment.shape.widths))), pinned=frozenset())


def _course(vessel: ZoneVessel, vessels: VesselMap) -> Iterable[Segment]:
    return [vessels.segments[each.id] for each in vessel.course.segments]
