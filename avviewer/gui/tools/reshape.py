"""Split, merge, widen and narrow segments."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter

from avviewer.editing.reshaping import Merge, Resize, Split
from avviewer.gui.tools.tool import Gesture, Tool, draw_path
from avviewer.gui.widgets.marks import draw_highlight
from avviewer.photo.field import Field

_STEP = 1 / 2000  # of the field's diameter


class _SegmentTool(Tool):
    def preview(self, painter: QPainter, gesture: Gesture) -> None:
        touched = {key for at in (0, -1) if (key := gesture.segment_at(at)) is not None}
        draw_highlight(painter, gesture.viewport, gesture.vessels, touched, QColor("white"))
        if gesture.is_drag:
            draw_path(painter, gesture, gesture.path[[0, -1]])


class SplitTool(_SegmentTool):
    hint = "Click a segment to split it there · drag from one segment to the next to merge them"

    def edit(self, gesture: Gesture) -> Split | Merge | None:
        first, second = gesture.segment_at(0), gesture.segment_at(-1)
        if first is None or second is None:
            return None
        if gesture.is_drag:
            return Merge(first, second) if first != second else None
        return Split(first, gesture.path[0])


class WidthTool(_SegmentTool):
    hint = "Click a segment to widen its pixels · Shift narrows them"
    repeats = True

    def edit(self, gesture: Gesture) -> Resize | None:
        if (key := gesture.segment_at(0)) is None:
            return None
        step = max(round(_STEP * Field(gesture.vessels.field_outline).diameter), 1)
        return Resize(key, -step if gesture.modifiers & Qt.KeyboardModifier.ShiftModifier else step)
