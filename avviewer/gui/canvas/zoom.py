"""A widget that zooms and pans over a photo, alone or in step with others."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QInputDevice,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QPixmap,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from avviewer.drawing.viewport import Viewport
from avviewer.gui.widgets.theme import SURROUND
from avviewer.vessels.arrays import Floats


def as_array(point: QPointF) -> Floats:
    return np.array([point.x(), point.y()])


class ZoomView(QWidget):
    moved = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.viewport = Viewport(1, 1)
        self.fitted = True
        self._scene: QPixmap | None = None
        self._grip: Floats | None = None
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(240, 240)

    def photo_size(self) -> tuple[int, int]:
        raise NotImplementedError

    def paint_scene(self, painter: QPainter) -> None:
        """Draw what is kept until the next `redraw`."""
        raise NotImplementedError

    def paint_over(self, painter: QPainter) -> None:
        """Draw what changes with every move of the pointer."""

    def link(self, other: "ZoomView") -> None:
        self.moved.connect(lambda: other.follow(self))
        other.moved.connect(lambda: self.follow(other) if other.isVisible() else None)

    def follow(self, leader: "ZoomView") -> None:
        self.viewport = replace(self.viewport, x=leader.viewport.x, y=leader.viewport.y, zoom=leader.viewport.zoom)
        self.fitted = leader.fitted
        self.redraw()

    def redraw(self) -> None:
        self._scene = None
        self.update()

    def whole(self) -> Viewport:
        height, width = self.photo_size()
        return self.viewport.showing(np.array([[0, 0], [width - 1, height - 1]]), margin=0.5)

    def fit(self) -> None:
        self._move(self.whole(), fitted=True)

    def look_at(self, points: Floats | None) -> None:
        """Zoom to these points, with enough around them to compare with their neighbors."""
        if points is None:
            self.fit()
        else:
            self._move(self.viewport.showing(points, margin=max(self.photo_size()) / 12))

    def zoom(self, factor: float, at: Floats | None = None) -> None:
        middle = np.array([self.width(), self.height()]) / 2
        self._move(self.viewport.zoomed(factor, middle if at is None else at, self.whole().zoom * 0.8))

    def pan(self, by: Floats) -> None:
        self._move(self.viewport.panned(by))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._grip = as_array(event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        position = as_array(event.position())
        if event.buttons() & (Qt.MouseButton.RightButton | Qt.MouseButton.MiddleButton) and self._grip is not None:
            self.pan(position - self._grip)
        self._grip = position

    def pans(self, event: QWheelEvent) -> bool:
        zooming = event.modifiers() & Qt.KeyboardModifier.ControlModifier
        return event.deviceType() == QInputDevice.DeviceType.TouchPad and not (event.pixelDelta().isNull() or zooming)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.pans(event):
            self.pan(as_array(event.pixelDelta().toPointF()))
        else:
            self.zoom(1.25 ** (event.angleDelta().y() / 120), as_array(event.position()))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QNativeGestureEvent) and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
            self.zoom(1 + event.value(), as_array(event.position()))
            return True
        if event.type() == QEvent.Type.DevicePixelRatioChange:
            self._resize_viewport()
        return super().event(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._resize_viewport()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._scene is None:
            self._scene = QPixmap(*self.viewport.device_size)
            self._scene.setDevicePixelRatio(self.viewport.ratio)
            self._scene.fill(QColor(SURROUND))
            with QPainter(self._scene) as painter:
                self.paint_scene(painter)
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._scene)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self.paint_over(painter)

    def _move(self, viewport: Viewport, fitted: bool = False) -> None:
        height, width = self.photo_size()
        self.viewport = replace(viewport, x=min(max(viewport.x, 0), width), y=min(max(viewport.y, 0), height))
        self.fitted = fitted
        self.redraw()
        self.moved.emit()

    def _resize_viewport(self) -> None:
        self.viewport = replace(self.viewport, width=self.width(), height=self.height(), ratio=self.devicePixelRatioF())
        if self.fitted:
            self.fit()
        self.redraw()
