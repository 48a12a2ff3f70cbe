"""Edits of one vessel of the zone: whether it counts, and where it is measured.

A segment that runs through the disc and out again belongs to two vessels. These edits leave the other one alone.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from avviewer.editing.crossings import with_crossings
from avviewer.editing.reshaping import split
from avviewer.graph.courses import Course
from avviewer.graph.trees import trees_of
from avviewer.measure.calibers.zone_vessels import ZoneVessel
from avviewer.vessels.arrays import Floats, Mask
from avviewer.vessels.change import Change
from avviewer.vessels.edits import Exclude, Relabel
from avviewer.vessels.segment import Concern, Counting, Label, SegmentId
from avviewer.vessels.vessel_map import VesselMap

Points = Mapping[SegmentId, frozenset[int]]  # of centerlines

_SECTIONS_AT_A_SPOT = 7  # enough for their median to shrug off a few bad ones
_COUNTING_TITLES = {
    Counting.USUAL: "count a vessel as usual",
    Counting.INWARD: "count a vessel from the inner ring",
    Counting.OUTWARD: "count a vessel up to the outer ring",
    Counting.WHOLE_ZONE: "count a vessel across the whole zone",
    Counting.ALWAYS: "always count a vessel",
}


@dataclass(frozen=True)
class MeasureAt:
    """Take a vessel's width at these points alone. Without any, it is measured all along again."""

    vessel: ZoneVessel
    points: Points

    @classmethod
    def spot(cls, vessel: ZoneVessel, vessels: VesselMap, place: Floats) -> "MeasureAt":
        """At the few sections around a place in the photo."""
        distances = distances_from(vessel, vessels, place)
        around = np.abs(np.arange(len(distances)) - distances.argmin()) <= _SECTIONS_AT_A_SPOT // 2
        return cls(vessel, points_of(vessel.course, around))

    def change(self, vessels: VesselMap) -> Change:
        segments = []
        for key, own in points_of(self.vessel.course).items():
            segment, pinned = vessels.segments[key], self.points.get(key, frozenset())
            segments.append(
                replace(segment, pinned=(segment.pinned - own) | pinned, excluded=segment.excluded - pinned)
            )
        title = "measure a vessel here" if self.points else "measure a vessel all along"
        return Change.replacing(title, vessels, segments)


@dataclass(frozen=True)
class ExcludeVessel:
    """All of it goes, so that it stays out when the disc is moved. Its side branches stay."""

    vessel: ZoneVessel
    excluded: bool = True

    def change(self, vessels: VesselMap) -> Change:
        change = Exclude(points_of(self.vessel.course), self.excluded).change(vessels)
        title = "leave a vessel out of the AVR" if self.excluded else "take a vessel back into the AVR"
        return replace(change, title=title)


@dataclass(frozen=True)
class Count:
    """One segment alone carries the mark, so that a vessel which later falls in two does not count twice."""

    vessel: ZoneVessel
    counting: Counting

    def change(self, vessels: VesselMap) -> Change:
        (parted, own), sections = _apart(self.vessel, vessels), self.vessel.sections
        chief = max(sections, key=lambda key: len(sections[key]))
        segments = (
            replace(parted.segments[new], counting=self.counting if old == chief else Counting.USUAL)
            for old, new in own.items()
        )
        return Change.between(_COUNTING_TITLES[self.counting], vessels, parted.updated(segments))


@dataclass(frozen=True)
class Dismiss:
    """A grader has looked at what seemed wrong with a vessel, and found it in order."""

    vessel: ZoneVessel
    concern: Concern

    def change(self, vessels: VesselMap) -> Change:
        parted, own = _apart(self.vessel, vessels)
        segments = (parted.segments[key] for key in own.values())
        dismissed = (replace(each, dismissed=each.dismissed | {self.concern}) for each in segments)
        return Change.between("keep a vessel as it is", vessels, parted.updated(dismissed))


@dataclass(frozen=True)
class LabelVessel:
    vessel: ZoneVessel
    segments: tuple[SegmentId, ...]  # of it, and any that follow it
    label: Label

    def change(self, vessels: VesselMap) -> Change:
        parted, own = _apart(self.vessel, vessels)
        keys = [own.get(key, key) for key in self.segments]
        if parted is not vessels:  # what hangs on the other half is the other vessel's
            shared = [key for key in own if parted.segments[key].shape is not vessels.segments[key].shape]
            others = {*shared, *range(vessels.next_id, parted.next_id)} - set(own.values())
            keys = [
                key
                for key in keys
                if _first_of(trees_of(parted).upstream(key), others | set(own.values())) not in others
            ]
        change = Relabel(dict.fromkeys(keys, self.label)).change(parted)
        return Change.between(change.title, vessels, with_crossings(change, parted).applied_to(parted))


def points_of(course: Course, chosen: Mask | None = None) -> Points:
    """All of its points, or the chosen ones."""
    chosen = np.ones(len(course.at), bool) if chosen is None else chosen
    return {key: frozenset(at.tolist()) for key, at in course.by_segment(chosen).items()}


def distances_from(vessel: ZoneVessel, vessels: VesselMap, place: Floats) -> Floats:
    """In pixels, from a place in the photo to each point of the vessel's course."""
    disc = vessels.disc
    assert disc is not None
    return np.hypot(*(vessel.course.points * disc.diameter + (disc.x, disc.y) - place).T)


def _apart(vessel: ZoneVessel, vessels: VesselMap) -> tuple[VesselMap, dict[SegmentId, SegmentId]]:
    """The map with any shared segment split, and the id that each of the vessel's segments has in it."""
    own = {}
    for segment, piece in zip(vessel.course.segments, vessel.course.pieces, strict=True):
        own[segment.id], line = segment.id, segment.shape.centerline
        if len(piece.at) < len(line):
            new, vessels = vessels.next_id, split(vessels, segment.id, [int(piece.at[0])])
            if not (vessels.segments[segment.id].shape.centerline[[0, -1]] == line[piece.at[-1]]).all(1).any():
                own[segment.id] = new
    return vessels, own


def _first_of(way: list[SegmentId], among: set[SegmentId]) -> SegmentId | None:
    return next((key for key in way if key in among), None)
