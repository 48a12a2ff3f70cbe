"""Trace, brush and eraser."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from avviewer.editing.painting import MarkCrossing
from avviewer.editing.reshaping import Erase
from avviewer.editing.snapping import drawing, rough_stroke, trace_stroke
from avviewer.gui.tools.tool import Gesture, Tool, draw_path
from avviewer.gui.widgets.keys import SHIFT, key_name
from avviewer.gui.widgets.painting.marks import polygon
from avviewer.vessels.arrays import Floats
from avviewer.vessels.edits import Edit
from avviewer.vessels.segment import Label
from avviewer.vessels.strokes import Stroke

_LABEL_SAMPLES, _NEARLY_ALL = 20, 0.8  # along a stroke, and the share of them that leaves room for a crossing
_MOST_SAMPLES = 150  # of what lies under a stroke, so that the preview of a long one stays quick
_ALONG_WIDTHS = 4  # a stroke that crosses a vessel at over 15° stays on it for fewer of its widths
INKS = {"As the vessel it starts on": None, "Artery": Label.ARTERY, "Vein": Label.VEIN, "Undecided": Label.UNDECIDED}
ERASED = {
    "Any vessel": None,
    "Arteries only": Label.ARTERY,
    "Veins only": Label.VEIN,
    "Undecided only": Label.UNDECIDED,
}


@dataclass
class Pen:
    ink: Label | None = None
    size: int = 12  # screen units across
    over: bool = False  # Brush and Trace paint over other labels
    crossing: bool = False  # the brush gives what it covers to both an artery and a vein
    erased: Label | None = None  # the only label that the eraser takes

    def label(self, gesture: Gesture) -> Label:
        if self.ink:
            return self.ink
        touched = _labels_at(gesture, (0, -1))
        if gesture.guide and len(set(touched)) > 1 and all(each.decided for each in touched):
            return gesture.guide.likelier_label(gesture.path) or touched[0]  # one end only lies beside its vessel
        return touched[0] if touched else _label_along(gesture)


def _label_along(gesture: Gesture) -> Label:
    """That of the vessel which a stroke runs along, though its ends lie beside it. A crossed one does not count."""
    if not gesture.is_drag:
        return Label.UNDECIDED
    way = gesture.guide.way(gesture.path, Label.UNDECIDED) if gesture.guide else Stroke(gesture.path, gesture.pressures)
    step_px = max(way.along[-1] / _MOST_SAMPLES, 1)
    under = Counter(gesture.overlay.segment_near(point, 0) for point in way.resampled(step_px).path)
    for key, count in under.most_common():
        segment = None if key is None else gesture.vessels.segments[key]
        if segment and segment.label.decided and count * step_px > _ALONG_WIDTHS * segment.shape.width:
            return segment.label
    return Label.UNDECIDED


def _labels_at(gesture: Gesture, indices: Iterable[int]) -> list[Label]:
    labels = (gesture.vessels.segments[key].label for at in indices if (key := gesture.segment_at(at)) is not None)
    return [label for label in labels if label is not Label.NOT_VESSEL]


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
    hint = f"Drag to paint a vessel · {SHIFT}: paint over another label · Q: ink · [ and ]: size"
    needs_only_the_photo = True

    def edit(self, gesture: Gesture) -> Edit | None:
        if self._pen.crossing:
            return MarkCrossing(self._stroke(gesture))
        return _painting(gesture, self._stroke(gesture), self._label(gesture), self._over(gesture))

    def _label(self, gesture: Gesture) -> Label:
        """Without an ink, painting over nothing but the label that the stroke starts on means the other."""
        label = self._pen.label(gesture)
        if self._pen.ink or not (label.decided and self._over(gesture)):
            return label
        stroke = self._stroke(gesture)
        path = stroke.resampled(max(stroke.along[-1] / _LABEL_SAMPLES, 1)).path
        under = _labels_at(replace(gesture, path=path), range(len(path)))
        return label.opposite if under.count(label) > _NEARLY_ALL * len(path) else label

    def _over(self, gesture: Gesture) -> bool:
        return self._pen.over or bool(gesture.modifiers & Qt.KeyboardModifier.ShiftModifier)

    def _color(self, gesture: Gesture) -> QColor:
        return QColor(*(gesture.look.crossing if self._pen.crossing else gesture.look.color(self._label(gesture))))


class EraserTool(_StrokeTool):
    hint = "Drag to erase · Q: any vessel, or one label only · [ and ]: size"

    def edit(self, gesture: Gesture) -> Erase:
        return Erase(self._stroke(gesture), self._pen.erased)

    def _color(self, gesture: Gesture) -> QColor:
        return QColor("black")


class TraceTool(Tool):
    draws = guided = needs_only_the_photo = repeats = True

    def __init__(self, pen: Pen) -> None:
        self._pen = pen
        self.reset()

    def reset(self) -> None:
        self._hold([])

    @property
    def unfinished(self) -> bool:
        return bool(self._waypoints)

    def take_back(self) -> None:
        self._hold(self._waypoints[:-1])

    def edit(self, gesture: Gesture) -> Edit | None:
        span = self._span(gesture)
        if span.guide is None or len(span.path) < 2:
            return None
        stroke = trace_stroke(span.guide, span.path, self._pen.label(span))
        return _painting(span, stroke, self._pen.label(span), self._pen.over)

    def release(self, gesture: Gesture) -> Edit | None:
        span = self._span(gesture)
        if len(span.path) == 1 or gesture.modifiers & Qt.KeyboardModifier.ShiftModifier:
            self._hold(list(span.path))
            return None
        edit = self.edit(gesture)
        self.reset()
        return edit

    def preview(self, painter: QPainter, gesture: Gesture) -> None:
        span = self._span(gesture)
        if span.guide and len(span.path) > 1:
            label = self._pen.label(span)
            _draw_stroke(painter, span, rough_stroke(span.guide, span.path, label), QColor(*gesture.look.color(label)))
        else:
            draw_path(painter, span, span.path)
        painter.setPen(QPen(QColor("black"), 1))
        painter.setBrush(QColor("white"))
        for waypoint in self._waypoints:
            painter.drawEllipse(QPointF(*gesture.viewport.to_screen(waypoint)), 3, 3)

    def _hold(self, waypoints: list[Floats]) -> None:
        self._waypoints = waypoints
        self.hint = (
            f"Click to finish · {SHIFT}-click: go on through here · {key_name('Backspace')}: take back a point"
            f" · {key_name('Esc')}: start over"
            if waypoints
            else "Click two points of a vessel, or drag between them, and the trace follows it · Q: ink"
        )

    def _span(self, gesture: Gesture) -> Gesture:
        """The waypoints, and the pointer unless it is still on the last of them."""
        points = self._waypoints or [gesture.path[0]]
        moved = replace(gesture, path=np.array([points[-1], gesture.path[-1]])).is_drag
        return replace(gesture, path=np.array([*points, gesture.path[-1]] if moved else points))


def _painting(gesture: Gesture, stroke: Stroke, label: Label, over: bool) -> Edit | None:
    return None if gesture.rgb is None else drawing(stroke, label, gesture.rgb, over)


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
