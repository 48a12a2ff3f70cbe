import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPointF, Qt, QTimer
from PySide6.QtGui import QPointingDevice, QTabletEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox, QTextBrowser

from avviewer.formats.label_maps import read_label_map
from avviewer.gui.compare.adjudication import AdjudicationWindow
from avviewer.vessels.label_image import FLAGS
from avviewer.vessels.reading import State
from avviewer.vessels.segment import Label
from tests.drawn import facts
from tests.gui.driver import LEFT, PLAIN


def pick_in_next_dialog(row):
    """Wait for a dialog, move its first list down to `row`, and press Enter."""

    def respond():
        if (dialog := QApplication.activeModalWidget()) is None:
            QTimer.singleShot(20, respond)
            return
        box = dialog.findChild(QComboBox)
        for _ in range(row - box.currentIndex()):
            QTest.keyClick(box, Qt.Key.Key_Down)
        QTest.keyClick(dialog, Qt.Key.Key_Return)

    QTimer.singleShot(0, respond)


def button_named(text):
    return next(each for each in QApplication.activeModalWidget().buttons() if each.text() == text)


def test_a_name_given_in_practice_goes_along_to_the_first_study(app, clinic):
    app.press("Ctrl+Shift+T")
    app.wait_for_review()
    practice = app.session.catalog.study.path
    app.answer("Ctrl+G", text="Ames")
    app.drop(clinic / "images/0.png")
    app.wait_for_review()
    assert app.session.catalog.study.path != practice
    assert (app.session.key.grader, app.session.catalog.rules.in_round) == ("Ames", False)


def test_two_graders_grade_masked_merge_and_adjudicate(sample, tmp_path):
    app, study = sample, sample.session.catalog.study.path
    proposed, (first, second) = facts(app.vessels), app.longest(2)
    app.click(first)
    app.accept()
    app.answer("F5", text="Bo", then=tmp_path)
    app.wait_for_jobs()
    (sent,) = tmp_path.glob("Packet for Bo *")

    app.drop(sent)
    app.wait_for_review()
    assert (app.session.review.state, app.session.key.grader, facts(app.vessels)) == (State.NEW, "Bo", proposed)
    app.wait(lambda: app.banner.startswith("This packet is for Bo."))
    assert not any(app.window.commands[name].isEnabled() for name in ("rules", "packet", "adjudicate", "agreement"))
    app.click(second)
    app.accept()

    app.answer(lambda: app.drop(study), text="Lead")
    app.wait_for_review()
    app.answer("F6", text=sent / "packet.avstudy")
    app.wait_for_jobs()
    assert app.banner == "Readings merged from Bo: 1 new."
    app.wait_for_review()
    assert (app.session.review.state, facts(app.vessels)) == (State.NEW, proposed)

    for key in ("Ctrl+E", "F7", "F8"):
        app.answer(key, button="Cancel")
    assert (app.window.findChild(AdjudicationWindow), app.session.catalog.jobs.running) == (None, [])
    QTimer.singleShot(0, lambda: QTest.mouseClick(button_named("Show me everything"), LEFT))
    app.press("F7")
    dialog = app.window.findChild(AdjudicationWindow)
    app.wait(lambda: dialog.case and dialog.isActiveWindow())
    assert dialog.question.text() == "Difference 1 of 2: which is right?"
    ours, theirs = (Qt.Key.Key_Left, Qt.Key.Key_Right)[:: -1 if dialog.case.sides[0] else 1]
    for key in (ours, Qt.Key.Key_Backspace, theirs, theirs, Qt.Key.Key_Return):
        QTest.keyClick(dialog, key)
    assert not dialog.isVisible()
    assert app.banner.startswith("Photos settled: 1. No conflict is left")
    app.activate()

    (out := tmp_path / "out").mkdir()
    app.answer("Ctrl+E", text=out)
    app.wait_for_jobs()
    flags = read_label_map(next((out / "av").iterdir()), (800, 800)).ravel()
    exported = [np.median(flags[each.shape.pixels]) for each in (first, second)]
    assert exported == [FLAGS[first.label], FLAGS[second.label.opposite]]
    assert len(app.session.catalog.study.readings.all()) == 3

    app.press("F8")
    app.wait_for_jobs()
    assert "Between graders: Bo and Grader 1" in app.window.findChild(QTextBrowser).toPlainText()


