"""One patient's eyes and visits, side by side."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QImage, QPainter, QPixmap, QShowEvent
from PySide6.QtWidgets import QGridLayout, QLabel, QPushButton, QScrollArea, QVBoxLayout, QWidget

from avviewer.drawing.look import Look
from avviewer.drawing.render import Overlay, Pyramid
from avviewer.drawing.viewport import Viewport
from avviewer.gui.canvas.still import draw_still
from avviewer.gui.compare.visits.change_page import EYES
from avviewer.gui.state.background import Worker
from avviewer.gui.widgets import theme
from avviewer.measure.wording import basis, headline
from avviewer.photo.read import UnreadablePhotoError
from avviewer.study.study import Study
from avviewer.vessels.errors import UserError
from avviewer.vessels.reading import state_in_zone
from avviewer.workflows.review.follow_up import FollowUp
from avviewer.workflows.review.worklist import Entry, load_photo, study_scale
from avviewer.workflows.rules.visits import in_order

_PICTURE = (300, 240)


class PhotoCards(QScrollArea):
    """A row for each eye, and a column for each visit."""

    chosen = Signal(object)  # the key of the reading to open

    def __init__(self, study: Study, follow_up: FollowUp, worker: Worker, entries: list[Entry], look: Look) -> None:
        super().__init__(widgetResizable=True)
        self._study, self._follow_up, self._worker = study, follow_up, worker
        self._entries, self._look = entries, replace(look, hidden=False)
        self.captions: list[QLabel] = []

    def showEvent(self, event: QShowEvent) -> None:
        if not self.captions:
            self._lay_out(self._entries)

    def _lay_out(self, entries: list[Entry]) -> None:
        eyes = [eye for eye in EYES if any(entry.photo.eye == eye for entry in entries)]
        grid, column = QGridLayout(sheet := QWidget()), 0
        for visit in dict.fromkeys(photo.when.title for photo in in_order(entry.photo for entry in entries)):
            of_visit = [each for each in entries if each.photo.when.title == visit]
            rows = [[each for each in of_visit if each.photo.eye == eye] for eye in eyes]
            for row, own in enumerate(rows):
                for place, entry in enumerate(own, column):
                    grid.addLayout(self._card(entry), row, place)
            column += max(map(len, rows))
        grid.setHorizontalSpacing(18)
        grid.setRowStretch(len(eyes), 1)
        grid.setColumnStretch(column, 1)
        self.setWidget(sheet)

    def _card(self, entry: Entry) -> QVBoxLayout:
        picture, figure = QLabel(), theme.plain_label("…", "figure")
        caption, button = theme.plain_label("\n", "quiet"), QPushButton(f"Open {entry.name.replace('&', '&&')}")
        picture.setFixedSize(*_PICTURE)
        button.setMaximumWidth(_PICTURE[0])
        button.clicked.connect(lambda: self.chosen.emit(entry.key))
        state = state_in_zone(entry.state, entry.finished_in, self._study.settings.zone)
        heading = " · ".join(filter(None, (EYES[entry.photo.eye], entry.photo.when.title, state)))
        card = QVBoxLayout()
        card.setSpacing(2)
        for widget in (theme.plain_label(heading, "heading"), picture, figure, caption, button):
            card.addWidget(widget, alignment=Qt.AlignmentFlag.AlignTop)
        self.captions.append(figure)

        def show(loaded: tuple[QImage, str, str]) -> None:
            picture.setPixmap(QPixmap.fromImage(loaded[0]))
            figure.setText(loaded[1])
            caption.setText(loaded[2])

        work = partial(self._load, entry, self.devicePixelRatioF())
        self._worker.submit(work, show, lambda problem: show((QImage(), "No AVR", problem)))
        return card

    def _load(self, entry: Entry, ratio: float) -> tuple[QImage, str, str]:
        study, visit = self._study, self._follow_up.visit(entry.photo.id)
        if (review := visit.review) is None:
            raise UserError(visit.problem)
        try:
            photo = Pyramid(load_photo(entry.photo))
        except UnreadablePhotoError:
            photo = None
        viewport = Viewport(*_PICTURE, ratio=ratio).showing(np.asarray(review.vessels.field_outline))
        image = QImage(*viewport.device_size, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(ratio)
        with QPainter(image) as painter:
            draw_still(painter, viewport, photo, Overlay(review.vessels), review, self._look)
        scale = study_scale(study, entry.photo).on(review.vessels)
        return image, headline(review.calibers), basis(review.vessels, review.calibers, scale)
