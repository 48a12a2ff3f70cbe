"""The rows of vessels.csv."""

import numpy as np

from avviewer.analysis.columns import Column
from avviewer.analysis.row import Row
from avviewer.measure.calibers.avr import Calibers
from avviewer.measure.calibers.zone import temporal_direction
from avviewer.measure.calibers.zone_vessels import Omission, ZoneVessel
from avviewer.vessels.arrays import Floats
from avviewer.vessels.segment import Counting, Provenance
from avviewer.vessels.vessel_map import VesselMap

VESSELS = (
    Column("photo", "", "The photo, as results.csv names it"),
    Column("vessel", "", "The window's name for it: A1, A2 and V1, V2 from the widest on; U undecided, X rejected"),
    Column("label", "", "artery, vein, undecided or not a vessel"),
    Column("width_px", "px", "The vessel's mean width in and beside the zone"),
    Column("width_sd_px", "px", "The standard deviation of the widths of its cross-sections"),
    Column("sections", "count", "The cross-sections that its width was taken at"),
    Column("quadrant", "", "superior or inferior, and temporal or nasal. Empty where the side is not known"),
    Column("counted", "", "yes if the photo's AVR rests on it, and else no"),
    Column("edited", "", "yes if a grader corrected it or chose where it is measured, and else no"),
    Column("confirmed", "", "yes if a grader vouched for most of its measured length, and else no"),
    Column("share", "share", "Its part in CRAE or CRVE. Those of one class add up to 1"),
    Column("omission", "", "Why it does not count"),
)


def vessel_rows(vessels: VesselMap, calibers: Calibers) -> list[Row]:
    """One for each vessel of the zone, by name, and without `photo`."""
    temporal = temporal_direction(vessels)
    in_order = sorted(calibers.vessels, key=lambda each: ("AVUX".find(each.name[:1]), len(each.name), each.name))
    return [_row(each, each.counted and calibers.ratio is not None, temporal) for each in in_order]


def _row(vessel: ZoneVessel, counted: bool, temporal: Floats | None) -> Row:
    course = vessel.course
    used = vessel.used & ~course.excluded
    if vessel.omission is Omission.EXCLUDED or not used.any():
        used = vessel.used
    widths = (course.outline_widths_px if vessel.by_outline else course.wall_widths_px)[used]
    edited = any(
        each.provenance is Provenance.CORRECTED or each.excluded or each.pinned or each.counting is not Counting.USUAL
        for each in vessel.segments
    )
    return {
        "vessel": vessel.name,
        "label": vessel.label.value,
        "width_px": round(vessel.width, 4),
        "width_sd_px": round(float(widths.std(ddof=1)), 4) if len(widths) > 1 else None,
        "sections": len(widths),
        "quadrant": None if temporal is None else _quadrant(course.points[used].mean(0), temporal),
        "counted": yes_or_no(counted),
        "edited": yes_or_no(edited),
        "confirmed": yes_or_no(vessel.vouched),
        "share": round(float(vessel.share), 4) if counted else None,
        "omission": None if counted else str(vessel.omission or "the photo has no AVR"),
    }


def _quadrant(place: Floats, temporal: Floats) -> str:
    """`place` is seen from the disc's center."""
    up = np.array([temporal[1], -temporal[0]]) * (1 if temporal[0] > 0 else -1)
    return f"{'superior' if place @ up > 0 else 'inferior'} {'temporal' if place @ temporal > 0 else 'nasal'}"


def yes_or_no(truth: bool) -> str:
    return "yes" if truth else "no"
