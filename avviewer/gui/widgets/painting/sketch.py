"""A measure's sketch, and a grader's marks of signs, over the photo."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen

from avviewer.drawing.look import Look
from avviewer.drawing.viewport import Viewport
from avviewer.gui.widgets import theme
from avviewer.gui.widgets.painting.marks import polygon
from avviewer.measure.more.regions import Region
from avviewer.measure.more.sketches import Sketch
from avviewer.vessels.arrays import Complexes, Floats
from avviewer.vessels.segment import Label
from avviewer.vessels.signs import Mark, Sign

MARK_RADIUS = 16  # in screen units, like the other sizes here
_SPOT_RADIUS = 6
_PEN_WIDTHS = {1: 1.2, 2: 2.6, 3: 4.5}  # by boldness
_SHADOW = QColor(0, 0, 0, 150)  # keeps a line legible on a pale fundus
_VEIL = QColor(0, 0, 0, 110)
_MARK_COLOR = QColor("#ffe14a")


def draw_sketch(painter: QPainter, viewport: Viewport, sketch: Sketch, look: Look) -> None:
    def color(label: Label | None) -> QColor:
        return QColor(*look.color(label)).lighter(125) if label else QColor("white")

    painter.save()
    painter.setBrush(Qt.BrushStyle.NoBrush)
    if sketch.region:
        _draw_region(painter, viewport, sketch.region)
    lines = [(polygon(_on_screen(viewport, each.points)), each) for each in sketch.lines]
    for shadow in (True, False):
        for points, line in lines:
            pen = QPen(_SHADOW if shadow else color(line.label), _PEN_WIDTHS[line.boldness] + (1.4 if shadow else 0))
            pen.setCapStyle(Qt.PenCapStyle.RoundCap)
            painter.setPen(pen)
            painter.drawPolyline(points)
    for place, label in sketch.spots:
        draw_ring(painter, viewport, place, _SPOT_RADIUS, color(label))
    painter.restore()
    draw_caption(painter, viewport, sketch.caption)


def draw_marks(painter: QPainter, viewport: Viewport, marks: tuple[Mark, ...]) -> None:
    painter.save()
    font = painter.font()
    font.setPixelSize(11)
    font.setBold(False)
    painter.setFont(font)
    for mark in marks:
        center = draw_ring(painter, viewport, mark.place, MARK_RADIUS, _MARK_COLOR)
        # One name above and the other below, since both signs may be at one crossing.
        top = MARK_RADIUS + 2 if mark.sign is Sign.NICKING else -MARK_RADIUS - 18
        box = QRectF(center.x() - 60, center.y() + top, 120, 16)
        for color, shift in ((_SHADOW, 1), (_MARK_COLOR, 0)):
            painter.setPen(color)
            painter.drawText(box.translated(shift, shift), Qt.AlignmentFlag.AlignCenter, mark.sign.capitalize())
    painter.restore()


def draw_ring(painter: QPainter, viewport: Viewport, place: complex, radius: float, color: QColor) -> QPointF:
    """Returns its center on the screen."""
    center = _point(viewport, place)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for pen in (QPen(_SHADOW, 3.6), QPen(color, 1.8)):
        painter.setPen(pen)
        painter.drawEllipse(center, radius, radius)
    return center


def draw_caption(painter: QPainter, viewport: Viewport, text: str) -> None:
    """At the bottom of the view."""
    if text:
        flags = Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom | Qt.TextFlag.TextWordWrap
        box = painter.boundingRect(QRectF(20, 0, viewport.width - 40, viewport.height - 14), flags, text)
        painter.fillRect(box.adjusted(-10, -6, 10, 6), QColor(0, 0, 0, 210))
        painter.setPen(QColor(theme.TEXT))
        painter.drawText(box, flags, text)


def _draw_region(painter: QPainter, viewport: Viewport, region: Region) -> None:
    """Outlined, with all else veiled."""
    turns = np.exp(1j * np.pi * np.linspace(-1, 1, 181))

    def filled(points: Complexes) -> QPainterPath:
        path = QPainterPath()
        path.addPolygon(polygon(_on_screen(viewport, points)))
        path.closeSubpath()
        return path

    shape = filled(region.center + region.outer * (region.toward * np.sqrt(turns) if region.toward else turns))
    for center, radius in ((region.center, region.inner), region.hole):
        if radius:
            shape = shape.subtracted(filled(center + radius * turns))
    veil = QPainterPath(shape)
    veil.addRect(shape.boundingRect().united(QRectF(0, 0, viewport.width, viewport.height)))
    veil.setFillRule(Qt.FillRule.OddEvenFill)
    painter.fillPath(veil, _VEIL)
    painter.strokePath(shape, QPen(QColor("white"), 1.3))


def _on_screen(viewport: Viewport, points: Complexes) -> Floats:
    return viewport.to_screen(np.column_stack([points.real, points.imag]))


def _point(viewport: Viewport, place: complex) -> QPointF:
    return QPointF(*viewport.to_screen(np.array([place.real, place.imag])))
