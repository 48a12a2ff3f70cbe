from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from avviewer.vessels.label_image import ARTERY, CROSSING, VEIN, flags_of
from avviewer.vessels.reading import State
from tests.analysis.test_mending import SIZE, A, V, drawn, vessel
from tests.drawn import facts, parent
from tests.gui.conftest import open_proposed
from tests.gui.driver import LEFT, PLAIN

SHIFT = Qt.KeyboardModifier.ShiftModifier


def test_each_mend_is_shown_beforehand_and_is_one_gesture_and_one_step(app, tmp_path):
    vessels = drawn(
        vessel(0, V, (200, 40), (200, 300), 10),
        vessel(1, A, (30, 200), (185, 200)),
        vessel(2, A, (215, 200), (340, 200)),
        vessel(3, A, (80, 80), (195, 80)),
        vessel(4, V, (205, 80), (320, 80)),
        vessel(5, V, (60, 350), (340, 350), 20),
        suggestions=[vessel(9, A, (300, 215), (330, 290), 3)],
    )
    open_proposed(app, tmp_path, np.full((*SIZE, 3), (200, 110, 60), np.uint8), replace(vessels, disc=None))
    start, plain = facts(app.vessels), app.picture()
    app.press("Shift+Y")
    assert app.picture() != plain
    app.press("Shift+Y")
    assert app.picture() == plain

    app.click(app.vessels.segments[4])
    assert flags_of(app.vessels)[80, 200] == CROSSING

    app.press("P")
    for place, expected in (((200, 200), CROSSING), ((315, 252), ARTERY)):
        app.hover((40, 300))
        before = app.picture()
        app.hover(place)
        assert app.picture() != before
        app.drag(place)
        assert flags_of(app.vessels)[place[::-1]] == expected
    assert all(parent(app.vessels, each) is not None for each in app.vessels.segments.values() if each.shape.width == 3)

    app.press("Q")
    app.drag((120, 344), (200, 345), (280, 344), modifiers=SHIFT)
    assert flags_of(app.vessels)[[344, 356], 200].tolist() == [ARTERY, VEIN]
    app.press(*["Ctrl+Z"] * 4)
    assert facts(app.vessels) == start


@pytest.fixture
def pen(app, tmp_path):
    vessels = drawn(vessel(0, A, (30, 200), (120, 200)), vessel(1, A, (280, 200), (370, 200)))
    open_proposed(app, tmp_path, np.full((*SIZE, 3), (200, 110, 60), np.uint8), replace(vessels, disc=None))
    app.press("P")
    return app


def click_plainly(app, *points):
    for point in points:
        app.drag(point, modifiers=SHIFT)
        app.canvas.repaint()


def test_a_stroke_ends_on_a_vessel_of_its_label_and_joins_the_two(pen):
    click_plainly(pen, (118, 200), (200, 150))
    assert pen.session.review.next_undo is None
    click_plainly(pen, (282, 200))
    assert flags_of(pen.vessels)[150, 200] == ARTERY
    assert parent(pen.vessels, pen.vessels.segments[1]) is not None


@pytest.mark.parametrize("finish", ["Return", "double click"])
def test_a_free_end_is_finished_by_hand_and_takes_the_label_of_a_key(pen, finish):
    click_plainly(pen, (100, 300), (300, 300))
    pen.press("V")
    if finish == "Return":
        pen.press(finish)
    else:
        QTest.mouseDClick(pen.canvas, LEFT, SHIFT, pen.screen((300, 300)))
        QTest.mouseRelease(pen.canvas, LEFT, SHIFT, pen.screen((300, 300)))
    assert flags_of(pen.vessels)[300, 200] == VEIN
    assert (pen.window.commands["pen"].isChecked(), pen.session.review.state) == (True, State.IN_PROGRESS)


def test_the_wheel_sets_the_width_of_one_stroke_and_else_zooms(pen):
    def turn_wheel():
        at, buttons, phase = QPointF(300, 300), Qt.MouseButton.NoButton, Qt.ScrollPhase.NoScrollPhase
        QApplication.sendEvent(pen.canvas, QWheelEvent(at, at, QPoint(), QPoint(0, 600), buttons, PLAIN, phase, False))

    zoom = pen.canvas.viewport.zoom
    click_plainly(pen, (118, 200))
    turn_wheel()
    pen.press("]", "]")
    click_plainly(pen, (282, 200))
    assert (np.count_nonzero(flags_of(pen.vessels)[:, 200]), pen.canvas.viewport.zoom) == (
        pytest.approx(12, abs=1),
        zoom,
    )
    pen.press("Ctrl+Z")
    click_plainly(pen, (118, 200), (282, 200))
    assert np.count_nonzero(flags_of(pen.vessels)[:, 200]) == pytest.approx(6, abs=1)
    turn_wheel()
    assert pen.canvas.viewport.zoom > zoom


def test_enter_after_a_stroke_that_has_ended_does_not_finish_the_photo(pen):
    click_plainly(pen, (118, 200), (282, 200))
    pen.press("Return")
    assert pen.session.review.state is State.IN_PROGRESS


def test_a_stroke_without_a_label_stays_to_be_labeled_and_one_taken_back_leaves_no_label_behind(pen):
    click_plainly(pen, (100, 300))
    pen.press("V", "Backspace")
    click_plainly(pen, (100, 300), (300, 300))
    pen.press("Return")
    assert pen.vessels.segments[2].unlabeled
