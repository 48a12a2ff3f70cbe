"""The scale of the AVR as a widget."""

from collections.abc import Sequence

from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from avviewer.gui.widgets import theme
from avviewer.gui.widgets.painting.avr_scale import AXIS, ROW, Row, draw_avr_scale
from avviewer.measure.reference import Reference

KEY = (
    "Half of the eyes that were graded normal lie in the inner band, and 8 of 10 within the outer one."
    " A dot is an AVR, and its line the 90% range."
)


class AvrScale(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.rows: Sequence[Row] = ()
        self._reference: Reference | None = None

    def show_rows(self, rows: Sequence[Row], reference: Reference) -> None:
        self.rows, self._reference = rows, reference
        self.setFixedHeight(ROW * len(rows) + AXIS + 1)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.rows and self._reference:
            with QPainter(self) as painter:
                draw_avr_scale(painter, self.width(), self.rows, self._reference, QColor(theme.TEXT))
