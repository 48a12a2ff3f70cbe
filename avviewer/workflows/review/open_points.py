"""What a review leaves open: doubts that no answer can settle, and a grader's own vessels that do not count."""

from avviewer.graph.courses import NEAREST, vessel_courses
from avviewer.measure.calibers.avr import SETTLED_RISK, Calibers, risk_of
from avviewer.measure.calibers.zone_vessels import ZoneVessel
from avviewer.vessels.change import Change
from avviewer.vessels.segment import SegmentId
from avviewer.vessels.vessel_map import VesselMap

_NEAR_ZONE = 0.5  # disc diameters beyond its outer ring, within which a vessel may have been meant for it


def cannot_be_settled(calibers: Calibers) -> bool:
    """Whether all that keeps the AVR in doubt is what a grader could not tell."""
    closed = [doubt for doubt in calibers.doubts if not doubt.open]
    if calibers.ratio is None or calibers.settled or not closed:
        return False
    still_open = [doubt for doubt in calibers.doubts if doubt.open]
    return risk_of(still_open, calibers.ratio.avr) < SETTLED_RISK <= risk_of(closed, calibers.ratio.avr)


def vouched_by(change: Change) -> set[SegmentId]:
    """The arteries and veins that a change drew, labeled or confirmed."""
    before = {each.id: (each.label, each.vouched) for each in change.before}
    vouched = (each for each in change.after if each.vouched and each.label.decided)
    return {each.id for each in vouched if before.get(each.id) != (each.label, True)}


def left_out(calibers: Calibers, segments: set[SegmentId]) -> ZoneVessel | None:
    """The widest vessel of the zone that these segments are part of, if none of those counts."""
    own = [each for each in calibers.vessels if any(part.id in segments for part in each.course.segments)]
    return None if any(each.counted for each in own) else next(iter(own), None)


def misses_zone(vessels: VesselMap, calibers: Calibers, segments: set[SegmentId]) -> bool:
    """Whether these segments lie beside the zone, and belong to no vessel that crosses it."""
    listed = {part.id for each in calibers.vessels for part in each.course.segments}
    if vessels.disc is None or not listed or not segments or segments & listed:
        return False
    inner, outer = calibers.zone.bounds
    for course in vessel_courses(vessels, vessels.disc, outer + _NEAR_ZONE):
        if any(part.id in segments for part in course.segments):
            stops_short = NEAREST < course.radii.max() < inner and course.sequel is None
            if stops_short or (course.radii.min() > outer and course.source is None):
                return True
    return False
