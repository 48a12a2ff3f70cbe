import csv

import pytest

from avviewer.jobs.progress import quietly
from avviewer.measure.calibers.avr import METHOD_VERSION
from avviewer.measure.calibers.zone import Zone
from avviewer.study.study import Study
from avviewer.vessels.reading import State
from avviewer.workflows.exchange.export import export_study
from avviewer.workflows.review.review import Review, summarize
from avviewer.workflows.review.worklist import entries, mend_summary
from avviewer.workflows.team.packets import merge_packet
from tests.analysis.test_measure import forked
from tests.conftest import start_review


def rows(folder):
    with (folder / "results.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_a_study_of_the_first_method_lists_new_ratios_and_exports_the_old_ones_beside_them(version_1, tmp_path):
    with Study(version_1 / "study.avstudy") as study:
        states = [each.state for each in study.readings.all()]
        for entry in (each for each in entries(study, "maker") if each.state is not State.NEW):
            assert entry.summary is None
            mend_summary(study, entry.key)
        assert all(each.summary for each in entries(study, "maker") if each.state is not State.NEW)
        assert [each.state for each in study.readings.all()] == states
        export_study(study, tmp_path / "export", quietly)
    then, now = rows(version_1 / "expected/export"), rows(tmp_path / "export")
    assert sorted(row["avr_at_review"] for row in now) == sorted(row["avr"] for row in then)
    assert any(row["avr"] and row["avr"] != row["avr_at_review"] for row in now)


@pytest.mark.parametrize("mended_first", [False, True])
def test_it_comes_along_in_a_merge_and_goes_on_reopening(study, tmp_path, mended_first):
    with Study(tmp_path / "old.avstudy", create=True) as old:
        (review := start_review(old, forked(124))).set_state(State.CHECKED)
        old.database.rows("UPDATE readings SET avr = 0.5")
        old.database.rows("DELETE FROM reading_facts")
        if mended_first:
            mend_summary(old, review.key)
    study.photos.add("photo", tmp_path / "photo.png")
    merge_packet(study, old.path, quietly)
    assert (entries(study, "maker")[0].summary is not None) is mended_first
    today = mend_summary(study, review.key).avr
    review = Review.open(study, review.key, "maker")
    assert (review.state, review.avr_at_review, today) == (State.CHECKED, (0.5, 1), summarize(forked(124)).avr)
    review.set_state(State.IN_PROGRESS)
    assert review.avr_at_review is None
    review.measure_in(Zone.C)
    review.set_state(State.CHECKED)
    assert review.avr_at_review == (today, METHOD_VERSION)
