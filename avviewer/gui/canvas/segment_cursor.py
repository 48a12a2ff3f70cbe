"""The keyboard's cursor: an outlined segment, on which the label keys act as they do under the pointer."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPainterPathStroker, QPen

from avviewer.graph.stepping import middle_of, nearest
from avviewer.gui.canvas.view import PhotoView
from avviewer.gui.widgets.painting.marks import polygon
from avviewer.vessels.arrays import Floats
from avviewer.vessels.segment import Segment, SegmentId
from avviewer.vessels.vessel_map import VesselMap

Step = Callable[[VesselMap, SegmentId], SegmentId]

_MARGIN = 60  # screen units; nearer to the view's edge, a vessel's surroundings are cut off
_GAP = 7  # screen units between a vessel and the line around it, which leaves its color and its walls to be seen


class SegmentCursor:
    def __init__(self, view: PhotoView) -> None:
        self._view = view
        self._key: SegmentId | None = None
        self._place: Floats | None = None  # of the photo; the cursor goes on from there once its segment is gone

    @property
    def segment(self) -> Segment | None:
        review = self._view.session.review
        return review.vessels.segments.get(self._key) if review and self._key is not None else None

    @property
    def on_screen(self) -> Floats | None:
        return None if (segment := self.segment) is None else self._view.viewport.to_screen(_middle(segment))

    def move(self, step: Step, pointer: Floats | None) -> None:
        """The first move only shows it: at the pointer, where it last was, or in the middle of the view."""
        if (review := self._view.session.review) is None:
            return
        if segment := self.segment:
            self._key = step(review.vessels, segment.id)
        else:
            self._key = nearest(review.vessels, complex(*self._start(pointer)))
        if segment := self.segment:
            self._place = _middle(segment)
            self._follow(self._view.viewport.to_screen(self._place))

    def hide(self) -> None:
        self._key = None

    def forget(self) -> None:
        self._key = self._place = None

    def draw(self, painter: QPainter) -> None:
        if (segment := self.segment) is None:
            return
        viewport, line = self._view.viewport, QPainterPath()
        line.addPolygon(polygon(viewport.to_screen(segment.shape.centerline)))
        stroker = QPainterPathStroker()
        stroker.setWidth(segment.shape.width * viewport.zoom + 2 * _GAP)
        stroker.setCapStyle(Qt.PenCapStyle.RoundCap)
        stroker.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
        around = stroker.createStroke(line).simplified()
        for color, width in (("black", 4.5), ("white", 2.5)):
            painter.strokePath(around, QPen(QColor(color), width))

    def _start(self, pointer: Floats | None) -> Floats:
        viewport = self._view.viewport
        if pointer is not None:
            return viewport.to_photo(pointer)
        if self._place is not None and self._inside(viewport.to_screen(self._place), 0):
            return self._place
        return np.array([viewport.x, viewport.y])

    def _follow(self, at: Floats) -> None:
        view = self._view
        if not (view.fitted or self._inside(at, _MARGIN)):
            view.pan(np.array([view.width(), view.height()]) / 2 - at)

    def _inside(self, at: Floats, margin: float) -> bool:
        return bool(margin <= at[0] <= self._view.width() - margin and margin <= at[1] <= self._view.height() - margin)


def _middle(segment: Segment) -> Floats:
    middle = middle_of(segment)
    return np.array([middle.real, middle.imag])
