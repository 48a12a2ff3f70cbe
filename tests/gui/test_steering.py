from dataclasses import replace

import numpy as np
import pytest
from pypdf import PdfReader
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QHelpEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QToolTip

from avviewer.editing.zone.forks import Part
from avviewer.gui.widgets.painting.marks import vessel_tags
from avviewer.vessels.disc import Disc
from avviewer.vessels.reading import State
from avviewer.vessels.segment import Concern, Label, Provenance
from tests.analysis.test_measure import eye, forked, with_widths
from tests.analysis.test_steering import along
from tests.drawn import radial
from tests.gui.conftest import open_proposed
from tests.gui.driver import LEFT, PLAIN

A, V = Label.ARTERY, Label.VEIN


@pytest.fixture
def show(app, tmp_path):
    return lambda vessels: open_proposed(app, tmp_path, np.full((600, 600, 3), (200, 110, 50), np.uint8), vessels)


def listed(app):
    table = app.window.panel.measures.vessels
    return {table.item(*cell).text().split("\t")[0]: table.item(*cell) for cell in table.cells}


def click_row(app, name):
    table = app.window.panel.measures.vessels
    QTest.mouseClick(table.viewport(), LEFT, PLAIN, table.visualItemRect(listed(app)[name]).center())


def test_a_narrow_vessel_is_unfolded_made_to_count_and_put_back(show):
    app = show(eye(radial(20, A, 3, 5.5)))
    box, before = app.window.panel.measures.picked, app.session.review.calibers.ratio.avr
    assert "A7" not in listed(app)
    click_row(app, "▸ 1 smaller")
    click_row(app, "A7")
    assert box.account.text() == "A7 does not count: six others are wider."
    table = app.window.panel.measures.vessels
    at = table.visualItemRect(listed(app)["V1"]).center()
    QApplication.sendEvent(table.viewport(), QHelpEvent(QEvent.Type.ToolTip, at, table.mapToGlobal(at)))
    assert QToolTip.text() == "V1 gives 30% of CRVE. Its label is 99% sure."
    QToolTip.hideText()
    QTest.mouseClick(box.options[0], LEFT)
    assert (listed(app)["A7"].text()[-1], listed(app)["▾ 1 smaller"].column()) == ("%", 0)
    app.press("Shift+A")
    assert app.session.review.calibers.ratio.avr == before
    app.press("Esc")
    app.press("A")
    QTest.mouseClick(app.canvas, LEFT, pos=app.screen(along(80)))
    assert (box.isVisible(), box.options[0].text()) == (True, "Count it anyway")


def test_trunk_and_branches_are_each_one_step_and_the_report_lists_all_that_count(show, tmp_path):
    app = show(forked(124))
    app.answer("Ctrl+P", text=tmp_path / "report.pdf")
    app.wait_for_jobs()
    _, page = PdfReader(tmp_path / "report.pdf").pages
    assert len(counted := app.session.review.calibers.counted) > 12
    assert all(page.extract_text().count(each.name) == 1 for each in counted)
    click_row(app, "A1")
    parts = app.window.panel.measures.picked.parts
    QTest.mouseClick(parts[Part.TRUNK], LEFT)
    assert app.window.attention.vessel.width == pytest.approx(12)
    app.press("Shift+B")
    assert (app.window.attention.vessel.width, parts[Part.BRANCHES].isChecked()) == (pytest.approx(9), True)
    app.press("Ctrl+Z")
    assert [part for part, button in parts.items() if button.isChecked()] == [Part.TRUNK]

    app.press("Ctrl+Z", "Shift+E")
    assert not parts[Part.BRANCHES].isVisible()
    app.press("Esc", "0")
    tag = vessel_tags(app.canvas.viewport, app.vessels, app.session.review.calibers)[-1]
    QTest.mouseClick(app.canvas, LEFT, PLAIN, tag.box.center().toPoint())
    assert (tag.name, app.window.attention.vessel) == ("A1 left out", tag.vessel)


def test_a_width_that_jumps_is_answered_by_pointing_where_to_measure(show):
    jumping = radial(20, V, 15, 5.5, provenance=Provenance.CONFIRMED)
    app = show(eye(with_widths(jumping, np.where(np.arange(66) < 32, 19, 11))))
    app.press("N")
    assert app.window.attention.question.concern is Concern.WIDTH_JUMPS
    QTest.mouseClick(app.window.panel.answers.buttons[1], LEFT)
    assert app.window.panel.advice.text().startswith("Click the vessel")
    QTest.mouseClick(app.canvas, LEFT, PLAIN, app.screen(along(140)))
    assert app.window.attention.vessel.width == pytest.approx(11)
    assert "You can stop" in app.window.panel.advice.text()
    app.press("Shift+P")
    assert not app.vessels.segments[20].pinned


def test_the_disc_is_asked_about_and_cannot_tell_ends_the_questions(show):
    app = show(replace(eye(radial(20, V, 40, 5.5, artery_probability=0.02)), disc=Disc(300, 300, 100)))
    app.press("N")
    assert app.window.attention.question.concern is Concern.DISC
    app.press("C", "N", "X")
    assert (app.vessels.disc.vouched, app.vessels.segments[20].label) == (True, Label.NOT_VESSEL)
    app.press("Ctrl+Z", "N", "U")
    assert app.window.attention.question is None
    assert "could not tell (U1)" in app.window.panel.advice.text()
    app.press("Return")
    measures = app.window.panel.measures
    assert app.session.review.state is State.UNSETTLED
    assert measures.at_review.text() == f"AVR at review: {measures.headline.text().split()[1]}"
    QTest.mouseClick(measures.tabs.tabBar(), LEFT, PLAIN, measures.tabs.tabBar().tabRect(1).center())
    assert measures.more.ratios.text().startswith("Zone C: ")


def test_the_sections_of_every_counted_vessel_show_at_once(show):
    app = show(eye())
    app.press("Shift+Z")
    picture = app.picture()
    for vessel in app.session.review.calibers.counted:
        line = app.vessels.segments[vessel.first].shape.centerline
        spots = np.linspace(line[23], line[42], 60)
        assert max(picture.pixelColor(app.screen(spot)).green() for spot in spots) > 170


def test_a_click_on_crae_shows_how_it_is_worked_out(show):
    app = show(eye())
    card = app.window.panel.measures.crae
    QTest.mouseClick(card, LEFT)
    assert card.steps.isVisible()
    assert card.steps.text().endswith(f"CRAE = {card.value.text()}")
    assert card.steps.window().width() >= card.steps.sizeHint().width()
    QTest.keyClick(card.steps.window(), Qt.Key.Key_Escape)
    assert not card.steps.isVisible()
