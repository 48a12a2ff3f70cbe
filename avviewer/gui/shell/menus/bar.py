"""The menu bar."""

from PySide6.QtWidgets import QMenu

from avviewer.gui.review.sign_actions import add_sign_actions
from avviewer.gui.shell.menus import edit, file, graders, help, model, review, tools, view
from avviewer.gui.shell.menus.parts import Parts


def build_menus(parts: Parts) -> QMenu:
    """Fills the window's menu bar and `parts.actions`. Returns the View menu, which the toolbar also offers."""
    bar = parts.window.menuBar()
    file.fill(bar.addMenu("&File"), parts)
    edit.fill(bar.addMenu("&Edit"), parts)
    tools.fill(bar.addMenu("&Tools"), parts)
    view.fill(view_menu := bar.addMenu("&View"), parts)
    review.fill(bar.addMenu("&Review"), parts)
    add_sign_actions(bar.addMenu("&Signs"), parts.actions, parts.canvas, parts.attention)
    graders.fill(bar.addMenu("&Graders"), parts)
    model.fill(bar.addMenu("&Model"), parts)
    help.fill(bar.addMenu("&Help"), parts)
    parts.actions["swap"].setChecked(True)
    return view_menu
