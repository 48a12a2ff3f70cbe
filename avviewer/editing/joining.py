"""What it means to drag the end of a vessel onto another."""

from avviewer.editing.gaps import is_open
from avviewer.editing.painting import bridging
from avviewer.editing.pen import Click, pen_stroke, penned
from avviewer.editing.reshaping import connecting
from avviewer.editing.ways import Surroundings
from avviewer.graph.ends import ends_of
from avviewer.vessels.arrays import Bytes, Floats
from avviewer.vessels.edits import Edit
from avviewer.vessels.segment import Segment
from avviewer.vessels.vessel_map import VesselMap


def joining(vessels: VesselMap, segment: Segment, end: int, other: Segment, place: Floats, rgb: Bytes) -> Edit:
    """A loose end is drawn on to a vessel of its label. Any other end is only tied to it, and no pixel changes.

    `end` is the index of its tip, and `place` lies on the other vessel.
    """
    tip = segment.shape.centerline[end]
    if other.label is segment.label:
        stroke = pen_stroke(vessels, None, [Click(tip, segment), Click(place, other)], segment.label)
        around = Surroundings(vessels, tip[None], with_suggestions=False)
        if around.segments and around.is_loose(ends_of([segment])[end > 0]) and is_open(vessels, stroke, segment):
            return bridging(penned(stroke, segment.label, rgb), (segment, other))
    return connecting(vessels, segment.id, other.id)
