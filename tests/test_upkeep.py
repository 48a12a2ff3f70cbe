import shutil
from datetime import date, datetime, timedelta
from pathlib import Path

import pytest
from openpyxl import Workbook

from avviewer.photo.details import Details
from avviewer.photo.read import UnreadablePhotoError
from avviewer.study import backups
from avviewer.study.database import StudyError
from avviewer.study.photo_tables import read_details
from avviewer.study.study import Study
from avviewer.vessels.edits import Relabel
from avviewer.vessels.errors import UserError
from avviewer.vessels.reading import State
from avviewer.vessels.segment import Label, Provenance
from avviewer.workflows.history import model_in_use
from avviewer.workflows.model import read_model
from avviewer.workflows.progress import quietly
from avviewer.workflows.review import Review
from avviewer.workflows.upkeep import erase, relocate
from avviewer.workflows.worklist import add_photo, load_photo
from tests.conftest import start_review
from tests.drawn import zone_map

PHOTOS = [Path("/x/p1.OD.jpg"), Path("/x/p1.OS.jpg")]
WANTED = dict(zip(PHOTOS, [Details("007", "OD", "2024-03-25", 4.5), Details("007", "OS", "2024-04-02")], strict=True))


@pytest.mark.parametrize(
    "text",
    [
        "image,patient,eye,visit,scale\np1.OD.jpg,007,OD,2024-03-25,4.5\np1.OS.jpg,007,OS,2024-04-02,\n",
        "\ufeffOur cohort;;\r\n\r\nFile name;Patient ID;EYE;Date;µm per pixel\r\n"
        "P1.od;007;right;25.03.2024;4,5\r\n;;;;\r\np1.OS;007;L;2.4.24;n/a",
        "eye\timage\tvisit\tpatient\tscale\n"
        "R\tC:\\far\\x\\p1.OD.jpg\t3/25/2024\t007\t4.5\no.s.\tp1.OS.png\t4/2/2024 0:00\t007\n",
        'image,patient,eye,visit,scale\np1.OD,007,od,"March 25, 2024",4.5\np1.OS,007,os,2-Apr-24,\n',
        "image,patient,eye,visit,scale\np1.OD,007,od,2024/3/25,4.5\np1.OS,007,os,20240402,\n",
        "image,patient,eye,visit,scale\np1.OD,007\u00a0,\uff2f\uff24,45376,4.5\np1.OS,007,os,45384,\n",
    ],
)
def test_a_table_of_patients_is_read_as_people_save_it(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    assert read_details(tmp_path / "t.csv", PHOTOS).values == WANTED


def test_a_workbook_is_read_like_a_csv_and_rows_without_a_photo_are_named(tmp_path):
    sheet = (book := Workbook()).create_sheet("The second sheet")
    for row in (
        ["Title"],
        [],
        ["Image", "Patient", "Eye", "Visit", "Scale"],
        ["p1.OD", "007", "OD", date(2024, 3, 25), 4.5],
    ):
        sheet.append(row)
    sheet.append(["p1.OS", "007", "OS", datetime(2024, 4, 2, 9)])
    sheet.append([12, 8, None, "baseline"])
    book.save(tmp_path / "t.xlsx")
    matched = read_details(tmp_path / "t.xlsx", PHOTOS)
    assert (matched.values, matched.strangers) == (WANTED, ["12"])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("p1.OD,R,01/02/2024,", "first or second"),
        ("p1.OD,both,,", "not an eye"),
        ("p1.OD,,,0.004", "micrometers"),
        ("twin.jpg,R,,", "with its folder"),
    ],
)
def test_an_ambiguous_cell_is_named_with_its_row(tmp_path, row, message):
    (tmp_path / "t.csv").write_text(f"image,eye,visit,scale\n{row}\n")
    with pytest.raises(UserError, match=f"row 2: .*{message}"):
        read_details(tmp_path / "t.csv", [*PHOTOS, Path("/a/twin.jpg"), Path("/b/twin.jpg")])


