from dataclasses import replace

import numpy as np
import pytest

from avviewer.vessels.disc import Disc
from avviewer.vessels.segment import Label, Segment, Shape
from avviewer.vessels.strokes import Stroke
from avviewer.vessels.vessel_map import VesselMap
from avviewer.workflows.review.walk import StopKind, stops_of
from tests.drawn import star
from tests.gui.conftest import open_proposed

A, V, SIZE = Label.ARTERY, Label.VEIN, (600, 600)


def ray(key, label, degrees, start, stop, sure=0.999):
    line = 300 + np.arange(start, stop + 1, 2)[:, None] * (np.cos(np.radians(degrees)), np.sin(np.radians(degrees)))
    widths, walls = np.full(len(line), 5, np.float32), np.full(line.shape, np.nan, np.float32)
    shape = Shape(line.astype(np.float32), widths, Stroke(line, widths / 2).pixels(SIZE), walls)
    return Segment(key, shape, label, sure if label is A else 1 - sure)


@pytest.fixture(scope="module")
def faulty():
    """Around the disc: a gap, a change of label, a stray vessel, a doubtful one, and two faint ones and a speck."""
    segments = [ray(0, A, 0, 20, 130), ray(1, A, 0, 142, 250), ray(2, V, 50, 20, 150), ray(3, A, 50, 150, 250)]
    segments += [ray(4, V, 100, 150, 250), ray(5, V, 150, 20, 250, sure=0.6), ray(6, A, 320, 20, 250)]
    faint = [ray(7, A, 200, 150, 250), ray(8, V, 250, 150, 250), ray(9, V, 285, 200, 212)]
    field = 300 + 294 * np.column_stack([np.cos(turn := np.arange(0, 6.28, 0.1)), np.sin(turn)])
    vessels = VesselMap(SIZE, field, {}, Disc(300, 300, 80), "drawn").with_segments(segments)
    return replace(vessels, suggestions={each.id: each for each in faint})


@pytest.mark.parametrize("choice", range(3))
def test_any_answer_settles_its_stop_and_the_walk_comes_to_an_end(faulty, choice):
    assert {each.kind for each in stops_of(faulty)} == set(StopKind)
    vessels = faulty
    for _ in range(6):
        answers = stops_of(vessels)[0].answers
        vessels = answers[choice % len(answers)].edit.change(vessels).applied_to(vessels)
    assert not stops_of(vessels)
    assert not stops_of(replace(vessels, segments={}, suggestions={}, disc=None))


def test_the_walk_goes_from_neighbor_to_neighbor_remembers_and_leads_to_accept(app, tmp_path, faulty):
    open_proposed(app, tmp_path, star([], size=600)[0], faulty)
    attention, panel, seen = app.window.attention, app.window.panel, []
    app.press("W")
    answers = {
        StopKind.DOUBT: "C",
        StopKind.STRAY: "Del",
        StopKind.CHANGE: "F",
        StopKind.GAP: "F",
        StopKind.SUGGESTION: "N",
    }
    while stop := attention.question:
        assert panel.advice.text().startswith(f"{6 - len(seen)} left.")
        app.canvas.repaint()
        seen.append(stop.kind)
        app.press(answers[stop.kind])
    assert seen == [
        StopKind.DOUBT,
        StopKind.STRAY,
        StopKind.CHANGE,
        StopKind.GAP,
        StopKind.SUGGESTION,
        StopKind.SUGGESTION,
    ]
    assert "but for 2 that you skipped" in panel.advice.text()
    app.restart()
    app.press("W", "F", "Del")
    assert [each.label for each in app.vessels.segments.values()].count(Label.NOT_VESSEL) == 2
    assert len(app.vessels.segments) == 9
    assert app.window.panel.advice.text().startswith("The walk is done.")
    assert "accept the map (M)" in app.window.panel.advice.text()

    app.session.catalog.study.settings.in_round = True
    app.restart()
    assert not app.window.attention.whole_map
    assert app.window.panel.advice.text().startswith("The whole map counts in a round.")
