"""The bars of the histogram of AVRs. Importing this loads pyqtgraph."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF

from avviewer.gui.cohort.avr_bins import BIN_WIDTH, BINS, bin_in_words, bin_of, bin_start
from avviewer.gui.widgets import theme
from avviewer.gui.widgets.plot import Plot
from avviewer.vessels.arrays import Ints

_NOT_PICKED = "#555a63"


class HistogramPlot(Plot):
    def __init__(self) -> None:
        super().__init__("Histogram of the AVR", "", "", self._describe_bin, compact=True)
        self._counts = np.zeros(BINS, int)
        self._drawn: object = None
        starts = [bin_start(index) for index in range(BINS)]
        self._picked = pg.LinearRegionItem(brush=theme.SELECTED, pen=pg.mkPen(None), movable=False)
        self._picked.setZValue(-1)
        self._bars = pg.BarGraphItem(x0=starts, width=0.85 * BIN_WIDTH, height=self._counts, pen=pg.mkPen(None))
        self.item.addItem(self._picked)
        self.item.addItem(self._bars)
        self.item.setXRange(bin_start(0), bin_start(BINS), padding=0)
        self.item.getAxis("bottom").setTicks([[(tenths / 10, f"{tenths / 10}") for tenths in range(5, 11)]])

    def show_counts(self, counts: Ints, picked: range | None) -> None:
        if (drawn := (counts.tobytes(), picked)) == self._drawn:
            return
        self._drawn, self._counts, most = drawn, counts, max(int(counts.max()), 1)
        colors = [theme.ACCENT if picked is None or index in picked else _NOT_PICKED for index in range(BINS)]
        # A single outlier among thousands must still show.
        self._bars.setOpts(height=np.where(counts, np.maximum(counts, most / 25), 0), brushes=colors)
        self.set_titles("AVR · click to list all" if picked else "AVR · drag to list a range", "Photos")
        self._picked.setVisible(picked is not None)
        if picked:
            self._picked.setRegion((bin_start(picked.start), bin_start(picked.stop)))
        self.item.setYRange(0, 1.15 * most, padding=0)
        self.item.getAxis("left").setTicks([[(0, "0"), (most, f"{most:,}")]])

    def _describe_bin(self, at: QPointF) -> str:
        count = self._counts[index := bin_of(at.x())]
        return f"{count:,} {'photo' if count == 1 else 'photos'}\nAVR {bin_in_words(index)}"
