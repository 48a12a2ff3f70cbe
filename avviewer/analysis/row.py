"""One row of results.csv."""

from dataclasses import asdict, fields

from avviewer.formats.tables import Cell
from avviewer.measure.avr import METHOD_VERSION, Calibers, measure_calibers, temporal_avr
from avviewer.measure.geometry import Geometry, measure_geometry
from avviewer.measure.scale import Scale
from avviewer.measure.zone import Zone
from avviewer.photo.details import Details
from avviewer.photo.read import UnreadablePhotoError
from avviewer.vessels.errors import UserError
from avviewer.vessels.landmarks import Side, eye_contradiction
from avviewer.vessels.segment import Label
from avviewer.vessels.vessel_map import VesselMap

Row = dict[str, Cell]

_CLASSES = (Label.ARTERY, Label.VEIN)
_FIRST_COLUMNS = (
    *("photo", "labels", "status", "reason", "disc_x", "disc_y", "disc_diameter"),
    *("crae_px", "crve_px", "avr", "avr_low", "avr_high", "crae_um", "crve_um", "um_source"),
    *("zone", "zone_in_view", "arteries_in_zone", "veins_in_zone", "vessels_used_each"),
    *(f"{label}_{measure.name}" for label in _CLASSES for measure in fields(Geometry)),
    *("model", "patient", "eye", "overruled"),
)
# Users' scripts may count columns, so these come last in both tables.
_LATER_COLUMNS = (
    *("fovea_x", "fovea_y", "eye_found", "quality", "settled"),
    *("crae_c_px", "crve_c_px", "avr_c", "avr_c_low", "avr_c_high", "avr_temporal", "avr_method"),
)
COLUMNS = (*_FIRST_COLUMNS, *_LATER_COLUMNS)
EXPORT_COLUMNS = (*_FIRST_COLUMNS, "visit", "state", "grader", "seconds", "note", *_LATER_COLUMNS, "avr_at_review")


def stated_row(details: Details) -> Row:
    """What the photo's own file says."""
    return {"patient": details.patient, "eye": details.eye}


def seen_row(vessels: VesselMap) -> Row:
    """What can be said of a fundus photo even if it cannot be measured."""
    row: Row = {"eye_found": vessels.side.value} if vessels.side else {}
    if vessels.quality is not None:
        row["quality"] = round(float(vessels.quality), 4)
    return row


def with_eye_checked(row: Row) -> Row:
    """Add to the reason of a finished row if `eye_found` contradicts `eye`."""
    found = Side(str(row["eye_found"])) if row.get("eye_found") else None
    if not (contradiction := eye_contradiction(str(row.get("eye")), found)):
        return row
    reason = str(row.get("reason") or "")
    if reason[-1:].isalnum():  # as a grader typed it
        reason += "."
    return row | {"reason": f"{reason} {contradiction}".lstrip()}


def measured_row(vessels: VesselMap, calibers: Calibers, scale: Scale) -> Row:
    if vessels.flaw or not vessels.segments:
        reason = vessels.flaw or "No vessels were found."
        return {"status": "ungradable", "reason": reason, "model": vessels.model, **seen_row(vessels)}
    row: Row = {"status": "ok", "zone": calibers.zone, "model": vessels.model, **seen_row(vessels)}
    reasons = [calibers.reason] if calibers.reason else []
    if vessels.overruled:
        row |= {"status": "overruled", "overruled": vessels.overruled}
        reasons.insert(0, f"Measured although it was refused: {vessels.overruled}")
    if disc := vessels.disc:
        row |= {"disc_x": disc.x, "disc_y": disc.y, "disc_diameter": disc.diameter}
        row["zone_in_view"] = calibers.share_in_view
    if fovea := vessels.fovea:
        row |= {"fovea_x": float(fovea.x), "fovea_y": float(fovea.y)}
    if ratio := calibers.ratio:
        row |= {"crae_px": ratio.crae_px, "crve_px": ratio.crve_px, "vessels_used_each": ratio.count}
        row |= {"avr": ratio.avr, "avr_low": ratio.low, "avr_high": ratio.high}
        row["arteries_in_zone"], row["veins_in_zone"] = calibers.on_a_ring
        if factor := scale.factor(disc):
            row |= {"crae_um": ratio.crae_px * factor, "crve_um": ratio.crve_px * factor}
            row["um_source"] = scale.source(disc)
    row |= {"settled": "yes" if calibers.settled else "no", "avr_method": METHOD_VERSION}
    if wide := (calibers if calibers.zone is Zone.C else measure_calibers(vessels, Zone.C)).ratio:
        row |= {"crae_c_px": wide.crae_px, "crve_c_px": wide.crve_px}
        row |= {"avr_c": wide.avr, "avr_c_low": wide.low, "avr_c_high": wide.high}
    if (temporal := temporal_avr(vessels)) is not None:
        row["avr_temporal"] = temporal
    for label in _CLASSES:
        geometry = asdict(measure_geometry(vessels, label))
        row |= {f"{label}_{name}": value for name, value in geometry.items()}
        if None in geometry.values():
            reasons.append(f"There is too little {label} for some of its measures.")
    row["reason"] = " ".join(reasons)
    return {column: round(cell, 4) if isinstance(cell, float) else cell for column, cell in row.items()}


def failed_row(error: UserError) -> Row:
    return {"status": "unreadable" if isinstance(error, UnreadablePhotoError) else "ungradable", "reason": str(error)}
