"""Hold a vessel by its handles: move its course, set its width, shorten it, or join its end to another."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from avviewer.editing.crossings import Crossed
from avviewer.editing.joining import joining
from avviewer.editing.shaping import Reshape, Shorten, moving, widening, without_handle
from avviewer.gui.tools.tool import Gesture, Tool, draw_path
from avviewer.gui.widgets import theme
from avviewer.gui.widgets.keys import CTRL, SHIFT
from avviewer.gui.widgets.painting.marks import draw_caption, draw_highlight
from avviewer.gui.widgets.painting.strokes import draw_handles, draw_walls
from avviewer.vessels.arrays import Floats
from avviewer.vessels.edits import Edit
from avviewer.vessels.segment import Segment, SegmentId
from avviewer.vessels.strokes import Stroke

# In screen units.
_SPACING = 70  # of the handles that a vessel has at first
_ARM, _SQUARE = 16, 7  # from the wall to the square that sets the width, and its side
_LEAST_DRAG = 2


class _Grip(NamedTuple):
    """What the pointer has taken hold of."""

    segment: Segment
    handles: list[int]  # points of its centerline, ascending
    at: int  # one of them, or where the next would be added
    of_width: bool = False

    @property
    def at_end(self) -> bool:
        return self.at in (self.handles[0], self.handles[-1]) and not self.of_width

    @property
    def with_new(self) -> list[int]:
        return sorted({*self.handles, self.at})


class ShapeTool(Tool):
    hint = f"Drag a dot: course · a square: width ({SHIFT}: all along) · an end: shorten or join · {CTRL}-click: remove"

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._selected: SegmentId | None = None
        self._handles: list[int] = []

    def release(self, gesture: Gesture) -> Edit | None:
        if (grip := self._grip(gesture)) is None:
            self.reset()
            return None
        edit, was_selected = _edit(gesture, grip), grip.segment.id == self._selected
        self._selected, self._handles = grip.segment.id, grip.with_new if was_selected or edit else grip.handles
        if _removes(gesture, grip):
            self._handles.remove(grip.at)
        return Crossed(edit) if isinstance(edit, Reshape | Shorten) else edit

    def preview(self, painter: QPainter, gesture: Gesture) -> None:
        viewport, grip, selected = gesture.viewport, self._grip(gesture), self._selection(gesture)
        if selected and not (grip and grip.segment is selected):
            draw_handles(painter, viewport, selected.shape.centerline[self._handles_of(selected, gesture)])
        if grip is None:
            return
        shape, edit = grip.segment.shape, _edit(gesture, grip) if gesture.pressed else None
        shown, words = Stroke(shape.centerline, shape.widths / 2), _about_grip(gesture, grip)
        if isinstance(edit, Reshape):
            shown = edit.stroke
            words = f"{2 * shown.radii[grip.at]:.1f} px wide" if grip.of_width else ""
        elif isinstance(edit, Shorten):
            kept = slice(edit.to, None) if edit.end == 0 else slice(edit.to + 1)
            shown, words = (
                Stroke(shown.path[kept], shown.radii[kept]),
                "Erase it" if edit.to in (0, grip.handles[-1]) else "Shorten it to here",
            )
        elif edit and (target := _target(gesture, grip)):
            draw_highlight(painter, viewport, gesture.vessels, [target.id], QColor(theme.WARNING))
            draw_path(painter, gesture, np.array([shape.centerline[grip.at], gesture.path[-1]]))
            words = "Join it to this vessel"
        draw_walls(painter, viewport, shown, QColor("white"))
        if not isinstance(edit, Shorten):
            draw_handles(painter, viewport, shown.path[grip.handles])
            draw_handles(painter, viewport, shown.path[[grip.at]], 5 if grip.at in grip.handles else 2.5)
            if grip.segment is selected:
                _draw_squares(painter, gesture, grip, shown)
        if words:
            draw_caption(painter, viewport, gesture.path[-1], words)

    def _selection(self, gesture: Gesture) -> Segment | None:
        return None if self._selected is None else gesture.vessels.segments.get(self._selected)

    def _handles_of(self, segment: Segment, gesture: Gesture) -> list[int]:
        last = len(segment.shape.widths) - 1
        if segment.id == self._selected and self._handles and self._handles[-1] == last:
            return self._handles
        count = max(round(segment.shape.length * gesture.viewport.zoom / _SPACING), 2) + 1
        return np.unique(np.linspace(0, last, count).round().astype(int)).tolist()

    def _grip(self, gesture: Gesture) -> _Grip | None:
        """The selected vessel's handles come first, also where they lie on another vessel."""
        key, selected, point = gesture.segment_at(0), self._selection(gesture), gesture.path[0]
        for segment in filter(None, (selected, None if key is None else gesture.vessels.segments[key])):
            shape, handles = segment.shape, self._handles_of(segment, gesture)
            places = shape.centerline[handles]
            if segment is selected:
                places = np.vstack(
                    [places, _squares(gesture, segment, handles, Stroke(shape.centerline, shape.widths / 2))]
                )
            if (distances := np.hypot(*(places - point).T)).min() <= gesture.tolerance_px:
                of_width, place = divmod(int(distances.argmin()), len(handles))
                return _Grip(segment, handles, handles[place], bool(of_width))
            if segment.id == key:
                return _Grip(segment, handles, int(np.hypot(*(shape.centerline - point).T).argmin()))
        return None


