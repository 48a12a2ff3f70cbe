"""A stretch of an artery that the guide takes off the sample's map, for a new user to draw."""

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from avviewer.assets import asset
from avviewer.editing.reshaping import Erase
from avviewer.gui.canvas.canvas import Canvas
from avviewer.gui.widgets.painting.shadow import draw_shadowed
from avviewer.vessels.arrays import Floats
from avviewer.vessels.change import Change
from avviewer.vessels.segment import Label
from avviewer.vessels.strokes import Stroke

_MARGIN = 0.25  # of the segment, which stays at either end
_OVERLAP = 0.06  # of the segment, by which a ring lies on what stays, so that the stroke joins it
_RING_RADIUS = 13  # screen units


class PracticeGap(QWidget):
    """It rings the two points to click."""

    def __init__(self, canvas: Canvas) -> None:
        super().__init__(canvas)
        self._canvas = canvas
        self.ends: Floats = np.empty((0, 2))
        self._made: Change | None = None
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hide()

    def open(self) -> None:
        session = self._canvas.session
        review, record = session.review, session.record
        if not (review and record and session.editable and record.path.resolve() == asset("sample.jpg").resolve()):
            return
        arteries = [each.shape for each in review.vessels.segments.values() if each.label is Label.ARTERY]
        if not arteries:
            return
        shape = max(arteries, key=lambda each: each.length * each.width)
        line = shape.centerline
        start, stop, before, after = (
            int(share * len(line)) for share in (_MARGIN, 1 - _MARGIN, _MARGIN - _OVERLAP, 1 - _MARGIN + _OVERLAP)
        )
        session.apply(Erase(Stroke(line[start:stop], np.full(stop - start, 0.8 * shape.width)), Label.ARTERY))
        self._canvas.flash.clear()  # the user has done nothing
        self._made = review.next_undo
        self.ends = line[[before, after]]
        self._canvas.look_at(line)
        self.setGeometry(self._canvas.rect())
        self.show()

    def put_away(self) -> None:
        """Whoever skips the exercise gets the artery back."""
        made, self._made, session = self._made, None, self._canvas.session
        self.hide()
        if made and session.review and session.editable and session.review.next_undo is made:
            session.undo()
            self._canvas.flash.clear()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)

            def draw_rings() -> None:
                for x, y in self._canvas.viewport.to_screen(self.ends).tolist():
                    painter.drawEllipse(QPointF(x, y), _RING_RADIUS, _RING_RADIUS)

            draw_shadowed(painter, QPen(QColor("white"), 2), draw_rings)
