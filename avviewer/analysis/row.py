"""One row of results.csv."""

from dataclasses import asdict

from avviewer.analysis.columns import EXPORT_RESULTS, RESULTS, names
from avviewer.formats.tables import Cell
from avviewer.measure.calibers.avr import METHOD_VERSION, ON_EARLIER_WIDTHS, Calibers, measure_calibers, temporal_avr
from avviewer.measure.calibers.zone import Zone
from avviewer.measure.more.geometry import measure_geometry
from avviewer.measure.more.more_measures import scaled_values, unscaled_values
from avviewer.measure.reference import Reference, shipped_reference
from avviewer.measure.scale import Scale
from avviewer.photo.details import Details, When
from avviewer.photo.read import UnreadablePhotoError
from avviewer.vessels.errors import UserError
from avviewer.vessels.landmarks import Side, eye_contradiction
from avviewer.vessels.segment import CLASSES
from avviewer.vessels.vessel_map import VesselMap

Row = dict[str, Cell]

COLUMNS, EXPORT_COLUMNS = names(RESULTS), names(EXPORT_RESULTS)


def stated_row(details: Details) -> Row:
    """What the photo's own file says."""
    return {"patient": details.patient, "eye": details.eye, "visit": When(taken=details.taken).title}


def seen_row(vessels: VesselMap) -> Row:
    """What can be said of a fundus photo even if it cannot be measured."""
    row: Row = {"eye_found": vessels.side.value} if vessels.side else {}
    if vessels.quality is not None:
        row["quality"] = round(float(vessels.quality), 4)
    if vessels.modality:
        row["modality"] = vessels.modality.value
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


def measured_row(vessels: VesselMap, calibers: Calibers, scale: Scale, reference: Reference | None = None) -> Row:
    """Without `reference`, the percentile is that in the shipped one."""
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
    reference = reference or shipped_reference()
    if comparable := reference.ratio_of(vessels, calibers):
        row["avr_percentile"] = round(100 * reference.share_lower(comparable.avr), 1)
    row["settled"] = "yes" if calibers.settled else "no"
    row["avr_method"] = ON_EARLIER_WIDTHS if vessels.earlier_widths else METHOD_VERSION
    if wide := (calibers if calibers.zone is Zone.C else measure_calibers(vessels, Zone.C)).ratio:
        row |= {"crae_c_px": wide.crae_px, "crve_c_px": wide.crve_px}
        row |= {"avr_c": wide.avr, "avr_c_low": wide.low, "avr_c_high": wide.high}
    if (temporal := temporal_avr(vessels)) is not None:
        row["avr_temporal"] = temporal
    for label in CLASSES:
        geometry = asdict(measure_geometry(vessels, label))
        row |= {f"{label}_{name}": value for name, value in geometry.items()}
        if None in geometry.values():
            reasons.append(f"There is too little {label} for some of its measures.")
    row["reason"] = " ".join(reasons)
    row |= {column: value for column, value in unscaled_values(vessels).items() if value is not None}
    return rescaled_row(_rounded(row), vessels, calibers, scale)


def rescaled_row(row: Row, vessels: VesselMap, calibers: Calibers, scale: Scale) -> Row:
    """A measured row with all that hangs on the scale worked out anew. A camera's is known only after a whole run."""
    if vessels.flaw or not vessels.segments:
        return row
    scale, ratio = scale.on(vessels), calibers.ratio
    factor = scale.factor(vessels.disc)
    cells: Row = {
        "crae_um": ratio.crae_px * factor if ratio and factor else None,
        "crve_um": ratio.crve_px * factor if ratio and factor else None,
        "um_source": scale.source(vessels.disc) or None,
        "um_per_px": factor,
        **scaled_values(vessels, calibers, factor),
    }
    kept = {column: cell for column, cell in row.items() if column not in cells}
    return kept | _rounded({column: cell for column, cell in cells.items() if cell is not None})


def _rounded(row: Row) -> Row:
    return {column: round(cell, 4) if isinstance(cell, float) else cell for column, cell in row.items()}


def failed_row(error: UserError) -> Row:
    return {"status": "unreadable" if isinstance(error, UnreadablePhotoError) else "ungradable", "reason": str(error)}
