"""The keys that move the keyboard's cursor from segment to segment."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu

from avviewer.graph.stepping import along_trees, next_tree, toward, trunk_of
from avviewer.gui.canvas.segment_cursor import Step
from avviewer.gui.shell.menus.parts import Parts

_STEPS: tuple[tuple[str, str, str, Step], ...] = (
    ("left", "Segment to the left", "Shift+Left", partial(toward, direction=-1)),
    ("right", "Segment to the right", "Shift+Right", partial(toward, direction=1)),
    ("up", "Segment above", "Shift+Up", partial(toward, direction=-1j)),
    ("down", "Segment below", "Shift+Down", partial(toward, direction=1j)),
    ("next", "On along the tree", "Ctrl+Right", partial(along_trees, step=1)),
    ("back", "Back along the tree", "Ctrl+Left", partial(along_trees, step=-1)),
    ("trunk", "Toward the disc", "Ctrl+Up", trunk_of),
    ("tree", "Next tree", "Ctrl+Down", next_tree),
)


def fill(menu: QMenu, parts: Parts) -> None:
    for name, text, key, step in _STEPS:
        action = parts.actions.add(
            menu,
            f"cursor_{name}",
            text,
            key,
            "Outline a segment, on which A, V, U, X, B and T then act",
            partial(parts.canvas.move_cursor, step),
            lambda: parts.session.review,
        )
        action.setAutoRepeat(True)
        # In the list of photos, these keys extend the selection.
        action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        parts.canvas.addAction(action)
