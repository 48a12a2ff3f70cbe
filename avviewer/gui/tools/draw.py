"""Trace, brush, eraser and crossing."""

from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from avviewer.editing.painting import MarkCrossing, Paint
from avviewer.editing.reshaping import Erase
from avviewer.editing.snapping import Measured, trace_stroke
from avviewer.gui.tools.tool import Gesture, Tool
from avviewer.gui.widgets.marks import polygon
from avviewer.photo.field import Field
from avviewer.tracing.strokes import Stroke
from avviewer.vessels.arrays import Floats
from avviewer.vessels.edits import Edit
from avviewer.vessels.segment import Label

INKS = {"As the vessel it starts on": None, "Artery": Label.ARTERY, "Vein": Label.VEIN, "Undecided": Label.UNDECIDED}


@dataclass
class Pen:
    ink: Label | None = None
    size: int = 12  # screen units across

    def label(self, gesture: Gesture) -> Label:
        touched = (gesture.vessels.segments[key].label for at in (0, -1) if (key := gesture.segment_at(at)) is not None)
        return self.ink or next((label for label in touched if label is not Label.NOT_VESSEL), Label.UNDECIDED)


class _StrokeTool(Tool):
    draws = repeats = True

    def __init__(self, pen: Pen) -> None:
        self._pen = pen

    def preview(self, painter: QPainter, gesture: Gesture) -> None:
        if gesture.pressed:
            _draw_stroke(painter, gesture, self._stroke(gesture), self._color(gesture))
        center = QPointF(*gesture.viewport.to_screen(gesture.path[-1]))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for color, grow in (("black", 1), ("white", 0)):
            painter.setPen(QPen(QColor(color), 1))
            painter.drawEllipse(center, self._pen.size / 2 + grow, self._pen.size / 2 + grow)

    def _stroke(self, gesture: Gesture) -> Stroke:
        radii = self._pen.size / 2 / gesture.viewport.zoom * (0.25 + 0.75 * gesture.pressures)
        return Stroke(gesture.path, np.maximum(radii, 0.5))

    def _color(self, gesture: Gesture) -> QColor:
        raise NotImplementedError


class BrushTool(_StrokeTool):
    hint = "Drag to paint a vessel · Q: ink · [ and ]: size"
    needs_only_the_photo = True

    def edit(self, gesture: Gesture) -> Edit | None:
        return _painting(gesture, self._stroke(gesture), self._pen)

    def _color(self, gesture: Gesture) -> QColor:
        return QColor(*gesture.look.color(self._pen.label(gesture)))


class EraserTool(_StrokeTool):
    hint = "Drag to erase pixels of any vessel · [ and ]: size"

    def edit(self, gesture: Gesture) -> Erase:
        return Erase(self._stroke(gesture))

    def _color(self, gesture: Gesture) -> QColor:
        return QColor("black")


class CrossingTool(_StrokeTool):
    hint = "Paint over the pixels that belong to both an artery and a vein · [ and ]: size"

    def edit(self, gesture: Gesture) -> MarkCrossing:
        return MarkCrossing(self._stroke(gesture))

    def _color(self, gesture: Gesture) -> QColor:
        return QColor(*gesture.look.crossing)


class TraceTool(Tool):
    hint = "Click two points of a vessel, and the path snaps to it · Q: ink · Esc: start over"
    draws = needs_only_the_photo = repeats = True

    def __init__(self, pen: Pen) -> None:
        self._pen = pen
        self._anchor: Floats | None = None

    def reset(self) -> None:
        self._anchor = None

    def edit(self, gesture: Gesture) -> Edit | None:
        span = self._span(gesture)
        return _painting(span, stroke, self._pen) if (stroke := _traced(span)) else None

    def release(self, gesture: Gesture) -> Edit | None:
        edit = self.edit(gesture)
        self._anchor = None if edit else gesture.path[-1]
        return edit

    def preview(self, painter: QPainter, gesture: Gesture) -> None:
        span = self._span(gesture)
        if stroke := _traced(span):
            _draw_stroke(painter, span, stroke, QColor(*gesture.look.color(self._pen.label(span))))
        if self._anchor is not None:
            painter.setPen(QPen(QColor("black"), 1))
            painter.setBrush(QColor("white"))
            painter.drawEllipse(QPointF(*gesture.viewport.to_screen(self._anchor)), 3, 3)

    def _span(self, gesture: Gesture) -> Gesture:
        return replace(
            gesture, path=np.array([gesture.path[0] if self._anchor is None else self._anchor, gesture.path[-1]])
        )


def _traced(span: Gesture) -> Stroke | None:
    if span.rgb is None or not span.is_drag:
        return None
    return trace_stroke(span.rgb, span.path[0], span.path[-1], Field(span.vessels.field_outline).diameter)


def _painting(gesture: Gesture, stroke: Stroke, pen: Pen) -> Edit | None:
    return None if gesture.rgb is None else Measured(Paint(stroke, pen.label(gesture)), gesture.rgb)


def _draw_stroke(painter: QPainter, gesture: Gesture, stroke: Stroke, color: QColor) -> None:
    zoom = gesture.viewport.zoom
    stroke = stroke.resampled(4 / zoom)
    color.setAlpha(150)
    points, widths = gesture.viewport.to_screen(stroke.path), np.rint(2 * stroke.radii * zoom).clip(1)
    starts = np.flatnonzero(np.diff(widths, prepend=0)).tolist()
    for start, stop in zip(starts, [*starts[1:], len(points)], strict=True):
        cap = Qt.PenCapStyle.RoundCap if len(starts) == 1 else Qt.PenCapStyle.FlatCap
        painter.setPen(QPen(color, float(widths[start]), Qt.PenStyle.SolidLine, cap, Qt.PenJoinStyle.BevelJoin))
        painter.drawPolyline(polygon(points[start : stop + 1]))
