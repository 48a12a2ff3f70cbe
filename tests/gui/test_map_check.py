from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from avviewer.drawing.look import Style
from avviewer.vessels.disc import Disc
from avviewer.vessels.edits import Relabel
from avviewer.vessels.reading import State
from avviewer.vessels.segment import Label, Segment, Shape
from avviewer.vessels.strokes import Stroke
from avviewer.vessels.vessel_map import VesselMap
from avviewer.workflows.review.map_check import Topic, items_of, still_open
from tests.drawn import star
from tests.gui.conftest import open_proposed
from tests.gui.driver import LEFT

A, V, SIZE = Label.ARTERY, Label.VEIN, (600, 600)


def ray(key, label, degrees, start, stop, sure=0.999):
    line = 300 + np.arange(start, stop + 1, 2)[:, None] * (np.cos(np.radians(degrees)), np.sin(np.radians(degrees)))
    widths, walls = np.full(len(line), 5, np.float32), np.full(line.shape, np.nan, np.float32)
    shape = Shape(line.astype(np.float32), widths, Stroke(line, widths / 2).pixels(SIZE), walls)
    return Segment(key, shape, label, sure if label is A else 1 - sure)


@pytest.fixture(scope="module")
def faulty():
    """Around the disc: a gap, a change of label, a stray vessel, a doubtful one and a sure one."""
    segments = [ray(0, A, 0, 20, 130), ray(1, A, 0, 142, 250), ray(2, V, 50, 20, 150), ray(3, A, 50, 150, 250)]
    segments += [ray(4, V, 100, 150, 250), ray(5, V, 150, 20, 250, sure=0.6), ray(6, A, 320, 20, 250)]
    field = 300 + 294 * np.column_stack([np.cos(turn := np.arange(0, 6.28, 0.1)), np.sin(turn)])
    return VesselMap(SIZE, field, {}, Disc(300, 300, 80), "drawn").with_segments(segments)


def open_counts(vessels):
    """Of faults, doubts and loose pieces."""
    return [int(each.rstrip(".").split()[-1]) for each in still_open(vessels, with_list=True)]


def answered(vessels, topic, text):
    item = next(each for each in items_of(vessels) if each.topic is topic and {0, 1} & {*each.flipped})
    return next(each for each in item.answers if each.text == text).edit.change(vessels).applied_to(vessels)


def test_a_closed_gap_vouches_for_no_label_and_changes_with_its_vessel(faulty):
    closed = answered(faulty, Topic.GAP, "It goes on")
    (bridge,) = closed.segments.keys() - faulty.segments.keys()
    assert not closed.segments[bridge].vouched
    assert answered(closed, Topic.TREE, "No, vein").segments[bridge].label is V


@pytest.mark.parametrize("text", ["No, vein", "Not a vessel", "Can't tell"])
def test_no_answer_about_a_tree_changes_what_has_been_judged(faulty, text):
    closed = answered(faulty, Topic.GAP, "It goes on")
    vessels = answered(Relabel({0: A}).change(closed).applied_to(closed), Topic.TREE, text)
    assert [vessels.segments[key].label is A for key in (0, 1)] == [True, False]


def test_typed_letters_answer_only_once(app, tmp_path, faulty):
    open_proposed(app, tmp_path, star([], size=600)[0], faulty)
    app.press("W")
    QTest.qWait(250)
    for key, pause_ms in (("a", 300), ("a", 20), ("v", 20)):
        QTest.keyClick(app.window.windowHandle(), key, delay=pause_ms)
    app.press("Ctrl+Z")
    assert ("typing" in app.banner, app.session.review.next_undo) == (True, None)


def test_the_worst_comes_first_and_the_trees_last(faulty):
    items = items_of(faulty)
    assert (items[0].topic, items[0].shown) == (Topic.DOUBT, (5,))
    assert {each.topic for each in items[1:4]} == {Topic.GAP, Topic.CHANGE, Topic.LOOSE}
    assert {each.topic for each in items[4:]} == {Topic.TREE}


