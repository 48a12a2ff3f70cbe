from dataclasses import replace
from functools import partial
from itertools import combinations, product

import numpy as np
import pytest
from PIL import Image
from pypdf import PdfReader
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QPushButton
from skimage.color import deltaE_ciede2000, rgb2lab

from avviewer.analysis.follow_up import Percent, VesselChange
from avviewer.gui.compare.visits.change_colors import NEUTRAL, change_color
from avviewer.gui.shell.toolbar import Workspace
from avviewer.gui.widgets.painting.trend import trend_rows
from avviewer.measure.reference import shipped_reference
from avviewer.measure.wording import headline
from avviewer.study.settings import Assistance
from avviewer.study.study import Study
from avviewer.vessels.modality import Modality
from avviewer.vessels.reading import State
from avviewer.vessels.segment import Label
from avviewer.workflows.review.chart import chart_of
from avviewer.workflows.review.follow_up import FollowUp
from avviewer.workflows.review.worklist import add_photo
from avviewer.workflows.rules.grading import Rules, set_rules
from tests.gui.driver import LEFT
from tests.visits import SHIFT, moved, propose


@pytest.fixture
def visits(app, tmp_path, fundus, proposal):
    """A left eye, the same with narrower arteries, a mix-up and an ungradable photo; and one photo of a right eye."""
    photos = {
        "visit 1": (fundus, proposal),
        "visit 2": (np.roll(fundus, SHIFT, (1, 0)), moved(proposal, arteries=0.85)),
        "visit 3": (fundus[::16, ::16], moved(proposal, mirrored=True)),
        "visit 4": (fundus[::17, ::17], replace(proposal, flaw="It is too dark.")),
        "right": (fundus[::18, ::18], proposal),
    }
    with Study(tmp_path / "visits.avstudy", create=True) as study:
        for visit, (rgb, vessels) in photos.items():
            Image.fromarray(rgb).save(path := tmp_path / f"{visit}.bmp")
            propose(study, add_photo(study, path), vessels, visit, eye="OD" if visit == "right" else "OS")
    app.drop(study.path)
    app.wait_for_review()
    return app


def in_comparison(app, look, failures):
    window = QApplication.activeModalWidget()
    try:
        window.activateWindow()
        QTest.mouseClick(bar := window.tabs.tabBar(), LEFT, pos=bar.tabRect(1).center())
        app.wait(lambda: window.isActiveWindow() and window.change.visits.points)
        look(window.change)
    except BaseException as error:
        failures.append(error)
    window.reject()


def compare(app, look):
    """Press F3, and call `look` with the page once it shows a pair."""
    failures = []
    QTimer.singleShot(0, partial(in_comparison, app, look, failures))
    app.press("F3")
    app.activate()
    if failures:
        raise failures[0]


