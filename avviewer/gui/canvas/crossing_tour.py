"""Step through a photo's crossings, each enlarged and bare, to judge them for nicking."""

import numpy as np
from PySide6.QtCore import QObject
from PySide6.QtGui import QColor, QPainter

from avviewer.editing.marking import SetSought, ToggleMark
from avviewer.gui.canvas.view import PhotoView
from avviewer.gui.widgets.keys import key_name
from avviewer.gui.widgets.painting.sketch import draw_caption, draw_marks, draw_ring
from avviewer.measure.more.junctions import crossings_of_large_veins
from avviewer.photo.field import Field
from avviewer.vessels.errors import UserError
from avviewer.vessels.signs import Mark, Sign

_RING = 1 / 30  # of the field's diameter: wide enough to leave the vein clear on both sides of the artery
_KEYS = {"Shift+V": "nicking or not", "Shift+N": "next", "Shift+J": "back", "Esc": "stop"}


class CrossingTour(QObject):
    def __init__(self, view: PhotoView) -> None:
        super().__init__(view)
        self._view, self._session = view, view.session
        self._places: list[complex] = []  # as they were at the start, so that an edit on the way does not reorder them
        self._at = 0
        self._session.photo_changed.connect(self.stop)

    @property
    def place(self) -> complex | None:
        return self._places[self._at] if self._places else None

    def step(self, direction: int) -> None:
        """Going on from the last crossing ends the tour, and notes that the photo was searched for nicking."""
        if (review := self._session.review) is None:
            return
        if self._places:
            self._at = max(self._at + direction, 0)
        else:
            self._places, self._at = crossings_of_large_veins(review.vessels).tolist(), 0
            if not self._places:
                raise UserError("No artery crosses a large vein in this map.")
        if self._at == len(self._places):
            self.stop()
            self._view.fit()
            if self._session.editable:
                self._session.apply(SetSought(Sign.NICKING))
        else:
            place = self._places[self._at]
            self._view.bare = True
            self._view.look_at(np.array([[place.real, place.imag]]))

    def toggle_nicking(self) -> None:
        if (place := self.place) is not None:
            self._session.apply(ToggleMark(Mark(Sign.NICKING, place.real, place.imag)))

    def stop(self) -> None:
        if self._places:
            self._places, self._view.bare = [], False
            self._view.redraw()

    def draw(self, painter: QPainter) -> None:
        if (place := self.place) is None or (review := self._session.review) is None:
            return
        viewport = self._view.viewport
        radius = _RING * Field(review.vessels.field_outline).diameter * viewport.zoom
        draw_ring(painter, viewport, place, radius, QColor(255, 255, 255, 170))
        draw_marks(painter, viewport, review.vessels.signs.marks)
        keys = " · ".join(f"{key_name(key)}: {does}" for key, does in _KEYS.items())
        draw_caption(painter, viewport, f"Crossing {self._at + 1} of {len(self._places)} · {keys}")
