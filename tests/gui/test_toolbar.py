import sys

import pytest
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QMenu, QWidget

from avviewer.gui.shell.toolbar import Workspace
from avviewer.gui.widgets.actions import Actions
from avviewer.vessels.segment import Label


def shows(action, color):
    image = action.icon().pixmap(22).toImage()
    return any(image.pixelColor(x, 11) == QColor(*color) for x in range(22))


def test_each_job_fits_and_follows_the_tool_and_undo_names_its_step(doubtful):
    app, toolbar, commands = doubtful, doubtful.window.toolbar, doubtful.window.commands
    offered = set()
    for index, job in enumerate(Workspace):
        app.choose_job(index)
        assert toolbar.job is job
        assert all(toolbar.widgetForAction(action).isVisible() for action in toolbar.actions())
        offered |= {action for action in toolbar.actions() if not action.icon().isNull()}
    assert offered >= {commands[name] for name in ("pen", "disc", "findings", "visits", "report", "adjudicate")}

    for key, job in (
        ("Shift+G", Workspace.DRAW),
        ("A", Workspace.DRAW),
        ("Shift+F", Workspace.REVIEW),
        ("Shift+X", Workspace.DRAW),
    ):
        app.press(key)
        assert toolbar.job is job
    assert (commands["brush"].isChecked(), app.window.strokes.settings.crossing) == (True, True)
    app.press("G", "]")
    assert (app.window.strokes.settings.crossing, app.window.strokes.size_label.text()) == (False, "14 px")
    app.choose_job(2)
    assert (toolbar.job, commands["swap"].actionGroup().checkedAction()) == (Workspace.GRADERS, None)

    usual = app.canvas.look.color(Label.ARTERY)
    assert shows(commands["artery"], usual)
    app.press("Ctrl+B")
    assert shows(commands["artery"], app.canvas.look.color(Label.ARTERY))
    assert not shows(commands["artery"], usual)

    app.choose_tool("undecided")
    app.click(app.longest(1)[0])
    app.press("Shift+D", "Ctrl+Z")
    app.restart()
    undo, redo = (app.window.commands[name] for name in ("undo", "redo"))
    assert (undo.text(), undo.iconText()) == ("Undo: label as undecided", "Undo")
    assert undo.toolTip().startswith("Undo: label as undecided (")
    assert redo.text() == "Redo: remove the disc"
    app.press("Ctrl+Z")
    assert (undo.text(), redo.text()) == ("Undo", "Redo: label as undecided")


@pytest.mark.parametrize(
    ("system", "keys"), [("win32", ["Ctrl+Del", "Ctrl+Backspace"]), ("darwin", ["Ctrl+Backspace", "Ctrl+Del"])]
)
def test_del_has_a_backspace_twin_which_a_mac_shows(qtbot, monkeypatch, system, keys):
    qtbot.addWidget(window := QWidget())
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", system)
        action = Actions(window, print).add(QMenu(window), "remove", "Remove", "Ctrl+Del", "Erase it", print)
    assert [key.toString() for key in action.shortcuts()] == keys
