"""The pictures of a patient's report."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from avviewer.drawing.look import Look
from avviewer.drawing.render import Overlay, Pyramid
from avviewer.drawing.viewport import Viewport
from avviewer.gui.canvas.still import draw_still
from avviewer.gui.widgets.painting.avr_scale import AXIS, ROW, Row, draw_avr_scale
from avviewer.gui.widgets.painting.calipers import draw_calipers
from avviewer.gui.widgets.painting.marks import draw_pixels, draw_vessel_names, polygon
from avviewer.gui.widgets.painting.sketch import draw_marks
from avviewer.measure.reference import Reference
from avviewer.measure.scale import Scale
from avviewer.workflows.review.review import Review

_RATIO = 3  # pixels to a unit of the page, which gives 288 to an inch
_EXCLUDED = QColor(150, 150, 150)


def plain_picture(size: tuple[int, int], photo: Pyramid, review: Review) -> QImage:
    viewport = _viewport(size, review)
    with _painting(size) as (image, painter):
        draw_pixels(painter, photo.render(viewport), viewport)
    return image


def marked_picture(
    size: tuple[int, int], photo: Pyramid | None, review: Review, scale: Scale, look: Look, named: bool
) -> QImage:
    """With the vessels' names if `named`, and else with the clinician's own marks."""
    vessels, viewport = review.vessels, _viewport(size, review)
    with _painting(size) as (image, painter):
        draw_still(painter, viewport, photo, Overlay(vessels), review, look)
        _draw_excluded(painter, viewport, review)
        if named:
            draw_vessel_names(painter, viewport, vessels, review.calibers, look)
        else:
            draw_marks(painter, viewport, vessels.signs.marks)
            draw_calipers(painter, viewport, vessels, scale)
    return image


def scale_picture(width: int, rows: Sequence[Row], reference: Reference) -> QImage:
    with _painting((width, ROW * len(rows) + AXIS + 2)) as (image, painter):
        draw_avr_scale(painter, width, rows, reference, QColor("black"))
    return image


def _viewport(size: tuple[int, int], review: Review) -> Viewport:
    return Viewport(*size, ratio=_RATIO).showing(np.asarray(review.vessels.field_outline))


@contextmanager
def _painting(size: tuple[int, int]) -> Iterator[tuple[QImage, QPainter]]:
    image = QImage(size[0] * _RATIO, size[1] * _RATIO, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(_RATIO)
    image.fill(Qt.GlobalColor.white)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        yield image, painter


def _draw_excluded(painter: QPainter, viewport: Viewport, review: Review) -> None:
    """Gray over every stretch that is left out."""
    vessels = review.vessels
    for segment in vessels.segments.values():
        if segment.label.decided and (
            points := sorted(at for at in segment.excluded if at < len(segment.shape.widths))
        ):
            painter.setPen(QPen(_EXCLUDED, 1 + segment.shape.width * viewport.zoom, c=Qt.PenCapStyle.RoundCap))
            for stretch in np.split(points, np.flatnonzero(np.diff(points) > 1) + 1):
                painter.drawPolyline(polygon(viewport.to_screen(segment.shape.centerline[stretch])))
