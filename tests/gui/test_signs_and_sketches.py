from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtTest import QTest

from avviewer.analysis.row import measured_row
from avviewer.editing.marking import agreed_signs
from avviewer.measure.more.regions import RegionName
from avviewer.measure.scale import Scale
from avviewer.study.codec import decode_map, encode_map
from avviewer.vessels.signs import Mark, Sign, Signs
from avviewer.workflows.migration.fitting import fitted_steps
from tests.analysis.test_more_measures import SIZE, A, V, drawn, line, ray
from tests.gui.conftest import open_proposed
from tests.gui.driver import LEFT, PLAIN

CROSSINGS = [(700, 500), (850, 500)]


@pytest.fixture
def crossed(app, tmp_path):
    veins = [(V, 12, line(complex(x, 560), complex(x, 200))) for x, _ in CROSSINGS]
    vessels = drawn((A, 10, ray(0)), (A, 10, ray(-50)), *veins)
    return open_proposed(app, tmp_path, np.full((SIZE, SIZE, 3), (180, 90, 50), np.uint8), vessels)


def counts(app):
    row = measured_row(app.vessels, app.session.review.calibers, Scale())
    return row.get("nicking"), row.get("focal_narrowing")


def test_stepping_through_the_crossings_marks_nicking_and_says_that_someone_looked(crossed):
    app = crossed
    assert counts(app) == (None, None)
    app.press("Shift+N", "Shift+N", "Shift+J", "Shift+N", "Shift+V")
    assert (app.canvas.viewport.x, app.canvas.viewport.y) == pytest.approx(CROSSINGS[1], abs=1)
    assert app.vessels.signs.marks[0].place == pytest.approx(complex(*CROSSINGS[1]), abs=1)
    app.press("Shift+V")
    assert counts(app) == (None, None)
    app.press("Shift+N")
    assert (counts(app), app.canvas.tour.place) == ((0, None), None)
    app.press("Ctrl+Z", "Ctrl+Z")
    app.restart()
    assert counts(app) == (1, None)


def test_a_click_marks_a_vessel_and_the_marks_follow_a_resized_photo(crossed):
    app = crossed
    app.press("Shift+O")
    for point in [(702, 300), (300, 300), (850, 250), (850, 252)]:
        QTest.mouseClick(app.canvas, LEFT, PLAIN, app.screen(point))
    app.press("Ctrl+Alt+I")
    assert counts(app) == (0, 1)
    (mark,) = app.vessels.signs.marks
    assert mark.place == pytest.approx(700 + 300j, abs=2)
    from_larger = encode_map(replace(app.vessels, size=(2 * SIZE, 2 * SIZE)))
    (fitted,) = fitted_steps(app.session.catalog.study, app.session.key.photo, [from_larger])
    assert decode_map(fitted).signs.marks[0].place == pytest.approx(mark.place / 2, abs=0.5)


def test_a_reference_keeps_the_marks_that_both_graders_set_or_that_only_one_looked_for():
    both, one, narrowing = Mark(Sign.NICKING, 700, 500), Mark(Sign.NICKING, 850, 500), Mark(Sign.FOCAL_NARROWING, 9, 9)
    first, second = (replace(drawn(), signs=Signs(each)) for each in ((both, one), (both._replace(x=705), narrowing)))
    assert agreed_signs(first, second).marks == (both, narrowing)


def test_each_measure_is_drawn_when_it_is_picked_and_only_while_its_tab_is_open(crossed):
    app, measures = crossed, crossed.window.panel.measures
    bar, table, bare = measures.tabs.tabBar(), measures.more.table, crossed.picture()
    assert table.rowCount() == 0
    QTest.mouseClick(bar, LEFT, PLAIN, bar.tabRect(1).center())
    drawings = {}
    for region in (0, 1 + list(RegionName).index(RegionName.POLE)):
        measures.more.region.setCurrentIndex(region)
        for row in range(table.rowCount()):
            table.scrollToItem(item := table.item(row, 0))
            QTest.mouseClick(table.viewport(), LEFT, PLAIN, table.visualItemRect(item).center())
            drawings[region, item.text()] = app.canvas.sketch
    assert all(sketch.caption for sketch in drawings.values())
    assert [place for place, _ in drawings[1, "Crossings"].spots] == pytest.approx([700 + 500j], abs=1)
    assert app.picture() != bare
    QTest.mouseClick(bar, LEFT, PLAIN, bar.tabRect(0).center())
    assert app.picture() == bare
