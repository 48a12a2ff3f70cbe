"""AVRs with their ranges, on a scale that shows where the eyes of the reference lie."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from avviewer.measure.calibers.avr import Ratio
from avviewer.measure.reference import Reference

ROW, AXIS = 16, 14  # their heights
_BANDS = (0.1, 0.25)  # the shares of the reference's eyes that lie beyond either end of each
_SPAN, _TICK = 0.21, 0.1  # to either side of the reference's mean
_BAND_COLOR = QColor(111, 160, 207, 70)


class Row(NamedTuple):
    title: str
    ratio: Ratio | None
    main: bool = True


def draw_avr_scale(painter: QPainter, width: float, rows: Sequence[Row], reference: Reference, ink: QColor) -> None:
    """From the painter's origin. With several rows, the first visit first, it shows the trend."""
    font = painter.font()
    font.setPixelSize(10)
    painter.setFont(font)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    metrics, bottom = painter.fontMetrics(), ROW * len(rows)
    left = min(max(metrics.horizontalAdvance(each.title) for each in rows), width / 2) + 6
    ends = [end for each in rows if each.ratio for end in (each.ratio.low, each.ratio.high)]
    lowest, highest = min([reference.mean - _SPAN, *ends]), max([reference.mean + _SPAN, *ends])

    def x(avr: float) -> float:
        return left + (width - left - 6) * (avr - lowest) / (highest - lowest)

    for share in _BANDS:
        painter.fillRect(
            QRectF(QPointF(x(reference.avr_at(share)), 0), QPointF(x(reference.avr_at(1 - share)), bottom)), _BAND_COLOR
        )
    painter.setPen(QPen(ink, 0.6))
    painter.drawLine(QLineF(x(lowest), bottom, x(highest), bottom))
    for tick in (_TICK * np.arange(np.ceil(lowest / _TICK), highest / _TICK)).tolist():
        painter.drawLine(QLineF(x(tick), bottom, x(tick), bottom + 2))
        painter.drawText(QRectF(x(tick) - 12, bottom + 1, 24, AXIS), Qt.AlignmentFlag.AlignCenter, f"{tick:.1f}")
    for index, (title, ratio, main) in enumerate(rows):
        y, name = ROW * (index + 0.5), metrics.elidedText(title, Qt.TextElideMode.ElideMiddle, round(left))
        painter.setPen(QPen(ink, 2 if main else 1))
        painter.drawText(QRectF(0, ROW * index, left, ROW), Qt.AlignmentFlag.AlignVCenter, name)
        if ratio:
            painter.setBrush(ink)
            painter.drawLine(QLineF(x(ratio.low), y, x(ratio.high), y))
            painter.drawEllipse(QPointF(x(ratio.avr), y), *[3 if main else 2] * 2)
