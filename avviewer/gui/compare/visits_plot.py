"""The changes of an eye over its visits. pyqtgraph is slow to import, so import this only when it is needed."""

from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QWidget

from avviewer.analysis.follow_up import Comparison, Percent
from avviewer.analysis.follow_up_wording import ARTERIES, RATIO, VEINS, changes, direction, with_range
from avviewer.drawing.look import Look
from avviewer.gui.widgets import theme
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
        self.setAccessibleName("Change over the visits")
        self.points: list[Point] = []
        self._series = {
            ARTERIES: (look.color(Label.ARTERY), "o", "●"),
            VEINS: (look.color(Label.VEIN), "s", "■"),
            RATIO: (theme.TEXT, "d", "◆"),
        }
        self.view = pg.PlotWidget(background=theme.PANEL, enableMenu=False)
        self.view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.view.setAntialiasing(True)
        self._plot = plot = self.view.getPlotItem()
        plot.setMouseEnabled(False, False)
        plot.hideButtons()
        plot.showGrid(y=True, alpha=0.12)
        for side, title in (("left", "Change (%)"), ("bottom", "Visit")):
            axis = plot.getAxis(side)
            axis.setPen(theme.QUIET)
            axis.setTextPen(theme.QUIET)
            axis.enableAutoSIPrefix(False)
            axis.setLabel(title)
        keys = (
            f'<span style="color: {pg.mkColor(color).name()}">{sign}</span> {name}'
            for name, (color, _, sign) in self._series.items()
        )
        legend = theme.plain_label("<br>".join([*keys, "Bars: 90% range"]), wrap=False)
        legend.setTextFormat(Qt.TextFormat.RichText)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.view, 1)
        layout.addWidget(legend)
        self.values = theme.plain_label()
        self.values.setParent(self)
        self.values.setStyleSheet(f"background: {theme.RAISED}; border: 1px solid {theme.QUIET}; padding: 4px")
        self.values.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.values.hide()
        self.view.viewport().installEventFilter(self)

    def show_points(self, points: list[Point], marked: int | None) -> None:
        self.points, plot = points, self._plot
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
            plot.addItem(pg.ErrorBarItem(x=x, y=y, top=high - y, bottom=y - low, beam=_APART / 2, pen=pg.mkPen(color)))
            style = {"symbol": symbol, "symbolSize": 8, "symbolBrush": color, "symbolPen": None}
            plot.plot(x, y, pen=pg.mkPen(color, width=1.2), antialias=True, **style)
            reach = max(reach, high.max(initial=0), -low.min(initial=0))
        for place, each in enumerate(points):
            if each.comparison and not changes(each.comparison):
                text = "no match" if each.comparison.same_eye is False else "no value"
                plot.addItem(note := pg.TextItem(text, theme.QUIET, anchor=(0.5, 1)))
                note.setPos(place, 0)
        plot.setRange(xRange=(-0.4, len(points) - 0.6), yRange=(-1.1 * reach, 1.1 * reach), padding=0)
        self._name_visits()

    def position_of(self, place: int) -> QPoint:
        return self.view.mapFromScene(self._plot.vb.mapViewToScene(QPointF(place, 0)))

    def eventFilter(self, watched: object, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Leave:
            self.values.hide()
        elif isinstance(event, QMouseEvent) and self.points:
            at = self._plot.vb.mapSceneToView(self.view.mapToScene(event.position().toPoint()))
            place = int(np.clip(round(at.x()), 0, len(self.points) - 1))
            if event.type() == QEvent.Type.MouseButtonPress:
                self.clicked.emit(place)
            self._show_values(place)
            return True
        return False

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._name_visits()

    def _name_visits(self) -> None:
        room = int(0.75 * self.width() / max(len(self.points), 1))
        names = [self.fontMetrics().elidedText(each.name, Qt.TextElideMode.ElideMiddle, room) for each in self.points]
        self._plot.getAxis("bottom").setTicks([list(enumerate(names))])

    def _show_values(self, place: int) -> None:
        name, comparison = self.points[place]
        if comparison is None:
            lines = ["The other visits are compared with this one."]
        else:
            found = changes(comparison).items()
            lines = [f"{key} {with_range(each)}, {direction(key, each)}" for key, each in found] or [comparison.reason]
        self.values.setText("\n".join([name, *lines]))
        width = min(max(map(self.fontMetrics().horizontalAdvance, [name, *lines])) + 24, self.width() // 2)
        self.values.resize(width, self.values.heightForWidth(width))
        x = self.position_of(place).x()
        self.values.move(x + 30 if x + 30 + width < self.width() else max(x - 30 - width, 0), 4)
        self.values.show()
