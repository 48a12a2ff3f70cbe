"""What a grader can do about one vessel of the zone, each in one step."""

from typing import NamedTuple

from avviewer.editing.zone.steering import Count, ExcludeVessel, LabelVessel, MeasureAt
from avviewer.measure.calibers.zone_vessels import Omission, ZoneVessel
from avviewer.vessels.edits import Edit
from avviewer.vessels.segment import Counting, Label


class Option(NamedTuple):
    text: str
    edit: Edit


def options_for(vessel: ZoneVessel) -> list[Option]:
    """For a vessel that does not count, the first overrules the reason. The others lead back to the usual."""
    if vessel.omission is Omission.EXCLUDED:
        return [Option("Take it back in", ExcludeVessel(vessel, excluded=False))]
    if not vessel.label.decided:
        keys = tuple(each.id for each in vessel.course.segments)
        return [
            Option("It is an artery", LabelVessel(vessel, keys, Label.ARTERY)),
            Option("It is a vein", LabelVessel(vessel, keys, Label.VEIN)),
        ]
    if vessel.omission is Omission.ENDS_EARLY:
        return [Option("It goes on", Count(vessel, Counting.OUTWARD))]
    found = [
        Option("Count it anyway", Count(vessel, Counting.ALWAYS))
        if vessel.omission
        else Option("Leave it out", ExcludeVessel(vessel))
    ]
    if vessel.counting is not Counting.USUAL:
        found.append(Option("Count as usual", Count(vessel, Counting.USUAL)))
    # Pinned sections may be all that is left of a trunk or a branch.
    course, (inner, outer) = vessel.course, vessel.zone.bounds
    within = (course.radii >= inner) & (course.radii <= outer) & (course.wall_widths_px > 0)
    if course.pinned.any() and not (course.excluded.any() and course.excluded[within].all()):
        found.append(Option("Measure all along", MeasureAt(vessel, {})))
    return found
