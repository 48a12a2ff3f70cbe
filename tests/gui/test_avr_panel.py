import re

import pytest
from pypdf import PdfReader
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from avviewer.vessels.segment import Label
from tests.gui.driver import LEFT, PLAIN


def shown_avr(app):
    return float(app.window.panel.measures.headline.text().split()[1])


def pick_widest_artery(app):
    table = app.window.panel.measures.vessels
    QTest.mouseClick(table.viewport(), LEFT, PLAIN, table.visualItemRect(table.item(0, 0)).center())
    app.wait(app.window.panel.measures.picked.plot.isVisible)
    app.window.panel.grab()  # which lays the axes out
    return app.window.attention.vessel


def test_check_next_goes_to_the_vessel_that_matters_and_says_when_to_stop(doubtful):
    wrong, fitted = shown_avr(doubtful), doubtful.canvas.viewport.zoom
    assert "may move the AVR" in doubtful.window.panel.advice.text()
    doubtful.press("N")
    assert doubtful.canvas.viewport.zoom > 1.5 * fitted
    assert "an artery?" in doubtful.window.panel.advice.text()
    doubtful.press("F")
    assert shown_avr(doubtful) < wrong - 0.2
    for _ in range(8):
        doubtful.press("C")
    assert "You can stop" in doubtful.window.panel.advice.text()
    assert sum(segment.vouched for segment in doubtful.vessels.segments.values()) < 9


def test_a_picked_vessel_can_be_excluded_and_its_edge_moved(doubtful):
    before = shown_avr(doubtful)
    assert pick_widest_artery(doubtful).width == pytest.approx(22, abs=0.3)
    plot = doubtful.window.panel.measures.picked.plot
    surface = plot.view.viewport()
    QTest.mousePress(surface, LEFT, PLAIN, QPoint(plot.wall_x(0), 20))
    assert re.fullmatch(r"Width 2[12]\.\d px", plot.values.text())
    QTest.mouseMove(surface, target := QPoint(plot.wall_x(0) - 20, 20))
    QTest.mouseRelease(surface, LEFT, PLAIN, target)
    assert doubtful.window.attention.vessel.width > 25
    assert plot.wall_x(0) == pytest.approx(target.x(), abs=1)
    doubtful.press("Shift+E")
    assert shown_avr(doubtful) < before - 0.1
    doubtful.press("Ctrl+Z", "Ctrl+Z")
    assert shown_avr(doubtful) == before


def test_a_stroke_excludes_a_stretch(doubtful):
    doubtful.press("Ctrl+Shift+E")
    doubtful.drag((670, 450), (710, 450))
    (segment,) = (each for each in doubtful.vessels.segments.values() if each.excluded)
    assert segment.label is Label.ARTERY
    assert all(650 < x < 730 for x in segment.shape.centerline[sorted(segment.excluded), 0])


def test_the_disc_is_moved_resized_by_a_ring_removed_and_drawn(doubtful):
    doubtful.press("D")
    doubtful.drag((450, 450), (480, 450))
    doubtful.drag((780, 450), (750, 450))
    disc = doubtful.vessels.disc
    assert (disc.x, disc.y, disc.diameter) == pytest.approx((480, 450, 180), abs=3)
    doubtful.press("Shift+D")
    assert doubtful.window.panel.measures.basis.text() == "No optic disc is in view."
    assert doubtful.window.worklist.list.model().lines(0)[-1][0] == "In progress · no disc"
    doubtful.drag((350, 450), (550, 450))
    assert doubtful.vessels.disc.diameter == pytest.approx(200, abs=3)


def test_the_zone_and_the_scale_show_in_the_panel(doubtful):
    doubtful.press("Ctrl+K")
    doubtful.answer("F4", text="4")
    measures, ratio = doubtful.window.panel.measures, doubtful.session.review.calibers.ratio
    assert "zone C" in measures.basis.text()
    assert measures.crae.value.text() == f"{4 * ratio.crae_px:.0f} µm"
    assert measures.crve.value.text() == f"{4 * ratio.crve_px:.0f} µm"
    pick_widest_artery(doubtful)
    assert "(µm)" in measures.picked.plot.item.getAxis("bottom").labelText
    doubtful.press("G")
    QApplication.processEvents()
    assert doubtful.window.minimumSizeHint().height() < 600
    legend = doubtful.window.panel.legend.text()
    assert all(name in legend for name in ("artery", "vein", "crossing", "undecided"))


def test_the_report_has_the_values_as_they_were_when_it_was_asked_for(doubtful, tmp_path):
    doubtful.answer("Ctrl+P", text=tmp_path / "report.pdf")
    headline = doubtful.window.panel.measures.headline.text()
    assert doubtful.session.catalog.jobs.running
    doubtful.click(doubtful.longest(1)[0])
    doubtful.wait_for_jobs()
    page, second = PdfReader(tmp_path / "report.pdf").pages
    placed = {}
    text = " ".join(page.extract_text(visitor_operand_before=lambda name, _, at, __: placed.update({name: at})).split())
    width, *_, left, _ = placed[b"Do"]
    assert left + width < page.mediabox.width
    assert headline in text
    assert "photo.png" in text
    assert "Tortuosity" in second.extract_text()

    doubtful.session.review.mark_ungradable("Cataract")
    doubtful.answer("Ctrl+P", text=tmp_path / "ungradable.pdf")
    doubtful.wait_for_jobs()
    assert "Tortuosity" not in PdfReader(tmp_path / "ungradable.pdf").pages[1].extract_text()
