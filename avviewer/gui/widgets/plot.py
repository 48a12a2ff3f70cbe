"""The frame of every plot in the window. pyqtgraph is slow to import, so import this only when a plot is shown."""

from collections.abc import Callable, Sequence
from html import escape

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QVBoxLayout, QWidget

from avviewer.gui.widgets import theme

_CLEAR_OF_POINTER = 16  # screen units
_COMPACT_TEXT = 0.9  # of the usual size


class Plot(QWidget):
    """Draw on `item`, a pyqtgraph PlotItem. Every point that is passed in or out is in the axes' units."""

    pressed = Signal(QPointF)
    dragged = Signal(QPointF)
    released = Signal(QPointF)
    hovered = Signal(QPointF)

    def __init__(
        self, name: str, x_title: str, y_title: str, describe: Callable[[QPointF], str], compact: bool = False
    ) -> None:
        """`name` is for screen readers. `describe` gives the plain text to show for a point under the pointer."""
        super().__init__()
        self.setAccessibleName(name)
        self._describe = describe
        self._names: Sequence[str] = ()
        self.view = pg.PlotWidget(background=theme.PANEL, enableMenu=False)
        self.view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.view.setAntialiasing(True)
        self.item = self.view.getPlotItem()
        self.item.setMouseEnabled(False, False)
        self.item.hideButtons()
        self.item.showGrid(y=not compact, alpha=0.12)
        font = self.font()
        font.setPointSizeF(font.pointSizeF() * (_COMPACT_TEXT if compact else 1))
        for side in ("left", "bottom"):
            axis = self.item.getAxis(side)
            axis.setPen(theme.QUIET)
            axis.setTextPen(theme.QUIET)
            axis.enableAutoSIPrefix(False)
            axis.setTickFont(font)
            axis.label.setFont(font)
            if compact:
                axis.setStyle(tickLength=3, tickTextOffset=2, maxTickLevel=0)
        if compact:
            self.item.getAxis("bottom").setHeight(2.1 * self.fontMetrics().height())
        self.set_titles(x_title, y_title)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.view)
        self.values = theme.plain_label(role="values")
        self.values.setParent(self)
        self.values.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.values.hide()
        self.view.viewport().installEventFilter(self)

    def set_titles(self, x_title: str, y_title: str) -> None:
        for side, title in (("bottom", x_title), ("left", y_title)):
            if (axis := self.item.getAxis(side)).labelText != escape(title):
                axis.setLabel(escape(title))

    def name_places(self, names: Sequence[str]) -> None:
        """Put names in place of the numbers 0, 1, 2… along the bottom, shortened to fit."""
        self._names = names
        room = int(0.8 * self.width() / max(len(names), 1))
        short = [self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, room) for name in names]
        self.item.getAxis("bottom").setTicks([list(enumerate(short))])

    def pen(self, color: str, width: float) -> QPen:
        """`width` is in screen units. pyqtgraph's own pens are half as wide on a screen at twice the scale."""
        return pg.mkPen(color, width=width * self.devicePixelRatioF())

    def add_note(self, text: str, x: float, y: float) -> None:
        """Plain text, just above a point."""
        self.item.addItem(note := pg.TextItem(text, theme.QUIET, anchor=(0.5, 1)))
        note.setPos(x, y)

    def position_of(self, x: float, y: float) -> QPoint:
        """Where a point is on `view.viewport()`."""
        position: QPoint = self.view.mapFromScene(self.item.vb.mapViewToScene(QPointF(x, y)))
        return position

    def eventFilter(self, watched: object, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Leave:
            self.values.hide()
        elif event.type() == QEvent.Type.Wheel:
            event.ignore()  # so that a panel scrolls on under the pointer
            return True
        elif isinstance(event, QMouseEvent):
            self._on_mouse(event)
            return True
        return False

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._names:
            self.name_places(self._names)

    def _on_mouse(self, event: QMouseEvent) -> None:
        position, left = event.position().toPoint(), Qt.MouseButton.LeftButton
        at = self.item.vb.mapSceneToView(self.view.mapToScene(position))
        if event.type() == QEvent.Type.MouseMove:
            (self.dragged if event.buttons() & left else self.hovered).emit(at)
        elif event.button() == left:
            (self.released if event.type() == QEvent.Type.MouseButtonRelease else self.pressed).emit(at)
        self._show_values(self._describe(at), position.x())

    def _show_values(self, text: str, x: int) -> None:
        self.values.setText(text)
        self.values.setVisible(bool(text))
        longest = max(map(self.fontMetrics().horizontalAdvance, text.split("\n")))
        width = min(longest + 16, self.width(), 420)
        self.values.resize(width, self.values.heightForWidth(width))
        start = x + _CLEAR_OF_POINTER if x < self.width() / 2 else x - _CLEAR_OF_POINTER - width
        self.values.move(min(max(start, 0), self.width() - width), 0)
