import csv
from dataclasses import replace

import pytest
from PIL import Image

from avviewer.analysis.photo import analyze_photo
from avviewer.analysis.row import COLUMNS
from avviewer.formats.data_set import Item
from avviewer.jobs.progress import quietly
from avviewer.measure.calibers.zone import Zone
from avviewer.measure.scale import Scale
from avviewer.photo.details import Details
from avviewer.photo.read import read_photo
from avviewer.study.codec import decode_map, encode_map
from avviewer.study.photos import Summary
from avviewer.study.readings import ReadingKey
from avviewer.study.settings import Assistance
from avviewer.study.study import Study
from avviewer.vessels.edits import PlaceFovea, Relabel, SetSide
from avviewer.vessels.landmarks import Fovea, Side
from avviewer.vessels.reading import State
from avviewer.vessels.segment import Label
from avviewer.workflows.exchange.export import export_study
from avviewer.workflows.migration.fitting import fitted_map
from avviewer.workflows.review.review import Review
from avviewer.workflows.review.worklist import add_photo
from avviewer.workflows.rules.grading import Rules
from avviewer.workflows.rules.truth import load_reading, standings
from avviewer.workflows.team.adjudication import Adjudication, disputes
from avviewer.workflows.team.packets import export_packet, merge_packet
from tests.drawn import facts, radial, star, zone_map
from tests.workflows.test_graders import read_as

OLD = zone_map(range(5, 11), range(7, 13))
FAINT = radial(0, Label.ARTERY, 3, 5.9, artery_probability=0.9)
FOUND = replace(OLD, fovea=Fovea(60, 310), side=Side.OD, quality=0.8, suggestions={0: FAINT})
ELSEWHERE = Fovea(540, 310, vouched=True)
LANDMARK_COLUMNS = ["fovea_x", "fovea_y", "eye_found", "quality"]
CONTRADICTION = "The eye is given as OS, but the photo looks like a right eye (OD)."


@pytest.fixture(scope="module")
def photo(tmp_path_factory):
    path = tmp_path_factory.mktemp("landmarks") / "photo.png"
    Image.fromarray(star([], size=600)[0]).save(path, compress_level=1)
    return path


@pytest.fixture
def study(study, photo):
    add_photo(study, photo)
    return study


def analyzed_row(photo, vessels, eye="", discs=""):
    opened = replace(read_photo(photo), details=Details(eye=eye))
    return analyze_photo(opened, Item(photo), lambda *_: vessels, Zone.B, Scale(), discs).row


def exported_row(study, out):
    export_study(study, out, quietly)
    with (out / "results.csv").open(encoding="utf-8-sig") as file:
        (row,) = csv.DictReader(file)
    return row


def standing_map(study):
    return load_reading(study, standings(study)[1].reading)[0]


def test_landmarks_and_suggestions_are_stored():
    stored = decode_map(encode_map(FOUND))
    assert facts(stored) == facts(FOUND)
    assert facts(replace(stored, segments=stored.suggestions)) == facts(FOUND.with_segments([FAINT]))


def test_a_row_gains_the_landmarks_and_nothing_else_changes(photo):
    assert list(COLUMNS[COLUMNS.index("overruled") + 1 :][:4]) == LANDMARK_COLUMNS
    added = dict(zip(LANDMARK_COLUMNS, (60, 310, "OD", 0.8), strict=True))
    old = analyzed_row(photo, OLD, "OD") | added
    assert {column: cell for column, cell in analyzed_row(photo, FOUND, "OD").items() if column in old} == old


def test_a_refused_photo_has_its_quality_and_side_but_no_coordinates(photo):
    row = analyzed_row(photo, replace(FOUND, flaw="The photo is too dark.", quality=0.0), "OS")
    assert row == {
        **{"patient": "", "eye": "OS", "status": "ungradable", "model": "drawn", "eye_found": "OD", "quality": 0},
        "reason": f"The photo is too dark. {CONTRADICTION}",
        "visit": "",
    }


def test_a_contradicted_eye_is_pointed_out_beside_any_other_reason(photo):
    row = analyzed_row(photo, FOUND, "OS", "discs.csv")
    assert (row["eye"], row["reason"]) == ("OS", f"discs.csv gives no disc for this photo. {CONTRADICTION}")


