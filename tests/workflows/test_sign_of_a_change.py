"""From files and tables to changes.csv. The arteries of b.png are narrower than those of c.png, which came first."""

import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from PIL import Image

from avviewer.jobs.progress import quietly
from avviewer.photo.read import read_photo
from avviewer.study.study import Study
from avviewer.vessels.errors import UserError
from avviewer.workflows.exchange.export import Contents, export_study
from avviewer.workflows.review.details import check_order, correct_details, set_order
from avviewer.workflows.rules.visits import eye_series, is_before
from tests.command_line import run, table
from tests.photo.forms import dicom
from tests.visits import moved, propose


@pytest.fixture
def eye(study, proposal, tmp_path):
    """The ids of the earlier and the later photo."""
    ids = [study.photos.add(name, tmp_path / f"{name}.png") for name in "cb"]
    for photo, vessels in zip(ids, (proposal, moved(proposal, arteries=0.85)), strict=True):
        propose(study, photo, vessels, "")
    return ids


def change(study, tmp_path):
    shutil.rmtree(tmp_path / "export", ignore_errors=True)
    export_study(study, tmp_path / "export", quietly, keep_names=True, contents=Contents(tables_only=True))
    (row,) = table(tmp_path / "export/changes.csv")
    return row


def test_without_a_stated_order_there_is_no_change_until_a_person_sets_one(study, eye, tmp_path):
    for photo, visit in zip(eye, ("undilated", "dilated"), strict=True):
        study.photos.describe([photo], {"visit": visit})
    row = change(study, tmp_path)
    assert (row["same_eye"], {row[name] for name in row if "_pct" in name}) == ("yes", {""})
    assert "state no order" in row["reason"]
    set_order(study, study.photos.all(), by_names=False)
    row = change(study, tmp_path)
    assert (row["baseline"], float(row["artery_change_pct"])) == ("c.png", pytest.approx(-15, abs=2))
    study.photos.describe(eye[:1], {"date": "2024-03-25"})
    assert change(study, tmp_path)["baseline"] == "c.png"
    study.photos.describe(eye[:1], {"visit": "other"})
    assert change(study, tmp_path)["artery_change_pct"] == ""


def test_dates_that_contradict_the_names_hold_and_are_questioned(study, eye, tmp_path):
    for photo, visit, date in zip(eye, ("post-op", "pre-op"), ("2023-04-05", "2024-01-09"), strict=True):
        study.photos.describe([photo], {"visit": visit, "date": date})
    row = change(study, tmp_path)
    assert (row["baseline"], "Check the dates" in row["reason"]) == ("c.png", True)


def test_a_corrected_date_counts_where_the_visit_is_a_day(study, eye):
    for photo, visit in zip(eye, ("2024-03-01", "2023-09-01"), strict=True):
        study.photos.describe([photo], {"visit": visit})
    correct_details(study, study.photos.all()[1:], {"date": "2024-09-01"})
    assert is_before(*(each.when for each in study.photos.all()))


def test_an_order_can_be_given_to_all_patients_with_those_visits_but_not_against_dates(study, tmp_path):
    for name in ("P1 wet", "P1 dry", "P2 dry", "P2 wet"):
        photo = study.photos.add(name, tmp_path / name)
        study.photos.describe([photo], dict(zip(("patient", "visit"), name.split(), strict=True)))
    set_order(study, study.photos.of_patient("P1"), by_names=True)
    dry, wet = study.photos.of_patient("P2")
    assert is_before(wet.when, dry.when)
    set_order(study, study.photos.of_patient("P1")[::-1], by_names=True)
    assert is_before(*(each.when for each in study.photos.of_patient("P2")))
    with pytest.raises(UserError, match="By their dates"):
        check_order([wet._replace(date="2025-01-01"), dry._replace(date="2024-01-01")])


@pytest.mark.parametrize(
    ("text", "baseline"),
    [
        ("image,patient,visit,date\na,P1,alpha,2025-01-10\nb,P1,beta,2024-09-01", "b.png"),
        ("image,patient,visit\na,P1,Jan-25\nb,P1,Sep-24", "b.png"),
        ("image,patient,date\na,P1,2024-03-25 11:00\nb,P1,2024-03-25 9:00", "b.png"),
        ("image,patient,visit\na,P1,alpha\nb,P1,beta", None),
        ("image,patient\na,P1\nb,P1", None),
    ],
)
def test_analyze_goes_by_the_table_and_never_by_the_alphabet(photos, tmp_path, capsys, text, baseline):
    Image.open(photos / "a.png").save(photos / "b.png", compress_level=0)
    (tmp_path / "t.csv").write_text(text)
    run("analyze", photos, "--out", tmp_path / "out", "--patients", tmp_path / "t.csv")
    (row,) = table(tmp_path / "out/changes.csv")
    assert (row["baseline"] if row["avr_change_pct"] else None) == baseline
    assert ("nothing states their order" in capsys.readouterr().err) == (baseline is None)


def test_analyze_goes_by_the_dates_of_dicom_files(version_2, tmp_path):
    run("analyze", *version_2.glob("photos/*.dcm"), "--out", tmp_path / "out")
    (row,) = table(tmp_path / "out/changes.csv")
    assert (row["baseline"], row["baseline_visit"], row["visit"]) == ("2.dcm", "2024-09-01", "2025-01-10")
    assert row["avr_change_pct"]


@pytest.mark.parametrize(
    ("tags", "taken"),
    [
        ({"AcquisitionDateTime": "20240901093000.5+0200", "StudyDate": "20240830"}, "2024-09-01 09:30:00"),
        ({"StudyDate": "20240901", "StudyTime": "0930", "ContentDate": "20260101"}, "2024-09-01 09:30:00"),
        ({"AcquisitionDate": "19000101", "ContentDate": "20240901"}, "2024-09-01"),
        ({"StudyDate": "20240101", "StudyTime": "120000"}, "2024"),
        ({"StudyDate": "", "StudyTime": "120000"}, ""),
    ],
)
def test_a_dicom_file_tells_when_it_was_taken(tmp_path, tags, taken):
    (tmp_path / "a.dcm").write_bytes(dicom(np.full((8, 8, 3), 99, np.uint8), **tags))
    assert read_photo(tmp_path / "a.dcm").details.taken == taken


def test_a_study_of_format_2_gets_the_dates_of_its_table_and_of_its_dicom_files(version_2):
    with Study(version_2 / "study.avstudy") as study:
        series = eye_series(study.photos.all())
    assert [(each.name, each.date) for each in series["P1", "OS"]] == [
        ("a-again.jpg", "2024-09-01"),
        ("a.jpg", "2025-01-10"),
    ]
    assert [each.name for each in series["0007", "OS"]] == ["2.dcm", "1.dcm"]


@pytest.mark.parametrize(
    ("typed", "dates"),
    [(("2/11/2024", "25/03/2024"), ["2024-11-02", "2024-03-25"]), (("2/11/2024", "1/3/2024"), [""] * 2)],
)
def test_dates_that_format_1_stored_as_typed_count_where_they_leave_no_doubt(version_1, typed, dates):
    with closing(sqlite3.connect(version_1 / "study.avstudy")) as connection, connection:
        connection.executemany("UPDATE photos SET visit = ? WHERE id = ?", zip(typed, (1, 2), strict=True))
    with Study(version_1 / "study.avstudy") as study:
        assert [(photo.visit, photo.date) for photo in study.photos.all()[:2]] == list(zip(typed, dates, strict=True))
