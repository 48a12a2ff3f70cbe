"""One visit's photo, with the compared vessels colored by their change."""

import cv2
import numpy as np
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen

from avviewer.drawing.look import Look
from avviewer.drawing.viewport import Viewport
from avviewer.gui.canvas.zoom import ZoomView, as_array
from avviewer.gui.compare.visits.change_colors import change_color
from avviewer.gui.compare.visits.pair import NamedChange, Picture
from avviewer.gui.widgets import theme
from avviewer.gui.widgets.painting.marks import draw_pixels, polygon
from avviewer.vessels.arrays import Floats

_CLICK_REACH, _LEAST_DRAG = 10, 4  # screen units
_LEAST_WIDTH_TO_OUTLINE = 7  # the same: a vessel that is shown this wide gets a line on each side, and stays in sight


class VisitPane(ZoomView):
    clicked = Signal(int)  # a place in `vessels`

    def __init__(self, look: Look) -> None:
        super().__init__()
        self._look = look
        self.picture: Picture | None = None
        self.vessels: list[NamedChange] = []
        self.picked: NamedChange | None = None
        self.flickering = self.with_twigs = False
        self._pressed = self._held = np.zeros(2)
        self.setMinimumSize(200, 200)

    def photo_size(self) -> tuple[int, int]:
        return self.picture.size if self.picture else (1, 1)

    def whole(self) -> Viewport:
        """The fundus, without the black around it."""
        outline = self.picture.outline if self.picture else None
        return super().whole() if outline is None else self.viewport.showing(outline, margin=self.photo_size()[0] / 100)

    def paint_scene(self, painter: QPainter) -> None:
        if (picture := self.picture) is None:
            return
        if picture.pyramid:
            pixels = picture.pyramid.render(self.viewport, self._look.view.channel)
            if self.flickering:
                channel = self._look.view.channel
                pixels = cv2.transform(
                    pixels, np.diag(picture.gains if channel is None else [picture.gains[channel]] * 3)
                )
            draw_pixels(painter, self._look.tone.applied_to(pixels), self.viewport)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for each in sorted(self._shown, key=lambda each: (each is self.picked, each.vessel.stands_out)):
            self._draw_vessel(painter, each)
        taken: list[QRectF] = []
        for each in sorted(self._shown, key=lambda each: (each is not self.picked, -each.vessel.width_px)):
            if each.name and (each.counted or each is self.picked) and (box := self._free_box(each, taken)):
                taken.append(box)
                self._draw_name(painter, each, box)
        if self.picked and not self.vessels:
            points = self.viewport.to_screen(np.concatenate(self.picked.lines))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.setPen(QPen(QColor("white"), 1.2, Qt.PenStyle.DashLine))
            painter.drawRoundedRect(QRectF(*(points.min(0) - 14), *(np.ptp(points, axis=0) + 28)), 8, 8)
        if picture.problem:
            painter.setFont(self.font())
            painter.setPen(QColor(theme.TEXT))
            flags = Qt.AlignmentFlag.AlignHCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(self.rect().adjusted(16, 12, -16, 0), flags, picture.problem)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = self._held = as_array(event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons():
            self.pan(as_array(event.position()) - self._held)
            self._held = as_array(event.position())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        at = as_array(event.position())
        if self._shown and np.hypot(*(at - self._pressed)) < _LEAST_DRAG:
            points = (self.viewport.to_screen(np.concatenate(each.lines)) for each in self._shown)
            distances = [np.hypot(*(own - at).T).min() for own in points]
            if min(distances) < _CLICK_REACH:
                self.clicked.emit(int(np.argmin(distances)))

    @property
    def _shown(self) -> list[NamedChange]:
        """The first of `vessels`, since those that are folded away come last."""
        return [each for each in self.vessels if self.with_twigs or not each.folded]

    def _draw_vessel(self, painter: QPainter, matched: NamedChange) -> None:
        lines = [self.viewport.to_screen(line) for line in matched.lines if len(line) > 1]
        if (width := matched.vessel.width_px * self.viewport.zoom) >= _LEAST_WIDTH_TO_OUTLINE:
            lines = [line + side * (width / 2 + 5) * _normals(line) for line in lines for side in (-1, 1)]
        shapes, thickness = [polygon(line) for line in lines], 2.6 if matched.vessel.stands_out else 1.4
        halo = [(QColor("white"), 6.0), (QColor("black"), 3.0)] if matched is self.picked else []
        for color, more in (*halo, (QColor(0, 0, 0, 130), 1.4), (change_color(matched.vessel), 0)):
            painter.setPen(QPen(color, thickness + more, c=Qt.PenCapStyle.RoundCap))
            for shape in shapes:
                painter.drawPolyline(shape)

    def _free_box(self, matched: NamedChange, taken: list[QRectF]) -> QRectF | None:
        """For its name: in view, and as near to its middle as the other names allow."""
        points = self.viewport.to_screen(np.concatenate(matched.lines)[::5])
        for x, y in points[np.argsort(np.abs(np.arange(len(points)) - len(points) / 2))].tolist():
            box = QRectF(x - 12, y - 7, 24, 14)
            if self.rect().toRectF().contains(box) and not any(map(box.intersects, taken)):
                return box
        return None

    def _draw_name(self, painter: QPainter, matched: NamedChange, box: QRectF) -> None:
        font = painter.font()
        font.setPixelSize(10)
        font.setBold(True)
        painter.setFont(font)
        painter.setPen(QPen(change_color(matched.vessel), 1))
        painter.setBrush(QColor(20, 20, 24))
        painter.drawRoundedRect(box, 3, 3)
        painter.setPen(QColor("white"))
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, matched.name)


def _normals(line: Floats) -> Floats:
    steps = np.arange(len(line))
    along = line[np.minimum(steps + 4, steps[-1])] - line[np.maximum(steps - 4, 0)]
    return along[:, ::-1] * (-1, 1) / np.maximum(np.hypot(*along.T), 1e-9)[:, None]
