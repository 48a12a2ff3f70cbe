"""Step through a photo's crossings, each enlarged and bare, to judge them for nicking."""

from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QFrame, QHBoxLayout

from avviewer.editing.marking import SetSought, ToggleMark, mark_at
from avviewer.gui.canvas.view import PhotoView
from avviewer.gui.widgets import theme
from avviewer.gui.widgets.actions import Button
from avviewer.gui.widgets.painting.sketch import draw_marks, draw_ring
from avviewer.measure.more.junctions import crossings_of_large_veins
from avviewer.photo.field import Field
from avviewer.vessels.errors import UserError
from avviewer.vessels.signs import Mark, Sign

_RING = 1 / 30  # of the field's diameter: wide enough to leave the vein clear on both sides of the artery


class CrossingTour(QObject):
    def __init__(self, view: PhotoView) -> None:
        super().__init__(view)
        self._view, self._session = view, view.session
        self._places: list[complex] = []  # as they were at the start, so that an edit on the way does not reorder them
        self._at = 0
        self._session.photo_changed.connect(self.stop)
        self._bar, self._count = QFrame(view), theme.plain_label(wrap=False)
        self._bar.setObjectName("guide")
        self._bar.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        self._bar.setCursor(Qt.CursorShape.ArrowCursor)
        self._bar.hide()
        row = QHBoxLayout(self._bar)
        row.addWidget(self._count)
        self.buttons = {}
        for text, run in (
            ("Nicked", partial(self._judge, True)),
            ("Not nicked", partial(self._judge, False)),
            ("Back", partial(self.step, -1)),
            ("Stop", self.stop),
        ):
            button = self.buttons[text] = Button(text)
            button.clicked.connect(lambda _=False, run=run: run())
            button.setProperty("primary", True)
            row.addWidget(button)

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
            self._show_bar()

    def toggle_nicking(self) -> None:
        if (place := self.place) is not None:
            self._session.apply(ToggleMark(Mark(Sign.NICKING, place.real, place.imag)))

    def stop(self) -> None:
        if self._places:
            self._places, self._view.bare = [], False
            self._bar.hide()
            self._view.redraw()

    def _judge(self, nicked: bool) -> None:
        review, place = self._session.review, self.place
        if review and place is not None:
            if nicked != bool(mark_at(review.vessels, Sign.NICKING, place)):
                self.toggle_nicking()
            self.step(1)

    def _show_bar(self) -> None:
        self._count.setText(f"Crossing {self._at + 1} of {len(self._places)}")
        self._bar.adjustSize()
        self._bar.move((self._view.width() - self._bar.width()) // 2, self._view.height() - self._bar.height() - 12)
        self._bar.show()

    def draw(self, painter: QPainter) -> None:
        if (place := self.place) is None or (review := self._session.review) is None:
            return
        viewport = self._view.viewport
        radius = _RING * Field(review.vessels.field_outline).diameter * viewport.zoom
        draw_ring(painter, viewport, place, radius, QColor(255, 255, 255, 170))
        draw_marks(painter, viewport, review.vessels.signs.marks)
