"""The session's photo under its overlays."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter

from avviewer.drawing.look import Look, Style, View
from avviewer.editing.candidates import open_suggestions
from avviewer.gui.canvas.zoom import ZoomView
from avviewer.gui.state.session import Session
from avviewer.gui.widgets.painting.calipers import draw_calipers
from avviewer.gui.widgets.painting.marks import draw_disc, draw_fovea, draw_pixels, draw_suggestions, draw_vessel_names
from avviewer.gui.widgets.painting.sketch import draw_marks, draw_sketch
from avviewer.gui.widgets.painting.ties import draw_ties
from avviewer.gui.widgets.sections import PICKED, draw_measured
from avviewer.gui.widgets.theme import BELOW_BANNER, TEXT
from avviewer.measure.calibers.zone_vessels import ZoneVessel
from avviewer.measure.more.sketches import Sketch
from avviewer.vessels.arrays import Bytes

_OPACITY_UNDER_SKETCH = 0.3  # of the labels' usual one


class PhotoView(ZoomView):
    look_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.look = Look()
        self.scrutinizing = False  # one vessel is being judged, which a filled overlay would hide
        self.in_the_dark = False  # what is being judged is too dark to be seen as it is
        self.shows_sections = self.shows_names = True
        self.shows_suggestions = False
        self.picked: ZoneVessel | None = None
        self.bare = False  # the walls of vessels are being judged, which any label would hide
        self.sketch: Sketch | None = None  # shown in place of what the AVR rests on
        self._uneven_view = View.ORIGINAL
        self._photo_layer: tuple[object, Bytes] | None = None
        session.photo_changed.connect(self._on_photo_changed)
        session.loaded.connect(self._on_loaded)
        session.edited.connect(self.redraw)

    def change_look(self, **changes: object) -> None:
        self.look = replace(self.look, **changes)  # type: ignore[arg-type]
        self._on_loaded()
        self.look_changed.emit()

    def toggle_even_lighting(self) -> None:
        if not self.look.view.even:
            self._uneven_view = self.look.view
        self.change_look(view=self._uneven_view if self.look.view.even else View.EVEN)

    def toggle_suggestions(self) -> None:
        self.shows_suggestions = not self.shows_suggestions
        self.redraw()
        self.look_changed.emit()

    def show_sketch(self, sketch: Sketch | None) -> None:
        if sketch is not self.sketch:
            self.sketch = sketch
            self.redraw()

    def photo_size(self) -> tuple[int, int]:
        if picture := self.session.picture:
            return picture.rgb.shape[0], picture.rgb.shape[1]
        return self.session.review.vessels.size if self.session.review else (1, 1)

    def paint_scene(self, painter: QPainter) -> None:
        session, viewport, look = self.session, self.viewport, self.look
        if self.scrutinizing and look.style is Style.FILLED:
            look = replace(look, style=Style.OUTLINE, opacity=1)
        if self.sketch:
            look = replace(look, opacity=_OPACITY_UNDER_SKETCH * look.opacity, measures=False)
        if (pixels := self._photo_pixels()) is not None:
            draw_pixels(painter, pixels, viewport)
        if session.review and session.overlay and not (look.hidden or self.bare):
            if look.view is not View.MASK:
                # A thin line needs more opacity than an area to be seen as well.
                painter.setOpacity(look.opacity if look.style is Style.FILLED else min(1.4 * look.opacity, 1))
                draw_pixels(painter, session.overlay.render(viewport, look), viewport)
                painter.setOpacity(1)
            vessels, calibers = session.review.vessels, session.review.calibers
            if look.coverage:
                draw_pixels(painter, session.effort.shade(viewport, vessels.size), viewport)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.shows_suggestions:
                corners = viewport.to_photo(np.array([(0, 0), (viewport.width, viewport.height)]))
                draw_suggestions(painter, viewport, open_suggestions(vessels, corners, 0))
            if look.measures and vessels.fovea:
                draw_fovea(painter, viewport, vessels.fovea)
            if look.measures and vessels.disc:
                draw_disc(painter, viewport, vessels.disc, calibers.zone)
            if self.shows_sections:
                others = [each for each in calibers.counted if look.measures and each is not self.picked]
                draw_measured(painter, viewport, others)
                draw_measured(painter, viewport, [self.picked] if self.picked else [], PICKED)
            if look.measures and self.shows_names:
                draw_vessel_names(painter, viewport, vessels, calibers, look, self.picked)
            if self.sketch:
                draw_sketch(painter, viewport, self.sketch, look)
            draw_ties(painter, viewport, vessels)
            draw_marks(painter, viewport, vessels.signs.marks)
            if vessels.signs.calipers:
                draw_calipers(painter, viewport, vessels, session.scale)
        if session.problem or (session.picture and not session.review):
            self._draw_notice(painter, session.problem or "Finding the vessels…")

    def _photo_pixels(self) -> Bytes | None:
        session, look = self.session, self.look
        if self.in_the_dark and look.view is View.ORIGINAL:
            look = replace(look, view=View.EVEN)
        if look.view is View.MASK and session.overlay and not look.hidden:
            return session.overlay.render_mask(self.viewport)
        picture = (session.enhanced if look.view.enhanced else None) or session.picture
        if picture is None:
            return None
        key = (picture, self.viewport, look.view, look.tone)
        if self._photo_layer is None or self._photo_layer[0] != key:
            self._photo_layer = (
                key,
                look.tone.applied_to(picture.render(self.viewport, look.view.channel, look.view.even)),
            )
        return self._photo_layer[1]

    def _draw_notice(self, painter: QPainter, text: str) -> None:
        painter.setFont(self.font())
        flags = Qt.AlignmentFlag.AlignHCenter | Qt.TextFlag.TextWordWrap
        top = BELOW_BANNER if self.session.picture or self.session.review else self.height() / 2 - 20
        box = painter.boundingRect(QRectF(40, top, self.width() - 80, 200), flags, text)
        painter.fillRect(box.adjusted(-12, -8, 12, 8), QColor(0, 0, 0, 190))
        painter.setPen(QColor(TEXT))
        painter.drawText(box, flags, text)

    def _on_photo_changed(self) -> None:
        # The last photo stays up for the moment that loading takes, which is calmer than a black flash.
        self.fitted, self._photo_layer = True, None
        if self.session.key is None:
            self.redraw()

    def _on_loaded(self) -> None:
        if self.look.view.enhanced:
            self.session.request_enhanced()
        if self.fitted:
            self.fit()
        self.redraw()