@pytest.mark.parametrize("choice", range(4))
def test_any_answer_settles_its_item_and_the_list_comes_to_an_end(faulty, choice):
    vessels, asked = faulty, []
    while items := items_of(vessels):
        assert items[0].identity not in asked
        asked.append(items[0].identity)
        answers = [each for each in items[0].answers if each.edit]
        answer = answers[choice % len(answers)]
        vessels = answer.edit.change(vessels).applied_to(vessels)
    assert 4 <= len(asked) <= 14
    assert not items_of(replace(vessels, segments={}, disc=None))


def test_a_piece_that_leads_nowhere_is_listed_until_it_is_drawn_on_or_left(app, tmp_path, faulty):
    open_proposed(app, tmp_path, star([], size=600)[0], faulty)
    attention, at_first = app.window.attention, open_counts(faulty)

    def ask_about_it():
        attention.ask(next(each for each in attention.items if each.topic in (Topic.LOOSE, Topic.ORIGIN)))

    app.press("W")
    ask_about_it()
    app.press("V")
    assert open_counts(app.vessels) == at_first == [3, 1, 2]
    ask_about_it()
    app.press("F")
    assert open_counts(app.vessels) == [2, 1, 2]
    assert still_open(app.vessels, with_list=False) == still_open(app.vessels, with_list=True)[-1:]
    app.press("Ctrl+Z")
    ask_about_it()
    app.press("C", "0")
    app.drag((295, 330), modifiers=Qt.KeyboardModifier.ShiftModifier)
    app.press("Return")
    assert open_counts(app.vessels) == [2, 1, 1]


def test_the_list_shrinks_with_each_key_is_remembered_and_leads_to_whole_trees(app, tmp_path, faulty):
    open_proposed(app, tmp_path, star([], size=600)[0], faulty)
    attention, checks = app.window.attention, app.window.panel.checks
    app.press("W")
    keys = {Topic.DOUBT: "A", Topic.LOOSE: "X", Topic.CHANGE: "V", Topic.GAP: "C"}
    for left in range(4, 0, -1):
        app.wait(lambda left=left: checks.heading.text().startswith(f"To check: {left} "))
        app.canvas.repaint()
        app.press(keys.pop(attention.question.topic))
    assert [app.vessels.segments[key].label for key in (3, 4, 5)] == [V, Label.NOT_VESSEL, A]
    assert app.window.commands["swap"].isChecked()  # the keys answered, and chose no tool
    app.restart()
    app.press("W")
    while tree := app.window.attention.question:
        assert tree.topic is Topic.TREE
        app.canvas.repaint()
        app.press(tree.label[0].upper())
    app.wait(lambda: "Nothing is left" in app.window.panel.checks.heading.text())
    assert all(each.vouched for each in app.vessels.segments.values())
    assert not still_open(app.vessels, with_list=True)


def test_a_click_in_the_list_asks_that_item_and_accept_says_what_is_open(app, tmp_path, faulty):
    open_proposed(app, tmp_path, star([], size=600)[0], faulty)
    checks, said = app.window.panel.checks, []
    app.choose_job(1)
    app.wait(lambda: checks.listed)
    QTest.mouseClick(checks.table.viewport(), LEFT, pos=checks.table.visualItemRect(checks.table.item(2, 0)).center())
    assert app.window.attention.question is items_of(app.vessels)[2]

    app.press("F", "V")  # only the keys on the buttons answer
    assert app.window.attention.question is items_of(app.vessels)[2]
    app.press("Ctrl+Z")

    def read():
        said.append((dialog := QApplication.activeModalWidget()).informativeText() + dialog.text())
        dialog.reject()

    app.press("Return")  # it finishes the Pen's strokes, and so must not finish the photo
    QTimer.singleShot(0, read)
    app.press("M")
    assert "still lists: 3." in said[0]
    assert app.session.review.state is State.IN_PROGRESS


def test_draw_has_a_thin_overlay_without_the_avr_and_review_gets_its_own_look_back(doubtful):
    app, look = doubtful, doubtful.canvas.look
    app.choose_job(1)
    assert (app.canvas.look.style, app.canvas.look.measures) == (Style.OUTLINE, False)
    assert not app.window.panel.measures.isVisible()
    app.press("L")
    assert app.canvas.look.view.even
    app.press("L")
    app.restart()
    assert app.canvas.look == look
    app.session.catalog.study.settings.in_round = True
    app.restart()
    assert app.window.panel.advice.text().startswith("The whole map counts in a round.")
