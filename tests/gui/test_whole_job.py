import sys
import threading

import numpy as np
import pytest
from PIL import Image
from PySide6.QtTest import QTest

from avviewer.gui.shell.app import exception_reporter
from avviewer.study.study import Study
from avviewer.vessels.label_image import flags_of
from avviewer.vessels.reading import State
from avviewer.vessels.segment import Label
from avviewer.workflows.learning import candidate, learn
from avviewer.workflows.rules.models import model_in_use
from tests.clinic import weak_model
from tests.command_line import table
from tests.drawn import facts
from tests.gui.driver import LEFT


@pytest.fixture
def gate(monkeypatch):
    """Holds training just before it fits its trees: `reached` is set there, and it waits for `opened`."""
    reached, opened, fit = threading.Event(), threading.Event(), candidate.refit

    def held(*arguments):
        reached.set()
        opened.wait(60)
        return fit(*arguments)

    monkeypatch.setattr(candidate, "refit", held)
    # One reading began as the weak model's proposal, and favors it. Two judges would be too few to outweigh that.
    monkeypatch.setattr("avviewer.workflows.learning.training._JUDGING_SHARE", 0.8)
    yield reached, opened
    opened.set()


def test_open_correct_undo_redo_restart_retrain_while_editing_and_export(app, photos, clinic_study, tmp_path, gate):
    beside_photos = sorted(photos.iterdir())
    for name in ("a.png", "b.png"):
        Image.open(photos / name).crop((0, 0, 799, 799)).save(photos / name, compress_level=1)
    app.drop(clinic_study)
    app.answer("Ctrl+Shift+O", text=photos)
    app.wait(lambda: app.session.review and app.session.record.path.name == "a.png")
    app.wait_for_jobs()
    proposed = facts(app.vessels)
    first, second, third = app.longest(3)
    app.click(first)
    app.press("X")
    app.click(second)
    assert [app.vessels.segments[each.id].label for each in (first, second)] == [first.label.opposite, Label.NOT_VESSEL]
    assert app.window.status.saved.text() == "Saved"
    corrected = facts(app.vessels)
    app.press("Ctrl+Z")

    app.restart()
    app.press("Ctrl+Z")
    assert facts(app.vessels) == proposed
    app.press("Ctrl+Y", "Ctrl+Y")
    assert facts(app.vessels) == corrected

    app.accept()
    app.wait_for_review()
    assert app.session.record.path.name == "b.png"
    shipped = app.vessels.model
    app.press("Ctrl+R")
    app.wait(gate[0].is_set)
    app.press("PgUp")
    app.wait_for_review()
    app.press("R")
    app.choose_tool("undecided")
    app.click(third)
    edited = app.vessels
    gate[1].set()
    app.wait_for_jobs()
    assert "takes over. On" in app.banner
    app.accept()
    app.wait_for_review()
    assert app.vessels.model == app.session.catalog.proposer.name != shipped

    (out := tmp_path / "out").mkdir()
    app.answer("Ctrl+E", text=out)
    app.wait_for_jobs()
    colors = np.array(
        [(0, 0, 0), (255, 0, 0), (0, 0, 255), (0, 255, 0), (255, 255, 255), (255, 0, 0), (0, 0, 255), (0, 255, 0)]
    )
    assert edited.segments[third.id].label is Label.UNDECIDED
    maps = {row["original_photo"]: out / "av" / row["photo"] for row in table(tmp_path / "out-key.csv")}
    assert np.array_equal(Image.open(maps["a.png"]), colors[flags_of(edited)])
    assert not maps["b.png"].exists()
    assert sorted(photos.iterdir()) == beside_photos


def test_the_sample_photo_is_one_click_away(app):
    QTest.mouseClick(app.window.welcome.buttons["sample"], LEFT)
    app.wait_for_review()
    assert app.canvas.isVisible()
    assert app.session.catalog.study.path.parent == app.home


