"""One map of a photo, with the places where two maps of it differ."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from avviewer.drawing.look import Look, Style, View
from avviewer.drawing.render import Overlay, Pyramid
from avviewer.editing.merging.differences import Difference, Differences
from avviewer.gui.canvas.zoom import ZoomView
from avviewer.gui.widgets import theme
from avviewer.gui.widgets.painting.marks import draw_disc, draw_fovea, draw_highlight, draw_pixels
from avviewer.measure.calibers.zone import Zone
from avviewer.vessels.segment import Label
from avviewer.vessels.vessel_map import VesselMap


class ComparisonPane(ZoomView):
    def __init__(self, second: bool, look: Look) -> None:
        super().__init__()
        self.second, self.look = second, look
        self.shown: tuple[Pyramid, Overlay, Differences] | None = None
        self.merged: VesselMap | None = None  # the overlay's map, where that is neither of the two
        self.enhanced: Pyramid | None = None  # the photo as the look's view has it
        self.open: list[Difference] = []  # the first is the one being asked about

    def photo_size(self) -> tuple[int, int]:
        return self.shown[2].first.size if self.shown else (1, 1)

    def paint_scene(self, painter: QPainter) -> None:
        if self.shown is None:
            return
        (picture, overlay, comparison), viewport, look = self.shown, self.viewport, self.look
        if look.view is View.MASK and not look.hidden:
            draw_pixels(painter, overlay.render_mask(viewport), viewport)
        else:
            pixels = (self.enhanced or picture).render(viewport, look.view.channel, look.view.even)
            draw_pixels(painter, look.tone.applied_to(pixels), viewport)
            if look.hidden:
                return
            painter.setOpacity(look.opacity if look.style is Style.FILLED else 1)
            draw_pixels(painter, overlay.render(viewport, look), viewport)
            painter.setOpacity(1)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        own = self.merged or (comparison.second if self.second else comparison.first)
        # A disc or a fovea that is asked about shows whatever the look.
        landmarks = look.measures or any(each.labels is None for each in self.open[:1])
        if own.disc and landmarks:
            draw_disc(painter, viewport, own.disc, Zone.B)
        if own.fovea and landmarks:
            draw_fovea(painter, viewport, own.fovea)
        self._draw_differences(painter, comparison)

    def _draw_differences(self, painter: QPainter, comparison: Differences) -> None:
        def outline(difference: Difference, color: QColor) -> None:
            draw_highlight(painter, self.viewport, comparison.first, difference.in_first, color)
            draw_highlight(painter, self.viewport, comparison.second, difference.only_in_second, color)

        filled = self.look.style is Style.FILLED  # an outline would cover the color of a thin line
        for difference in self.open[1:] if filled else ():
            outline(difference, QColor(255, 255, 255, 70))
        for difference in self.open[:1]:
            # Only where the map has a vessel, so that an outline never passes for one.
            labels = difference.labels if filled and not self.merged else None
            if labels and labels[self.second] is not Label.NOT_VESSEL:
                outline(difference, QColor("white"))
            points = self.viewport.to_screen(difference.points)
            painter.setPen(QPen(QColor(theme.WARNING), 1.5, Qt.PenStyle.DashLine))
            painter.drawRoundedRect(QRectF(*(points.min(0) - 14), *(points.max(0) - points.min(0) + 28)), 8, 8)
