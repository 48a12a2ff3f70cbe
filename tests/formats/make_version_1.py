"""Make `version-1/` from the sample photo, with the first release (commit d05e992) and PyTorch.

In a checkout of that commit: `PYTHONPATH=. python PATH/TO/make_version_1.py NEW_FOLDER`. It does not run on later code.
`expected/` holds what that release itself read and exported. Every label here is the model's or this script's.
"""

import io
import json
import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import tifffile
from described import described_readings
from pydicom import uid

from avviewer.assets import asset
from avviewer.classify.kinds import Kind
from avviewer.cli.main import main
from avviewer.network.training.adapt import adapt_weights
from avviewer.network.training.examples import vouched_example
from avviewer.network.weights import shipped_weights
from avviewer.photo.field import find_field
from avviewer.photo.read import read_photo
from avviewer.segment.painting import MarkCrossing, Paint
from avviewer.segment.reshaping import Erase, Merge, Resize, Split
from avviewer.segment.strokes import Stroke
from avviewer.study.backups import back_up
from avviewer.study.codec import encode_map
from avviewer.study.palettes import write_label_map
from avviewer.study.readings import FIRST, REPEAT, ReadingKey
from avviewer.study.remarks import Remarks
from avviewer.study.study import Study
from avviewer.vessels.edits import Cut, Exclude, Join, MoveWall, Overrule, PlaceDisc, Relabel
from avviewer.vessels.label_image import ARTERY, CROSSING, VEIN, label_image
from avviewer.vessels.reading import State
from avviewer.vessels.segment import Label
from avviewer.vessels.truth import Truth
from avviewer.workflows.adjudication import Adjudication, disputes
from avviewer.workflows.export import export_study
from avviewer.workflows.grading import Rules, enroll, set_rules
from avviewer.workflows.history import adopt_model, model_in_use
from avviewer.workflows.model import Model, shipped_model, write_model
from avviewer.workflows.packets import export_packet, merge_packet
from avviewer.workflows.progress import quietly
from avviewer.workflows.propose import Proposer
from avviewer.workflows.retrain import retrain, train_study
from avviewer.workflows.review import Review, summarize
from avviewer.workflows.worklist import add_photo, load_photo
from tests.forms import dicom, saved

SIDE = 560
SHIPPED = Proposer(shipped_model())


def write_photos(folder):
    rgb = cv2.resize(read_photo(asset("sample.jpg")).rgb, (SIDE, SIDE), interpolation=cv2.INTER_AREA)

    def jpeg(pixels):
        return saved(np.ascontiguousarray(pixels), "JPEG", quality=90, subsampling=1)

    def jpeg_dicom(pixels, **tags):
        pixels = np.ascontiguousarray(pixels)
        tags["PhotometricInterpretation"] = "YBR_FULL_422"
        return dicom(pixels, "RGB", uid.JPEGBaseline8Bit, jpeg(pixels), **tags)

    page, tiff = np.ascontiguousarray(np.rot90(rgb, 2) & 0xFC), io.BytesIO()
    with tifffile.TiffWriter(tiff) as pages:
        preview = cv2.resize(page, (320, 320), interpolation=cv2.INTER_AREA)
        for pixels, reduced in ((preview, 1), (page, 0)):
            pages.write(pixels, subfiletype=reduced, compression="zlib", predictor=True, metadata=None)
    squeezed = cv2.resize(rgb[::-1], (SIDE, 448), interpolation=cv2.INTER_AREA)
    folder.mkdir(parents=True)
    for name, content in {
        "a.jpg": jpeg(rgb),
        "b.jpg": jpeg(rgb[:, ::-1]),
        "blurred.jpg": jpeg(cv2.GaussianBlur(rgb, (0, 0), 4)),
        # Both are of Secretson^Ada, born 19510203. The first ID tells that, and so is stored as a hash.
        "patient.dcm": jpeg_dicom(np.rot90(rgb), PatientID="SECR19510203", PixelSpacing=[0.023, 0.023]),
        "unequal-spacing.dcm": jpeg_dicom(squeezed, PatientID="0001", PixelSpacing=[0.025, 0.02]),
        "preview.tif": tiff.getvalue(),
    }.items():
        (folder / name).write_bytes(content)


