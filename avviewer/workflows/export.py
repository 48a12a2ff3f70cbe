"""A study out as a data set, with its results."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from avviewer.measure.avr import measure_calibers
from avviewer.photo.field import Field
from avviewer.photo.read import hash_file
from avviewer.study.data_set import MANIFEST, PARTIAL_MAPS, WHOLE_MAPS, short_names, unique_stems
from avviewer.study.palettes import write_label_map, write_png
from avviewer.study.photos import PhotoRecord
from avviewer.study.readings import REFERENCE, ReadingRecord
from avviewer.study.study import Study
from avviewer.study.tables import write_table
from avviewer.vessels.errors import UserError
from avviewer.vessels.label_image import ARTERY, VEIN, label_image
from avviewer.vessels.reading import State, ground_truth, truth_image
from avviewer.vessels.segment import Segment
from avviewer.vessels.vessel_map import VesselMap
from avviewer.workflows.progress import Progress, counted
from avviewer.workflows.results import COLUMNS, Row, failed_row, measured_row
from avviewer.workflows.review import study_zone
from avviewer.workflows.truth import UNSETTLED, Standing, load_reading, standings
from avviewer.workflows.worklist import load_photo, proposal_of, study_proposer, study_scale

_TABLES = {
    "results.csv": (*COLUMNS, "visit", "state", "grader", "seconds", "note"),
    "patients.csv": ("image", "patient", "eye", "visit", "scale"),
    "discs.csv": ("image", "x", "y", "diameter"),
    "segments.csv": (
        *("image", "segment", "parent", "label", "provenance", "ground_truth"),
        *("artery_probability", "length_px", "width_px"),
    ),
    MANIFEST: ("image", "sha256", "original_sha256", "labels", "labels_sha256", "state", "grader", "graders", "model"),
}


@dataclass
class Exported:
    photos: int
    whole_maps: int = 0
    partial_maps: int = 0
    problems: list[str] = field(default_factory=list)

    @property
    def sentence(self) -> str:
        photos = f"{self.photos} photo{'s' * (self.photos != 1)}"
        return f"Exported {photos}: {self.whole_maps} with an accepted map, {self.partial_maps} partly reviewed."


def make_empty_folder(out: Path) -> None:
    if out.exists() and any(not path.name.startswith(".") for path in out.iterdir()):
        # Maps left from an earlier export would pass for ground truth that may since have been withdrawn.
        raise UserError(f"{out} is not empty. Export into a new or empty folder.")
    out.mkdir(parents=True, exist_ok=True)


def export_study(study: Study, out: Path, progress: Progress, palette: str = "rite") -> Exported:
    """Write results.csv for every photo, and a data set of those with ground truth."""
    make_empty_folder(out)
    (out / "images").mkdir()
    photos, standing = study.photos.all(), standings(study)
    export = _Export(study, out, palette, Exported(len(photos)))
    paths = [photo.path for photo in photos]
    # Folders are often named after patients, so they are given only where the names alone leave a doubt.
    counts = Counter(path.name for path in paths)
    names = [
        short if counts[path.name] > 1 else path.name for path, short in zip(paths, short_names(paths), strict=True)
    ]
    for photo, name, stem in counted(list(zip(photos, names, unique_stems(paths), strict=True)), progress):
        export.add(photo, name, stem, standing.get(photo.id))
    for name, columns in _TABLES.items():
        write_table(out / name, columns, export.tables[name])
    return export.outcome


class _Export:
    def __init__(self, study: Study, out: Path, palette: str, outcome: Exported) -> None:
        self._study, self._out, self._palette, self.outcome = study, out, palette, outcome
        self._proposer = study_proposer(study)
        self._graders: dict[int, set[str]] = defaultdict(set)
        for reading in study.readings.all():
            if reading.key.round != REFERENCE:
                self._graders[reading.key.photo].add(reading.key.grader)
        self.tables: dict[str, list[Row]] = defaultdict(list)

    def add(self, photo: PhotoRecord, name: str, stem: str, standing: Standing | None) -> None:
        details: Row = {"patient": photo.patient, "eye": photo.eye, "visit": photo.visit}
        row = details | {"photo": name}
        self.tables["results.csv"].append(row)
        self.tables["patients.csv"].append(details | {"image": stem, "scale": photo.um_per_px})
        try:
            if standing and standing.reading is None:
                row["state"] = "unsettled"
                raise UserError(f"{photo.path.name} was left out. {UNSETTLED}")
            row |= self._results(photo, stem, standing.reading if standing else None)
        except UserError as error:
            row |= failed_row(error)
            self.outcome.problems.append(str(error))

    def _results(self, photo: PhotoRecord, stem: str, reading: ReadingRecord | None) -> Row:
        study, row = self._study, Row()
        if reading is None:
            vessels, state = proposal_of(study, photo, self._proposer), State.NEW
        else:
            (vessels, state), remarks = load_reading(study, reading), study.notebook.remarks(reading.key)
            grader = reading.key.grader + " (reference)" * (reading.key.round == REFERENCE)
            row |= {"grader": grader, "seconds": round(remarks.seconds) or None, "note": remarks.note}
            if state is State.UNGRADABLE:
                return row | {"state": state, "status": "ungradable", "reason": remarks.reason}
        row |= {"labels": f"labels/{stem}.png", "state": state}
        write_label_map(self._out / "labels" / f"{stem}.png", label_image(vessels.size, vessels.segments.values()))
        if truth := ground_truth(vessels, state):
            self._add_truth(photo, stem, vessels, state, row)
            self._add_segments(stem, vessels, truth)
        if (disc := vessels.disc) and (disc.vouched or state is State.ACCEPTED):
            circle = {name: round(getattr(disc, name), 2) for name in ("x", "y", "diameter")}
            self.tables["discs.csv"].append({"image": stem, **circle})
        return row | measured_row(vessels, measure_calibers(vessels, study_zone(study)), study_scale(study, photo))

    def _add_truth(self, photo: PhotoRecord, stem: str, vessels: VesselMap, state: State, row: Row) -> None:
        out, name, truth, whole = self._out, f"{stem}.png", truth_image(vessels, state), state is State.ACCEPTED
        labels = f"{WHOLE_MAPS if whole else PARTIAL_MAPS}/{name}"
        write_label_map(out / labels, truth)
        self.outcome.whole_maps += whole
        self.outcome.partial_maps += not whole
        if whole:
            masks = {"vessels": truth, "masks/artery": truth & ARTERY, "masks/vein": truth & VEIN}
            for folder, mask in {**masks, "fov": Field(vessels.field_outline).mask(vessels.size)}.items():
                write_png(out / folder / name, (mask > 0).view(np.uint8) * 255)
            if self._palette != "rite":
                write_label_map(out / f"{WHOLE_MAPS}_{self._palette}" / name, truth, self._palette)
        entry: Row = {"image": name, "original_sha256": photo.origin or photo.hash, "state": state}
        entry |= {"labels": labels, "labels_sha256": hash_file(out / labels), "model": vessels.model}
        entry |= {"grader": row["grader"], "graders": "; ".join(sorted(self._graders[photo.id]))}
        self.tables[MANIFEST].append(entry)
        try:
            # The pixels alone: a camera's metadata can name the patient.
            write_png(out / "images" / name, load_photo(photo)[..., ::-1])
            entry["sha256"] = hash_file(out / "images" / name)
        except UserError as error:
            self.outcome.problems.append(f"{error} Its labels were exported without it.")

    def _add_segments(self, stem: str, vessels: VesselMap, truth: list[Segment]) -> None:
        known, features = {segment.id for segment in truth}, []
        for key, segment in vessels.segments.items():
            widths = np.diff(segment.shape.walls)
            facts: Row = {"segment": key, "parent": segment.parent, "label": segment.label}
            facts |= {"provenance": segment.provenance, "ground_truth": "yes" if key in known else "no"}
            facts |= {"artery_probability": segment.artery_probability, "length_px": round(segment.shape.length, 1)}
            facts["width_px"] = None if np.isnan(widths).all() else round(float(np.nanmedian(widths)), 2)
            self.tables["segments.csv"].append({"image": stem, **facts})
            line = {"type": "LineString", "coordinates": segment.shape.centerline.astype(float).round(2).tolist()}
            features.append({"type": "Feature", "geometry": line, "properties": facts})
        (self._out / "centerlines").mkdir(exist_ok=True)
        collection = {"type": "FeatureCollection", "features": features}
        (self._out / "centerlines" / f"{stem}.geojson").write_text(json.dumps(collection))
