import os
import random

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from avviewer.drawing.render import Overlay
from avviewer.vessels.reading import State
from avviewer.workflows.review.review import Review
from tests.drawn import facts
from tests.gui.driver import LEFT

STEPS = int(os.environ.get("MONKEY_STEPS", "200"))
CURSOR_KEYS = [f"{modifier}+{arrow}" for modifier in ("Shift", "Ctrl") for arrow in ("Left", "Right", "Up", "Down")]
KEYS = [
    *"SAVUXPPPGKJJJDEEBTQNNNCCFFWWRHZIOL0139[]+-",
    *("Shift+G", "Shift+X", "Shift+W", "Shift+W", "Ctrl+Shift+L", "Shift+Y", "Shift+E", "Shift+D", "Shift+S"),
    *("Shift+C", "Ctrl+K", "Ctrl+D", "Ctrl+Shift+E", "Shift+A", "Shift+B", "Shift+P", "Shift+Z", "Backspace"),
    *("Shift+F", "Shift+F", "Ctrl+Shift+F", "Shift+R", "Shift+L", "Shift+K"),
    *("Shift+N", "Shift+N", "Shift+J", "Shift+V", "Shift+I", "Shift+O", "Ctrl+Alt+I", "Ctrl+Alt+O"),
    *CURSOR_KEYS,
    *("Ctrl+Z", "Ctrl+Z", "Ctrl+Y", "Esc", "Return", "R", "R", "PgDown", "PgUp", "M", "Ctrl+R"),
]
MODIFIERS = [Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier]


def decline():
    if dialog := QApplication.activeModalWidget():
        QTest.keyClick(dialog, Qt.Key.Key_Escape)


def move_edges(bar, chance):
    slider = bar.width_slider
    if chance.random() < 0.3:
        QTest.mouseClick(bar.snap, LEFT)
    else:
        to = QPoint(chance.randrange(slider.width()), 5)
        QTest.mousePress(slider, LEFT, pos=slider.rect().center())
        QTest.mouseMove(slider, to)
        QTest.mouseRelease(slider, LEFT, pos=to)


def right_click(app, point, chance):
    app.drag(point, button=Qt.MouseButton.RightButton)
    if (menu := app.window.vessel_menu).isVisible():
        action = chance.choice([each for each in menu.actions() if each.text()])
        QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())
        app.activate()


def click_in_panel(panel, chance):
    table, box, checks = panel.measures.vessels, panel.measures.picked, panel.checks.table
    buttons = [each for each in (*box.options, *box.parts.values()) if each.isVisible()]
    if checks.isVisible():
        QTest.mouseClick(checks.viewport(), LEFT, pos=QPoint(20, chance.randrange(200)))
    elif buttons and chance.random() < 0.6:
        QTest.mouseClick(chance.choice(buttons), LEFT)
    elif table.cells:
        item = table.item(*chance.choice(list(table.cells)))
        QTest.mouseClick(table.viewport(), LEFT, pos=table.visualItemRect(item).center())


def click_in_toolbar(app, chance):
    app.choose_job(chance.randrange(app.window.toolbar.jobs.count()))
    # The other buttons open dialogs, which have tests of their own.
    if tools := [each for each in app.window.toolbar.actions() if each.isCheckable()]:
        QTest.mouseClick(app.window.toolbar.widgetForAction(chance.choice(tools)), LEFT)


@pytest.mark.timeout(STEPS)
def test_random_gestures_raise_nothing_and_what_is_shown_is_what_is_stored(sample, clinic):
    chance = random.Random(0)
    # Photos are added and analyzed meanwhile, and once three are finished, they are trained on.
    sample.session.catalog.add([clinic / "images"], lambda _: None)

    tools = sample.window.commands["swap"].actionGroup().actions()
    assert {tool.shortcut().toString() for tool in tools} <= set(KEYS)

    def assert_stored_as_shown():
        catalog = sample.session.catalog
        if sample.session.review.state is not State.NEW:
            stored = Review.open(catalog.study, sample.session.key, "")
            assert (stored.state, facts(stored.vessels)) == (sample.session.review.state, facts(sample.vessels))
            viewport = sample.canvas.whole()
            assert np.array_equal(
                sample.session.overlay.render_mask(viewport), Overlay(stored.vessels).render_mask(viewport)
            )
            return True
        return False

    def spot():
        segments = list(sample.vessels.segments.values())
        near = sample.middle(chance.choice(segments)) if segments else np.array([400, 400])
        if (ends := [*segments, *sample.vessels.suggestions.values()]) and chance.random() < 0.3:
            near = chance.choice(ends).shape.centerline[-1]
        if (fovea := sample.vessels.fovea) and chance.random() < 0.2:
            near = np.array([fovea.x, fovea.y])
        return near + np.array([chance.gauss(0, 1), chance.gauss(0, 1)]) * chance.choice([0, 5, 300])

    checks = 0
    for step in range(STEPS):
        sample.wait_for_review()
        if step % 10 == 0:
            checks += assert_stored_as_shown()
        kind = chance.random()
        if kind < 0.03:
            click_in_toolbar(sample, chance)
        elif kind < 0.06:
            sample.canvas.setFocus()
            sample.press(*chance.choices(CURSOR_KEYS, k=2), chance.choice("AVUXBT"))
        elif kind < 0.5:
            key = chance.choice(KEYS)
            if key == "M":
                QTimer.singleShot(0, decline)
            sample.press(key)
            if key == "M":
                QApplication.processEvents()
                sample.activate()
        elif kind < 0.7 and sample.window.panel.edges.isVisible():
            move_edges(sample.window.panel.edges, chance)
        elif kind < 0.58:
            click_in_panel(sample.window.panel, chance)
        elif kind < 0.62:
            right_click(sample, spot(), chance)
        elif kind < 0.78:
            QTest.mouseClick(sample.canvas, LEFT, chance.choice(MODIFIERS), sample.screen(spot()))
        else:
            sample.drag(*(spot() for _ in range(chance.randint(2, 4))), modifiers=chance.choice(MODIFIERS))
        QApplication.processEvents()

    assert checks > 10
