"""How two maps of one photo agree, and why a figure cannot be given."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from avviewer.measure.agreement import centerline_table, changed_pixels, dice, kappa
from avviewer.measure.calibers.avr import measure_calibers
from avviewer.study.codec import decode_map
from avviewer.study.photos import PhotoId, PhotoRecord
from avviewer.study.readings import REPEAT, ReadingRecord
from avviewer.study.study import Study
from avviewer.vessels.arrays import Bytes
from avviewer.vessels.label_image import ARTERY, UNDECIDED, VEIN, flags_of
from avviewer.vessels.reading import State
from avviewer.vessels.vessel_map import VesselMap
from avviewer.workflows.migration.misread import why_unmeasurable
from avviewer.workflows.rules.truth import load_reading

_SAME_START = 0.95  # the vessel Dice from which two proposals count as one; two computers may round differently


@dataclass(frozen=True, eq=False)
class ComparedReading:
    """One map of a photo, ready to be compared."""

    name: str
    state: State
    vessels: VesselMap | None = None
    flags: Bytes | None = None  # only of a whole map
    start: Bytes | None = None  # the flags of the proposal that it began with
    calibers: tuple[float, float, float] | None = None
    why_no_avr: str = ""


@dataclass(frozen=True, eq=False)
class PhotoPair:
    photo: PhotoRecord
    patient: str  # a photo without a code is a patient of its own
    values: dict[str, Any]  # by the columns of agreement_photos.csv, with the `table` of kappa and the `calibers`
    reason: str  # why some are missing


def side_of_reading(study: Study, reading: ReadingRecord) -> ComparedReading:
    name = f"{reading.key.grader} again" if reading.key.round == REPEAT else reading.key.grader
    if not reading.state.finished or reading.state is State.UNGRADABLE:
        return ComparedReading(name, reading.state)
    vessels, state = load_reading(study, reading)
    side = _measured(study, reading.key.photo, ComparedReading(name, state), vessels)
    if state is not State.ACCEPTED or not (steps := study.readings.steps(reading.id)):
        return side
    start = decode_map(steps[0])
    is_proposal = any(not each.vouched for each in start.segments.values())  # also another tool's
    return replace(side, flags=flags_of(vessels), start=flags_of(start) if is_proposal else None)


def side_of_proposal(study: Study, photo: PhotoId, name: str, proposal: VesselMap) -> ComparedReading:
    flags = flags_of(proposal)
    return _measured(study, photo, ComparedReading(name, State.ACCEPTED, flags=flags, start=flags), proposal)


def compare_sides(photo: PhotoRecord, first: ComparedReading, second: ComparedReading, both_graded: bool) -> PhotoPair:
    values, reasons = _compare_maps(first, second), [_shortfall(side) for side in (first, second)]
    if not both_graded:
        values.pop("agreement_on_changes", None)
    if "vessel_dice" in values and not {"artery_dice", "vein_dice", "kappa"} <= values.keys():
        reasons.append("The maps share too few labeled arteries and veins for some figures.")
    if values.get("changed") == 0 and both_graded:
        reasons.append("Neither changed the proposal.")
    # Beside an unfinished reading, the other's AVR would only sway its grader.
    if first.state.finished and second.state.finished:
        sides = (("avr_first", first), ("avr_second", second))
        values |= {column: side.calibers[2] for column, side in sides if side.calibers}
    if first.calibers and second.calibers:
        values["calibers"] = np.transpose([first.calibers, second.calibers])
    patient = f"patient {photo.patient}" if photo.patient else f"photo {photo.id}"
    return PhotoPair(photo, patient, values, " ".join(filter(None, reasons)))


def _measured(study: Study, photo: PhotoId, side: ComparedReading, vessels: VesselMap) -> ComparedReading:
    if reason := why_unmeasurable(study, photo):
        return replace(side, vessels=vessels, why_no_avr=reason)
    found = measure_calibers(vessels, study.settings.zone)
    calibers = (ratio.crae_px, ratio.crve_px, ratio.avr) if (ratio := found.ratio) else None
    return replace(side, vessels=vessels, calibers=calibers, why_no_avr="" if calibers else found.reason)


def _shortfall(side: ComparedReading) -> str:
    if not side.state.finished:
        return f"Not finished by {side.name}."
    if side.state is State.UNGRADABLE:
        return f"Found ungradable by {side.name}."
    whole = f"The whole map was not accepted by {side.name}. " if side.flags is None else ""
    return (whole + ("" if side.calibers else f"No AVR from {side.name}: {side.why_no_avr}")).strip()


def _compare_maps(first: ComparedReading, second: ComparedReading) -> dict[str, Any]:
    one, other = first.flags, second.flags
    if one is None or other is None or first.vessels is None or second.vessels is None:
        return {}
    figures, table = {"vessel_dice": dice(one > 0, other > 0)}, {}
    if all(np.any(flags & (ARTERY | VEIN)) for flags in (one, other)):
        decided = (one != UNDECIDED) & (other != UNDECIDED)
        for name, flag in (("artery_dice", ARTERY), ("vein_dice", VEIN)):
            figures[name] = dice(decided & (one & flag > 0), decided & (other & flag > 0))
        table["table"] = centerline_table((first.vessels, second.vessels), (one, other))
        with np.errstate(all="ignore"):
            figures["kappa"] = kappa(table["table"])
    if first.start is not None and second.start is not None and dice(first.start > 0, second.start > 0) >= _SAME_START:
        changed = changed_pixels(first.start, one) | changed_pixels(second.start, other)
        figures["changed"] = np.count_nonzero(changed) / np.count_nonzero(first.start | second.start | one | other)
        if changed.any():
            figures["agreement_on_changes"] = float(np.mean(one[changed] == other[changed]))
    return {name: value for name, value in figures.items() if np.isfinite(value)} | table
