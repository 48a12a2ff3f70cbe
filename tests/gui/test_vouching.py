"""Nothing is finished, accepted or relabeled that the grader did not mean."""

from dataclasses import replace
from threading import Event

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QPushButton, QSpinBox

from avviewer.gui.compare.adjudication import AdjudicationWindow
from avviewer.gui.widgets.painting.marks import vessel_tags
from avviewer.study.codec import encode_map
from avviewer.study.photos import Summary
from avviewer.study.readings import ReadingKey
from avviewer.vessels.reading import State
from avviewer.vessels.segment import Label
from avviewer.workflows.review.worklist import add_photo
from avviewer.workflows.rules.grading import enroll_other, study_rules
from avviewer.workflows.rules.truth import standings
from avviewer.workflows.team.packets import Merged
from tests.gui.conftest import open_proposed
from tests.gui.driver import LEFT, PLAIN
from tests.gui.test_avr_panel import pick_widest_artery
from tests.gui.test_grading import pick_in_next_dialog


def states(app):
    return {each.key.photo: each.state for each in app.session.catalog.study.readings.all()}


def in_dialog(app, key, act):
    """Press `key`, call `act` with its dialog, and press Enter."""

    def respond():
        act(dialog := QApplication.activeModalWidget())
        QTest.keyClick(dialog, Qt.Key.Key_Return)

    QTimer.singleShot(0, respond)
    app.press(key)
    app.activate()


def test_enter_shows_the_open_question_and_a_second_enter_finishes_as_unsettled(doubtful):
    doubtful.press("Return")
    assert (states(doubtful), doubtful.window.attention.question.label) == ({}, Label.ARTERY)
    assert "not settled" in doubtful.window.panel.advice.text()
    doubtful.press("Esc", "Return")
    assert states(doubtful) == {}
    doubtful.press("Return", "Return")
    assert states(doubtful) == {1: State.UNSETTLED}
    doubtful.press("R", "N", "F", *"C" * 8, "Return")
    assert states(doubtful) == {1: State.CHECKED}
    doubtful.press("Ctrl+K")
    assert "checked in zone B" in doubtful.window.panel.advice.text()


def test_enter_in_an_unassisted_round_points_out_missing_labels_and_shows_no_avr(doubtful):
    pick_in_next_dialog(1)
    doubtful.press("Ctrl+Shift+G")
    doubtful.activate()
    doubtful.wait_for_review()
    doubtful.press("Return")
    assert (states(doubtful), doubtful.window.panel.measures.headline.text()) == ({}, "No AVR")
    assert "no label yet" in doubtful.window.panel.advice.text()
    doubtful.press("Return")
    assert states(doubtful) == {1: State.UNSETTLED}


def test_a_double_click_on_a_button_is_one_answer(doubtful):
    (button,) = (each for each in doubtful.window.panel.findChildren(QPushButton) if "Checked" in each.text())
    QTest.mouseClick(button, LEFT)
    QTest.mouseDClick(button, LEFT)
    QTest.mouseRelease(button, LEFT)
    assert (states(doubtful), button.text()) == ({}, "Finish as unsettled  (Enter)")


@pytest.mark.parametrize("fault", ["unlabeled", "refused", "empty"])
def test_accepting_what_is_unlabeled_refused_or_empty_asks_first(app, tmp_path, doubtful_star, fault):
    rgb, vessels = doubtful_star
    faulty = {
        "unlabeled": vessels.updated([replace(vessels.segments[0], label=Label.UNDECIDED)]),
        "refused": replace(vessels, flaw="The photo is too blurred."),
        "empty": replace(vessels, segments={}),
    }
    open_proposed(app, tmp_path, rgb, faulty[fault])
    if fault == "unlabeled":
        app.press("M")  # which stops at that vessel, as Enter would
    app.answer("M", "Cancel")
    assert states(app) == {}
    app.answer("M", "Accept")
    assert (states(app), app.session.entry.summary.flawed) == ({1: State.ACCEPTED}, False)


def test_a_tag_only_selects_its_vessel(doubtful):
    canvas, review = doubtful.canvas, doubtful.session.review
    tags = vessel_tags(canvas.viewport, review.vessels, review.calibers)
    spots = {tag.vessel: canvas.viewport.to_photo(np.array(tag.box.center().toTuple())) for tag in tags}
    assert any(doubtful.session.overlay.segment_near(spot, 9 / canvas.viewport.zoom) for spot in spots.values())
    for vessel, spot in spots.items():
        QTest.mouseClick(canvas, LEFT, PLAIN, doubtful.screen(spot))
        assert doubtful.window.attention.vessel is vessel
        doubtful.press("X")
    assert states(doubtful) == {}


