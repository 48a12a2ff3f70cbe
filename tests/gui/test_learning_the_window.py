import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QAccessible, QInputDevice, QNativeGestureEvent, QPointingDevice, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QSplitter, QTabBar, QTextBrowser, QWidget

from avviewer.drawing.look import Style
from avviewer.vessels.segment import Label
from tests.gui.driver import LEFT, PLAIN
from tests.gui.test_avr_panel import pick_widest_artery


def test_the_guide_follows_a_new_user_once_and_keeps_the_sample_out_of_their_study(app, photos):
    app.window.greet()
    app.wait_for_review()
    guide, steps = app.window.guide, []

    def move_disc():
        disc = app.vessels.disc
        app.press("D")
        app.drag((disc.x, disc.y), (disc.x + 12, disc.y))

    def move_wall():
        pick_widest_artery(app)
        plot = app.window.panel.measures.picked.plot
        QTest.mousePress(plot.view.viewport(), LEFT, PLAIN, QPoint(plot.wall_x(0), 20))
        QTest.mouseRelease(plot.view.viewport(), LEFT, PLAIN, QPoint(plot.wall_x(0) - 6, 20))

    def trace():
        app.wait(guide.gap.isVisible)
        assert not app.canvas.flash.caption
        erased = max(app.session.review.next_undo.before, key=lambda each: each.shape.length)
        middle = erased.shape.centerline[len(erased.shape.centerline) // 2]
        assert app.session.overlay.segment_near(middle, 1) is None
        app.press("P")
        for end in guide.gap.ends:
            app.drag(end)
        assert app.vessels.segments[app.session.overlay.segment_near(middle, 1)].label is Label.ARTERY
        assert not guide.gap.isVisible()

    swap, finish = (lambda: app.click(app.longest(1)[0])), (lambda: app.press("Return", "Return"))
    for act in (swap, "Ctrl+Z", move_disc, move_wall, trace, "S", "N", "C", finish):
        QApplication.processEvents()
        act() if callable(act) else app.press(act)
        steps.append(guide.step)
    assert steps == [1, 2, 3, 4, 5, 5, 6, 7, 8]
    app.press("R")
    whole = len(app.vessels.segments)
    guide.go_to(4)
    app.wait(guide.gap.isVisible)
    QTest.mouseClick(guide.skip, LEFT)
    assert (guide.isVisible(), guide.gap.isVisible(), len(app.vessels.segments)) == (False, False, whole)
    app.drop(photos)
    app.wait_for_jobs()
    assert [entry.name for entry in app.session.catalog.entries.values()] == ["a.png", "b.png"]
    app.window.close()
    app.start()
    app.window.greet()
    assert app.session.catalog is None


def test_layout_look_and_the_last_photo_are_remembered(app, photos):
    app.drop(photos)
    app.wait_for_review()
    app.wait_for_jobs()
    app.press("O", "Ctrl+B", "H", "PgDown")
    app.window.findChild(QSplitter).setSizes([330, 700, 300])
    width = app.window.worklist.width()
    app.restart()
    look = app.canvas.look
    assert (app.session.record.name, look.style, look.color_blind, look.hidden) == ("b.png", Style.OUTLINE, True, False)
    assert app.window.worklist.width() == pytest.approx(width, abs=10)


def test_every_command_with_a_key_is_on_the_sheet(sample):
    shown = []

    def read():
        shown.append(QApplication.activeModalWidget().findChild(QTextBrowser).toPlainText())
        QApplication.activeModalWidget().reject()

    QTimer.singleShot(0, read)
    sample.press("F1")
    actions = sample.window.commands.values()
    assert [
        action.text() for action in actions if action.shortcuts() and action.text().rstrip("…") not in shown[0]
    ] == []


def test_every_control_that_the_keyboard_reaches_has_a_name(sample):
    reached = [
        widget
        for widget in sample.window.findChildren(QWidget)
        if widget.focusPolicy() & Qt.FocusPolicy.TabFocus and not (widget.focusProxy() or isinstance(widget, QTabBar))
        if widget.window() is sample.window
    ]
    names = {widget: QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Name) for widget in reached}
    assert len(names) > 20
    assert [widget for widget, name in names.items() if not name] == []


def test_a_trackpad_pans_with_two_fingers_and_zooms_with_a_pinch(sample):
    abilities = QInputDevice.Capability.Position | QInputDevice.Capability.PixelScroll
    pad = QPointingDevice(
        "pad", 1, QInputDevice.DeviceType.TouchPad, QPointingDevice.PointerType.Finger, abilities, 2, 1
    )
    canvas, at = sample.canvas, QPointF(300, 200)
    before, under = canvas.viewport, canvas.viewport.to_photo(np.array([300, 200]))
    QApplication.sendEvent(
        canvas, QNativeGestureEvent(Qt.NativeGestureType.ZoomNativeGesture, pad, 2, at, at, at, 0.5, QPointF())
    )
    assert canvas.viewport.zoom == pytest.approx(1.5 * before.zoom)
    scroll = (QPoint(30, -20), QPoint(60, -40), Qt.MouseButton.NoButton, PLAIN, Qt.ScrollPhase.ScrollUpdate, False)
    QApplication.sendEvent(canvas, QWheelEvent(at, at, *scroll, Qt.MouseEventSource.MouseEventNotSynthesized, pad))
    assert canvas.viewport.to_screen(under) == pytest.approx((330, 180))
