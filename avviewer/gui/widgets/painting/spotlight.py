"""The vessel that a question is about, in a yellow band. A whole tree stands out from its dimmed surroundings."""

from functools import partial

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from avviewer.drawing.viewport import Viewport
from avviewer.gui.widgets import theme
from avviewer.gui.widgets.painting.marks import polygon
from avviewer.gui.widgets.painting.shadow import draw_shadowed
from avviewer.measure.calibers.check_next import Question
from avviewer.vessels.segment import Concern
from avviewer.vessels.vessel_map import VesselMap
from avviewer.workflows.review.map_check import Item, Topic

_VEIL, _TREE_VEIL, _SHADOW = QColor(0, 0, 0, 85), QColor(0, 0, 0, 150), QColor(0, 0, 0, 150)
_ROOM, _BORDER, _SPOT_RADIUS = 16, 2, 24  # screen units


def draw_spotlight(painter: QPainter, viewport: Viewport, vessels: VesselMap, question: Question) -> None:
    if not (question.shown or question.offered):
        return
    veil = QImage(*viewport.device_size, QImage.Format.Format_ARGB32_Premultiplied)
    veil.setDevicePixelRatio(viewport.ratio)
    # Beside dimmed neighbors a vein would look as bright as an artery.
    veil.fill(Qt.GlobalColor.transparent if question.concern in (Concern.LABEL, Concern.GAP) else _VEIL)
    if is_tree := isinstance(question, Item) and question.topic is Topic.TREE:
        veil.fill(_TREE_VEIL)
    # Of a segment that two vessels share, only this one's half.
    course = question.vessel.course if question.vessel else None
    own = {each.id: piece.at for each, piece in zip(course.segments, course.pieces, strict=True)} if course else {}
    shapes = {key: vessels.segments[key].shape for key in question.shown}
    lines = [
        (polygon(viewport.to_screen(shape.centerline[own.get(key, slice(None))])), shape.width * viewport.zoom)
        for key, shape in shapes.items()
    ]
    offered = [
        (polygon(viewport.to_screen(each.path)), 2 * each.radii.max() * viewport.zoom) for each in question.offered
    ]
    lines += offered
    with QPainter(veil) as cutter:
        cutter.setRenderHint(QPainter.RenderHint.Antialiasing)
        modes = QPainter.CompositionMode
        band = (
            (modes.CompositionMode_Source, _SHADOW, _ROOM + _BORDER + 1),
            (modes.CompositionMode_SourceOver, QColor(theme.WARNING), _ROOM + _BORDER),
            (modes.CompositionMode_Clear, _SHADOW, _ROOM),
        )
        for mode, color, margin in [(modes.CompositionMode_Clear, _SHADOW, _ROOM / 2)] if is_tree else band:
            cutter.setCompositionMode(mode)
            for line, width in lines:
                pen = QPen(color, width + 2 * margin)
                pen.setCapStyle(Qt.PenCapStyle.RoundCap)
                pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
                cutter.setPen(pen)
                cutter.drawPolyline(line)
    painter.drawImage(QRectF(0, 0, viewport.width, viewport.height), veil)
    if question.concern is Concern.GAP:
        for line, _ in offered:
            draw_shadowed(painter, QPen(QColor("white"), 2, Qt.PenStyle.DotLine), partial(painter.drawPolyline, line))
    elif question.place is not None:
        painter.setBrush(Qt.BrushStyle.NoBrush)
        radius = _SPOT_RADIUS + max(width for _, width in lines) / 2
        for color, width in ((QColor(0, 0, 0, 160), 5), (QColor("white"), 2)):
            painter.setPen(QPen(color, width))
            painter.drawEllipse(QPointF(*viewport.to_screen(question.place)), radius, radius)
