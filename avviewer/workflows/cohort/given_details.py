"""What `analyze --patients` gives to the rows and to the study, and the scale that follows from it."""

from collections.abc import Sequence
from dataclasses import replace

from avviewer.analysis.row import Row, rescaled_row, with_eye_checked
from avviewer.measure.calibers.avr import measure_calibers
from avviewer.measure.calibers.zone import Zone
from avviewer.measure.scale import Scale
from avviewer.photo.details import Details, When
from avviewer.study.photos import PhotoId
from avviewer.study.results import Result
from avviewer.study.study import Study
from avviewer.vessels.landmarks import Side, eye_contradiction
from avviewer.workflows.cohort.kept_maps import KeptMaps
from avviewer.workflows.rules.camera_scale import seen_disc, settle_cameras


def described_row(cells: Row, details: Details) -> Row:
    """A stored row, in which the table's word goes before the file's own."""
    said = {"patient": details.patient, "eye": details.eye, "visit": When(details.visit, details.date).title}
    row = cells | {name: text for name, text in said.items() if text}
    if not details.eye or not cells.get("eye_found"):
        return row
    outdated = eye_contradiction(str(cells.get("eye")), Side(str(cells["eye_found"])))
    return with_eye_checked(row | {"reason": str(cells.get("reason") or "").removesuffix(outdated).rstrip()})


def pass_on_details(study: Study, photo: PhotoId, result: Result, former: Details, cells: Row) -> None:
    """Only what differs from the last table overrides what was typed in the window since."""
    if (record := study.photos.get(photo)) is None or result.details == former == Details():
        return
    record = next((file for file in study.photos.files(record) if file.path == result.file), record)
    without_table = {"patient": cells.get("patient"), "eye": cells.get("eye"), "um_per_px": result.um_per_px}
    changes: dict[str, object] = {}
    for name in ("patient", "eye", "visit", "date", "um_per_px", "axial_length_mm"):
        new, old, stored = (getattr(each, name) for each in (result.details, former, record))
        if new and (new != old or not stored or stored == without_table.get(name)):
            changes[name] = new
        elif old and not new and stored == old:
            changes[name] = without_table.get(name) or new
    others = dict(result.details.others)
    dropped = {heading: None for heading, _ in former.others if heading not in others}
    study.photos.describe([photo], changes | {"others": tuple((dropped | others).items())}, result.file)


def apply_scales(study: Study, maps: KeptMaps, results: Sequence[Result]) -> list[str]:
    """Bring the micrometers of each row in line with its scale, from its stored map. Returns notes for the user."""
    settings, notes = study.settings, []
    if settings.camera_disc_um:
        rows = ((each, described_row(study.results.cells(each.name), each.details)) for each in results)
        discs = (
            seen_disc(vessels, str(row.get("patient") or ""), str(row.get("eye") or ""), each.details.axial_length_mm)
            for each, row in rows
            if (vessels := maps.map(each))
        )
        notes = settle_cameras(study, discs)
    shared = Scale(camera_disc_um=settings.camera_disc_um, cameras=settings.cameras)
    photos = {result.name: photo for result, photo in study.results.all().items()}
    for result in results:
        um_per_px, length_mm = result.details.um_per_px or result.um_per_px, result.details.axial_length_mm
        scale = replace(shared, um_per_px=um_per_px, disc_um=result.disc_um, axial_length_mm=length_mm)
        if repr(scale) == result.scaled_by or (vessels := maps.map(result)) is None:
            continue
        cells, record = study.results.cells(result.name), study.photos.get(photos[result.name])
        calibers = measure_calibers(vessels, Zone(str(cells.get("zone") or Zone.B)))
        cells = rescaled_row(cells, vessels, calibers, replace(scale, spacing_um=record.spacing_um if record else None))
        study.results.put(result._replace(scaled_by=repr(scale)), photos[result.name], cells)
    return notes
