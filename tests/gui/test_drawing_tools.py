from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from avviewer.drawing.render import Pyramid
from avviewer.gui.state import guides
from avviewer.gui.state.background import Worker
from avviewer.photo.evidence import Evidence
from avviewer.study.settings import Assistance
from avviewer.vessels.errors import UserError
from avviewer.vessels.segment import Label
from tests.gui.driver import LEFT, PLAIN

SHIFT = Qt.KeyboardModifier.ShiftModifier


def label_at(app, x):
    key = app.session.overlay.segment_near(np.array([x, 450.0]), 3)
    return None if key is None else app.vessels.segments[key].label


def test_erasing_one_label_drawing_by_clicks_and_painting_over(doubtful, monkeypatch):
    def broken(subject, field):
        raise UserError("The model cannot be used.")

    monkeypatch.setattr(guides, "_assisted", broken)
    app = doubtful
    app.press("Shift+G", "Q", "Q", "]", "]", "]")
    app.drag((700, 450), (820, 450))
    assert label_at(app, 760) is Label.ARTERY
    app.press("Q", "Q", "Q")
    app.drag((700, 450), (820, 450))
    assert label_at(app, 760) is None

    app.press("P")
    erased = app.vessels
    for point in ((680, 450), (730, 450), (760, 400), (790, 390)):
        QTest.mouseClick(app.canvas, LEFT, PLAIN, app.screen(point))
    app.press("Backspace", "Ctrl+Z")
    assert app.vessels is erased
    QTest.mouseClick(app.canvas, LEFT, PLAIN, app.screen((835, 450)))
    assert label_at(app, 760) is Label.ARTERY
    app.press("Ctrl+Z")
    assert label_at(app, 760) is None

    app.press("Ctrl+Z", "G")
    QTest.mousePress(app.canvas, LEFT, SHIFT, app.screen((720, 450)))
    QTest.mouseMove(app.canvas, app.screen((800, 450)))
    QTest.keyPress(app.canvas, Qt.Key.Key_Shift)
    QTest.mouseRelease(app.canvas, LEFT, SHIFT, app.screen((800, 450)))
    assert [label_at(app, x) for x in (690, 760, 830)] == [Label.ARTERY, Label.VEIN, Label.ARTERY]
    QTest.mousePress(app.canvas, LEFT, SHIFT, app.screen((700, 450)))
    QTest.mouseRelease(app.canvas, LEFT, SHIFT, app.screen((820, 450)))
    assert [label_at(app, x) for x in (690, 760, 830)] == [Label.ARTERY] * 3


class Seeing:
    seen = Evidence("frame", "vessels", "labels", None, "probability", "crossings")

    def evidence(self, rgb, field):
        return self.seen


@pytest.mark.parametrize(
    ("assistance", "told"),
    [
        (Assistance.LABELS, Seeing.seen),
        (Assistance.VESSELS, replace(Seeing.seen, artery_logit=None, crossing_logit=None)),
        (Assistance.NONE, None),
    ],
)
def test_the_pen_is_told_only_what_the_round_shows(qtbot, monkeypatch, assistance, told):
    monkeypatch.setattr(guides, "Guide", lambda rgb, field, evidence=None: [evidence and vars(evidence)])
    made, subject = (
        guides.Guides(None, Worker(None)),
        guides.Subject(Pyramid(np.zeros((8, 8, 3), np.uint8)), Seeing(), Assistance.LABELS),
    )
    made.prepare(subject, None)
    made.prepare(subject._replace(assistance=assistance), None)
    qtbot.waitUntil(lambda: made.complete)
    assert made.best() == [told and vars(told)]
    made.close()
