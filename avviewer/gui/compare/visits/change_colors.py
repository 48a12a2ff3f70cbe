"""The colors of a change in width, and their legend.

Turquoise and orange stay far apart, and apart from gray, with each kind of color blindness. Green and orange would not.
"""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QLinearGradient, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from avviewer.analysis.follow_up import VesselChange
from avviewer.analysis.follow_up_wording import VESSEL_NOTE, WITHIN_NOISE
from avviewer.gui.widgets import theme

NEUTRAL = QColor(150, 150, 150)
IN_WORDS = "A turquoise vessel is narrower, an orange one is wider, and a gray one is within the noise."
_FULL = 40  # the change in percent that has the strongest color
_NARROWER, _WIDER = ((150, 240, 255), (0, 225, 255)), ((255, 215, 100), (255, 175, 0))


def change_color(vessel: VesselChange) -> QColor:
    return _shade(vessel.change.value) if vessel.stands_out else NEUTRAL


def _shade(percent: float) -> QColor:
    pale, strong = np.array(_WIDER if percent > 0 else _NARROWER)
    return QColor(*np.rint(pale + (strong - pale) * min(abs(percent) / _FULL, 1)).astype(int).tolist())


class ChangeLegend(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._texts = (f"{_FULL}% narrower", WITHIN_NOISE, f"{_FULL}% wider")
        self.setAccessibleName(IN_WORDS)
        self.setToolTip(VESSEL_NOTE)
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
