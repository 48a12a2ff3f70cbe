"""The corrections that each finished photo took, in the order of the work."""

from collections.abc import Mapping, Sequence
from itertools import groupby

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF

from avviewer.gui.widgets import theme
from avviewer.gui.widgets.plot import Plot
from avviewer.workflows.learning.prospects import PhotoEffort

_MOST_TICKS = 10


class EffortPlot(Plot):
    """A line marks the mean of each run of photos that one model proposed."""

    def __init__(self) -> None:
        super().__init__("Corrections a photo", "Your finished photos, in order", "Corrections", self._values_at)
        self._lines: list[str] = []
        self.setMinimumWidth(380)
        self.setFixedHeight(210)

    def show_efforts(self, efforts: Sequence[PhotoEffort], titles: Mapping[str, str]) -> None:
        counts, by = [each.corrections for each in efforts], [titles.get(each.model, "Other model") for each in efforts]
        self._lines = [
            f"{each.photo}: {each.corrections} {'correction' if each.corrections == 1 else 'corrections'}\n{title}"
            for each, title in zip(efforts, by, strict=True)
        ]
        self.setVisible(bool(efforts))
        self.item.clear()
        places, top, start = np.arange(len(counts)) + 1, max([4, *counts]), 0
        self.item.plot(places, counts, pen=None, symbolSize=6, symbolPen=None, symbolBrush=theme.QUIET)
        for title, run in groupby(by):
            stop = start + len(list(run))
            mean = float(np.mean(counts[start:stop]))
            self.item.plot([start + 0.6, stop + 0.4], [mean, mean], pen=pg.mkPen(theme.ACCENT, width=2))
            if stop - start >= len(counts) / 4:
                self.add_note(f"{title.partition(' of ')[0]}: {mean:.1f}", (start + stop + 1) / 2, 1.02 * top)
            start = stop
        self.item.setRange(xRange=(0.5, max(len(counts), 5) + 0.5), yRange=(0, 1.2 * top))
        every = len(counts) // _MOST_TICKS + 1
        self.item.getAxis("bottom").setTicks([[(place, str(place)) for place in places[every - 1 :: every].tolist()]])

    def _values_at(self, at: QPointF) -> str:
        return self._lines[index] if 0 <= (index := round(at.x()) - 1) < len(self._lines) else ""