def test_an_unreadable_file_stays_listed_with_its_reason_and_the_others_go_on(app, photos):
    (photos / "a.png").write_bytes((photos / "a.png").read_bytes()[:9000])
    app.drop(photos)
    app.wait(lambda: app.session.problem)
    assert "a.png is cut short" in app.session.problem
    app.wait_for_jobs()
    app.press("PgDown")
    app.wait_for_review()
    assert app.window.worklist.list.model().rowCount() == 2


def test_a_reading_is_shown_even_when_its_photo_is_gone(sample):
    sample.click(sample.longest(1)[0])
    before = facts(sample.vessels)
    sample.session.record.path.unlink()
    sample.restart()
    assert "missing" in sample.session.problem
    assert facts(sample.vessels) == before


def test_retraining_without_labels_says_what_is_missing(sample):
    sample.press("Ctrl+R")
    sample.wait_for_jobs()
    assert "3 more patients" in sample.banner


@pytest.mark.parametrize("how", ["cancel", "close"])
def test_stopped_training_leaves_the_model_and_the_reading_as_they_were(app, clinic_study, gate, how):
    app.drop(clinic_study)
    app.wait_for_review()
    before, path = facts(app.vessels), app.session.catalog.study.path
    app.press("Ctrl+R")
    app.wait(gate[0].is_set)
    threading.Timer(0.3, gate[1].set).start()
    if how == "cancel":
        QTest.mouseClick(app.window.status.cancel, LEFT)
        app.wait_for_jobs()
        assert "canceled" in app.banner
    app.window.close()
    with Study(path) as study:
        assert model_in_use(study).name == weak_model().name
        assert facts(study.readings.history(1)[1].vessels) == before


def test_an_edit_that_cannot_be_saved_is_never_shown(sample):
    first, second = sample.longest(2)
    sample.click(first)
    before = facts(sample.vessels)
    sample.session.catalog.study.database.rows("PRAGMA query_only = ON")
    sample.click(second)
    assert (facts(sample.vessels), sample.window.status.saved.text()) == (before, "Not saved")
    assert "read-only" in sample.banner
    sample.accept()
    assert sample.session.review.state is State.IN_PROGRESS


def test_a_damaged_study_is_refused_and_the_open_one_stays(sample, tmp_path):
    (tmp_path / "bad.avstudy").write_text("not a study at all")
    sample.drop(tmp_path / "bad.avstudy")
    assert "bad.avstudy is damaged" in sample.banner
    assert sample.session.review is not None


@pytest.mark.qt_no_exception_capture
def test_an_unexpected_exception_is_logged_and_shown(sample, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "excepthook", exception_reporter(sample.window, tmp_path / "log"))
    monkeypatch.setattr(learn, "study_material", lambda *_: 1 / 0)
    sample.press("Ctrl+R")
    sample.wait_for_jobs()
    assert "ZeroDivisionError" in sample.banner
    assert "Traceback" in (tmp_path / "log").read_text()


def test_a_patient_is_removed_only_after_a_confirmation(app, photos):
    app.drop(photos)
    app.wait_for_review()
    app.wait_for_jobs()
    app.answer("F2", text="<b>P1</b>")
    app.click(app.longest(1)[0])
    study = app.session.catalog.study
    app.answer("Ctrl+Shift+Del", "Cancel")
    assert [photo.patient for photo in study.photos.all()] == ["<b>P1</b>", ""]
    app.answer("Ctrl+Shift+Del", "Remove")
    assert ([photo.path.name for photo in study.photos.all()], study.readings.all()) == (["b.png"], [])
    assert (photos / "a.png").exists()


def test_typing_in_the_filter_filters_and_edits_nothing(sample):
    sample.hover(sample.middle(sample.longest(1)[0]))
    worklist = sample.window.worklist
    QTest.mouseClick(worklist.filter, LEFT)
    sample.press("M", "A", "X", "Return")
    assert (worklist.list.model().rowCount(), sample.session.review.state) == (0, State.NEW)
