"""One patient's eyes and visits, side by side."""

import re
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QImage, QPainter, QPixmap
from PySide6.QtWidgets import QDialog, QGridLayout, QLabel, QPushButton, QScrollArea, QVBoxLayout, QWidget

from avviewer.drawing.look import Look
from avviewer.drawing.render import Overlay, Pyramid
from avviewer.drawing.viewport import Viewport
from avviewer.gui.canvas.still import draw_still
from avviewer.gui.state.background import Worker
from avviewer.gui.state.catalog import Catalog
from avviewer.gui.widgets import theme
from avviewer.measure.wording import basis, headline
from avviewer.photo.read import UnreadablePhotoError
from avviewer.vessels.errors import UserError
from avviewer.vessels.reading import State, state_in_zone
from avviewer.workflows.review.review import Review
from avviewer.workflows.review.worklist import Entry, load_photo, make_proposal, study_scale

_PICTURE = (300, 240)
_EYES = {"OD": "Right eye (OD)", "OS": "Left eye (OS)", "": "Eye not given"}


class PatientWindow(QDialog):
    """A row for each eye, and a column for each visit."""

    chosen = Signal(object)

    def __init__(self, parent: QWidget, catalog: Catalog, patient: str, look: Look) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Patient {patient}")
        self._catalog, self._look = catalog, replace(look, hidden=False)
        self._worker = Worker(self)
        self.finished.connect(self._worker.close)
        self.captions: list[QLabel] = []
        entries = [entry for entry in catalog.entries.values() if entry.patient == patient]
        eyes = [eye for eye in _EYES if any(entry.photo.eye == eye for entry in entries)]
        grid, column = QGridLayout(sheet := QWidget()), 0
        for visit in sorted({entry.photo.visit for entry in entries}, key=_in_order):
            rows = [[each for each in entries if (each.photo.visit, each.photo.eye) == (visit, eye)] for eye in eyes]
            for row, own in enumerate(rows):
                for place, entry in enumerate(own, column):
                    grid.addLayout(self._card(entry), row, place)
            column += max(map(len, rows))
        grid.setHorizontalSpacing(18)
        scroll = QScrollArea(widgetResizable=True)
        scroll.setWidget(sheet)
        QVBoxLayout(self).addWidget(scroll)
        self.resize(sheet.sizeHint().grownBy(self.contentsMargins() + 24).boundedTo(parent.size()))

    def _card(self, entry: Entry) -> QVBoxLayout:
        picture, figure = QLabel(), theme.plain_label("…", "figure")
        caption, button = theme.plain_label("\n", "quiet"), QPushButton(f"Open {entry.name.replace('&', '&&')}")
        picture.setFixedSize(*_PICTURE)
        button.setMaximumWidth(_PICTURE[0])
        button.clicked.connect(partial(self._choose, entry))
        state = state_in_zone(entry.state, entry.finished_in, self._catalog.study.settings.zone)
        heading = " · ".join(filter(None, (_EYES[entry.photo.eye], entry.photo.visit, state)))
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
        study, proposer = self._catalog.study, self._catalog.proposer
        if entry.summary is None and entry.state is State.NEW:
            make_proposal(study, entry.photo, proposer)
        if (review := Review.open(study, entry.key, proposer.maker)) is None:
            raise UserError("It has no proposal yet.")
        try:
            photo = Pyramid(load_photo(entry.photo))
        except UnreadablePhotoError:
            photo = None
        viewport = Viewport(*_PICTURE, ratio=ratio).showing(np.asarray(review.vessels.field_outline))
        image = QImage(*viewport.device_size, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(ratio)
        with QPainter(image) as painter:
            draw_still(painter, viewport, photo, Overlay(review.vessels), review, self._look)
        return image, headline(review.calibers), basis(review.vessels, review.calibers, study_scale(study, entry.photo))

    def _choose(self, entry: Entry) -> None:
        self.accept()
        self.chosen.emit(entry.key)


def _in_order(visit: str) -> list[str]:
    """Visit 10 comes after visit 9."""
    return [part.zfill(8) for part in re.split(r"(\d+)", visit.casefold())]
