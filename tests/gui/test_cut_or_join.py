from dataclasses import replace

import numpy as np

from avviewer.graph.ties import Cut, Join
from avviewer.graph.trees import trees_of
from tests.analysis.test_mending import SIZE, A, V, drawn, vessel
from tests.gui.conftest import open_proposed


def test_the_place_of_a_click_and_the_ends_of_a_drag_say_what_is_cut_or_joined(app, tmp_path):
    vessels = drawn(
        vessel(0, A, (30, 200), (200, 200)),
        vessel(1, A, (200, 200), (370, 100)),
        vessel(2, A, (200, 200), (370, 300)),
        vessel(3, V, (30, 30), (190, 30)),
        vessel(4, V, (196, 30), (370, 30)),
    )
    open_proposed(app, tmp_path, np.full((*SIZE, 3), (200, 110, 60), np.uint8), replace(vessels, disc=None))
    app.press("K")
    for path, title, count in (
        ([(285, 150)], "split a segment", 6),
        ([(250, 171), (330, 124)], "merge two segments", 5),
        ([(209, 206)], "cut a branch from its trunk", 5),
        ([(285, 250), (100, 200)], "join a branch to a trunk", 5),
        ([(100, 30), (300, 30)], "merge two segments", 4),
    ):
        app.hover(path[0])
        app.canvas.repaint()
        app.drag(*path)
        assert (app.session.review.next_undo.title, len(app.vessels.segments)) == (title, count)
    assert trees_of(app.vessels).children[0] == [1, 2]


def test_a_cut_and_a_join_stay_in_sight(app, tmp_path):
    vessels = drawn(
        vessel(0, A, (30, 200), (200, 200)), vessel(1, A, (200, 200), (370, 100)), vessel(2, A, (90, 330), (370, 330))
    )
    open_proposed(app, tmp_path, np.full((*SIZE, 3), (200, 110, 60), np.uint8), replace(vessels, disc=None))

    def is_white_near(*place):
        x, y = app.canvas.viewport.to_screen(np.array(place)).astype(int).tolist()
        picture = app.canvas.grab().toImage()
        return any(picture.pixelColor(x + dx, y + dy).lightness() > 240 for dx in range(-6, 7) for dy in range(-6, 7))

    assert not is_white_near(200, 200)
    assert not is_white_near(90, 265)
    app.session.apply(Cut(1))
    app.session.apply(Join(2, 0))
    assert is_white_near(200, 200)
    assert is_white_near(93, 265)
