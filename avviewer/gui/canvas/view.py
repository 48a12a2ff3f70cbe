"""A widget that shows the session's photo, with zoom and pan."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QInputDevice,
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QPixmap,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from avviewer.gui.canvas.look import Look, Style, View
from avviewer.gui.canvas.marks import draw_disc, draw_pixels, draw_vessel_names
from avviewer.gui.canvas.viewport import Viewport
from avviewer.gui.session import Session
from avviewer.gui.theme import SURROUND, TEXT
from avviewer.vessels.arrays import Bytes, Floats


def as_array(point: QPointF) -> Floats:
    return np.array([point.x(), point.y()])


class PhotoView(QWidget):
    look_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.look = Look()
        self.viewport = Viewport(1, 1)
        self.scrutinizing = False  # one vessel is being judged, which a filled overlay would hide
        self._fitted = True
        self._scene: QPixmap | None = None
        self._stale = True
        self._photo_layer: tuple[object, Bytes] | None = None
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(320, 240)
        session.photo_changed.connect(self._on_photo_changed)
        session.loaded.connect(self._on_loaded)
        session.edited.connect(self.redraw)

    def change_look(self, **changes: object) -> None:
        self.look = replace(self.look, **changes)  # type: ignore[arg-type]
        self._on_loaded()
        self.look_changed.emit()

    def redraw(self) -> None:
        self._stale = True
        self.update()

    def fit(self) -> None:
        self._move(self._whole())
        self._fitted = True

    def look_at(self, points: Floats | None) -> None:
        """Zoom to these points, with enough around them to compare with their neighbors."""
        if points is None:
            self.fit()
        else:
            self._move(self.viewport.showing(points, margin=max(self._photo_size()) / 12))

    def zoom(self, factor: float, at: Floats | None = None) -> None:
        middle = np.array([self.width(), self.height()]) / 2
        self._move(self.viewport.zoomed(factor, middle if at is None else at, self._whole().zoom * 0.8))

    def pan(self, by: Floats) -> None:
        self._move(self.viewport.panned(by))

    def wheelEvent(self, event: QWheelEvent) -> None:
        zooming = event.modifiers() & Qt.KeyboardModifier.ControlModifier
        if event.deviceType() == QInputDevice.DeviceType.TouchPad and not event.pixelDelta().isNull() and not zooming:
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
        if self._stale or self._scene is None:
            self._scene, self._stale = self._render_scene(), False
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._scene)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self.paint_over(painter)

    def paint_over(self, painter: QPainter) -> None:
        """Draw what changes with every move of the pointer."""

    def _render_scene(self) -> QPixmap:
        session, viewport, look = self.session, self.viewport, self.look
        if self.scrutinizing and look.style is Style.FILLED:
            look = replace(look, style=Style.OUTLINE, opacity=1)
        scene = QPixmap(*viewport.device_size)
        scene.setDevicePixelRatio(viewport.ratio)
        scene.fill(QColor(SURROUND))
        with QPainter(scene) as painter:
            if (pixels := self._photo_pixels()) is not None:
                draw_pixels(painter, pixels, viewport)
            if session.review and session.overlay and not look.hidden:
                if look.view is not View.MASK:
                    painter.setOpacity(look.opacity)
                    draw_pixels(painter, session.overlay.render(viewport, look), viewport)
                    painter.setOpacity(1)
                vessels, calibers = session.review.vessels, session.review.calibers
                if look.measures and vessels.disc:
                    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                    draw_disc(painter, viewport, vessels.disc, calibers.zone)
                    draw_vessel_names(painter, viewport, vessels, calibers, look)
            if session.problem or (session.picture and not session.review):
                self._draw_notice(painter, session.problem or "Finding the vessels…")
        return scene

    def _photo_pixels(self) -> Bytes | None:
        session, view = self.session, self.look.view
        if view is View.MASK and session.overlay and not self.look.hidden:
            return session.overlay.render_mask(self.viewport)
        picture = (session.enhanced if view.enhanced else None) or session.picture
        if picture is None:
            return None
        key = (picture, self.viewport, view.channel)
        if self._photo_layer is None or self._photo_layer[0] != key:
            self._photo_layer = (key, picture.render(self.viewport, view.channel))
        return self._photo_layer[1]

    def _draw_notice(self, painter: QPainter, text: str) -> None:
        painter.setFont(self.font())
        flags = Qt.AlignmentFlag.AlignHCenter | Qt.TextFlag.TextWordWrap
        top = 24 if self.session.picture or self.session.review else self.height() / 2 - 20
        box = painter.boundingRect(QRectF(40, top, self.width() - 80, 200), flags, text)
        painter.fillRect(box.adjusted(-12, -8, 12, 8), QColor(0, 0, 0, 190))
        painter.setPen(QColor(TEXT))
        painter.drawText(box, flags, text)

    def _photo_size(self) -> tuple[int, int]:
        if picture := self.session.picture:
            return picture.rgb.shape[0], picture.rgb.shape[1]
        return self.session.review.vessels.size if self.session.review else (1, 1)

    def _whole(self) -> Viewport:
        height, width = self._photo_size()
        return self.viewport.showing(np.array([[0, 0], [width - 1, height - 1]]), margin=0.5)

    def _move(self, viewport: Viewport) -> None:
        height, width = self._photo_size()
        self.viewport = replace(viewport, x=min(max(viewport.x, 0), width), y=min(max(viewport.y, 0), height))
        self._fitted = False
        self.redraw()

    def _resize_viewport(self) -> None:
        self.viewport = replace(self.viewport, width=self.width(), height=self.height(), ratio=self.devicePixelRatioF())
        self._on_loaded()

    def _on_photo_changed(self) -> None:
        # The last photo stays up for the moment that loading takes, which is calmer than a black flash.
        self._fitted, self._photo_layer = True, None
        if self.session.photo is None:
            self.redraw()

    def _on_loaded(self) -> None:
        if self.look.view.enhanced:
            self.session.request_enhanced()
        if self._fitted:
            self.fit()
        self.redraw()
