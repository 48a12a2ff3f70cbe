"""Make `version-2/` from the sample photo, with release 0.2.0 (commit 5eaa68e) and PyTorch.

In a checkout of that commit: `PYTHONPATH=. python PATH/TO/make_version_2.py NEW_FOLDER`. It does not run on later code.
`expected/` holds what that release itself read and exported. Every label here is the model's or this script's.
"""

import json
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from described import described_readings
from pydicom import uid

from avviewer.analysis.model import Model, shipped_model, write_model
from avviewer.analysis.propose import Proposer
from avviewer.assets import asset
from avviewer.classify.gate import Decision
from avviewer.classify.kinds import Kind
from avviewer.cli.main import main
from avviewer.editing.crossings import Crossed
from avviewer.editing.edges import SetEdges
from avviewer.editing.forks import MeasureFork, Part, fork_of
from avviewer.editing.marking import SetSought, ToggleMark
from avviewer.editing.mending import add_suggestion, carry_through
from avviewer.editing.painting import MarkCrossing
from avviewer.editing.reshaping import Erase, Merge, Split
from avviewer.editing.separating import separate_along
from avviewer.editing.snapping import Measured, drawing
from avviewer.editing.steering import Count, Dismiss, ExcludeVessel, LabelVessel, MeasureAt
from avviewer.formats.data_set import read_data_set
from avviewer.formats.label_maps import write_label_map
from avviewer.formats.photo_tables import details_table
from avviewer.jobs.progress import quietly
from avviewer.photo.read import read_photo
from avviewer.study.backups import back_up, backups_of
from avviewer.study.facts import Fact
from avviewer.study.readings import FIRST, REPEAT, ReadingKey
from avviewer.study.remarks import Remarks
from avviewer.study.study import Study
from avviewer.tracing.strokes import Stroke
from avviewer.vessels.edits import Cut, Exclude, Join, MoveWall, Overrule, PlaceDisc, PlaceFovea, Relabel, SetSide
from avviewer.vessels.label_image import ARTERY, CROSSING, VEIN, label_image
from avviewer.vessels.landmarks import Side
from avviewer.vessels.reading import State
from avviewer.vessels.segment import Concern, Counting, Label
from avviewer.vessels.signs import Mark, Sign
from avviewer.workflows.exchange.export import export_study
from avviewer.workflows.exchange.importing import import_items
from avviewer.workflows.learning.adapt import adapt
from avviewer.workflows.learning.learn import Plan, _store, learn_in_study
from avviewer.workflows.learning.sources import study_material
from avviewer.workflows.learning.trials import evidence, running_trial
from avviewer.workflows.review.review import Review
from avviewer.workflows.review.upkeep import attach_table
from avviewer.workflows.review.worklist import add_photo, load_photo, make_proposal, study_proposer
from avviewer.workflows.rules.grading import Rules, enroll, set_rules
from avviewer.workflows.rules.models import adopt_model, model_in_use, proposer_in_use, stored_model
from avviewer.workflows.team.adjudication import Adjudication, disputes
from avviewer.workflows.team.packets import export_packet, merge_packet
from tests.photo.forms import dicom, saved

SIDE = 560
SHIPPED = Proposer(shipped_model())
EXAMPLE = Fact("example", "")
# Here the column of dates was only copied, and the visits went by the alphabet.
VISITS = """image,patient,eye,visit,date,age,axial length
a.jpg,P1,OS,postoperative,2025-01-10,62,24.1
a-again.jpg,P1,OS,preoperative,2024-09-01,61,24.1
b.jpg,P2,OD,month 6,,48,
"""


def jpeg(pixels):
    return saved(np.ascontiguousarray(pixels), "JPEG", quality=90, subsampling=1)


def write_photos(folder, rgb):
    def jpeg_dicom(pixels, day):
        tags = {"PatientID": "0007", "PixelSpacing": [0.023, 0.023], "PhotometricInterpretation": "YBR_FULL_422"}
        return dicom(np.ascontiguousarray(pixels), "RGB", uid.JPEGBaseline8Bit, jpeg(pixels), StudyDate=day, **tags)

    folder.mkdir(parents=True)
    for name, content in {
        "a.jpg": jpeg(rgb),
        "a-again.jpg": jpeg(np.roll(rgb, (2, 3), (0, 1))),
        "b.jpg": jpeg(rgb[:, ::-1]),
        "blurred.jpg": jpeg(cv2.GaussianBlur(rgb, (0, 0), 4)),
        # The names of these two run against their dates.
        "1.dcm": jpeg_dicom(np.roll(rgb[::-1], 3, 1), "20250110"),
        "2.dcm": jpeg_dicom(rgb[::-1], "20240901"),
    }.items():
        (folder / name).write_bytes(content)