def test_two_visits_are_aligned_measured_flickered_and_plotted(visits, tmp_path, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "change.pdf"), ""))

    def look(page):
        photos, panel, (left, right) = page.photos, page.panel, page.photos.panes

        def choose(box, key, words):
            QTest.keyClick(box, key)
            visits.wait(lambda: words in panel.verdict.text())

        assert "Check the patient code" in panel.verdict.text()
        assert not photos.flicker.isEnabled()
        assert not page.report.isEnabled()
        assert not panel.table.isVisible()
        QTest.mouseClick(page.visits.plot.view.viewport(), LEFT, pos=page.visits.plot.position_of(1, 0))
        visits.wait(panel.table.isVisible)
        assert "visit 2\nArteries −15.0%" in page.visits.plot.values.text()
        assert panel.verdict.text().startswith("The arteries are narrower and the AVR is lower, by more than the noise")
        assert [figure.text() for figure, _ in panel.rows.values()] == ["−15.0%", "0.0%", "−15.0%"]
        colored = {each.vessel.label for each in left.vessels if change_color(each.vessel) != NEUTRAL}
        assert colored == {Label.ARTERY}
        assert panel.verdict.text().endswith("colored.")
        reviews = [pane.picture.visit.review for pane in (left, right)]
        ratios = tuple(headline(each.calibers) for each in reviews)
        assert panel.ratios.text() == "First photo: {}\nLater photo: {}".format(*ratios)
        assert panel.table.item(0, 1).text() == f"{reviews[0].calibers.of(Label.ARTERY)[0].width:.1f} px"
        last, folded = panel.table.rowCount() - 1, left.grab().toImage()
        assert panel.table.isRowHidden(last)
        QTest.mouseClick(panel.twigs, LEFT, pos=QPoint(6, panel.twigs.height() // 2))
        assert (panel.table.isRowHidden(last), panel.table.item(last, 3).text()) == (False, "–")
        assert left.grab().toImage() != folded
        first, second = (pane.picture.pyramid.rgb[100:700, 100:700].astype(int) for pane in (left, right))
        assert np.abs(first - second).mean() < 0.5

        whole = left.viewport.zoom
        assert panel.table.item(0, 0).text() == "A1"
        QTest.mouseClick(panel.table.viewport(), LEFT, pos=QPoint(9, 5))
        assert right.picked.name == "A1"
        QTest.mousePress(right, LEFT, pos=QPoint(50, 50))
        QTest.mouseMove(right, QPoint(90, 70))
        QTest.mouseRelease(right, LEFT, pos=QPoint(90, 70))
        assert (left.viewport.x, left.viewport.zoom) == (right.viewport.x, right.viewport.zoom)
        assert left.viewport.zoom > whole
        visits.press("F")
        assert (photos.headings[0].text(), right.isVisible()) == ("visit 2 · visit 2.bmp", False)
        visits.wait(lambda: photos.headings[0].text().startswith("visit 1"))
        visits.press("F")
        assert right.isVisible()
        visits.press("Ctrl+P")
        (sheet,) = PdfReader(tmp_path / "change.pdf").pages
        text = " ".join(sheet.extract_text().split())
        first_row = " ".join(panel.table.item(0, column).text() for column in range(4))
        wanted = ("Left eye (OS)", "visit 2.bmp", "Arteries −15.0%", panel.verdict.text(), first_row)
        wanted += (*ratios, "is research software")
        assert [each for each in wanted if each not in text] == []

        choose(page.later, Qt.Key.Key_End, "visit 4.bmp is ungradable. It is too dark.")
        (tmp_path / "visit 2.bmp").unlink()
        QTest.keyClick(page.later, Qt.Key.Key_Up)
        choose(page.later, Qt.Key.Key_Up, "narrower")
        assert "is missing" in right.picture.problem
        choose(page.eye, Qt.Key.Key_Up, "only one photo")
        QTest.mouseClick(photos.openers[0], LEFT)

    visits.choose_job(list(Workspace).index(Workspace.GRADERS))
    compare(visits, look)
    assert (visits.session.entry.name, visits.window.toolbar.job) == ("right.bmp", Workspace.REVIEW)


def test_the_first_pair_is_of_one_modality(app, tmp_path, fundus, proposal):
    with Study(tmp_path / "visits.avstudy", create=True) as study:
        for number, modality in enumerate([Modality.COLOR, Modality.INFRARED] * 2, 1):
            Image.fromarray(np.roll(fundus, number, 0)).save(path := tmp_path / f"visit {number}.bmp")
            propose(study, add_photo(study, path), replace(proposal, modality=modality), path.stem, eye="OS")
    app.drop(study.path)
    app.wait_for_review()

    def look(page):
        assert (page.baseline.currentText(), page.later.currentText()) == ("visit 1", "visit 3")
        assert page.report.isEnabled()

    compare(app, look)
    catalog = app.session.catalog
    follow_up = FollowUp(catalog.study, catalog.proposer, list(catalog.entries.values()))
    (eye,) = (chart := chart_of(follow_up, shipped_reference())).eyes
    assert trend_rows(chart, eye)[1][0] == "visit 2: infrared"
    assert eye.since_last_visit(follow_up).title.startswith("visit 2")


@pytest.mark.parametrize(
    "sight",  # protanopia and deuteranopia, on linear RGB (Machado, Oliveira and Fernandes 2009)
    [
        [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
        [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    ],
)
def test_narrower_wider_and_unchanged_are_told_apart_with_color_blindness(sight):
    def seen(*percents):
        changes = (Percent(each, each - 1, each + 1) for each in percents)
        vessels = (VesselChange(Label.VEIN, {}, {}, 9, 2, each, twig=False) for each in changes)
        colors = np.array([change_color(each).getRgbF()[:3] for each in vessels])
        return rgb2lab((colors**2.2 @ np.transpose(sight)).clip(0, 1) ** (1 / 2.2))

    for one, other in combinations([seen(-2, -20, -40), seen(0), seen(2, 20, 40)], 2):
        assert min(deltaE_ciede2000(*pair) for pair in product(one, other)) > 20


def test_a_masked_round_hides_the_change_or_the_visits(visits):
    catalog = visits.session.catalog
    set_rules(catalog.study, Rules(True, Assistance.VESSELS))
    catalog.reload()

    def look(page):
        assert "hidden in an unassisted round" in page.panel.verdict.text()
        assert [page.visits.isVisible(), page.panel.table.isVisible()] == [False, False]

    compare(visits, look)
    assert not visits.window.commands["whole_map"].isEnabled()
    set_rules(catalog.study, Rules(True, repeat_share=0.2))
    catalog.reload()
    visits.press("F3")
    assert "hidden in a round with repeats" in visits.banner


def test_the_next_visit_comes_with_the_correction_and_asks_about_it(visits):
    session, panel = visits.session, visits.window.panel
    segment = max(session.review.calibers.of(Label.ARTERY)[0].segments, key=lambda each: each.shape.length)
    visits.click(segment)
    session.finish(State.CHECKED)
    visits.wait_for_review()
    assert visits.vessels.segments[segment.id].label is Label.VEIN
    assert "from the reading of visit 1" in panel.origin.text()
    visits.wait(lambda: session.entry.avr == pytest.approx(session.review.calibers.ratio.avr))
    visits.press("Return")
    assert "The earlier reading has a vein here, and the model now sees an artery." in panel.advice.text()
    assert session.review.state is State.NEW


def test_visits_without_an_order_get_no_change_until_the_user_sets_it(visits):
    study, found = visits.session.catalog.study, []
    study.photos.remove([3, 4, 5])
    for photo, name in ((1, "undilated"), (2, "dilated")):
        study.photos.describe([photo], {"visit": name})
    visits.session.reload_details()

    def move_the_first_down():
        form = QApplication.activeModalWidget()
        buttons = {each.text(): each for each in form.findChildren(QPushButton)}
        for text in ("Later", "OK"):
            QTest.mouseClick(buttons[text], LEFT)

    def look(page):
        found.append((page.baseline.currentText(), page.panel.verdict.text(), page.report.isEnabled()))
        if len(found) == 1:
            QTimer.singleShot(0, move_the_first_down)
            QTest.mouseClick(page.set_order, LEFT)
            QTimer.singleShot(0, partial(in_comparison, visits, look, []))
        else:
            found.append(page.photos.pair.comparison.arteries.value)

    compare(visits, look)
    (_, why, could_report), (first, _, can_report), change = found
    assert ("state no order" in why, could_report, can_report) == (True, False, True)
    assert (first, change) == ("undilated", pytest.approx(-15, abs=2))
