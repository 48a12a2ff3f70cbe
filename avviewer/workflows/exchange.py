"""A data set into a study, and a study out as a data set."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from avviewer.photo.field import Field
from avviewer.study.codec import decode_map, encode_map
from avviewer.study.data_set import PARTIAL_MAPS, WHOLE_MAPS, Item, unique_stems
from avviewer.study.palettes import write_label_map, write_png
from avviewer.study.photos import PhotoRecord
from avviewer.study.readings import ReadingKey, ReadingRecord
from avviewer.study.study import Study
from avviewer.study.tables import write_table
from avviewer.vessels.arrays import Bytes
from avviewer.vessels.errors import UserError
from avviewer.vessels.label_image import UNREVIEWED, label_image
from avviewer.vessels.reading import State, ground_truth
from avviewer.vessels.vessel_map import VesselMap
from avviewer.workflows.progress import Progress, counted
from avviewer.workflows.propose import Proposer
from avviewer.workflows.results import COLUMNS, Row, failed_row, measured_row
from avviewer.workflows.review import study_zone, summarize
from avviewer.workflows.truth import UNSETTLED, load_item, reference_readings
from avviewer.workflows.worklist import add_photo, load_photo, make_proposal, study_proposer, study_scale


@dataclass
class Outcome:
    photos: int = 0
    whole_maps: int = 0
    partial_maps: int = 0
    problems: list[str] = field(default_factory=list)

    def count(self, state: State) -> None:
        self.whole_maps += state is State.ACCEPTED
        self.partial_maps += state is not State.ACCEPTED

    def sentence(self, verb: str) -> str:
        photos = f"{self.photos} photo{'s' * (self.photos != 1)}"
        return f"{verb} {photos}: {self.whole_maps} with an accepted map, {self.partial_maps} partly reviewed."


def import_data_set(
    study: Study, items: Sequence[Item], grader: str, palette: str | None, progress: Progress
) -> Outcome:
    """Whole maps become accepted readings. A reading that the grader already has is never replaced."""
    outcome = Outcome()
    for item in counted(items, progress):
        key = ReadingKey(add_photo(study, item.photo), grader)
        outcome.photos += 1
        record = study.photos.get(key.photo)
        if record is None or record.problem:
            outcome.problems += [record.problem] if record else []
            continue
        if item.patient and not record.patient:
            study.photos.set_patient([key.photo], item.patient)
        if item.labels is None:
            continue
        try:
            labeled = load_item(item, palette)
        except UserError as error:
            outcome.problems.append(str(error))
            continue
        if (existing := study.readings.find(key)) is None:
            summary = summarize(labeled.vessels)
            study.readings.start(key, encode_map(labeled.vessels), labeled.state, summary)
            outcome.count(labeled.state)
        elif (stored := study.readings.history(existing.id)) and not np.array_equal(
            _truth_image(stored[1].vessels, stored[0]), _truth_image(labeled.vessels, labeled.state)
        ):
            outcome.problems.append(
                f"{grader} already has another reading of {item.photo.name}, which was kept."
                " Import under another grader's name to have both."
            )
    return outcome


def export_study(study: Study, out: Path, progress: Progress) -> Outcome:
    """Write results.csv for every photo, and a data set of those with ground truth."""
    if out.exists() and any(not path.name.startswith(".") for path in out.iterdir()):
        # Maps left from an earlier export would pass for ground truth that may since have been withdrawn.
        raise UserError(f"{out} is not empty. Export into a new or empty folder.")
    (out / "images").mkdir(parents=True)
    photos, references, proposer = study.photos.all(), reference_readings(study), study_proposer(study)
    stems = unique_stems([photo.path for photo in photos])
    outcome, rows, discs = Outcome(len(photos)), [], []
    for photo, stem in counted(list(zip(photos, stems, strict=True)), progress):
        row: Row = {"photo": photo.path.name, "patient": photo.patient}
        rows.append(row)
        try:
            if photo.id in references and references[photo.id] is None:
                raise UserError(f"{photo.path.name} was left out. {UNSETTLED}")
            reading = references.get(photo.id)
            vessels, state = _current_map(study, photo, reading, proposer)
        except UserError as error:
            row |= failed_row(error)
            outcome.problems.append(str(error))
            continue
        row |= {"labels": f"labels/{stem}.png", "state": state, "grader": reading.key.grader if reading else ""}
        row |= measured_row(vessels, study_zone(study), study_scale(study, photo))
        write_label_map(out / "labels" / f"{stem}.png", label_image(vessels.size, vessels.segments.values()))
        if ground_truth(vessels, state):
            _write_truth(out, stem, photo, vessels, state, outcome)
        if (disc := vessels.disc) and (disc.vouched or state is State.ACCEPTED):
            discs.append(
                {"image": stem, "x": round(disc.x, 2), "y": round(disc.y, 2), "diameter": round(disc.diameter, 2)}
            )
    patients = [{"image": stem, "patient": photo.patient} for photo, stem in zip(photos, stems, strict=True)]
    write_table(out / "patients.csv", ("image", "patient"), patients)
    write_table(out / "discs.csv", ("image", "x", "y", "diameter"), discs)  # type: ignore[arg-type]
    write_table(out / "results.csv", (*COLUMNS, "patient", "state", "grader"), rows)
    return outcome


def _current_map(
    study: Study, photo: PhotoRecord, reading: ReadingRecord | None, proposer: Proposer
) -> tuple[VesselMap, State]:
    if reading and (stored := study.readings.history(reading.id)):
        return stored[1].vessels, stored[0]
    if study.photos.proposal(photo.id, proposer.maker) is None:
        make_proposal(study, photo, proposer)
    if (proposal := study.photos.proposal(photo.id, proposer.maker)) is None:
        raise UserError(f"{photo.path.name} was removed or changed during the export.")
    return decode_map(proposal), State.NEW


def _truth_image(vessels: VesselMap, state: State) -> Bytes:
    truth = label_image(vessels.size, ground_truth(vessels, state))
    truth[(truth == 0) & (label_image(vessels.size, vessels.segments.values()) > 0)] = UNREVIEWED
    return truth


def _write_truth(out: Path, stem: str, photo: PhotoRecord, vessels: VesselMap, state: State, outcome: Outcome) -> None:
    name, truth = f"{stem}.png", _truth_image(vessels, state)
    write_label_map(out / (WHOLE_MAPS if state is State.ACCEPTED else PARTIAL_MAPS) / name, truth)
    outcome.count(state)
    if state is State.ACCEPTED:
        write_png(out / "vessels" / name, (truth > 0).view(np.uint8) * 255)
        write_png(out / "fov" / name, Field(vessels.field_outline).mask(vessels.size).view(np.uint8) * 255)
    try:
        # The pixels alone: a camera's metadata can name the patient.
        write_png(out / "images" / name, load_photo(photo)[..., ::-1])
    except UserError as error:
        outcome.problems.append(f"{error} Its labels were exported without it.")
