"""One key or gesture does one thing."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from avviewer.gui.shell.toolbar import Workspace
from avviewer.gui.tools import ruler
from avviewer.gui.widgets import typing_guard
from avviewer.photo.find import find_photos
from avviewer.vessels.reading import State
from avviewer.vessels.segment import Label
from tests.gui.driver import LEFT


def test_a_label_key_only_chooses_its_tool(doubtful):
    (segment,) = doubtful.longest(1)
    doubtful.hover(doubtful.middle(segment))
    doubtful.press(*"AVUX")
    assert (doubtful.session.review.state, doubtful.window.commands["not_vessel"].isChecked()) == (State.NEW, True)
    doubtful.click(segment)
    assert doubtful.vessels.segments[segment.id].label is Label.NOT_VESSEL


def test_on_the_keyboards_cursor_a_label_key_only_labels_and_a_button_only_chooses(doubtful):
    doubtful.press("Shift+Up")
    QTest.mouseClick(doubtful.window.toolbar.widgetForAction(doubtful.window.commands["undecided"]), LEFT)
    assert doubtful.session.review.state is State.NEW
    doubtful.press("X")
    assert doubtful.canvas.keyboard.segment.label is Label.NOT_VESSEL
    assert doubtful.window.commands["undecided"].isChecked()


def test_where_no_tool_is_shown_nothing_edits(doubtful):
    (segment,) = doubtful.longest(1)
    doubtful.choose_job(list(Workspace).index(Workspace.GRADERS))
    doubtful.click(segment)
    doubtful.drag(*segment.shape.centerline[[0, -1]])
    doubtful.hover(doubtful.middle(segment))
    doubtful.press("B", "T")
    assert doubtful.session.review.state is State.NEW
    doubtful.choose_job(list(Workspace).index(Workspace.REVIEW))
    doubtful.click(segment)
    assert doubtful.vessels.segments[segment.id].label is segment.label.opposite


@pytest.mark.parametrize("finished", [False, True])
def test_the_ruler_gives_a_distance_by_a_drag_or_two_clicks_and_changes_nothing(doubtful, monkeypatch, finished):
    captions = []
    monkeypatch.setattr(
        ruler, "draw_caliper", lambda *given: captions.append(given[-1].removesuffix(" · Enter keeps it"))
    )
    if finished:
        doubtful.press("Return", "Return", "0")
    state, ends = doubtful.session.review.state, doubtful.longest(1)[0].shape.centerline[[0, -1]]
    doubtful.choose_tool("ruler")
    doubtful.drag(*ends)
    dragged = captions[-1]
    for end in ends:
        QTest.mouseClick(doubtful.canvas, LEFT, pos=doubtful.screen(end))
    doubtful.canvas.repaint()
    assert float(dragged.split()[0]) == pytest.approx(np.hypot(*(ends[1] - ends[0])), abs=3)
    assert (captions[-1], doubtful.session.review.state, doubtful.session.review.next_undo) == (dragged, state, None)


def test_accepting_stops_at_the_open_question_as_checking_does(doubtful):
    doubtful.press("M")
    assert (doubtful.session.review.state, bool(doubtful.window.attention.question)) == (State.NEW, True)
    doubtful.answer("M", "Cancel")
    assert doubtful.session.review.state is State.NEW
    doubtful.answer("M", "Accept")
    assert doubtful.session.review.state is State.ACCEPTED


def test_our_own_report_among_the_photos_is_not_taken_for_one(doubtful, tmp_path):
    doubtful.answer("Ctrl+P", text=tmp_path / "report.pdf")
    doubtful.wait_for_jobs()
    assert ((tmp_path / "report.pdf").exists(), find_photos([tmp_path])) == (True, [tmp_path / "photo.png"])


def test_a_word_typed_outside_its_box_signs_nothing_off_but_a_key_after_a_pause_does(doubtful, monkeypatch):
    review, handle = doubtful.session.review, doubtful.window.windowHandle()
    doubtful.hover(doubtful.middle(*doubtful.longest(1)))
    monkeypatch.setattr(typing_guard, "_LEAST_PAUSE_MS", 600_000)
    for key in [*"1mtb", Qt.Key.Key_Return, Qt.Key.Key_Return]:
        QTest.keyClick(handle, key)
    assert (review.state, doubtful.window.attention.warned) == (State.NEW, False)
    assert "taken for typing" in doubtful.window.banner.message.text
    monkeypatch.setattr(typing_guard, "_LEAST_PAUSE_MS", 0)
    QTest.keyClick(handle, "t")
    assert review.state is State.IN_PROGRESS