def review(study, photo, grader, round_=FIRST):
    if not study.photos.proposal(photo, SHIPPED.maker):
        vessels = SHIPPED(load_photo(study.photos.get(photo)))
        study.photos.store_proposal(photo, SHIPPED.maker, encode_map(vessels), summarize(vessels))
    return Review.open(study, ReadingKey(photo, enroll(study, grader), round_), SHIPPED.maker)


def longest(vessels):
    return sorted(vessels.segments.values(), key=lambda segment: -segment.shape.length)


def swap(reading, rank, state=None):
    if reading.state.finished:
        reading.set_state(State.IN_PROGRESS)
    segment = longest(reading.vessels)[rank]
    reading.apply(Relabel({segment.id: segment.label.opposite}))
    if state:
        reading.set_state(state)


def edit_in_every_way(reading):
    def stroke(*path, radius=2.5):
        return Stroke(np.array(path, float), np.full(len(path), radius))

    def middle(segment):
        return segment.shape.centerline[len(segment.shape.centerline) // 2]

    vessels = reading.vessels
    long, disc = longest(vessels), vessels.disc
    child = next(each for each in long if each.parent is not None)
    flags = label_image(vessels.size, long)
    beside = cv2.dilate((flags & CROSSING == VEIN).view(np.uint8), np.ones((3, 3), np.uint8))
    touching = np.argwhere((flags & CROSSING == ARTERY) & (beside > 0))[0, ::-1]
    for edit in (
        Relabel({long[0].id: long[0].label}),
        Relabel({long[20].id: Label.UNDECIDED, long[21].id: Label.NOT_VESSEL}),
        Cut(child.id),
        Join(child.id, child.parent),
        PlaceDisc(replace(disc, x=disc.x + 2, vouched=True)),
        Exclude({long[1].id: frozenset(range(3, 9))}),
        MoveWall({long[2].id: 1}, 0.5),
        Split(long[3].id, middle(long[3])),
        Merge(long[3].id, vessels.next_id),
        Resize(long[4].id, 1),
        MarkCrossing(stroke(touching, touching + 1, radius=4)),
        Paint(stroke((270, 280), (290, 270), (310, 275)), Label.VEIN),
        Erase(stroke(middle(long[5]), middle(long[5]) + 1, radius=5)),
        Relabel({long[6].id: long[6].label.opposite}),
    ):
        assert reading.apply(edit), edit
    reading.undo()


def send_packet(study, folder):
    """Bo's work is merged halfway. What the packet holds in the end has not been merged."""
    export_packet(study, "Bo", folder, quietly)
    path, by_hash = folder / "packet.avstudy", {photo.hash: photo.name for photo in study.photos.all()}

    def work(*turns):
        with Study(path) as packet:
            ids = {by_hash[photo.origin]: photo.id for photo in packet.photos.all()}
            for name, round_, rank, state in turns:
                swap(review(packet, ids[name], "Bo", round_), rank, state)

    work(("a.jpg", FIRST, 7, State.ACCEPTED), ("b.jpg", FIRST, 0, State.CHECKED), ("b.jpg", REPEAT, 1, State.CHECKED))
    merge_packet(study, path, quietly)
    work(("b.jpg", FIRST, 2, State.CHECKED), ("b.jpg", REPEAT, 3, State.CHECKED), ("a.jpg", REPEAT, 4, None))
    assert len(merge_packet(study, path, quietly).problems) == 2
    work(("a.jpg", REPEAT, 5, State.ACCEPTED))


def make_study(out):
    with Study(out / "study.avstudy", create=True) as study:
        a, b = (add_photo(study, out / "photos" / name) for name in ("a.jpg", "b.jpg"))
        study.photos.describe([a], {"patient": "P1", "eye": "OS", "visit": "2024-03-25", "um_per_px": 23.0})
        study.photos.describe([b], {"patient": "P2", "eye": "OD"})
        study.set_setting("grader", enroll(study, "Ada"))
        edit_in_every_way(first := review(study, a, "Ada"))
        first.remark(Remarks("A note", "", 61.5))
        first.set_state(State.ACCEPTED)
        back_up(study.database, quietly)
        send_packet(study, out / "packet")
        adjudication = Adjudication(study, disputes(study)[a])
        adjudication.choose(second=True)
        adjudication.choose_all(second=False)
        adjudication.conclude("Ada")

        others = ("blurred.jpg", "patient.dcm", "unequal-spacing.dcm", "preview.tif")
        blurred, patient, unequal, tiff = (add_photo(study, out / "photos" / name) for name in others)
        assert review(study, blurred, "Ada").apply(Overrule())
        (refused := review(study, blurred, "Bo")).remark(Remarks(reason="Out of focus"))
        refused.set_state(State.UNGRADABLE)
        for photo, state in ((patient, State.ACCEPTED), (unequal, State.ACCEPTED), (tiff, State.CHECKED)):
            swap(review(study, photo, "Ada"), 15, state)

        # A model that leans toward veins, so that a retrained one is better.
        set_rules(study, Rules())
        ensemble = shipped_model().ensemble
        linear = np.append(np.zeros(len(ensemble.linear) - 1), -3.5)
        adopt_model(study, Model(replace(ensemble, linear=linear, blend=np.array([1, 0.5, 1]))), "Imported")
        assert train_study(study, lambda *given: retrain(*given, Kind.RANDOM_FOREST, quietly)).passed
        write_model(model_in_use(study), out / "retrained.avmodel")
        study.database.rows("VACUUM")


def adapted_model(rgb):
    """Its weights are rounded to half precision, which halves the file."""
    truth = Truth.of_reading(SHIPPED(rgb), State.ACCEPTED)
    example = vouched_example(rgb, truth, shipped_model().network(rgb, find_field(rgb)))
    weights = adapt_weights(shipped_weights(), [example], 15, 1, 1, quietly)
    rounded = {name: value.astype(np.float16).astype(np.float32) for name, value in weights.items()}
    return Model(shipped_model().ensemble, rounded)


def described(study):
    columns = ("id", "name", "hash", "origin", "patient", "eye", "visit", "um_per_px", "spacing_um")
    photos = [
        {name: getattr(photo, name) for name in columns} | {"size": load_photo(photo).shape[:2]}
        for photo in study.photos.all()
    ]
    models = [record.name for record in study.models.all()]
    return {
        "photos": photos,
        "readings": described_readings(study),
        "models": models,
        "model": model_in_use(study).name,
    }


def make(out):
    write_photos(out / "photos")
    make_study(out)
    rgb, expected = read_photo(out / "photos/a.jpg").rgb, out / "expected"
    write_model(adapted := adapted_model(rgb), out / "adapted.avmodel")
    (out / "results/photos").mkdir(parents=True)
    shutil.copy(out / "photos/a.jpg", out / "results/photos")
    main(["analyze", str(out / "results/photos"), "--out", str(out / "results"), "--um-per-px", "23"])

    found = {"adapted": adapted.name}
    for name in ("study.avstudy", "packet/packet.avstudy", "results/cohort.avstudy"):
        with Study(out / name) as study:
            found[name] = described(study)
    with Study(out / "study.avstudy") as study, tempfile.TemporaryDirectory() as export:
        export_study(study, Path(export), quietly)
        left_out = shutil.ignore_patterns("images", "centerlines", "fov", "masks", "vessels")
        shutil.copytree(export, expected / "export", ignore=left_out)
        for name, model in (("adapted", adapted), ("retrained", model_in_use(study))):
            vessels = Proposer(model)(rgb)
            write_label_map(expected / f"a-by-{name}.png", label_image(vessels.size, vessels.segments.values()))
    (expected / "read.json").write_text(json.dumps(found, indent=1) + "\n")
    for journal in out.rglob("*-journal"):
        journal.unlink()


if __name__ == "__main__":
    make(Path(sys.argv[1]).absolute())
