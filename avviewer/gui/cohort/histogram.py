"""The cohort's AVRs as a histogram, in which a range can be picked."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QFrame, QVBoxLayout

from avviewer.gui.cohort.avr_bins import BINS, bin_counts, bin_of
from avviewer.gui.widgets.plot_library import import_in_background

if TYPE_CHECKING:
    from avviewer.gui.cohort.histogram_plot import HistogramPlot

_LEAST_PHOTOS = 5
_PLOT_AFTER_MS = 700  # loading pyqtgraph takes a moment, for which a study's first photo must not wait
_ASK_AGAIN_MS = 50


class Histogram(QFrame):
    picked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.bins: range | None = None
        self.plot: HistogramPlot | None = None
        self._counts, self._anchor = bin_counts([]), 0
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self.setObjectName("histogram")
        self.setFixedHeight(6 * self.fontMetrics().height() + 4)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAccessibleName("Histogram of the AVR")

    def show_values(self, avrs: Sequence[float]) -> None:
        self._counts = bin_counts(avrs)
        self.setVisible(len(avrs) >= _LEAST_PHOTOS or self.bins is not None)
        self._draw()

    def pick(self, bins: range | None) -> None:
        if bins != self.bins:
            self.bins = bins
            self.picked.emit()
            self._draw()

    def showEvent(self, event: QShowEvent) -> None:
        QTimer.singleShot(_PLOT_AFTER_MS, self, self._add_plot)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Left and Right move the range, Up widens it, and Down drops it."""
        bins = self.bins or range(int(self._counts.argmax()), int(self._counts.argmax()) + 1)
        moves = {Qt.Key.Key_Left: (-1, -1), Qt.Key.Key_Right: (1, 1), Qt.Key.Key_Up: (-1, 1)}
        if move := moves.get(Qt.Key(event.key())):
            self.pick(range(max(bins.start + move[0], 0), min(bins.stop + move[1], BINS)) or bins)
        elif event.key() == Qt.Key.Key_Down:
            self.pick(None)
        else:
            event.ignore()

    def _add_plot(self) -> None:
        if not import_in_background().done():
            QTimer.singleShot(_ASK_AGAIN_MS, self, self._add_plot)
        elif self.plot is None and self.isVisible():
            from avviewer.gui.cohort.histogram_plot import HistogramPlot  # noqa: PLC0415

            self.plot = HistogramPlot()
            self.plot.pressed.connect(self._on_pressed)
            self.plot.dragged.connect(self._on_dragged)
            self._layout.addWidget(self.plot)
            self._draw()

    def _draw(self) -> None:
        if self.plot:
            self.plot.show_counts(self._counts, self.bins)

    def _on_pressed(self, at: QPointF) -> None:
        self._anchor = bin_of(at.x())
        self.pick(None if self.bins else range(self._anchor, self._anchor + 1))

    def _on_dragged(self, at: QPointF) -> None:
        first, last = sorted((self._anchor, bin_of(at.x())))
        if first != last:
            self.pick(range(first, last + 1))
