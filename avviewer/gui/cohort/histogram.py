"""The cohort's AVRs as a histogram, in which a range can be picked."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from avviewer.gui.widgets import theme

_LOW, _STEP, _BINS = 0.4, 0.025, 28


def bin_of(avr: float) -> int:
    """The outermost bins take all that lies beyond them."""
    return min(max(int((avr - _LOW) / _STEP), 0), _BINS - 1)


class Histogram(QWidget):
    picked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.bins: range | None = None
        self._counts, self._anchor = np.zeros(_BINS, int), 0
        self.setFixedHeight(44 + self.fontMetrics().height())
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAccessibleName("Histogram of the AVR")
        self.setToolTip("The study's AVRs. Drag across a range to list only its photos; click again to list all.")

    def show_values(self, avrs: Sequence[float]) -> None:
        self._counts = np.bincount(((np.array(avrs) - _LOW) / _STEP).clip(0, _BINS - 1).astype(int), minlength=_BINS)
        self.setVisible(len(avrs) >= 5 or self.bins is not None)
        self.update()

    def pick(self, bins: range | None) -> None:
        if bins != self.bins:
            self.bins = bins
            self.picked.emit()
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        line, width = self.fontMetrics().height(), self.width() / _BINS
        floor = self.height() - line
        with QPainter(self) as painter:
            painter.fillRect(
                QRectF(0, 0, self.width(), floor), QColor(theme.RAISED if self.hasFocus() else theme.SURROUND)
            )
            if self.bins:
                painter.fillRect(QRectF(self.bins.start * width, 0, len(self.bins) * width, floor), QColor("#26394a"))
            for index in np.flatnonzero(self._counts).tolist():
                height = max((floor - 3) * self._counts[index] / self._counts.max(), 2)
                color = theme.ACCENT if self.bins is None or index in self.bins else "#555a63"
                painter.fillRect(QRectF(index * width, floor - height, width - 1, height), QColor(color))
            painter.setPen(QColor(theme.QUIET))
            for avr in (0.5, 0.75, 1.0):
                box = QRectF((avr - _LOW) / _STEP * width - 40, floor, 80, line)
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, f"AVR {avr}" if avr == 0.75 else f"{avr}")

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._anchor = self._bin_at(event)
        self.pick(None if self.bins else range(self._anchor, self._anchor + 1))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        first, last = sorted((self._anchor, self._bin_at(event)))
        if first != last:
            self.pick(range(first, last + 1))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Left and Right move the range, Up widens it, and Down drops it."""
        bins = self.bins or range(int(self._counts.argmax()), int(self._counts.argmax()) + 1)
        moves = {Qt.Key.Key_Left: (-1, -1), Qt.Key.Key_Right: (1, 1), Qt.Key.Key_Up: (-1, 1)}
        if move := moves.get(Qt.Key(event.key())):
            self.pick(range(max(bins.start + move[0], 0), min(bins.stop + move[1], _BINS)) or bins)
        elif event.key() == Qt.Key.Key_Down:
            self.pick(None)
        else:
            event.ignore()

    def _bin_at(self, event: QMouseEvent) -> int:
        return min(max(int(event.position().x() / self.width() * _BINS), 0), _BINS - 1)
