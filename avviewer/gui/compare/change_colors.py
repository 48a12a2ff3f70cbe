"""The colors of a change in width, and their legend.

Neither is a color of arteries or veins in any palette. Mint against amber is told apart by nearly everyone.
"""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QLinearGradient, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from avviewer.analysis.follow_up import Percent
from avviewer.analysis.follow_up_wording import WITHIN_NOISE
from avviewer.gui.widgets import theme

NEUTRAL = QColor(150, 150, 150)
_FULL = 20  # the change in percent that has the strongest color
_NARROWER, _WIDER = ((175, 255, 215), (0, 255, 160)), ((255, 205, 110), (255, 165, 0))


def change_color(change: Percent) -> QColor:
    return _shade(change.value) if change.exceeds_noise else NEUTRAL


def _shade(percent: float) -> QColor:
    pale, strong = np.array(_WIDER if percent > 0 else _NARROWER)
    return QColor(*np.rint(pale + (strong - pale) * min(abs(percent) / _FULL, 1)).astype(int).tolist())


class ChangeLegend(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._texts = (f"{_FULL}% narrower", WITHIN_NOISE, f"{_FULL}% wider")
        self.setAccessibleName("Green is narrower, gray is within the noise, and orange is wider")
        self.setToolTip("One unchanged vessel in seven to ten exceeds its noise by chance.")
        metrics = self.fontMetrics()
        self.setFixedSize(3 * (max(map(metrics.horizontalAdvance, self._texts)) + 12), metrics.height() + 9)

    def paintEvent(self, event: QPaintEvent) -> None:
        third, flag = self.width() / 3, Qt.AlignmentFlag
        ends = ((_shade(-_FULL), _shade(-1)), (NEUTRAL, NEUTRAL), (_shade(1), _shade(_FULL)))
        with QPainter(self) as painter:
            painter.setPen(QColor(theme.QUIET))
            for place, align in enumerate((flag.AlignLeft, flag.AlignHCenter, flag.AlignRight)):
                gradient = QLinearGradient(place * third, 0, (place + 1) * third, 0)
                for stop, color in enumerate(ends[place]):
                    gradient.setColorAt(stop, color)
                painter.fillRect(QRectF(place * third, 0, third, 7), gradient)
                painter.drawText(QRectF(place * third, 9, third, self.height() - 9), align, self._texts[place])
