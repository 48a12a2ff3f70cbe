"""A stroke that is yet to be drawn, and the points by which it is held."""

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from avviewer.drawing.viewport import Viewport
from avviewer.gui.widgets.painting.marks import polygon
from avviewer.gui.widgets.painting.shadow import draw_shadowed
from avviewer.vessels.arrays import Floats
from avviewer.vessels.strokes import Stroke, as_complex, as_xy

_STEP = 4  # screen units between the points that are drawn
_THINNEST = 1.2  # screen units from the middle to either wall; a preview has to be seen at any zoom


def draw_filled(painter: QPainter, viewport: Viewport, stroke: Stroke, color: QColor) -> None:
    stroke = stroke.resampled(_STEP / viewport.zoom)
    color.setAlpha(150)
    points, widths = viewport.to_screen(stroke.path), np.rint(2 * stroke.radii * viewport.zoom).clip(1)
    starts = np.flatnonzero(np.diff(widths, prepend=0)).tolist()
    for start, stop in zip(starts, [*starts[1:], len(points)], strict=True):
        cap = Qt.PenCapStyle.RoundCap if len(starts) == 1 else Qt.PenCapStyle.FlatCap
        painter.setPen(QPen(color, float(widths[start]), Qt.PenStyle.SolidLine, cap, Qt.PenJoinStyle.BevelJoin))
        painter.drawPolyline(polygon(points[start : stop + 1]))


def draw_walls(painter: QPainter, viewport: Viewport, stroke: Stroke, color: QColor) -> None:
    """As two lines, between which the photo stays to be seen."""
    stroke = stroke.resampled(_STEP / viewport.zoom)
    if len(stroke.path) < 2:
        return
    line = as_complex(viewport.to_screen(stroke.path))
    across = 1j * np.exp(1j * np.angle(np.gradient(line))) * np.maximum(stroke.radii * viewport.zoom, _THINNEST)
    walls = polygon(as_xy(np.concatenate([line + across, (line - across)[::-1]])))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    draw_shadowed(painter, QPen(color.lighter(130), 1.5), lambda: painter.drawPolygon(walls))


def draw_handles(painter: QPainter, viewport: Viewport, points: Floats, radius: float = 3.5) -> None:
    painter.setPen(QPen(QColor("black"), 1))
    painter.setBrush(QColor("white"))
    for x, y in viewport.to_screen(points).tolist():
        painter.drawEllipse(QPointF(x, y), radius, radius)
