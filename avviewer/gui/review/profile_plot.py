"""The intensity profile across the picked vessel, with walls that can be dragged."""

import numpy as np
from PySide6.QtCore import QLineF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from avviewer.gui.widgets import theme
from avviewer.gui.widgets.marks import polygon
from avviewer.measure.profile import Profile

_GRIP = 10  # screen units
_SLIP = 2  # screen units that a hand may move and still mean a click


class ProfilePlot(QWidget):
    edited = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._profile: Profile | None = None
        self._drag: tuple[int, float] | None = None  # the wall, and where it has been dragged to
        self._pressed_x = 0.0
        self.setFixedHeight(56)
        self.setMouseTracking(True)
        self.setAccessibleName("Intensity profile")
        self.setToolTip("Green brightness across the vessel. Drag a yellow line to move that edge.")

    def show_profile(self, profile: Profile | None) -> None:
        self._profile, self._drag = profile, None
        self.update()

    def wall_x(self, wall: int) -> float:
        assert self._profile is not None
        offset = self._drag[1] if self._drag and self._drag[0] == wall else self._profile.walls_px[wall]
        return float(np.interp(offset, self._profile.offsets_px[[0, -1]], (0, self.width())))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.SURROUND))
            if self._profile is None:
                return
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            left, right = self.wall_x(0), self.wall_x(1)
            painter.fillRect(QRectF(left, 0, right - left, self.height()), QColor(theme.RAISED))
            green = self._profile.green
            heights = np.interp(green, (green.min(), green.max() + 1e-6), (self.height() - 6, 6))
            painter.setPen(QPen(QColor(theme.GOOD), 1.5))
            painter.drawPolyline(polygon(np.column_stack([np.linspace(0, self.width(), len(green)), heights])))
            painter.setPen(QPen(QColor(theme.WARNING), 2))
            for x in (left, right):
                painter.drawLine(QLineF(x, 0, x, self.height()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        left = event.button() == Qt.MouseButton.LeftButton
        if self._profile and left and (wall := self._wall_at(event)) is not None:
            self._pressed_x = event.position().x()
            self._drag = (wall, self._profile.walls_px[wall])

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._profile and self._drag:
            offset = np.interp(event.position().x(), (0, self.width()), self._profile.offsets_px[[0, -1]])
            self._drag = (self._drag[0], float(offset))
            self.update()
        else:
            self.setCursor(Qt.CursorShape.ArrowCursor if self._wall_at(event) is None else Qt.CursorShape.SizeHorCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        drag, self._drag = self._drag, None
        dragged = abs(event.position().x() - self._pressed_x) > _SLIP
        if self._profile and drag and dragged and drag[1] != self._profile.walls_px[drag[0]]:
            self.edited.emit(self._profile.moving(*drag))
        self.update()

    def _wall_at(self, event: QMouseEvent) -> int | None:
        distances = [abs(self.wall_x(wall) - event.position().x()) for wall in (0, 1)] if self._profile else [_GRIP]
        return int(np.argmin(distances)) if min(distances) < _GRIP else None
