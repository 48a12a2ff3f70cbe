"""Lines and words over the photo: highlights, the disc, the fovea, the zone and the measured vessels."""

from collections.abc import Iterable
from functools import lru_cache, partial
from typing import NamedTuple

import cv2
import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPolygonF

from avviewer.drawing.look import Look
from avviewer.drawing.viewport import Viewport
from avviewer.graph.courses import Course
from avviewer.gui.widgets.painting.shadow import draw_shadowed
from avviewer.gui.widgets.sections import PICKED
from avviewer.measure.calibers.avr import Calibers
from avviewer.measure.calibers.zone import Zone
from avviewer.measure.calibers.zone_vessels import Omission, ZoneVessel
from avviewer.vessels.arrays import Bytes, Floats
from avviewer.vessels.disc import Disc
from avviewer.vessels.landmarks import Fovea
from avviewer.vessels.segment import Segment, SegmentId, Shape
from avviewer.vessels.strokes import Stroke
from avviewer.vessels.vessel_map import VesselMap

FOVEA_RADIUS = 12  # of its cross, in screen units
_LANDMARK_COLOR = QColor(120, 255, 230)
_SUGGESTION_COLOR = QColor(215, 255, 170)
_DOT_SPACING = 7  # screen units
_TAG_WIDTH, _LEFT_OUT_TAG_WIDTH = 22, 72  # screen units


def image_of(pixels: Bytes) -> QImage:
    """RGB or premultiplied RGBA. It shares their memory."""
    kind = QImage.Format.Format_RGB888 if pixels.shape[2] == 3 else QImage.Format.Format_RGBA8888_Premultiplied
    return QImage(pixels.data, pixels.shape[1], pixels.shape[0], pixels.strides[0], kind)


def draw_pixels(painter: QPainter, pixels: Bytes, viewport: Viewport) -> None:
    """Draw an RGB or premultiplied RGBA rendering of the viewport."""
    painter.drawImage(QRectF(0, 0, viewport.width, viewport.height), image_of(pixels))


def polygon(points: Floats) -> QPolygonF:
    return QPolygonF([QPointF(x, y) for x, y in points.tolist()])


def draw_highlight(
    painter: QPainter, viewport: Viewport, vessels: VesselMap, segments: Iterable[SegmentId], color: QColor
) -> None:
    """Outline segments, leaving the vessel itself to be seen."""
    draw_outlines(
        painter, viewport, (vessels.segments[key].shape for key in segments), vessels.size[1], QPen(color, 1.6)
    )


def draw_outlines(painter: QPainter, viewport: Viewport, shapes: Iterable[Shape], photo_width: int, pen: QPen) -> None:
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for shape in shapes:
        for outline in _outlines(shape, photo_width):
            draw_shadowed(painter, pen, partial(painter.drawPolygon, polygon(viewport.to_screen(outline))))


def draw_suggestions(painter: QPainter, viewport: Viewport, suggestions: Iterable[Segment]) -> None:
    """Dotted and in no label's color, so that none is taken for a vessel of the map."""
    lines = (viewport.to_screen(each.shape.centerline) for each in suggestions)
    dots = [Stroke(line, np.ones(len(line))).resampled(_DOT_SPACING).path for line in lines]
    if dots:
        points = polygon(np.concatenate(dots))
        for color, size in ((QColor(0, 0, 0, 170), 4.2), (_SUGGESTION_COLOR, 2.4)):
            painter.setPen(QPen(color, size, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap))
            painter.drawPoints(points)


def draw_caption(painter: QPainter, viewport: Viewport, place: Floats, text: str) -> None:
    """A few words below a place in the photo, kept inside the view."""
    x, y = viewport.to_screen(place).tolist()
    painter.save()
    font = painter.font()
    font.setPixelSize(12)
    font.setBold(False)
    painter.setFont(font)
    width = painter.fontMetrics().horizontalAdvance(text) + 12
    box = QRectF(min(x + 24, viewport.width - width), y + 28 if y + 48 < viewport.height else y - 48, width, 20)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(20, 20, 24, 210))
    painter.drawRoundedRect(box, 4, 4)
    painter.setPen(QColor("white"))
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
    painter.restore()


def draw_disc(painter: QPainter, viewport: Viewport, disc: Disc, zone: Zone) -> None:
    center = QPointF(*viewport.to_screen(np.array([disc.x, disc.y])))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    ring = QPen(QColor(255, 255, 255, 170), 1)
    for radius, pen in ((disc.diameter / 2, QPen(_LANDMARK_COLOR, 1.3)), *((each, ring) for each in zone.radii(disc))):
        draw_shadowed(painter, pen, partial(painter.drawEllipse, center, *[radius * viewport.zoom] * 2))


