"""The measures in words, for the panel and the report alike."""

import numpy as np

from avviewer.measure.calibers.avr import METHOD_VERSION, Calibers, measure_calibers, temporal_avr
from avviewer.measure.calibers.knudtson import MOST_VESSELS
from avviewer.measure.calibers.zone import Zone
from avviewer.measure.calibers.zone_vessels import Omission, ZoneVessel
from avviewer.measure.more import more_measures as more
from avviewer.measure.more.regions import RegionName
from avviewer.measure.repeatability import repeats_well
from avviewer.measure.scale import ESTIMATED, Scale
from avviewer.vessels.segment import CLASSES, Counting, Label
from avviewer.vessels.vessel_map import VesselMap

_NO_VALUE = "–"
# In a word for the list, and what follows the vessel's name in a sentence.
_OMISSIONS = {
    Omission.NARROW: ("narrow", "does not count: six others are wider."),
    Omission.EXCLUDED: ("left out", "does not count: it is left out."),
    Omission.NO_LABEL: ("no label", "does not count: it is neither artery nor vein."),
    Omission.REJECTED: ("rejected", "does not count: it is marked as not a vessel."),
    Omission.TOO_SHORT: ("short", "does not count: it is too short to measure."),
    Omission.ENDS_EARLY: ("ends", "does not count: it ends before the zone."),
}
_COUNTINGS = {
    Counting.INWARD: "counts from the inner ring",
    Counting.OUTWARD: "counts up to the outer ring",
    Counting.WHOLE_ZONE: "counts across the zone",
    Counting.ALWAYS: "always counts",
}


def headline(calibers: Calibers) -> str:
    ratio = calibers.ratio
    return f"AVR {ratio.avr:.2f} ({ratio.low:.2f}–{ratio.high:.2f})" if ratio else "No AVR"


def equivalents(vessels: VesselMap, calibers: Calibers, scale: Scale) -> list[str]:
    """CRAE and CRVE."""
    if (ratio := calibers.ratio) is None:
        return [_NO_VALUE, _NO_VALUE]
    return [scale.on(vessels).describe(length, vessels.disc) for length in (ratio.crae_px, ratio.crve_px)]


def basis(vessels: VesselMap, calibers: Calibers, scale: Scale) -> str:
    """CRAE and CRVE with their conditions, or why there are none."""
    crae, crve = equivalents(vessels, calibers, scale)
    state = "" if calibers.settled else " · the AVR is not settled"
    return (f"CRAE {crae} · CRVE {crve}{state}\n" if calibers.ratio else "") + conditions(vessels, calibers, scale)


def conditions(vessels: VesselMap, calibers: Calibers, scale: Scale) -> str:
    """What the AVR was measured under, or why there is none."""
    if (ratio := calibers.ratio) is None:
        return calibers.reason
    scale = scale.on(vessels)
    count = str(MOST_VESSELS) if ratio.count == MOST_VESSELS else f"{ratio.count}–{MOST_VESSELS}"
    lines = [f"{count} vessels each · {calibers.share_in_view:.0%} of zone {calibers.zone} in view"]
    if (source := scale.source(vessels.disc)) == ESTIMATED:
        lines.append("µm are estimated from the disc's size")
    elif scale.is_estimate(vessels.disc):
        lines.append(f"µm are {source}")
    if vessels.overruled:
        lines.append(f"Measured although it was refused: {vessels.overruled}")
    return "\n".join(lines)


def at_review(avr: float, method: int, zone: Zone) -> str:
    """To stand beside the AVR of `zone`."""
    notes = [*(["zone B"] if zone is not Zone.B else []), *(["earlier method"] if method != METHOD_VERSION else [])]
    return f"AVR at review: {avr:.2f}" + (f" ({', '.join(notes)})" if notes else "")


def other_ratios(vessels: VesselMap, zone: Zone) -> list[str]:
    """The AVR of the zone that is not shown, and the temporal one."""
    other, temporal = Zone.C if zone is Zone.B else Zone.B, temporal_avr(vessels)
    return [
        f"Zone {other}: {headline(measure_calibers(vessels, other))}",
        f"Temporal half of zone B: {'No AVR' if temporal is None else f'AVR {temporal:.2f}'}",
    ]


def share_in_words(vessel: ZoneVessel) -> str:
    """Its share in its class's equivalent, or in a word why it has none."""
    if vessel.omission:
        return _OMISSIONS[vessel.omission][0]
    return f"{vessel.share:.0%}" if vessel.share >= 0.005 else "<1%"


def account(vessel: ZoneVessel) -> str:
    """A sentence on how a vessel counts, or why it does not."""
    if vessel.omission:
        return f"{vessel.name} {_OMISSIONS[vessel.omission][1]}"
    notes = [f"{vessel.name} gives {share_in_words(vessel)} of {'CRAE' if vessel.label is Label.ARTERY else 'CRVE'}"]
    if vessel.counting is not Counting.USUAL:
        notes.append(_COUNTINGS[vessel.counting])
    elif not vessel.presence.all():
        notes.append(f"crosses {np.mean(vessel.presence > 0):.0%} of the zone")
    if vessel.by_outline:
        notes.append("has the width of its outline")
    elif vessel.course.pinned.any():
        notes.append("is measured on one stretch only")
    return ", and ".join(filter(None, (", ".join(notes[:-1]), notes[-1]))) + "."


def geometry_rows(vessels: VesselMap) -> list[list[str]]:
    """Each measure's name, and its value for the arteries and for the veins. Only those that repeat well."""
    values = more.geometry_values(vessels)
    return [_row(measure, values) for measure in more.GEOMETRY if repeats_well(measure)]


def measure_rows(
    vessels: VesselMap, calibers: Calibers, scale: Scale, region: RegionName | None
) -> dict[more.Measure, list[str]]:
    """The same for all measures of a region or of the whole field. One that is not by class has one value."""
    scale, disc = scale.on(vessels), vessels.disc
    values = more.unscaled_values(vessels) | more.scaled_values(vessels, calibers, scale.factor(disc))
    values |= {} if region else more.geometry_values(vessels)
    rows = {measure: _row(measure, values, region) for measure in shown_measures(region)}
    if more.CALIBER in rows:
        widths = (values.get(more.CALIBER.column(label, region)) for label in CLASSES)
        rows[more.CALIBER][1:] = [scale.describe(width, disc) if width else _NO_VALUE for width in widths]
    if more.DISC_TO_FOVEA in rows and (distance := values.get(more.DISC_TO_FOVEA_PX.name)):
        rows[more.DISC_TO_FOVEA][1] += f", {scale.describe(distance, disc)}"
    if more.HUBBARD in rows and scale.is_estimate(disc):
        rows[more.HUBBARD][1:] = [each if each == _NO_VALUE else f"≈{each}" for each in rows[more.HUBBARD][1:]]
    return rows


def shown_measures(region: RegionName | None) -> list[more.Measure]:
    every = more.measures_of(region) if region else (*more.GEOMETRY, *more.OF_WHOLE_FIELD)
    in_other_units = (more.DISC_TO_FOVEA_PX, more.DISC_TO_FOVEA_UM)
    return [each for each in every if each not in in_other_units and repeats_well(each, region)]


def _row(measure: more.Measure, values: more.Values, region: RegionName | None = None) -> list[str]:
    own = (values.get(measure.column(label, region)) for label in (CLASSES if measure.by_class else [None]))
    missing = "not looked for" if measure in more.SIGNS else _NO_VALUE
    return [measure.title, *(missing if value is None else measure.form.format(value) for value in own)]
