"""The maps, photos and centerlines of an export, and the rows that list them."""

import json
from collections import defaultdict
from pathlib import Path

import numpy as np

from avviewer.analysis.row import Row
from avviewer.formats import nnunet
from avviewer.formats.data_set import PARTIAL_MAPS, WHOLE_MAPS
from avviewer.formats.label_maps import Origin, write_label_map, write_png
from avviewer.formats.own_folders import MANIFEST
from avviewer.graph.trees import trees_of
from avviewer.photo.field import Field
from avviewer.photo.read import hash_file
from avviewer.study.photos import PhotoRecord
from avviewer.study.study import Study
from avviewer.vessels.errors import UserError
from avviewer.vessels.label_image import ARTERY, VEIN, flags_of
from avviewer.vessels.reading import State, truth_image
from avviewer.vessels.segment import Segment
from avviewer.vessels.vessel_map import VesselMap
from avviewer.workflows.exchange.importing import ORIGINAL
from avviewer.workflows.review.worklist import anonymous_pixels, load_photo


def write_shown_map(path: Path, vessels: VesselMap, state: State) -> None:
    origin = Origin.READING if state is State.ACCEPTED else Origin.PROPOSAL
    shown = flags_of(vessels)
    write_label_map(path, shown, origin=origin, flaw=vessels.flaw, overruled=vessels.overruled)


class DataSetFiles:
    def __init__(
        self, study: Study, out: Path, palette: str, problems: list[str], coded: bool, for_nnunet: bool
    ) -> None:
        """What goes wrong is added to `problems`."""
        self._pixels = anonymous_pixels if coded else load_photo
        self._study, self._out, self._palette, self._problems = study, out, palette, problems
        self.tables: dict[str, list[Row]] = defaultdict(list)
        self._for_nnunet, self._cases = for_nnunet, dict[str, str]()
        (out / "images").mkdir()

    def finish(self) -> None:
        if self._cases:
            nnunet.write_description(self._out / nnunet.FOLDER, self._cases)
        elif self._for_nnunet:
            self._problems.append("Nothing was written for nnU-Net, since no photo has an accepted map.")

    def add_shown_map(self, row: Row, stem: str, vessels: VesselMap, state: State) -> None:
        row["labels"] = labels = f"labels/{stem}.png"
        write_shown_map(self._out / labels, vessels, state)
        if (disc := vessels.disc) and (disc.vouched or state is State.ACCEPTED):
            circle = {name: round(getattr(disc, name), 2) for name in ("x", "y", "diameter")}
            self.tables["discs.csv"].append({"image": stem, **circle})

    def add_truth(self, photo: PhotoRecord, stem: str, vessels: VesselMap, state: State, entry: Row) -> None:
        out, name, truth, whole = self._out, f"{stem}.png", truth_image(vessels, state), state is State.ACCEPTED
        labels = f"{WHOLE_MAPS if whole else PARTIAL_MAPS}/{name}"
        write_label_map(out / labels, truth, overruled=vessels.overruled)
        if whole:
            masks = {"vessels": truth, "masks/artery": truth & ARTERY, "masks/vein": truth & VEIN}
            for folder, mask in {**masks, "fov": Field(vessels.field_outline).mask(vessels.size)}.items():
                write_png(out / folder / name, (mask > 0).view(np.uint8) * 255)
            if self._palette != "rite":
                other = out / f"{WHOLE_MAPS}_{self._palette}" / name
                write_label_map(other, truth, self._palette, overruled=vessels.overruled)
        original = self._study.photo_facts.get(photo.id, ORIGINAL) or photo.origin or photo.hash
        entry |= {"image": name, "original_sha256": original, "model": vessels.model, "overruled": vessels.overruled}
        entry |= {"labels": labels, "labels_sha256": hash_file(out / labels)}
        self.tables[MANIFEST].append(entry)
        try:
            # The pixels alone: a camera's metadata can name the patient.
            write_png(out / "images" / name, self._pixels(photo)[..., ::-1])
            entry["sha256"] = hash_file(out / "images" / name)
            if whole and self._for_nnunet:
                nnunet.write_case(out / nnunet.FOLDER, stem, out / "images" / name, truth)
                self._cases[stem] = photo.patient
        except UserError as error:
            self._problems.append(f"{error} Its labels were exported without it.")

    def add_segments(self, stem: str, vessels: VesselMap, truth: list[Segment], measurable: bool) -> None:
        known, features = {segment.id for segment in truth}, []
        for key, segment in vessels.segments.items():
            widths = np.diff(segment.shape.walls)
            facts: Row = {"segment": key, "parent": trees_of(vessels).parents[key], "label": segment.label}
            facts |= {"provenance": segment.provenance, "ground_truth": "yes" if key in known else "no"}
            facts |= {"artery_probability": segment.artery_probability, "length_px": None, "width_px": None}
            if measurable:
                facts["length_px"] = round(segment.shape.length, 1)
                facts["width_px"] = None if np.isnan(widths).all() else round(float(np.nanmedian(widths)), 2)
            self.tables["segments.csv"].append({"image": stem, **facts})
            line = {"type": "LineString", "coordinates": segment.shape.centerline.astype(float).round(2).tolist()}
            features.append({"type": "Feature", "geometry": line, "properties": facts})
        (self._out / "centerlines").mkdir(exist_ok=True)
        collection = {"type": "FeatureCollection", "features": features}
        (self._out / "centerlines" / f"{stem}.geojson").write_text(json.dumps(collection))
