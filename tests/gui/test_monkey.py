import os
import random

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from avviewer.gui.canvas.render import Overlay
from avviewer.workflows.review import Review
from tests.drawn import facts
from tests.gui.driver import LEFT

KEYS = [
    *"SAVUXPGKJDEBTQNCFWRHZIOL0139[]+-",
    *("Shift+G", "Shift+X", "Shift+W", "Shift+E", "Shift+D", "Shift+S", "Shift+C", "Ctrl+K"),
    *("Ctrl+Z", "Ctrl+Z", "Ctrl+Y", "Esc", "Return", "R", "R", "PgDown"),
]
MODIFIERS = [Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier]


def test_random_gestures_raise_nothing_and_what_is_shown_is_what_is_stored(sample):
    chance = random.Random(0)

    def spot():
        segments = list(sample.vessels.segments.values())
        near = sample.middle(chance.choice(segments)) if segments else np.array([400, 400])
        return near + np.array([chance.gauss(0, 1), chance.gauss(0, 1)]) * chance.choice([0, 5, 300])

    for _ in range(int(os.environ.get("MONKEY_STEPS", "400"))):
        sample.wait_for_review()
        kind = chance.random()
        if kind < 0.5:
            sample.press(chance.choice(KEYS))
        elif kind < 0.75:
            QTest.mouseClick(sample.canvas, LEFT, chance.choice(MODIFIERS), sample.screen(spot()))
        else:
            sample.drag(*(spot() for _ in range(chance.randint(2, 4))))
        QApplication.processEvents()

    sample.wait_for_review()
    stored = Review.open(sample.session.catalog.study, sample.session.key, "").vessels
    viewport, look = sample.canvas.whole(), sample.canvas.look
    assert facts(stored) == facts(sample.vessels)
    assert np.array_equal(sample.session.overlay.render_mask(viewport), Overlay(stored).render_mask(viewport))
    assert sample.session.overlay.render(viewport, look).any()
