import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from avviewer.drawing.render import Overlay
from avviewer.graph.trees import trees_of
from avviewer.vessels.segment import Label
from tests.drawn import parent
from tests.gui.driver import LEFT, PLAIN


def vouched(app):
    return {key for key, segment in app.vessels.segments.items() if segment.vouched}


def branch(app):
    """A long segment with both a parent and children."""
    return next(
        each
        for each in app.longest(99)
        if parent(app.vessels, each) is not None and trees_of(app.vessels).children[each.id]
    )


@pytest.mark.parametrize(
    ("modifier", "scope"),
    [(Qt.KeyboardModifier.ShiftModifier, "downstream"), (Qt.KeyboardModifier.ControlModifier, "tree")],
)
def test_one_click_relabels_the_branches_or_the_tree_and_one_undo_takes_it_back(sample, modifier, scope):
    segment = branch(sample)
    shown = set(getattr(trees_of(sample.vessels), scope)(segment.id))
    sample.click(segment, modifier)
    assert vouched(sample) == shown
    assert {sample.vessels.segments[key].label for key in vouched(sample)} == {segment.label.opposite}
    viewport, look = sample.canvas.viewport, sample.canvas.look
    assert np.array_equal(sample.session.overlay.render(viewport, look), Overlay(sample.vessels).render(viewport, look))
    sample.press("Ctrl+Z")
    assert not vouched(sample)


def test_hover_shows_what_would_change(sample):
    sample.hover((5, 5))
    bare = sample.picture()
    sample.hover(sample.middle(branch(sample)))
    one = sample.picture()
    QTest.keyPress(sample.canvas, Qt.Key.Key_Control)
    assert bare != one != sample.picture()
    assert "sure" in sample.window.status.pointed.text()


def test_the_tolerance_of_a_click_is_in_screen_pixels(doubtful):
    segment = next(each for each in doubtful.vessels.segments.values() if np.ptp(each.shape.centerline[:, 1]) < 3)
    beside = doubtful.middle(segment) + np.array([0, segment.shape.width / 2 + 7])
    doubtful.canvas.zoom(3, np.array(doubtful.screen(beside).toTuple()))
    QTest.mouseClick(doubtful.canvas, LEFT, PLAIN, doubtful.screen(beside))
    assert not vouched(doubtful)
    doubtful.press("0")
    QTest.mouseClick(doubtful.canvas, LEFT, PLAIN, doubtful.screen(beside))
    assert vouched(doubtful) == {segment.id}


def test_a_stroke_takes_what_it_crosses_and_a_lasso_what_it_holds(doubtful):
    doubtful.choose_tool("undecided")
    doubtful.drag((700, 280), (700, 620))
    assert len(vouched(doubtful)) == 3
    doubtful.press("Ctrl+Z")
    doubtful.drag((450, 10), (890, 10), (890, 890), (450, 890), (450, 30))
    assert len(vouched(doubtful)) == 7
    assert {doubtful.vessels.segments[key].label for key in vouched(doubtful)} == {Label.UNDECIDED}


def test_the_wheel_zooms_at_the_pointer_and_the_right_button_pans(sample):
    at = np.array([300.0, 200.0])
    before = sample.canvas.viewport
    phase, none = Qt.ScrollPhase.NoScrollPhase, Qt.MouseButton.NoButton
    wheel = QWheelEvent(QPointF(*at), QPointF(*at), QPoint(), QPoint(0, 360), none, PLAIN, phase, False)
    QApplication.sendEvent(sample.canvas, wheel)
    zoomed = sample.canvas.viewport
    assert zoomed.zoom > 1.5 * before.zoom
    assert zoomed.to_photo(at) == pytest.approx(before.to_photo(at))
    sample.drag((400, 400), (430, 400), button=Qt.MouseButton.RightButton)
    assert sample.canvas.viewport.x == pytest.approx(zoomed.x - 30, abs=1)


def test_every_view_and_style_looks_different_and_a_held_key_hides_the_overlay(sample):
    first = sample.picture()
    QTest.keyPress(sample.canvas, Qt.Key.Key_Space)
    pictures = [first, sample.picture()]
    QTest.keyRelease(sample.canvas, Qt.Key.Key_Space)
    assert sample.picture() == first
    sample.press("2")
    sample.wait(lambda: sample.session.enhanced)
    for key in [*"23456789", "1", "O", "L", "Ctrl+B", "Z"]:
        sample.press(key)
        pictures += [sample.picture()] * (key != "1")
    assert all(pictures.count(picture) == 1 for picture in pictures)


def test_no_two_actions_share_a_key(app):
    keys = [key.toString() for action in app.window.commands.values() for key in action.shortcuts()]
    assert all(keys)
    assert len(set(keys)) == len(keys) >= len(app.window.commands)
