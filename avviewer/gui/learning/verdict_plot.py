"""Wrong segments on each photo that a model was judged on, beside those of the model before it."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from avviewer.gui.widgets import theme


class VerdictPlot(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._figures: Sequence[tuple[float, float]] = ()
        self.setFixedSize(260, 170)
        self.setAccessibleName("Wrong segments on each unseen photo, before and after")

    def show_figures(self, figures: Sequence[tuple[float, float]]) -> None:
        self._figures = figures
        self.setVisible(bool(figures))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        line, center = self.fontMetrics().height(), Qt.AlignmentFlag.AlignCenter
        left, right, top, bottom = 70, self.width() - 45, 2 * line, self.height() - 1.5 * line
        most = max([1, *(max(pair) for pair in self._figures)])
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.SURROUND))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(theme.QUIET))
            painter.drawText(QRectF(0, 4, self.width(), line), center, "Wrong segments, photo by photo")
            for x, name in ((left, "Before"), (right, "After")):
                painter.drawText(QRectF(x - 40, bottom + 4, 80, line), center, name)
            for y, value in ((top, most), (bottom, 0)):
                painter.drawText(QRectF(0, y - line / 2, left - 20, line), center, f"{value:.0f}")
            painter.drawLine(QPointF(left - 14, bottom), QPointF(right + 14, bottom))
            for old, new in self._figures:
                color = QColor(theme.GOOD if new < old else theme.BAD if new > old else theme.QUIET)
                painter.setPen(QPen(color, 1.5))
                painter.setBrush(color)
                ends = [QPointF(x, bottom + (top - bottom) * value / most) for x, value in ((left, old), (right, new))]
                painter.drawLine(*ends)
                for end in ends:
                    painter.drawEllipse(end, 2, 2)
