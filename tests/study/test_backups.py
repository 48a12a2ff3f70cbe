import shutil
import sys
from contextlib import suppress
from datetime import timedelta

import pytest

from avviewer.jobs.progress import quietly
from avviewer.study.file import backups
from avviewer.study.file.database import StudyError
from avviewer.study.study import Study
from avviewer.vessels.edits import Relabel
from avviewer.vessels.reading import State
from avviewer.workflows.review.upkeep import erase
from tests.conftest import FORMATS, start_review
from tests.drawn import zone_map


@pytest.fixture(autouse=True)
def _a_minute_passes_for_each_backup(backups_apart):
    backups_apart(timedelta(minutes=1))


def work_and_back_up(review, study, times):
    for _ in range(times):
        review.apply(Relabel({0: review.vessels.segments[0].label.opposite}))
        with suppress(StudyError):
            backups.back_up(study.database, quietly)


@pytest.mark.parametrize(
    "harm",
    [
        "UPDATE steps SET geometry = CAST(substr(geometry, 1, 99) || 'x' || substr(geometry, 101) AS BLOB)",
        "UPDATE steps SET facts = substr(facts, 1, 30)",
        "UPDATE steps SET facts = CAST(x'ff' AS TEXT)",
        "DELETE FROM steps",
    ],
)
def test_a_damaged_reading_is_told_and_never_pushes_out_a_good_backup(study, harm):
    start_review(study, zone_map(), "harmed").set_state(State.ACCEPTED)
    work_and_back_up(other := start_review(study, zone_map(), "other"), study, 1)
    good = backups.backups_of(study.path)
    study.database.rows(f"{harm} WHERE reading = 1")
    work_and_back_up(other, study, 6)
    with pytest.raises(StudyError, match=r"A reading in test\.avstudy is damaged"):
        backups.back_up(study.database, quietly)
    assert backups.backups_of(study.path) == good
    (latest,) = set(backups.backup_folder(study.path).iterdir()) - good.keys()
    with Study(latest) as rescued:
        assert rescued.readings.history(2)[1].position == 7


def test_the_backup_from_before_a_migration_never_rolls_out(version_1):
    with Study(version_1 / "results/cohort.avstudy") as study:
        (before,) = backups.backups_of(study.path)
        work_and_back_up(start_review(study, zone_map()), study, 7)
    assert len(kept := backups.backups_of(study.path)) == 6
    assert before in kept


def holders(folder, text):
    return {path.parent.name for path in folder.rglob("*.av*") if path.is_file() and text in path.read_bytes()}


@pytest.fixture
def backed_up(study):
    """A closed study whose photo 1 is of a secret patient."""
    review = start_review(study, zone_map())
    study.photos.describe([review.key.photo], {"patient": "secret"})
    work_and_back_up(review, study, 2)
    study.close()
    return study.path


@pytest.mark.parametrize("place", ["renamed.avstudy", "elsewhere/test.avstudy", "elsewhere/renamed"])
def test_erasing_reaches_the_backups_of_a_study_s_earlier_name_or_place(backed_up, tmp_path, place):
    (tmp_path / "elsewhere").mkdir()
    moved = backed_up.rename(tmp_path / place)
    Study(backed_up, create=True).close()  # another study takes the old name
    with Study(moved) as study:
        erase(study, [1])
    assert holders(tmp_path, b"secret") == set()
    assert len(backups.backups_of(backed_up)) == 2


@pytest.mark.parametrize("name", ["study.avstudy", "results/cohort.avstudy"])
def test_erasing_reaches_the_backups_of_format_1_after_two_renamings(version_1, name):
    first = (version_1 / name).rename((version_1 / name).with_stem("first"))
    with Study(first) as study:
        secret = study.photos.get(1).hash.encode()
    with Study(first.rename(first.with_stem("second"))) as study:
        assert "first.avstudy backups" in holders(first.parent, secret)
        erase(study, [1])
    assert not any(folder.endswith("backups") for folder in holders(first.parent, secret))


def test_erasing_leaves_the_backups_of_a_copy_and_of_other_studies(backed_up, tmp_path):
    with Study(tmp_path / "other.avstudy", create=True) as other:
        start_review(other, zone_map(), "another photo").set_state(State.ACCEPTED)
        other.photos.describe([other.photos.add("photo", tmp_path / "photo.png")], {"patient": "secret"})
        backups.back_up(other.database, quietly)
    other.path.unlink()
    with Study(shutil.copyfile(backed_up, tmp_path / "copy.avstudy")) as copy:
        erase(copy, [1])
    assert holders(tmp_path, b"secret") == {tmp_path.name, "test.avstudy backups", "other.avstudy backups"}


def test_after_the_clock_goes_back_the_newest_backups_are_still_the_ones_kept(study, backups_apart):
    work_and_back_up(review := start_review(study, zone_map()), study, 6)
    backups_apart(timedelta(days=-1))
    work_and_back_up(review, study, 9)
    kept = list(backups.backups_of(study.path))
    with Study(backups.restore(study.path, kept[0])) as restored:
        assert (restored.readings.history(1)[1].position, len(kept)) == (15, 7)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows itself refuses to write into a locked file")
@pytest.mark.parametrize("source", ["earlier copy", "backup", "format 2"])
def test_a_file_that_is_copied_over_an_open_study_stops_all_edits_and_stays_whole(study, source):
    work_and_back_up(review := start_review(study, zone_map()), study, 1)
    earlier = study.path.read_bytes()
    work_and_back_up(review, study, 1)
    content = {
        "earlier copy": earlier,
        "backup": next(iter(backups.backups_of(study.path))).read_bytes(),
        "format 2": (FORMATS / "version-2/study.avstudy").read_bytes(),
    }[source]
    study.path.write_bytes(content)
    for _ in range(2):
        with pytest.raises(StudyError, match="moved or replaced"):
            review.apply(Relabel({1: review.vessels.segments[1].label.opposite}))
    study.close()
    assert study.path.read_bytes() == content