def test_moved_photos_are_found_by_hash_and_a_changed_file_never_takes_their_place(study, photos, tmp_path):
    first, second = (add_photo(study, path) for path in sorted(photos.iterdir()))
    (tmp_path / "new/deep").mkdir(parents=True)
    shutil.move(photos / "a.png", tmp_path / "new/deep/renamed.png")
    shutil.move(photos / "b.png", photos / "a.png")
    with pytest.raises(UnreadablePhotoError, match="changed"):
        load_photo(study.photos.get(first))
    assert relocate(study, tmp_path / "new", quietly) == "Photos found again: 1. Still missing: 1: b.png."
    assert relocate(study, tmp_path, quietly) == "Photos found again: 1. Still missing: 0."
    assert [study.photos.get(each).name for each in (first, second)] == ["renamed.png", "a.png"]


def test_backups_roll_restore_and_forget_an_erased_patient(study, monkeypatch):
    kept, erased = (start_review(study, zone_map(), name) for name in ("kept", "secret"))
    erased.set_state(State.ACCEPTED)

    class Clock(datetime):
        hours = 0

        @classmethod
        def now(cls):
            cls.hours += 8
            return datetime(2024, 1, 1) + timedelta(hours=cls.hours)

    monkeypatch.setattr(backups, "datetime", Clock)
    for _ in range(29):
        kept.apply(Relabel({0: kept.vessels.segments[0].label.opposite}))
        for _ in range(2):
            backups.back_up(study.database, quietly)
    made = backups.backups_of(study.path)
    assert [each.day for each in made.values()] == [10, 10, 10, 9, 9, 8, 7, 6, 5, 4]
    erase(study, [erased.key.photo])
    assert not any(b"secret" in path.read_bytes() for path in study.path.parent.rglob("*") if path.is_file())
    with Study(backups.restore(study.path, list(made)[1])) as restored:
        assert Review.open(restored, kept.key, "").vessels.segments[0].label is Label.ARTERY
    assert kept.vessels.segments[0].label is Label.VEIN


def test_an_edit_made_during_a_backup_is_in_it(study):
    review = start_review(study, zone_map())
    review.set_state(State.IN_PROGRESS)
    study.set_setting("ballast", "x" * 3_000_000)
    backups.back_up(study.database, lambda share: share < 1 and review.apply(Relabel({0: Label.VEIN})))
    with Study(backups.restore(study.path, *backups.backups_of(study.path))) as restored:
        assert Review.open(restored, review.key, "").vessels.segments[0].label is Label.VEIN


def test_a_study_that_a_sync_program_has_replaced_is_not_written_into_the_void(study, tmp_path):
    review = start_review(study, zone_map())
    (tmp_path / "synced").write_text("another computer's version")
    (tmp_path / "synced").replace(study.path)
    with pytest.raises(StudyError, match="moved or replaced"):
        review.apply(Relabel({0: Label.VEIN}))


def test_a_study_and_a_model_of_format_1_open_whole(tmp_path):
    fixtures = shutil.copytree(Path(__file__).with_name("formats"), tmp_path / "formats")
    with Study(fixtures / "version-1.avstudy") as study:
        (reading,), (photo,) = study.readings.all(), study.photos.all()
        review = Review.open(study, reading.key, "")
        assert (photo.patient, photo.eye, photo.visit, reading.key.grader, review.remarks.note) == (
            "P1",
            "OD",
            "2024-03-25",
            "Grader 1",
            "A note",
        )
        assert (review.state, review.vessels.segments[6].provenance) == (State.CHECKED, Provenance.CORRECTED)
        assert review.calibers.ratio.avr == pytest.approx(0.872, abs=0.001)
        review.set_state(State.IN_PROGRESS)
        review.undo()
        assert review.calibers.ratio.avr == pytest.approx(0.642, abs=0.001)
        assert model_in_use(study).name == read_model(fixtures / "version-1.avmodel").name