def test_each_edit_and_its_undo_show_for_a_moment_what_changed(doubtful):
    doubtful.hover((5, 5))
    before = doubtful.picture()
    doubtful.drag(*[next(each for each in doubtful.longest(9) if each.label is Label.VEIN).shape.centerline[10]] * 2)
    assert doubtful.canvas.flash.caption == "Done: label as artery (vein → artery)"
    doubtful.press("Ctrl+Z")
    doubtful.hover((5, 5))
    assert doubtful.canvas.flash.caption == "Undone: label as artery (artery → vein)"
    assert doubtful.picture() != before
    doubtful.wait(lambda: not doubtful.canvas.flash.caption)
    assert doubtful.picture() == before


def test_panning_and_slips_of_the_hand_change_nothing(doubtful):
    canvas, on_a_vessel = doubtful.canvas, doubtful.screen((620, 450))
    QTest.mousePress(canvas, LEFT, PLAIN, on_a_vessel)
    QTest.mouseClick(canvas, Qt.MouseButton.RightButton, PLAIN, on_a_vessel)
    QTest.mouseRelease(canvas, LEFT, PLAIN, on_a_vessel)

    QTest.keyPress(canvas, Qt.Key.Key_Space)
    doubtful.drag((620, 450), (620, 420), (620, 400))
    QTest.keyRelease(canvas, Qt.Key.Key_Space)
    assert not canvas.fitted

    pick_widest_artery(doubtful)
    plot = doubtful.window.panel.measures.picked.plot
    QTest.mousePress(plot.view.viewport(), LEFT, PLAIN, near_a_wall := QPoint(plot.wall_x(0) + 7, 20))
    QTest.mouseMove(plot.view.viewport(), near_a_wall + QPoint(1, 0))
    QTest.mouseRelease(plot.view.viewport(), LEFT, PLAIN, near_a_wall + QPoint(1, 0))
    assert states(doubtful) == {}


@pytest.fixture
def second(doubtful, doubtful_star):
    """The window on the second of two photos."""
    catalog = doubtful.session.catalog
    path = doubtful.session.record.path.with_name("second.png")
    path.write_bytes(doubtful.session.record.path.read_bytes() + b"another file")
    photo = add_photo(catalog.study, path)
    catalog.study.photos.store_proposal(photo, catalog.proposer.maker, encode_map(doubtful_star[1]), Summary())
    catalog.reload()
    return doubtful


def test_a_merge_that_ends_behind_a_dialog_leaves_the_verdict_on_its_photo(second, tmp_path, monkeypatch):
    may_end = Event()
    monkeypatch.setattr("avviewer.gui.commands.team.merge_packet", lambda *_: may_end.wait() and Merged())
    (packet := tmp_path / "packet.avstudy").touch()
    second.answer("F6", text=packet)
    second.press("PgDown", "PgDown")
    second.wait_for_review()

    def let_it_end(_):
        may_end.set()
        second.wait_for_jobs()
        second.wait_for_review()

    in_dialog(second, "Shift+U", let_it_end)
    assert states(second) == {2: State.UNGRADABLE}


def test_an_answer_is_never_stored_on_a_photo_that_it_was_not_about(second):
    def move_on(_):
        second.session.step(1)
        second.wait_for_review()

    in_dialog(second, "Shift+U", move_on)
    assert states(second) == {}
    assert "not stored" in second.banner


def test_the_round_sets_the_readings_needed_and_adjudication_asks_whether_a_photo_is_gradable(doubtful):
    study = doubtful.session.catalog.study
    doubtful.accept()
    in_dialog(doubtful, "Ctrl+Shift+G", lambda dialog: QTest.keyClick(dialog.findChildren(QSpinBox)[-1], Qt.Key.Key_Up))
    assert (study_rules(study).readings_needed, standings(study)[1].reading) == (2, None)
    doubtful.wait_for_review()
    other = ReadingKey(1, enroll_other(study, "Bo"))
    study.readings.put(other, [encode_map(doubtful.vessels)], State.UNGRADABLE, Summary())
    doubtful.press("F7")
    dialog = doubtful.window.findChild(AdjudicationWindow)
    doubtful.wait(lambda: dialog.case and dialog.isActiveWindow())
    assert dialog.question.text() == "Can this photo be graded?"
    theirs = Qt.Key.Key_Left if dialog.case.sides[0] else Qt.Key.Key_Right
    for key in (theirs, Qt.Key.Key_Return):
        QTest.keyClick(dialog, key)
    assert standings(study)[1].reading.state is State.UNGRADABLE


def test_the_worklist_works_out_the_avr_that_an_older_unassisted_reading_lacks(doubtful):
    doubtful.accept()
    avr, study = doubtful.session.entry.avr, doubtful.session.catalog.study
    study.readings.set_summary(study.readings.all()[0], Summary())
    doubtful.restart()
    doubtful.wait(lambda: doubtful.session.entry.summary)
    assert doubtful.session.entry.avr == avr