def test_a_bare_photo_is_drawn_on_with_two_clicks_and_shows_no_avr(doubtful):
    pick_in_next_dialog(2)
    doubtful.press("Ctrl+Shift+G")
    doubtful.activate()
    doubtful.wait_for_review()
    assert not doubtful.vessels.segments
    assert not doubtful.window.commands["check_next"].isEnabled()
    doubtful.press("P", "Q")
    QTest.mouseClick(doubtful.canvas, LEFT, PLAIN, doubtful.screen((600, 453)))
    before = doubtful.picture()
    doubtful.hover((840, 447))
    assert doubtful.picture() != before
    QTest.mouseClick(doubtful.canvas, LEFT, PLAIN, doubtful.screen((840, 447)))
    doubtful.press("Return")
    (segment,) = doubtful.vessels.segments.values()
    assert (segment.label, segment.shape.width) == (Label.ARTERY, pytest.approx(9, abs=0.5))
    assert doubtful.window.panel.measures.headline.text() == "No AVR"


def test_brush_eraser_and_split_are_one_undo_step_each(doubtful):
    states = [facts(doubtful.vessels)]
    for key, path in (
        ("G", [(700, 450), (740, 420), (790, 400)]),
        ("Shift+G", [(820, 430), (820, 450), (820, 470)]),
        ("K", [(640, 450)] * 2),
    ):
        doubtful.press(key)
        doubtful.drag(*path)
        assert facts(doubtful.vessels) not in states
        states.append(facts(doubtful.vessels))
    for state in states[-2::-1]:
        doubtful.press("Ctrl+Z")
        assert facts(doubtful.vessels) == state


def test_a_light_pen_draws_thinner_than_the_mouse(doubtful):
    doubtful.press("G")
    doubtful.drag((400, 400), (500, 400))
    device, at = QPointingDevice.primaryPointingDevice(), QPointF(9, 9)
    QApplication.sendEvent(
        doubtful.canvas, QTabletEvent(QEvent.Type.TabletPress, device, at, at, 0.2, *[0] * 5, PLAIN, LEFT, LEFT)
    )
    doubtful.drag((400, 500), (500, 500))
    mouse, pen = (each.shape.width for each in list(doubtful.vessels.segments.values())[-2:])
    assert pen == pytest.approx(0.4 * mouse)


def test_the_plain_photo_zooms_along_and_the_veil_lifts_where_one_has_looked(sample):
    sample.press("Shift+S", "Shift+C")
    sample.wait(sample.window.plain.isVisible)
    veiled = sample.picture()
    sample.hover((5, 5))
    sample.press(*"+++++")
    assert sample.window.plain.viewport.zoom == sample.canvas.viewport.zoom
    sample.press("0")
    assert sample.picture() != veiled
    sample.restart()
    assert any(sample.session.review.remarks.seen)
    assert sample.session.review.remarks.seconds > 0


def test_the_brightness_slider_brightens_the_photo(sample):
    before = sample.picture().pixelColor(300, 300).lightness()
    QTest.keyClick(sample.window.panel.tone.sliders["Brightness"], Qt.Key.Key_End)
    assert sample.picture().pixelColor(300, 300).lightness() > before


def test_an_ungradable_photo_exports_its_reason_and_no_avr(doubtful, tmp_path):
    doubtful.click(doubtful.longest(1)[0])
    doubtful.answer("Shift+U", text="Cataract")
    assert doubtful.window.panel.measures.headline.text() == "No AVR"
    (out := tmp_path / "out").mkdir()
    doubtful.answer("Ctrl+E", text=out)
    doubtful.wait_for_jobs()
    assert ".png,,ungradable,Cataract,,,,,,,," in (out / "results.csv").read_text()
    assert not list(out.rglob("*.png"))


def test_setting_the_eye_of_several_photos_leaves_their_patient_codes(app, photos):
    app.drop(photos)
    app.wait_for_jobs()
    store = app.session.catalog.study.photos
    for photo in (1, 2):
        store.describe([photo], {"patient": f"P{photo}"})
    QTest.keyClick(app.window.worklist.list, Qt.Key.Key_A, Qt.KeyboardModifier.ControlModifier)
    pick_in_next_dialog(1)
    app.press("F2")
    assert [(photo.patient, photo.eye) for photo in store.all()] == [("P1", "OD"), ("P2", "OD")]
