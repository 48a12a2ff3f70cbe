"""Details belong to a photo's content, and a reading to a person, whatever either is called."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from PIL import Image

from avviewer.formats.data_set import with_labels
from avviewer.formats.photo_tables import details_table
from avviewer.jobs.progress import quietly
from avviewer.study.codec import encode_map
from avviewer.study.photos import Summary
from avviewer.study.readings import ReadingKey
from avviewer.study.study import Study
from avviewer.vessels.reading import State
from avviewer.workflows.exchange.export import Contents, export_study
from avviewer.workflows.review.details import CONTESTED, attach, contested_photos, match_table
from avviewer.workflows.review.upkeep import relocate
from avviewer.workflows.review.worklist import add_photo
from avviewer.workflows.rules.grading import Rules, enroll, rename_grader, set_rules
from avviewer.workflows.rules.masking import Masking
from avviewer.workflows.rules.truth import standings
from avviewer.workflows.team.packets import export_packet, merge_packet
from tests.command_line import pixels, run, table


@pytest.fixture
def camera(photos, tmp_path):
    """Call it with "a" or "b" to write that photo under the name that the camera always uses."""
    (folder := tmp_path / "camera").mkdir()
    return lambda stem: shutil.copy(photos / f"{stem}.png", folder / "IMG_0001.png")


def written(tmp_path, *rows):
    (path := tmp_path / "day.csv").write_text("\n".join(["image,patient", *rows]))
    return path


def attached(study, tmp_path, *rows):
    return attach(study, match_table(study, details_table(written(tmp_path, *rows))))[1]


def analyzed(tmp_path, *rows, folder="camera"):
    patients = ("--patients", written(tmp_path, *rows)) if rows else ()
    run("analyze", tmp_path / folder, "--out", tmp_path / "out", *patients)
    return table(tmp_path / "out/results.csv")


def exported(study, tmp_path, name="export"):
    outcome = export_study(study, tmp_path / name, quietly, keep_names=True, contents=Contents(tables_only=True))
    return table(tmp_path / name / "results.csv"), outcome.problems


def patients(study):
    return [photo.patient for photo in study.photos.all()]


def test_the_next_days_table_goes_to_the_photo_that_the_file_holds_now(study, camera, tmp_path):
    add_photo(study, tmp_path / camera("a"))
    attached(study, tmp_path, "IMG_0001,P1")
    path = tmp_path / camera("b")
    (problem,) = attached(study, tmp_path, "IMG_0001,P2")
    assert ("holds another photo" in problem, patients(study)) == (True, ["P1"])
    add_photo(study, path)
    (problem,) = attached(study, tmp_path, "IMG_0001,P1")
    assert ("describes an earlier photo" in problem, patients(study)) == (True, ["P1", ""])
    assert (attached(study, tmp_path, "IMG_0001,P2"), patients(study)) == ([], ["P1", "P2"])
    rows, _ = exported(study, tmp_path)
    assert [(row["photo"], row["patient"]) for row in rows] == [("IMG_0001~1.png", "P1"), ("IMG_0001~2.png", "P2")]


@pytest.mark.parametrize(("second", "patient"), [(("IMG_0001,P2",), "P2"), (("IMG_0001,P1",), ""), ((), "")])
def test_analyze_keeps_a_patients_row_when_the_file_holds_another_photo(camera, tmp_path, second, patient):
    camera("a")
    (first,) = analyzed(tmp_path, "IMG_0001,P1")
    first_map = pixels(tmp_path / "out" / first["labels"])
    camera("b")
    for _ in range(2):
        old, new = sorted(analyzed(tmp_path, *second), key=lambda row: row["patient"] != "P1")
        assert old == first | {"photo": "IMG_0001~1.png", "labels": "labels/IMG_0001~1.png"}
        assert (new["photo"], new["labels"], new["patient"]) == ("IMG_0001.png", "labels/IMG_0001.png", patient)
        assert new["eye_found"] != old["eye_found"]
        assert (pixels(tmp_path / "out" / old["labels"]) == first_map).all()
    with Study(tmp_path / "out/cohort.avstudy") as study:
        assert patients(study) == ["P1", patient]


def test_a_photo_that_was_only_saved_again_keeps_its_patient_and_its_one_row(camera, tmp_path):
    path = camera("a")
    analyzed(tmp_path, "IMG_0001,P1")
    Image.fromarray(pixels(path)).save(path, compress_level=0)
    (row,) = analyzed(tmp_path, "IMG_0001,P1")
    assert (row["photo"], row["patient"], row["status"]) == ("IMG_0001.png", "P1", "ok")
    assert [each.name for each in (tmp_path / "out/labels").iterdir()] == ["IMG_0001.png"]


def test_patients_follow_their_photos_when_two_files_swap_names(photos, tmp_path):
    before = {row["patient"]: row["eye_found"] for row in analyzed(tmp_path, "a,P1", "b,P2", folder="photos")}
    for old, new in ("ac", "ba", "cb"):
        (photos / f"{old}.png").rename(photos / f"{new}.png")
    rows = analyzed(tmp_path, folder="photos")
    assert [(row["patient"], row["eye_found"]) for row in rows] == [("P2", before["P2"]), ("P1", before["P1"])]


def test_a_photo_under_two_patients_has_a_row_and_no_number_for_each_until_it_is_settled(study, photos, tmp_path):
    for path in (photos / "a.png", shutil.copy(photos / "a.png", photos / "copy.png")):
        photo = add_photo(study, path)
    (problem,) = attached(study, tmp_path, "a,P1", "copy,P2")
    rows, problems = exported(study, tmp_path)
    assert (CONTESTED in problem, problems, patients(study)) == (True, [problem], [""])
    assert [(row["photo"], row["patient"], row["status"], row["avr"]) for row in rows] == [
        ("a.png", "P1", "withheld", ""),
        ("copy.png", "P2", "withheld", ""),
    ]
    study.photos.describe([photo], {"patient": "P1"})
    (row,), problems = exported(study, tmp_path, "settled")
    assert (row["patient"], row["status"], problems) == ("P1", "ok", [])


def test_analyze_and_its_export_withhold_a_photo_under_two_patients_until_the_wrong_file_is_gone(photos, tmp_path):
    shutil.copy(photos / "a.png", photos / "b.png")
    rows = analyzed(tmp_path, "a,P1", "b,P2", folder="photos")
    assert run("export", tmp_path / "out/cohort.avstudy", "--out", tmp_path / "coded", "--tables-only") == 1
    for found in (rows, table(tmp_path / "coded/results.csv")):
        assert [(row["status"], row["avr"], row["reason"]) for row in found] == [("withheld", "", CONTESTED)] * 2
        assert len({row["photo"] for row in found}) == len({row["patient"] for row in found}) == 2
    assert table(tmp_path / "out/vessels.csv") == []
    (photos / "b.png").unlink()
    (row,) = analyzed(tmp_path, "a,P1", folder="photos")
    with Study(tmp_path / "out/cohort.avstudy") as study:
        assert (row["status"], patients(study)) == ("ok", ["P1"])


def test_a_copy_of_the_folder_is_no_second_patient(study, photos, tmp_path):
    for folder in (photos, shutil.copytree(photos, tmp_path / "again")):
        add_photo(study, folder / "a.png")
    for code in ("P1", "P9"):
        assert (attached(study, tmp_path, f"a,{code}"), patients(study)) == ([], [code])
    assert len(exported(study, tmp_path)[0]) == 1


@pytest.mark.parametrize("renamed_in", ["packet", "study"])
def test_a_renamed_grader_is_still_one_grader(study, photos, proposal, tmp_path, renamed_in):
    photo = add_photo(study, photos / "a.png")
    set_rules(study, Rules(True, readings_needed=2))
    export_packet(study, "Bo", tmp_path / "sent", quietly)
    with Study(tmp_path / "sent/packet.avstudy") as packet:
        packet.readings.start(ReadingKey(1, "Bo"), encode_map(proposal), State.ACCEPTED, Summary())
    merge_packet(study, packet.path, quietly)
    with Study(packet.path) as packet:
        renamed = packet if renamed_in == "packet" else study
        renamed.settings.grader = enroll(renamed, "Bo")
        rename_grader(renamed, "Robert")
    merged = merge_packet(study, packet.path, quietly)
    assert (merged.added, merged.unchanged, len(study.readings.graders())) == (0, 1, 2)
    assert standings(study)[photo].reading is None


def test_a_grader_who_is_renamed_in_a_packet_of_format_2_is_still_one_grader(version_2):
    with closing(sqlite3.connect(packet := version_2 / "packet/packet.avstudy")) as connection, connection:
        connection.execute("UPDATE graders SET name = 'Robert'")
    with Study(version_2 / "study.avstudy") as study:
        merged = merge_packet(study, packet, quietly)
        assert (merged.added, merged.updated, study.readings.graders()) == (0, 1, ["Ada", "Bo"])
    assert "Bo (there called Robert)" in merged.sentence


def test_a_row_never_changes_a_photo_that_its_file_no_longer_holds(study, camera, tmp_path):
    photo = add_photo(study, camera("a"))
    for stem, pressure in (("a", 120), ("b", 180)):
        camera(stem)
        (path := tmp_path / "day.csv").write_text(f"image,patient,SBP\nIMG_0001,P1,{pressure}")
        problems = attach(study, match_table(study, details_table(path)))[1]
    assert (study.photos.other_cells(photo), len(problems)) == ({"SBP": "120"}, 1)


def test_another_shot_of_the_same_eye_gets_the_patient_and_leaves_the_earlier_row(camera, tmp_path):
    path = camera("a")
    analyzed(tmp_path, "IMG_0001,P1")
    Image.open(path).rotate(3).save(path)
    rows = analyzed(tmp_path, "IMG_0001,P1")
    assert {(row["photo"], row["patient"]) for row in rows} == {("IMG_0001.png", "P1"), ("IMG_0001~1.png", "P1")}


def test_a_photo_under_two_patients_stays_contested_when_its_folder_moves(study, photos, tmp_path):
    for path in (photos / "a.png", shutil.copy(photos / "a.png", photos / "copy.png")):
        add_photo(study, path)
    attached(study, tmp_path, "a,P1", "copy,P2")
    moved = photos.rename(tmp_path / "moved")
    assert CONTESTED in attached(study, tmp_path, "a,P1", "copy,P2")[0]
    relocate(study, moved, quietly)
    files = study.photos.files(*study.photos.all())
    assert [(each.path, each.patient) for each in files] == [(moved / "a.png", "P1"), (moved / "copy.png", "P2")]
    set_rules(study, Rules(True, repeat_share=0.5))
    assert "Its files are a photo, a photo." in Masking.of(study).text(*contested_photos(study))


def test_a_report_beside_its_photo_takes_neither_its_name_nor_its_label_map(photos, tmp_path):
    (photos / "a.pdf").write_bytes(b"%PDF-1.4")
    assert "labels/a.png" in [row["labels"] for row in analyzed(tmp_path, folder="photos")]
    items = with_labels([photos / "a.pdf", photos / "a.png"], tmp_path / "out/labels")
    assert [(item.labels, item.problem) for item in items] == [(None, ""), (tmp_path / "out/labels/a.png", "")]


def test_two_graders_who_each_joined_a_copy_of_a_study_of_format_2_stay_two(version_2):
    identities = set()
    for name in ("Cy", "Di"):
        copy = shutil.copy(version_2 / "study.avstudy", version_2 / f"{name}.avstudy")
        with closing(sqlite3.connect(copy)) as connection, connection:
            connection.execute("INSERT INTO graders (name) VALUES (?)", [name])
        with Study(copy) as study:
            identities.update(study.readings.identities(name))
    assert len(identities) == 2


def test_a_table_of_some_photos_leaves_the_details_of_the_others(photos, tmp_path):
    analyzed(tmp_path, "a,P1", "b,P2", folder="photos")
    assert [row["patient"] for row in analyzed(tmp_path, "a,P9", folder="photos")] == ["P9", "P2"]