def review(study, photo, grader, round_=FIRST, variant=0):
    proposer = study_proposer(study)
    if not study.photos.proposal(photo, proposer.maker):
        make_proposal(study, study.photos.get(photo), proposer)
    return Review.open(study, ReadingKey(photo, enroll(study, grader), round_, variant), proposer.maker)


def longest(vessels):
    return sorted(vessels.segments.values(), key=lambda segment: -segment.shape.length)


def swap(reading, rank, state=None):
    if reading.state.finished:
        reading.set_state(State.IN_PROGRESS)
    segment = longest(reading.vessels)[rank]
    reading.apply(Relabel({segment.id: segment.label.opposite}))
    if state:
        reading.set_state(state)


def stroke(*path, radius=2.5):
    return Stroke(np.array(path, float), np.full(len(path), radius))


def middle(segment):
    return segment.shape.centerline[len(segment.shape.centerline) // 2]


def every_edit(reading, rgb):
    """Each is made for the map as the earlier ones have left it. The last one is to be undone."""
    long, disc = longest(reading.vessels), reading.vessels.disc
    yield Crossed(Relabel({long[0].id: long[0].label}))
    yield Crossed(Relabel({long[20].id: Label.UNDECIDED, long[21].id: Label.NOT_VESSEL}))
    child, other = [each for each in long if each.parent is not None][:2]
    yield Cut(child.id)
    yield Cut(other.id)
    yield Join(child.id, child.parent)
    yield PlaceDisc(replace(disc, x=disc.x + 2, vouched=True))
    yield PlaceFovea(replace(reading.vessels.fovea, x=reading.vessels.fovea.x + 3))
    yield SetSide(Side.OD)
    yield SetSide(Side.OS)
    yield Exclude({long[1].id: frozenset(range(3, 9))})
    yield MoveWall({long[2].id: 1}, 0.5)
    new = reading.vessels.next_id
    yield Split(long[3].id, middle(long[3]))
    yield Merge(long[3].id, new)
    yield SetEdges(130, frozenset({long[4].id}))
    yield SetEdges(segments=frozenset({long[7].id}), to_walls=True)
    flags = label_image(reading.vessels.size, reading.vessels.segments.values())
    beside = cv2.dilate((flags & CROSSING == VEIN).view(np.uint8), np.ones((3, 3), np.uint8))
    touching = np.argwhere((flags & CROSSING == ARTERY) & (beside > 0))[0, ::-1]
    yield MarkCrossing(stroke(touching, touching + 1, radius=4))
    yield drawing(stroke((270, 280), (290, 270), (310, 275)), Label.VEIN, rgb)
    yield Erase(stroke(middle(long[5]), middle(long[5]) + 1, radius=5))
    yield Measured(carry_through(reading.vessels, middle(long[5]), 8), rgb)
    yield Measured(add_suggestion(reading.vessels, next(iter(reading.vessels.suggestions.values()))), rgb)
    widest = max(longest(reading.vessels)[:12], key=lambda each: each.shape.width)
    yield separate_along(reading.vessels, widest.shape.centerline[5:25].astype(float), 4, rgb)
    yield ToggleMark(Mark(Sign.NICKING, *map(float, touching)))
    yield SetSought(Sign.FOCAL_NARROWING)

    def counted(rank):
        return [each for each in reading.calibers.vessels if each.counted][rank]

    course = counted(0).course
    spot = course.points[np.abs(course.radii - 1.25).argmin()] * disc.diameter + (disc.x, disc.y)
    yield MeasureAt.spot(counted(0), reading.vessels, spot)
    yield Count(counted(1), Counting.ALWAYS)
    yield Dismiss(counted(2), Concern.WIDTH_JUMPS)
    yield LabelVessel(counted(3), tuple(each.id for each in counted(3).course.segments), counted(3).label)
    found = reading.calibers.vessels
    yield MeasureFork(next(filter(None, (fork_of(each, found) for each in found))), Part.TRUNK)
    yield ExcludeVessel(counted(-1))
    last = longest(reading.vessels)[6]
    yield Relabel({last.id: last.label.opposite})


def send_packet(study, folder):
    """Bo's work is merged halfway. What the packet holds in the end has not been merged."""
    set_rules(study, Rules(True, repeat_share=0.5))
    export_packet(study, "Bo", folder, quietly)
    path, by_hash = folder / "packet.avstudy", {photo.hash: photo.name for photo in study.photos.all()}

    def work(*turns):
        with Study(path) as packet:
            ids = {by_hash[photo.origin]: photo.id for photo in packet.photos.all()}
            for name, round_, rank, state in turns:
                swap(review(packet, ids[name], "Bo", round_), rank, state)
            packet.database.rows("DELETE FROM proposals")
            packet.database.rows("VACUUM")

    work(("a.jpg", FIRST, 7, State.ACCEPTED), ("b.jpg", FIRST, 0, State.CHECKED), ("b.jpg", REPEAT, 1, None))
    merge_packet(study, path, quietly)
    work(("b.jpg", REPEAT, 3, State.CHECKED))


def forget_folders(study):
    """They are those of the computer that made the fixture."""
    study.database.rows("DELETE FROM backup_folders")
    with closing(sqlite3.connect(*backups_of(study.path))) as backup:
        backup.executescript("DELETE FROM backup_folders; VACUUM")


def make_study(out):
    with Study(out / "study.avstudy", create=True) as study:
        a, again, b = (add_photo(study, out / "photos" / name) for name in ("a.jpg", "a-again.jpg", "b.jpg"))
        (table := out / "visits.csv").write_text(VISITS)
        attach_table(study, details_table(table))
        study.settings.grader = enroll(study, "Ada")
        first = review(study, a, "Ada")
        for edit in every_edit(first, load_photo(study.photos.get(a))):
            assert first.apply(edit), edit
        first.undo()
        first.remark(Remarks("A note", "", 61.5))
        first.set_state(State.ACCEPTED)
        study.photo_facts.set(a, EXAMPLE, "of a photo")
        study.reading_facts.set(study.readings.find(first.key).id, EXAMPLE, "of a reading")
        back_up(study.database, quietly)
        forget_folders(study)
        carried = review(study, again, "Ada")
        assert carried.earlier
        carried.measure_in(study.settings.zone.C)
        swap(carried, 9, State.UNSETTLED)
        swap(review(study, again, "Ada", variant=1), 10, State.CHECKED)

        send_packet(study, out / "packet")
        adjudication = Adjudication(study, disputes(study)[a])
        adjudication.choose(second=True)
        adjudication.choose_all(second=False)
        adjudication.conclude("Ada")
        swap(review(study, b, "Ada"), 2, State.ACCEPTED)
        Adjudication(study, disputes(study)[b]).choose(second=False)

        blurred, *dated = (add_photo(study, out / "photos" / name) for name in ("blurred.jpg", "1.dcm", "2.dcm"))
        assert review(study, blurred, "Ada").apply(Overrule())
        review(study, blurred, "Bo").mark_ungradable("Out of focus")
        swap(review(study, dated[0], "Ada"), 15, State.CHECKED)
        study.database.rows("DELETE FROM proposals")
        study.database.rows("VACUUM")


def make_learning(out, rgb):
    """The first model leans toward veins, and draws too thin. The quick stage takes over; the slow one is on trial."""
    with tempfile.TemporaryDirectory() as maps, Study(out / "learning/study.avstudy", create=True) as study:
        for turns in range(4):
            (path := out / f"learning/images/{turns}.jpg").write_bytes(jpeg(np.rot90(rgb, turns)))
            vessels = SHIPPED(read_photo(path).rgb)
            wider = SetEdges(125).change(vessels).applied_to(vessels)
            write_label_map(Path(maps, f"{turns}.png"), label_image(wider.size, wider.segments.values()))
        items = [replace(item, labels=Path(maps, f"{item.photo.stem}.png")) for item in read_data_set(out / "learning")]
        assert import_items(study, items, "Ada", quietly).readings == 4
        ensemble = shipped_model().ensemble
        linear = np.append(np.zeros(len(ensemble.linear) - 1), -10)
        adopt_model(study, Model(replace(ensemble, linear=linear, blend=np.array([1, 0.5, 1]))), "Imported")
        material = study_material(study, proposer_in_use(study))
        (quick,) = learn_in_study(study, Plan(), quietly)
        assert quick.passed, quick.sentence
        slow = adapt(material, quick.model, Kind.RANDOM_FOREST, 1, quietly, 1)
        # So few photos decide nothing, and the fixture needs this state whatever they suggest.
        _store(study, material, replace(slow, candidate=replace(slow.candidate, decision=Decision.ON_TRIAL)))
        write_model(quick.model, out / "quick.avmodel")
        study.database.rows("VACUUM")
        return {"quick": model_in_use(study), "slow": stored_model(study, running_trial(study).candidate)}


def make_results(out):
    """Also a study whose table gave one axial length of 28 mm, which the camera kept as that of its mean eye."""
    photos, rgb = out / "results/photos", read_photo(out / "photos/a.jpg").rgb
    photos.mkdir(parents=True)
    for name in ("a.jpg", "a-again.jpg"):
        shutil.copy(out / "photos" / name, photos)
    (table := out / "results/visits.csv").write_text("".join(VISITS.splitlines(keepends=True)[:3]))
    main(["analyze", str(photos), "--out", str(out / "results"), "--um-per-px", "23", "--patients", str(table)])
    with tempfile.TemporaryDirectory() as scratch:
        (many := Path(scratch, "out/photos")).mkdir(parents=True)
        for shift in range(10):
            (many / f"{shift}.jpg").write_bytes(jpeg(rgb - (rgb > 99) * np.uint8(shift)))
        (table := Path(scratch, "t.csv")).write_text("image,patient,axial length\n0.jpg,P0,28\n")
        main(["analyze", str(many), "--out", f"{scratch}/out", "--camera-disc-um", "1850", "--patients", str(table)])
        with Study(Path(scratch, "out/cohort.avstudy")) as study:
            study.database.rows("DELETE FROM proposals")
            study.database.rows("DELETE FROM thumbnails")
            study.database.rows("VACUUM")
        shutil.copy(Path(scratch, "out/cohort.avstudy"), out / "camera.avstudy")


def described(study):
    columns = ("id", "name", "hash", "origin", "patient", "eye", "visit", "um_per_px", "spacing_um", "axial_length_mm")
    return {
        "photos": [{name: getattr(photo, name) for name in columns} for photo in study.photos.all()],
        "readings": described_readings(study),
        "zones": [reading.zone for reading in study.readings.all()],
        "verdicts": [study.notebook.verdict(photo) for photo in sorted(study.photos.ids())],
        "models": [record.name for record in study.models.all()],
        "model": model_in_use(study).name,
        "trial": [running_trial(study), evidence(study).figures],
    }


def make(out):
    rgb = cv2.resize(read_photo(asset("sample.jpg")).rgb, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    write_photos(out / "photos", rgb)
    make_study(out)
    (out / "learning/images").mkdir(parents=True)
    models, expected = make_learning(out, rgb), out / "expected"
    make_results(out)

    found = {name: model.name for name, model in models.items()}
    for name in ("study.avstudy", "packet/packet.avstudy", "results/cohort.avstudy", "learning/study.avstudy"):
        with Study(out / name) as study:
            found[name] = described(study)
    with tempfile.TemporaryDirectory() as scratch:
        with Study(shutil.copytree(out, Path(scratch, "copy")) / "study.avstudy") as study:
            export_study(study, export := Path(scratch, "export"), quietly, keep_names=True)
        kept = shutil.ignore_patterns("images", "centerlines", "fov", "masks", "vessels", "labels", "*.html", "seg*")
        shutil.copytree(export, expected / "export", ignore=kept)
    for name, model in models.items():
        vessels = Proposer(model)(read_photo(out / "photos/a.jpg").rgb)
        write_label_map(expected / f"a-by-{name}.png", label_image(vessels.size, vessels.segments.values()))
    (expected / "read.json").write_text(json.dumps(found, indent=1) + "\n")


if __name__ == "__main__":
    make(Path(sys.argv[1]).absolute())
