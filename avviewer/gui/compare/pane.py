"""One of two maps of a photo, with the places where they differ."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from avviewer.drawing.look import Look
from avviewer.drawing.render import Overlay, Pyramid
from avviewer.editing.differences import Comparison, Difference
from avviewer.gui.canvas.zoom import ZoomView
from avviewer.gui.widgets import theme
from avviewer.gui.widgets.marks import draw_disc, draw_fovea, draw_highlight, draw_pixels
from avviewer.measure.zone import Zone


class ComparisonPane(ZoomView):
    def __init__(self, second: bool, look: Look) -> None:
        super().__init__()
        self._second, self.look = second, look
        self.shown: tuple[Pyramid, Overlay, Comparison] | None = None
        self.open: list[Difference] = []  # the first is the one being asked about

    def photo_size(self) -> tuple[int, int]:
        return self.shown[2].first.size if self.shown else (1, 1)

    def paint_scene(self, painter: QPainter) -> None:
        if self.shown is None:
            return
        (picture, overlay, comparison), viewport = self.shown, self.viewport
        draw_pixels(painter, self.look.tone.applied_to(picture.render(viewport)), viewport)
        if self.look.hidden:
            return
        painter.setOpacity(self.look.opacity)
        draw_pixels(painter, overlay.render(viewport, self.look), viewport)
        painter.setOpacity(1)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        own = comparison.second if self._second else comparison.first
        if own.disc:
            draw_disc(painter, viewport, own.disc, Zone.B)
        if own.fovea:
            draw_fovea(painter, viewport, own.fovea)
        for difference in self.open[1:]:
            for vessels, keys in (
                (comparison.first, difference.in_first),
                (comparison.second, difference.only_in_second),
            ):
                draw_highlight(painter, viewport, vessels, keys, QColor(255, 255, 255, 70))
        for difference in self.open[:1]:
            # Each map shows only its own vessel, so that an outline never passes for one.
            if not self._second:
                draw_highlight(painter, viewport, comparison.first, difference.in_first, QColor("white"))
            else:
                draw_highlight(painter, viewport, comparison.second, difference.only_in_second, QColor("white"))
            points = viewport.to_screen(difference.points)
            painter.setPen(QPen(QColor(theme.WARNING), 1.5, Qt.PenStyle.DashLine))
            painter.drawRoundedRect(QRectF(*(points.min(0) - 14), *(points.max(0) - points.min(0) + 28)), 8, 8)