def test_an_export_has_the_corrected_landmarks_after_the_first_columns_and_keeps_the_given_eye(study, tmp_path):
    study.photos.describe([1], {"eye": "OS"})
    read_as(study, "Ada", vessels=FOUND)
    row = exported_row(study, tmp_path / "first")
    assert list(row)[list(row).index("note") + 1 :][:4] == LANDMARK_COLUMNS
    assert (row["eye"], row["eye_found"]) == ("OS", "OD")
    assert row["reason"].endswith(CONTRADICTION)

    review = read_as(study, "Ada", SetSide(Side.OS), PlaceFovea(ELSEWHERE))
    row = exported_row(study, tmp_path / "second")
    assert (float(row["fovea_x"]), row["eye_found"]) == (540, "OS")
    assert "given as" not in row["reason"]

    review.mark_ungradable("Too dark")
    row = exported_row(study, tmp_path / "third")
    assert [row[column] for column in LANDMARK_COLUMNS] == ["", "", "OS", "0.8"]


def test_an_unassisted_round_shows_no_more_of_the_model_than_it_should():
    bare, unlabeled = (Rules(True, each).starting_map(FOUND) for each in (Assistance.NONE, Assistance.VESSELS))
    assert (bare.fovea, bare.side, bare.suggestions) == (None, None, {})
    assert (unlabeled.fovea, unlabeled.side) == (FOUND.fovea, Side.OD)
    assert (unlabeled.suggestions[0].label, unlabeled.suggestions[0].artery_probability) == (Label.UNDECIDED, None)


def test_landmarks_follow_a_map_to_another_size(study):
    study.photos.store_proposal(1, "maker", encode_map(replace(OLD, size=(1200, 1200))), Summary())
    Review.open(study, ReadingKey(1, "Ada"), "maker").set_state(State.IN_PROGRESS)
    fitted = fitted_map(study, 1, FOUND)
    assert fitted.fovea == Fovea(120.5, 620.5)
    assert fitted.suggestions[0].shape.centerline == pytest.approx(2 * FAINT.shape.centerline + 0.5)


def test_corrections_come_back_in_a_packet_with_their_undo(study, tmp_path):
    export_packet(study, "Bo", tmp_path / "packet", quietly)
    for edit, counts in ((PlaceFovea(ELSEWHERE), (1, 0)), (SetSide(Side.OS), (0, 1))):
        with Study(tmp_path / "packet" / "packet.avstudy") as packet:
            theirs = read_as(packet, "Bo", edit, state=State.IN_PROGRESS, vessels=FOUND)
        merged = merge_packet(study, packet.path, quietly)
        assert (merged.added, merged.updated) == counts
    review = Review.open(study, ReadingKey(1, "Bo"), "maker")
    assert facts(review.vessels) == facts(theirs.vessels)
    review.undo(), review.undo()
    assert facts(review.vessels) == facts(FOUND)


@pytest.mark.parametrize(
    ("state", "first", "edits"),
    [
        (State.ACCEPTED, OLD, [PlaceFovea(ELSEWHERE), SetSide(Side.OS)]),
        (State.CHECKED, FOUND, [PlaceFovea(None)]),
        (State.CHECKED, FOUND, [SetSide(Side.OS)]),
    ],
)
def test_a_correction_stands_against_a_reading_that_does_not_answer_for_it(study, state, first, edits):
    read_as(study, "Ada", state=state, vessels=first)
    corrected = read_as(study, "Bo", *edits, state=state, vessels=FOUND)
    assert facts(standing_map(study)) == facts(corrected.vessels)


def test_an_old_reading_does_not_contradict_proposed_landmarks(study):
    read_as(study, "Ada", vessels=OLD)
    read_as(study, "Bo", vessels=FOUND)
    assert standings(study)[1].graders == ["Ada", "Bo"]


def test_a_disputed_fovea_and_side_are_adjudicated_one_by_one(study):
    read_as(study, "Ada", vessels=FOUND)
    read_as(study, "Bo", PlaceFovea(None), SetSide(Side.OS), vessels=FOUND)
    case = Adjudication(study, disputes(study)[1])
    assert (case.opinion(False), case.opinion(True)) == ("this fovea", "no fovea")
    case.choose(second=False)
    assert (case.opinion(False), case.opinion(True)) == ("right eye (OD)", "left eye (OS)")
    case.choose(second=True)
    case.conclude("Lead")
    assert (standing_map(study).fovea, standing_map(study).side) == (Fovea(60, 310, vouched=True), Side.OS)


def test_a_reference_prefers_a_placed_fovea_to_a_proposed_one_nearby(study):
    nearby = Fovea(70, 300, vouched=True)
    read_as(study, "Ada", vessels=FOUND)
    read_as(study, "Bo", PlaceFovea(nearby), Relabel({0: Label.VEIN}), vessels=FOUND)
    case = Adjudication(study, disputes(study)[1])
    assert len(case.comparison.differences) == 1
    case.choose(second=False)
    case.conclude("Lead")
    assert standing_map(study).fovea == nearby
