"""Split and merge segments, and pick those whose edges are to move."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter

from avviewer.editing.reshaping import Merge, Split
from avviewer.gui.state.edges import EdgeControl
from avviewer.gui.tools.tool import Gesture, Tool, draw_path
from avviewer.gui.widgets.marks import draw_highlight
from avviewer.vessels.segment import SegmentId


class SplitTool(Tool):
    hint = "Click a segment to split it there · drag from one segment to the next to merge them"

    def preview(self, painter: QPainter, gesture: Gesture) -> None:
        touched = {key for at in (0, -1) if (key := gesture.segment_at(at)) is not None}
        draw_highlight(painter, gesture.viewport, gesture.vessels, touched, QColor("white"))
        if gesture.is_drag:
            draw_path(painter, gesture, gesture.path[[0, -1]])

    def edit(self, gesture: Gesture) -> Split | Merge | None:
        first, second = gesture.segment_at(0), gesture.segment_at(-1)
        if first is None or second is None:
            return None
        if gesture.is_drag:
            return Merge(first, second) if first != second else None
        return Split(first, gesture.path[0])


class EdgesTool(Tool):
    """It only says what the panel's slider works on."""

    hint = "Drag the Width slider, or press [ and ] · click a segment to change it alone · Shift: branches · Ctrl: tree"

    def __init__(self, control: EdgeControl) -> None:
        self._control = control

    def edit(self, gesture: Gesture) -> None:
        return None

    def release(self, gesture: Gesture) -> None:
        self._control.pick(_pointed(gesture))

    def preview(self, painter: QPainter, gesture: Gesture) -> None:
        draw_highlight(painter, gesture.viewport, gesture.vessels, _pointed(gesture), QColor("white"))


def _pointed(gesture: Gesture) -> frozenset[SegmentId]:
    if gesture.is_drag:
        return frozenset(gesture.overlay.segments_along(gesture.path))
    if (key := gesture.segment_at(0)) is None:
        return frozenset()
    if gesture.modifiers & Qt.KeyboardModifier.ControlModifier:
        return frozenset(gesture.vessels.tree(key))
    with_branches = gesture.modifiers & Qt.KeyboardModifier.ShiftModifier
    return frozenset(gesture.vessels.downstream(key) if with_branches else [key])
