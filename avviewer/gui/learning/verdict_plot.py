"""The stretches to mend on each photo that a model was judged on, beside those of the model before it."""

from collections.abc import Sequence

import pyqtgraph as pg
from PySide6.QtCore import QPointF

from avviewer.gui.widgets import theme
from avviewer.gui.widgets.plot import Plot


class VerdictPlot(Plot):
    def __init__(self) -> None:
        super().__init__("Stretches to mend on each unseen photo", "", "Stretches to mend", self._values_at)
        self._figures: Sequence[tuple[float, float]] = ()
        self.setFixedSize(330, 170)

    def show_figures(self, figures: Sequence[tuple[float, float]]) -> None:
        self._figures = figures
        self.setVisible(bool(figures))
        self.item.clear()
        for old, new in figures:
            color = theme.GOOD if new < old else theme.BAD if new > old else theme.QUIET
            self.item.plot([0, 1], [old, new], pen=pg.mkPen(color), symbolSize=5, symbolPen=None, symbolBrush=color)
        self.item.setRange(xRange=(-0.35, 1.35), yRange=(0, max([1, *map(max, figures)])))
        self.name_places(["Without it", "With it"])

    def _values_at(self, at: QPointF) -> str:
        share = min(max(at.x(), 0), 1)
        old, new = min(self._figures, key=lambda pair: abs(pair[0] + share * (pair[1] - pair[0]) - at.y()))
        return f"One photo: {old:.0f} without it, {new:.0f} with it"
