"""Brush and eraser, and the settings that they share with the Pen."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from avviewer.editing.painting import MarkCrossing
from avviewer.editing.reshaping import Erase
from avviewer.editing.snapping import drawing
from avviewer.gui.tools.tool import Gesture, Tool
from avviewer.gui.widgets.keys import SHIFT
from avviewer.gui.widgets.painting.strokes import draw_filled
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
class StrokeSettings:
    ink: Label | None = None
    size: int = 12  # screen units across
    over: bool = False  # Brush and Pen paint over other labels
    crossing: bool = False  # the brush gives what it covers to both an artery and a vein
    erased: Label | None = None  # the only label that the eraser takes

    def label(self, gesture: Gesture) -> Label:
        if self.ink:
            return self.ink
        touched = _labels_at(gesture, (0, -1))
        return touched[0] if touched else _label_along(gesture)


def _label_along(gesture: Gesture) -> Label:
    """That of the vessel which a stroke runs along, though its ends lie beside it. A crossed one does not count."""
    if not gesture.is_drag:
        return Label.UNDECIDED
    way = Stroke(gesture.path, gesture.pressures)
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

    def __init__(self, settings: StrokeSettings) -> None:
        self._settings = settings

    def preview(self, painter: QPainter, gesture: Gesture) -> None:
        if gesture.pressed:
            draw_filled(painter, gesture.viewport, self._stroke(gesture), self._color(gesture))
        center = QPointF(*gesture.viewport.to_screen(gesture.path[-1]))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for color, grow in (("black", 1), ("white", 0)):
            painter.setPen(QPen(QColor(color), 1))
            painter.drawEllipse(center, self._settings.size / 2 + grow, self._settings.size / 2 + grow)

    def _stroke(self, gesture: Gesture) -> Stroke:
        radii = self._settings.size / 2 / gesture.viewport.zoom * (0.25 + 0.75 * gesture.pressures)
        return Stroke(gesture.path, np.maximum(radii, 0.5))

    def _color(self, gesture: Gesture) -> QColor:
        raise NotImplementedError


class BrushTool(_StrokeTool):
    hint = f"Drag to paint a vessel · {SHIFT}: paint over another label · Q: ink · [ and ]: size"
    needs_only_the_photo = True

    def edit(self, gesture: Gesture) -> Edit | None:
        if self._settings.crossing:
            return MarkCrossing(self._stroke(gesture))
        if gesture.rgb is None:
            return None
        return drawing(self._stroke(gesture), self._label(gesture), gesture.rgb, self._over(gesture))

    def _label(self, gesture: Gesture) -> Label:
        """Without an ink, painting over nothing but the label that the stroke starts on means the other."""
        label = self._settings.label(gesture)
        if self._settings.ink or not (label.decided and self._over(gesture)):
            return label
        stroke = self._stroke(gesture)
        path = stroke.resampled(max(stroke.along[-1] / _LABEL_SAMPLES, 1)).path
        under = _labels_at(replace(gesture, path=path), range(len(path)))
        return label.opposite if under.count(label) > _NEARLY_ALL * len(path) else label

    def _over(self, gesture: Gesture) -> bool:
        return self._settings.over or bool(gesture.modifiers & Qt.KeyboardModifier.ShiftModifier)

    def _color(self, gesture: Gesture) -> QColor:
        return QColor(*(gesture.look.crossing if self._settings.crossing else gesture.look.color(self._label(gesture))))


class EraserTool(_StrokeTool):
    hint = "Drag to erase · Q: any vessel, or one label only · [ and ]: size"

    def edit(self, gesture: Gesture) -> Erase:
        return Erase(self._stroke(gesture), self._settings.erased)

    def _color(self, gesture: Gesture) -> QColor:
        return QColor("black")