def _edit(gesture: Gesture, grip: _Grip) -> Edit | None:
    segment, shape, move = grip.segment, grip.segment.shape, gesture.path[-1] - gesture.path[0]
    if _removes(gesture, grip):
        return without_handle(segment, grip.handles, grip.at)
    if gesture.reach < _LEAST_DRAG:
        return None
    if grip.of_width:
        all_along, gain = gesture.modifiers & Qt.KeyboardModifier.ShiftModifier, 2 * move @ shape.normals[grip.at]
        if all_along:
            return widening(segment, grip.handles, None, shape.width + gain)
        return widening(segment, grip.handles, grip.at, shape.widths[grip.at] + gain)
    if grip.at_end and gesture.is_drag:
        distances = np.hypot(*(shape.centerline - gesture.path[-1]).T)
        if (to := int(distances.argmin())) != grip.at and distances[to] <= shape.widths[to] / 2 + gesture.tolerance_px:
            return Shorten(segment.id, grip.at, to)
        if (target := _target(gesture, grip)) and gesture.rgb is not None:
            return joining(gesture.vessels, segment, grip.at, target, gesture.path[-1], gesture.rgb)
    return moving(segment, grip.with_new, grip.at, shape.centerline[grip.at] + move)


def _removes(gesture: Gesture, grip: _Grip) -> bool:
    asked = gesture.modifiers & Qt.KeyboardModifier.ControlModifier and gesture.reach < _LEAST_DRAG
    return bool(asked) and grip.at in grip.handles[1:-1] and not grip.of_width


def _target(gesture: Gesture, grip: _Grip) -> Segment | None:
    key = gesture.overlay.segment_near(gesture.path[-1], gesture.tolerance_px / 2)
    return None if key is None or key == grip.segment.id else gesture.vessels.segments[key]


def _about_grip(gesture: Gesture, grip: _Grip) -> str:
    if grip.of_width:
        return f"Drag to set the width · {SHIFT}: all along"
    if grip.at_end:
        return "Drag back to shorten it, or onto a vessel to join them"
    return "Remove this point" if _removes(gesture, grip) else ""


def _squares(gesture: Gesture, segment: Segment, handles: list[int], shown: Stroke) -> Floats:
    arms = shown.radii[handles] + _ARM / gesture.viewport.zoom
    return shown.path[handles] + arms[:, None] * segment.shape.normals[handles]


def _draw_squares(painter: QPainter, gesture: Gesture, grip: _Grip, shown: Stroke) -> None:
    middles, squares = (
        gesture.viewport.to_screen(each).tolist()
        for each in (shown.path[grip.handles], _squares(gesture, grip.segment, grip.handles, shown))
    )
    painter.setBrush(QColor(theme.WARNING))
    for (from_x, from_y), (x, y) in zip(middles, squares, strict=True):
        painter.setPen(QPen(QColor(255, 255, 255, 130), 1))
        painter.drawLine(QLineF(from_x, from_y, x, y))
        painter.setPen(QPen(QColor("black"), 1))
        painter.drawRect(QRectF(x - _SQUARE / 2, y - _SQUARE / 2, _SQUARE, _SQUARE))
