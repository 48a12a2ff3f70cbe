from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from avviewer.graph.ties import Cut, Join
from avviewer.graph.trees import trees_of
from avviewer.vessels.label_image import flags_of
from tests.analysis.test_mending import SIZE, A, V, drawn, vessel
from tests.gui.conftest import open_proposed
from tests.gui.driver import LEFT


def test_the_place_of_a_click_and_the_ends_of_a_drag_say_what_is_cut_or_joined(app, tmp_path):
    vessels = drawn(
        vessel(0, A, (30, 200), (200, 200)),
        vessel(1, A, (200, 200), (370, 100)),
        vessel(2, A, (200, 200), (370, 300)),
        vessel(3, V, (30, 30), (190, 30)),
        vessel(4, V, (220, 30), (370, 30)),
    )
    open_proposed(app, tmp_path, np.full((*SIZE, 3), (200, 110, 60), np.uint8), replace(vessels, disc=None))
    for tool, path, title, count in (
        ("K", [(285, 150)], "split a segment", 6),
        ("J", [(283, 151), (330, 124)], "merge two segments", 5),
        ("K", [(209, 206)], "cut a branch from its trunk", 5),
        ("J", [(285, 250)], "cut a branch from its trunk", 5),
        ("J", [(200, 200), (100, 200)], "join a branch to a trunk", 5),
        ("J", [(190, 30), (222, 30)], "draw vein", 6),
    ):
        app.press(*[tool] if not app.window.commands["shape"].isChecked() or tool == "K" else [])
        app.hover(path[0])
        app.canvas.repaint()
        app.drag(*path)
        assert (app.session.review.next_undo.title, len(app.vessels.segments)) == (title, count)
    assert trees_of(app.vessels).children[0] == [1, 2]
    assert flags_of(app.vessels)[30, 40:360].all()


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


@pytest.fixture
def straight(app, tmp_path):
    vessels = drawn(vessel(0, A, (40, 200), (360, 200)))
    return open_proposed(app, tmp_path, np.full((*SIZE, 3), (200, 110, 60), np.uint8), replace(vessels, disc=None))


def test_handles_move_a_course_smooth_it_again_and_shorten_it(straight):
    app, before = straight, flags_of(straight.vessels)
    app.press("J")
    app.drag((200, 200), (200, 190), (200, 180))
    moved = flags_of(app.vessels)
    assert (moved[180, 200] > 0, moved[200, 200] > 0) == (True, False)
    assert np.array_equal(moved[:, :130], before[:, :130])
    app.drag((200, 180), modifiers=Qt.KeyboardModifier.ControlModifier)
    assert (flags_of(app.vessels)[180, 200] > 0, flags_of(app.vessels)[200, 200] > 0) == (False, True)
    app.drag((360, 200), (330, 201), (300, 201))
    assert flags_of(app.vessels)[200].nonzero()[0].max() == pytest.approx(300, abs=4)
    assert not app.vessels.segments[0].vouched


@pytest.mark.parametrize(("modifier", "far_width"), [("NoModifier", 6), ("ShiftModifier", 16)])
def test_a_square_sets_the_width_there_or_all_along(straight, modifier, far_width):
    app = straight
    app.press("J")
    app.drag((200, 200))
    outward = app.vessels.segments[0].shape.normals[0]
    square = (40, 200) + outward * (3 + 16 / app.canvas.viewport.zoom)
    app.drag(square, square + 2 * outward, square + 5 * outward, modifiers=Qt.KeyboardModifier[modifier])
    assert np.count_nonzero(flags_of(app.vessels)[:, [41, 300]], axis=0) == pytest.approx([16, far_width], abs=1.5)


def test_a_right_click_offers_what_can_be_done_and_a_right_drag_only_pans(straight):
    app, menu, right = straight, straight.window.vessel_menu, Qt.MouseButton.RightButton

    def choose(text):
        app.drag((200, 200), button=right)
        (action,) = (each for each in menu.actions() if each.text() == text)
        QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())
        app.activate()

    choose("Vein")
    assert app.vessels.segments[0].label is V
    choose("Draw on from here")
    app.drag((200, 300), modifiers=Qt.KeyboardModifier.ShiftModifier)
    app.press("Return")
    assert flags_of(app.vessels)[250, 200] == flags_of(app.vessels)[200, 100]
    app.press("Ctrl+Z")
    choose("Erase this segment")
    assert not app.vessels.segments
    app.press("Ctrl+Z")
    app.drag((200, 200), (230, 200), button=right)
    assert not menu.isVisible()
