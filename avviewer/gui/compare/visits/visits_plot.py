"""The changes of an eye over its visits. pyqtgraph is slow to import, so import this only when it is needed."""

from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtWidgets import QHBoxLayout, QWidget

from avviewer.analysis.follow_up import Comparison, Percent
from avviewer.analysis.follow_up_wording import ARTERIES, RATIO, VEINS, changes, direction, with_range
from avviewer.drawing.look import Look
from avviewer.gui.widgets import theme
from avviewer.gui.widgets.plot import Plot
from avviewer.vessels.segment import Label

_APART = 0.07  # of the way to the next visit, between the three series
_LEAST_REACH = 12  # percent on either side of zero, so that noise does not fill the plot


class Point(NamedTuple):
    name: str
    comparison: Comparison | None  # None for the visit that the others are compared with


class VisitsPlot(QWidget):
    clicked = Signal(int)  # a place among the visits

    def __init__(self, look: Look) -> None:
        super().__init__()
        self.points: list[Point] = []
        self._series = {
            ARTERIES: (look.color(Label.ARTERY), "o", "●"),
            VEINS: (look.color(Label.VEIN), "s", "■"),
            RATIO: (theme.TEXT, "d", "◆"),
        }
        self.plot = Plot("Change over the visits", "Visit", "Change (%)", self._describe)
        self.plot.pressed.connect(self._on_pressed)
        keys = (
            f'<span style="color: {pg.mkColor(color).name()}">{sign}</span> {name}'
            for name, (color, _, sign) in self._series.items()
        )
        legend = theme.plain_label("<br>".join([*keys, "Bars: 90% range"]), wrap=False)
        legend.setTextFormat(Qt.TextFormat.RichText)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.plot, 1)
        layout.addWidget(legend)
        self.show_points([], None)

    def show_points(self, points: list[Point], marked: int | None) -> None:
        self.points, plot = points, self.plot.item
        plot.clear()
        if marked is not None:
            band = {"brush": (255, 255, 255, 14), "pen": pg.mkPen(None), "movable": False}
            plot.addItem(pg.LinearRegionItem((marked - 3 * _APART, marked + 3 * _APART), **band))
        plot.addItem(pg.InfiniteLine(0, 0, pg.mkPen(theme.QUIET, style=Qt.PenStyle.DashLine)))
        reach = float(_LEAST_REACH)
        for step, (name, (color, symbol, _)) in enumerate(self._series.items(), -1):
            found = (
                (place, changes(each.comparison).get(name) if each.comparison else Percent(0, 0, 0))
                for place, each in enumerate(points)
            )
            rows = [(place + step * _APART, *change) for place, change in found if change is not None]
            x, y, low, high = np.array(rows).reshape(-1, 4).T
            pen = self.plot.pen(pg.mkColor(color).name(), 1.2)
            plot.addItem(pg.ErrorBarItem(x=x, y=y, top=high - y, bottom=y - low, beam=_APART / 2, pen=pen))
            style = {"symbol": symbol, "symbolSize": 8, "symbolBrush": color, "symbolPen": None}
            plot.plot(x, y, pen=pen, antialias=True, **style)
            reach = max(reach, high.max(initial=0), -low.min(initial=0))
        for place, each in enumerate(points):
            if each.comparison and not changes(each.comparison):
                text = "no match" if each.comparison.same_eye is False else "no value"
                self.plot.add_note(text, place, 0)
        plot.setRange(xRange=(-0.4, max(len(points), 1) - 0.6), yRange=(-1.1 * reach, 1.1 * reach), padding=0)
        self.plot.name_places([each.name for each in points])

    def _place_at(self, at: QPointF) -> int:
        return int(np.clip(round(at.x()), 0, len(self.points) - 1))

    def _on_pressed(self, at: QPointF) -> None:
        if self.points:
            self.clicked.emit(self._place_at(at))

    def _describe(self, at: QPointF) -> str:
        if not self.points:
            return ""
        name, comparison = self.points[self._place_at(at)]
        if comparison is None:
            lines = ["The other visits are compared with this one."]
        else:
            found = changes(comparison).items()
            lines = [f"{key} {with_range(each)}, {direction(key, each)}" for key, each in found] or [comparison.reason]
        return "\n".join([name, *lines])
