import shutil
import sys
from datetime import timedelta

import pytest

from avviewer.analysis.model import read_model
from avviewer.jobs.progress import quietly
from avviewer.photo.read import UnreadablePhotoError
from avviewer.study.file import backups
from avviewer.study.file.database import StudyError
from avviewer.study.study import Study
from avviewer.vessels.edits import Relabel
from avviewer.vessels.reading import State
from avviewer.vessels.segment import Label, Provenance
from avviewer.workflows.review.review import Review
from avviewer.workflows.review.upkeep import erase, relocate
from avviewer.workflows.review.worklist import add_photo, load_photo
from avviewer.workflows.rules.models import model_in_use
from tests.conftest import FORMATS, start_review
from tests.drawn import zone_map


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


def test_backups_roll_restore_and_forget_an_erased_patient(study, backups_apart):
    kept, erased = (start_review(study, zone_map(), name) for name in ("kept", "secret"))
    erased.set_state(State.ACCEPTED)
    backups_apart(timedelta(hours=8))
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
    study.settings.analyzed_table_hash = "x" * 3_000_000
    backups.back_up(study.database, lambda share: share < 1 and review.apply(Relabel({0: Label.VEIN})))
    with Study(backups.restore(study.path, *backups.backups_of(study.path))) as restored:
        assert Review.open(restored, review.key, "").vessels.segments[0].label is Label.VEIN


@pytest.mark.skipif(sys.platform == "win32", reason="Windows lets nobody replace an open study")
def test_a_study_that_a_sync_program_has_replaced_is_not_written_into_the_void(study, tmp_path):
    review = start_review(study, zone_map())
    (tmp_path / "synced").write_text("another computer's version")
    (tmp_path / "synced").replace(study.path)
    with pytest.raises(StudyError, match="moved or replaced"):
        review.apply(Relabel({0: Label.VEIN}))


def test_a_study_and_a_model_of_format_1_open_whole(tmp_path):
    fixtures = shutil.copytree(FORMATS, tmp_path / "formats")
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
