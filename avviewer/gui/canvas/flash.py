"""What the last edit changed, outlined and named for a moment, so that a slip of the hand is noticed."""

from collections import Counter

import numpy as np
from PySide6.QtCore import QObject, QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import QWidget

from avviewer.drawing.viewport import Viewport
from avviewer.gui.state.session import Session
from avviewer.gui.widgets import theme
from avviewer.gui.widgets.painting.marks import FOVEA_RADIUS, draw_outlines
from avviewer.vessels.change import MOVE_EDGES, Change
from avviewer.vessels.vessel_map import VesselMap

_SHOWN_MS = 1800  # time to read a short line
_COLOR = "#7dff6a"  # no label's color in either palette, and far from a fundus's


class Flash(QObject):
    def __init__(self, view: QWidget, session: Session) -> None:
        super().__init__(view)
        self._view = view
        self._change: Change | None = None
        self.caption = ""
        self._timer = QTimer(self, singleShot=True, interval=_SHOWN_MS)
        self._timer.timeout.connect(self.clear)
        session.stepped.connect(self._show)
        session.photo_changed.connect(self.clear)

    def draw(self, painter: QPainter, viewport: Viewport, vessels: VesselMap) -> None:
        if (change := self._change) is None:
            return
        pen, shapes = QPen(QColor(_COLOR), 2.6), {each.id: each.shape for each in change.meant}
        if change.title != MOVE_EDGES:  # an outline would hide just what is being judged
            draw_outlines(painter, viewport, shapes.values(), vessels.size[1], pen)
        if change.discs and (disc := change.discs[1] or change.discs[0]):
            center = QPointF(*viewport.to_screen(np.array([disc.x, disc.y])))
            painter.drawEllipse(center, *[disc.diameter / 2 * viewport.zoom] * 2)
        if change.foveas and (fovea := change.foveas[1] or change.foveas[0]):
            center = QPointF(*viewport.to_screen(np.array([fovea.x, fovea.y])))
            painter.drawEllipse(center, FOVEA_RADIUS, FOVEA_RADIUS)
        # Also in words, since what changed may be tiny, or out of view.
        flags = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignTop
        box = painter.boundingRect(QRectF(18, theme.BELOW_BANNER, viewport.width, viewport.height), flags, self.caption)
        painter.setBrush(QColor(0, 0, 0, 210))
        painter.setPen(QPen(QColor(_COLOR), 1))
        painter.drawRoundedRect(box.adjusted(-10, -6, 10, 6), 4, 4)
        painter.setPen(QColor(theme.TEXT))
        painter.drawText(box, flags, self.caption)

    def clear(self) -> None:
        self._change, self.caption = None, ""
        self._view.update()

    def _show(self, change: Change, undone: bool) -> None:
        self._change, self.caption = change, f"{'Undone' if undone else 'Done'}: {_describe(change)}"
        self._timer.start()
        self._view.update()


def _describe(change: Change) -> str:
    old = {each.id: each.label for each in change.before}
    turns = Counter((old[each.id], each.label) for each in change.after if old.get(each.id, each.label) != each.label)
    words = [f"{f'{count} × ' if count > 1 else ''}{before} → {after}" for (before, after), count in turns.items()]
    return f"{change.title} ({', '.join(words)})" if words else change.title
