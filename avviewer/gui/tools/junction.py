"""Mend a tree: cut a wrong junction, or join two vessels."""

from PySide6.QtGui import QColor, QPainter

from avviewer.gui.tools.tool import Gesture, Tool, draw_path
from avviewer.gui.widgets.marks import draw_highlight
from avviewer.gui.widgets.theme import WARNING
from avviewer.vessels.edits import Cut, Join


class JunctionTool(Tool):
    hint = "Click a branch to cut it from its trunk · drag from a branch to its true trunk to join them"

    def edit(self, gesture: Gesture) -> Cut | Join | None:
        branch, trunk = gesture.segment_at(0), gesture.segment_at(-1)
        if branch is None or (gesture.is_drag and trunk in (None, branch)):
            return None
        return Join(branch, trunk) if gesture.is_drag and trunk is not None else Cut(branch)

    def preview(self, painter: QPainter, gesture: Gesture) -> None:
        vessels, viewport = gesture.vessels, gesture.viewport
        if (trunk := gesture.segment_at(-1)) is not None:
            draw_highlight(painter, viewport, vessels, vessels.tree(trunk), QColor("white"))
        if (branch := gesture.segment_at(0)) is not None:
            draw_highlight(painter, viewport, vessels, vessels.downstream(branch), QColor(WARNING))
        if gesture.is_drag:
            draw_path(painter, gesture, gesture.path[[0, -1]])
