from dataclasses import replace

import pytest
from pypdf import PdfReader
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from avviewer.gui.compare.adjudication import AdjudicationWindow
from avviewer.measure.photo_wording import quality_in_words
from avviewer.study.readings import ReadingKey
from avviewer.vessels.edits import PlaceFovea, SetSide
from avviewer.vessels.landmarks import Fovea, Side
from avviewer.vessels.reading import State
from avviewer.workflows.review.review import Review
from avviewer.workflows.rules.grading import Rules, enroll_other, set_rules
from avviewer.workflows.rules.truth import load_reading, standings
from tests.drawn import facts, zone_map
from tests.gui.conftest import open_proposed
from tests.gui.driver import LEFT, PLAIN
from tests.gui.test_grading import pick_in_next_dialog

FOVEA = Fovea(70, 530)
CONTRADICTION = "The eye is given as OS, but the photo looks like a right eye (OD)."


@pytest.fixture
def right_eye(app, tmp_path, doubtful_star):
    rgb, vessels = doubtful_star
    return open_proposed(app, tmp_path, rgb, replace(vessels, fovea=FOVEA, side=Side.OD, quality=0.87))


def fovea_at(app):
    return app.vessels.fovea.x, app.vessels.fovea.y


def give_left_eye(app):
    pick_in_next_dialog(2)
    app.press("F2")
    app.activate()


def test_the_fovea_is_placed_moved_and_removed_one_undo_step_each(doubtful):
    bare, disc = doubtful.picture(), doubtful.vessels.disc
    doubtful.press("Shift+F")
    QTest.mouseClick(doubtful.canvas, LEFT, PLAIN, doubtful.screen((10, 10)))
    assert doubtful.session.review.next_undo is None
    QTest.mouseClick(doubtful.canvas, LEFT, PLAIN, doubtful.screen((90, 530)))
    assert fovea_at(doubtful) == pytest.approx((90, 530), abs=2)
    doubtful.drag((96, 530), (126, 550))
    assert fovea_at(doubtful) == pytest.approx((120, 550), abs=3)
    doubtful.drag((120, 550), (20, 880))
    assert doubtful.vessels.fovea is None
    doubtful.press("Ctrl+Z", "Ctrl+Shift+F")
    assert doubtful.vessels.fovea is None

    doubtful.press("Ctrl+Z")
    doubtful.restart()
    assert fovea_at(doubtful) == pytest.approx((120, 550), abs=3)
    assert (doubtful.vessels.fovea.vouched, doubtful.vessels.disc) == (True, disc)
    arm = doubtful.screen((fovea_at(doubtful)[0] + 11, fovea_at(doubtful)[1]))
    assert doubtful.picture().pixelColor(arm) != bare.pixelColor(arm)
    doubtful.press("Ctrl+Z", "Ctrl+Z")
    assert (doubtful.vessels.fovea, doubtful.vessels.judged) == (None, frozenset())


def test_the_disc_tool_drags_a_visible_fovea_and_its_click_changes_nothing(right_eye):
    disc = right_eye.vessels.disc
    right_eye.press("D")
    for spot in ((70, 530), (100, 620), (450, 450)):
        QTest.mouseClick(right_eye.canvas, LEFT, PLAIN, right_eye.screen(spot))
    assert right_eye.session.review.next_undo is None
    right_eye.drag((70, 530), (100, 560))
    assert fovea_at(right_eye) == pytest.approx((100, 560), abs=3)
    assert right_eye.vessels.disc == disc

    fovea = right_eye.vessels.fovea
    right_eye.press("Z")
    right_eye.drag((100, 560), (200, 560))
    assert right_eye.vessels.fovea == fovea


