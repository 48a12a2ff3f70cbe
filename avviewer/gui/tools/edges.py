"""Pick the segments whose edges are to move."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter

from avviewer.graph.trees import trees_of
from avviewer.gui.state.edges import EdgeControl
from avviewer.gui.tools.tool import Gesture, Tool
from avviewer.gui.widgets.keys import CTRL, SHIFT
from avviewer.gui.widgets.painting.marks import draw_highlight
from avviewer.vessels.segment import SegmentId


class EdgesTool(Tool):
    """It only says what the panel's slider works on."""

    hint = f"Drag the Width slider, or press [ and ] · click: one segment alone · {SHIFT}: branches · {CTRL}: tree"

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
        return frozenset(trees_of(gesture.vessels).tree(key))
    with_branches = gesture.modifiers & Qt.KeyboardModifier.ShiftModifier
    return frozenset(trees_of(gesture.vessels).downstream(key) if with_branches else [key])