def draw_fovea(painter: QPainter, viewport: Viewport, fovea: Fovea) -> None:
    """A named cross of one size at every zoom, open in the middle so that the fovea itself stays in sight."""
    center = QPointF(*viewport.to_screen(np.array([fovea.x, fovea.y])))
    directions = (QPointF(1, 0), QPointF(-1, 0), QPointF(0, 1), QPointF(0, -1))
    arms = [QLineF(center + each * (FOVEA_RADIUS / 3), center + each * FOVEA_RADIUS) for each in directions]
    name = QRectF(center.x() - 30, center.y() + FOVEA_RADIUS + 1, 60, 16)
    painter.save()
    font = painter.font()
    font.setPixelSize(11)
    font.setBold(False)
    painter.setFont(font)
    # The dark pass keeps it legible on a pale fundus.
    for color, width, shift in ((QColor(0, 0, 0, 130), 3.4, 1), (_LANDMARK_COLOR, 1.5, 0)):
        painter.setPen(QPen(color, width))
        painter.drawLines(arms)
        painter.drawText(name.translated(shift, shift), Qt.AlignmentFlag.AlignCenter, "Fovea")
    painter.restore()


def section_points(vessels: VesselMap, vessel: ZoneVessel) -> Floats:
    return np.concatenate([vessels.segments[key].shape.centerline[at] for key, at in vessel.sections.items()])


class Tag(NamedTuple):
    name: str
    vessel: ZoneVessel
    anchor: QPointF  # on the screen, where its line meets the vessel
    box: QRectF


def vessel_tags(viewport: Viewport, vessels: VesselMap, calibers: Calibers) -> list[Tag]:
    """For the vessels that count, and for those that a grader has left out."""
    return _tags(viewport, vessels, (*calibers.counted, *left_out_vessels(calibers)))


def left_out_vessels(calibers: Calibers) -> list[ZoneVessel]:
    return [each for each in calibers.vessels if each.omission is Omission.EXCLUDED]


@lru_cache(maxsize=1)
def _tags(viewport: Viewport, vessels: VesselMap, tagged: tuple[ZoneVessel, ...]) -> list[Tag]:
    """Every move of the pointer asks for them."""
    if vessels.disc is None:
        return []
    tags = list[Tag]()
    for vessel in tagged:
        name, width = (vessel.name, _TAG_WIDTH) if vessel.counted else (f"{vessel.name} left out", _LEFT_OUT_TAG_WIDTH)
        start, away = _tag_line(vessel.course, vessel.used.tobytes(), vessels.disc, viewport)
        for distance in range(18, 80, 4):
            box = QRectF(0, 0, width, 14)
            box.moveCenter(start + away * distance)
            if not any(box.intersects(other.box) for other in tags):
                break
        tags.append(Tag(name, vessel, start, box))
    return tags


@lru_cache(maxsize=64)
def _tag_line(course: Course, used: bytes, disc: Disc, viewport: Viewport) -> tuple[QPointF, QPointF]:
    """Where on the screen it leaves the vessel, and in which direction. Most edits leave most courses as they are."""
    shapes, center = {each.id: each.shape for each in course.segments}, np.array([disc.x, disc.y])
    sections = course.by_segment(np.frombuffer(used, bool))
    points = np.concatenate([shapes[key].centerline[at] for key, at in sections.items()])
    tip = points[np.hypot(*(points - center).T).argmax()]
    outward = (tip - center) / np.hypot(*(tip - center))
    return QPointF(*viewport.to_screen(tip)), QPointF(*(outward + 0.6 * outward[::-1] * (1, -1)))


def draw_vessel_names(
    painter: QPainter,
    viewport: Viewport,
    vessels: VesselMap,
    calibers: Calibers,
    look: Look,
    picked: ZoneVessel | None = None,
) -> None:
    font = painter.font()
    font.setPixelSize(10)
    font.setBold(True)
    painter.setFont(font)
    for name, vessel, anchor, box in vessel_tags(viewport, vessels, calibers):
        painter.setPen(QPen(QColor(255, 255, 255, 200), 1))
        painter.drawLine(anchor, box.center())
        painter.setPen(QPen(QColor(*look.color(vessel.label)), 1))
        ground = QColor(20, 20, 24) if vessel.counted else QColor(95, 95, 100)
        painter.setBrush(QColor(PICKED) if vessel is picked else ground)
        painter.drawRoundedRect(box, 3, 3)
        painter.setPen(QColor("black" if vessel is picked else "white"))
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, name)


@lru_cache(maxsize=512)
def _outlines(shape: Shape, photo_width: int) -> list[Floats]:
    if not len(shape.pixels):
        return []
    rows, columns = np.divmod(shape.pixels, photo_width)
    corner = np.array([columns.min(), rows.min()]) - 2
    mask = np.zeros((np.ptp(rows) + 5, np.ptp(columns) + 5), np.uint8)
    mask[rows - corner[1], columns - corner[0]] = 1
    contours, _ = cv2.findContours(
        cv2.dilate(mask, np.ones((3, 3), np.uint8)), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    return [cv2.approxPolyDP(contour, 0.8, True)[:, 0] + corner for contour in contours]