def test_a_contradicted_eye_is_pointed_out_until_either_is_corrected(right_eye, tmp_path):
    bar = right_eye.window.panel.eye
    assert (bar.side.text(), bar.quality.text()) == ("Right eye (OD) ▾", "Quality: good (0.87)")
    assert not bar.contradiction.isVisible()
    give_left_eye(right_eye)
    assert bar.contradiction.isVisible()
    assert bar.contradiction.text().startswith(CONTRADICTION)
    right_eye.answer("Ctrl+P", text=tmp_path / "report.pdf")
    right_eye.wait_for_jobs()
    page, _ = PdfReader(tmp_path / "report.pdf").pages
    words = " ".join(page.extract_text().split())
    assert [each for each in (CONTRADICTION, "Quality: good (0.87)") if each not in words] == []

    def choose_left():
        for key in (Qt.Key.Key_Down, Qt.Key.Key_Down, Qt.Key.Key_Return):
            QTest.keyClick(QApplication.activePopupWidget(), key)

    QTimer.singleShot(0, choose_left)
    QTest.mouseClick(bar.side, LEFT)
    right_eye.wait(lambda: right_eye.session.review.next_undo)
    right_eye.activate()
    assert (right_eye.vessels.side, bar.side.text()) == (Side.OS, "Left eye (OS) ▾")
    assert not bar.contradiction.isVisible()
    right_eye.press("Shift+K")
    assert bar.side.text() == "Eye not known ▾"
    right_eye.press("Ctrl+Z", "Ctrl+Z")
    assert bar.contradiction.isVisible()
    assert (right_eye.session.record.eye, right_eye.window.commands["right_eye"].isChecked()) == ("OS", True)

    right_eye.press("Return", "Return", "Shift+L")
    assert (right_eye.vessels.side, bar.side.text()) == (Side.OD, "Right eye (OD)")


def test_a_round_hides_the_given_eye_and_the_model_s_opinions(right_eye):
    bar, catalog = right_eye.window.panel.eye, right_eye.session.catalog
    give_left_eye(right_eye)
    set_rules(catalog.study, Rules(in_round=True, repeat_share=0.5))
    pick_in_next_dialog(2)
    right_eye.press("Ctrl+Shift+G")
    right_eye.activate()
    right_eye.wait_for_review()
    assert (right_eye.vessels.fovea, bar.side.text(), bar.quality.text()) == (None, "Eye not known ▾", "")
    right_eye.press("Shift+R")
    assert (right_eye.vessels.side, bar.contradiction.isVisible()) == (Side.OD, False)


def test_a_fovea_and_a_side_are_adjudicated(right_eye):
    catalog = right_eye.session.catalog
    other = Review.open(catalog.study, ReadingKey(1, enroll_other(catalog.study, "Bo")), catalog.proposer.maker)
    for edit in (PlaceFovea(Fovea(830, 530, vouched=True)), SetSide(Side.OS)):
        other.apply(edit)
    other.set_state(State.ACCEPTED)
    right_eye.accept()
    right_eye.press("F7")
    dialog = right_eye.window.findChild(AdjudicationWindow)
    right_eye.wait(lambda: dialog.case and dialog.isActiveWindow())
    assert dialog.question.text() == "Difference 1 of 2: which is right?"
    theirs = dialog.choice_buttons[dialog.case.sides.index(dialog.case.pair[1].key.grader == "Bo")]
    QTest.mouseClick(theirs, LEFT)
    assert theirs.text().startswith("Take “left eye (OS)”")
    QTest.mouseClick(theirs, LEFT)
    assert theirs.text().startswith("Take the")
    QTest.keyClick(dialog, Qt.Key.Key_Return)
    reference, _ = load_reading(catalog.study, standings(catalog.study)[1].reading)
    assert facts(reference)[0] == facts(other.vessels)[0]


@pytest.mark.parametrize(
    ("quality", "words"),
    [(None, ""), (0.0, "Quality: poor (0.00)"), (0.499, "Quality: poor (0.49)"), (0.57, "Quality: fair (0.57)")],
)
def test_quality_in_words(quality, words):
    assert quality_in_words(replace(zone_map((), ()), quality=quality)) == words


def test_a_short_drag_nudges_the_disc_but_draws_no_new_one(doubtful):
    disc, nudge = doubtful.vessels.disc, 5 / doubtful.canvas.viewport.zoom
    doubtful.press("D")
    doubtful.drag((30, 30), (30 + nudge, 30))
    assert doubtful.vessels.disc == disc
    doubtful.drag((disc.x, disc.y), (disc.x + nudge, disc.y))
    assert (doubtful.vessels.disc.x, doubtful.vessels.disc.diameter) == pytest.approx(
        (disc.x + nudge, disc.diameter), abs=1
    )
