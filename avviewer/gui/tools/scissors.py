"""Part what is drawn as one vessel."""

import numpy as np
from PySide6.QtCore import QLineF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from avviewer.editing.reshaping import Split
from avviewer.graph.ties import Cut
from avviewer.graph.trees import trees_of
from avviewer.gui.tools.tool import Gesture, Tool
from avviewer.gui.widgets.keys import SHIFT
from avviewer.gui.widgets.painting.marks import draw_caption, draw_highlight
from avviewer.gui.widgets.theme import WARNING

_AT_FORK = 20  # screen units from a branch's start: about twice what a click may miss by
_MOST_OF_BRANCH = 1 / 3  # so that the middle of a short one can still be split
_TICK = 11  # screen units to each side of the vessel


class ScissorsTool(Tool):
    hint = f"Click: split the segment · {SHIFT}-click: cut it from its trunk"

    def edit(self, gesture: Gesture) -> Split | Cut | None:
        if (first := gesture.segment_at(0)) is None or gesture.is_drag:
            return None
        segment = gesture.vessels.segments[first]
        start = segment.shape.centerline[0 if trees_of(gesture.vessels).runs_outward(segment.id) else -1]
        reach = min(_AT_FORK / gesture.viewport.zoom, _MOST_OF_BRANCH * segment.shape.length)
        has_trunk = trees_of(gesture.vessels).parents[first] is not None
        at_fork = has_trunk and np.hypot(*(gesture.path[0] - start)) <= reach
        if at_fork or gesture.modifiers & Qt.KeyboardModifier.ShiftModifier:
            return Cut(first) if has_trunk else None
        return Split(first, gesture.path[0])

    def preview(self, painter: QPainter, gesture: Gesture) -> None:
        vessels, viewport = gesture.vessels, gesture.viewport
        stays, moves, words = [], [], ""
        match self.edit(gesture):
            case Split(key, _):
                stays, words = [key], "Split the segment here"
                _draw_tick(painter, gesture, key)
            case Cut(key):
                stays, moves, words = (
                    trees_of(vessels).tree(key),
                    trees_of(vessels).downstream(key),
                    "Cut this branch from its trunk",
                )
        draw_highlight(painter, viewport, vessels, stays, QColor("white"))
        draw_highlight(painter, viewport, vessels, moves, QColor(WARNING))
        if words:
            draw_caption(painter, viewport, gesture.path[-1], words)


def _draw_tick(painter: QPainter, gesture: Gesture, key: int) -> None:
    """Across the vessel, where it would be split."""
    shape = gesture.vessels.segments[key].shape
    at = np.hypot(*(shape.centerline - gesture.path[0]).T).argmin()
    across = shape.normals[at] * (_TICK + shape.width * gesture.viewport.zoom / 2)
    middle = gesture.viewport.to_screen(shape.centerline[at])
    painter.setPen(QPen(QColor(WARNING), 2))
    painter.drawLine(QLineF(*(middle - across), *(middle + across)))
