import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from avviewer.photo.find import find_photos
from avviewer.photo.read import UnreadablePhotoError
from avviewer.study.file.database import StudyError
from avviewer.study.models import ModelRecord
from avviewer.study.study import Study, is_study
from avviewer.vessels.edits import Relabel
from avviewer.vessels.segment import Label
from avviewer.workflows.review.review import Review
from avviewer.workflows.review.worklist import add_photo, load_photo
from tests.conftest import start_review
from tests.drawn import zone_map


def test_a_study_is_open_in_one_program_at_a_time(study, tmp_path):
    study.close()
    with Study(study.path):
        command = [sys.executable, "-m", "avviewer", "export", study.path, "--out", tmp_path / "out"]
        other = subprocess.run(command, capture_output=True, text=True, check=False)
    assert other.returncode == 2
    assert "already open" in other.stderr


def test_the_lock_outlasts_any_other_use_of_the_file(tmp_path):
    with Study(tmp_path / "named otherwise", create=True) as study:
        assert (find_photos([tmp_path]), is_study(study.path)) == ([], True)
        study.path.read_bytes()
        with pytest.raises(StudyError, match="already open"):
            Study(study.path)
        # Plain SQLite, as in the first release.
        script = "import sqlite3, sys; sqlite3.connect(sys.argv[1], timeout=0).execute('DELETE FROM photos')"
        other = subprocess.run([sys.executable, "-c", script, study.path], capture_output=True, text=True, check=False)
        assert "database is locked" in other.stderr
    Study(study.path).close()


@pytest.mark.parametrize("name", ["50% #1 & é.avstudy", "file%3Aa.avstudy"])
def test_a_study_s_name_is_no_address(tmp_path, name):
    Study(tmp_path / name, create=True).close()
    assert [path.name for path in tmp_path.iterdir() if path.stat().st_size] == [name]


def run_sql(path, statement):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute(statement)


def overwrite(path, start, content):
    with path.open("r+b") as file:
        file.seek(start)
        file.write(content)


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda path: run_sql(path, "PRAGMA user_version = 99"), "newer AV Viewer"),
        (lambda path: run_sql(path, "PRAGMA application_id = 7"), "not an AV Viewer study"),
        (lambda path: overwrite(path, 0, b"a letter to the editor"), "damaged"),
        (lambda path: overwrite(path, 3 * 4096, b"\xff" * 8192), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:10_000]), "damaged"),
        # SQLite opens a file of this write version read-only, for root too.
        (lambda path: overwrite(path, 18, b"\x03"), "read-only"),
    ],
)
def test_a_study_that_cannot_be_used_is_refused_untouched(study, harm, message):
    start_review(study, zone_map()).apply(Relabel({0: Label.VEIN}))
    study.close()
    harm(study.path)
    before = study.path.read_bytes()
    with pytest.raises(StudyError, match=message):
        Study(study.path)
    assert study.path.read_bytes() == before


def test_removing_a_photo_leaves_no_trace_of_it_on_the_disk(study):
    kept, removed = (start_review(study, zone_map(), name) for name in ("kept", "secret-photo"))
    for review in (kept, removed):
        review.apply(Relabel({0: Label.VEIN}))
    study.photos.describe([removed.key.photo], {"patient": "secret-patient"})
    study.models.add(ModelRecord("name", ""), b"trees", ["secret-photo", "kept"])
    study.photos.remove([removed.key.photo])
    assert [reading.key for reading in study.readings.all()] == [kept.key]
    assert study.database.rows("SELECT photo FROM training") == [(kept.key.photo,)]
    assert not any(b"secret" in path.read_bytes() for path in study.path.parent.iterdir())


def test_each_grader_and_round_has_a_reading_of_its_own(study):
    first = start_review(study, zone_map())
    first.apply(Relabel({0: Label.VEIN}))
    for key in (first.key._replace(round=2), first.key._replace(grader="Other")):
        other = Review.open(study, key, "maker")
        assert other.vessels.segments[0].label is Label.ARTERY
        other.apply(Relabel({1: Label.VEIN}))
    assert len(study.readings.all()) == 3


def test_a_moved_photo_is_the_same_photo_and_a_changed_one_is_not(study, photos):
    photo = add_photo(study, photos / "a.png")
    moved = (photos / "a.png").rename(photos / "moved.png")
    assert add_photo(study, moved) == photo
    (photos / "b.png").replace(moved)
    with pytest.raises(UnreadablePhotoError, match="has been changed"):
        load_photo(study.photos.get(photo))


def test_broken_files_are_each_listed_until_they_are_copied_again(study, photos):
    for name in ("x.png", "y.png"):
        (photos / name).touch()
        add_photo(study, photos / name)
    add_photo(study, (photos / "a.png").replace(photos / "x.png"))
    assert [(photo.path.name, bool(photo.problem)) for photo in study.photos.all()] == [
        ("y.png", True),
        ("x.png", False),
    ]


def test_a_closed_study_is_one_file(study):
    start_review(study, zone_map()).apply(Relabel({0: Label.VEIN}))
    study.close()
    assert list(study.path.parent.glob(f"{study.path.name}*")) == [study.path]
