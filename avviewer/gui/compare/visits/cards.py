"""One patient's eyes and visits, side by side."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QImage, QPainter, QPixmap
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QLabel, QPushButton, QScrollArea, QVBoxLayout, QWidget

from avviewer.drawing.look import Look
from avviewer.drawing.render import Overlay, Pyramid
from avviewer.drawing.viewport import Viewport
from avviewer.gui.canvas.still import draw_still
from avviewer.gui.state.background import Worker
from avviewer.gui.widgets import theme
from avviewer.gui.widgets.avr_scale import KEY, AvrScale
from avviewer.gui.widgets.painting.trend import trend_rows
from avviewer.measure.wording import basis, headline
from avviewer.photo.read import UnreadablePhotoError
from avviewer.study.study import Study
from avviewer.vessels.errors import UserError
from avviewer.vessels.reading import state_in_zone
from avviewer.workflows.review.chart import Chart, Eye, visit_in_words
from avviewer.workflows.review.follow_up import FollowUp, Visit
from avviewer.workflows.review.worklist import Entry, load_photo, study_scale
from avviewer.workflows.rules.visits import in_order

_PICTURE, _TREND_WIDTH = (270, 170), 300


class PhotoCards(QScrollArea):
    """A row for each eye, with its trend, and a column for each visit."""

    chosen = Signal(object)  # the key of the reading to open

    def __init__(self, study: Study, follow_up: FollowUp, worker: Worker, look: Look) -> None:
        super().__init__(widgetResizable=True)
        self._study, self._follow_up, self._worker, self._look = study, follow_up, worker, replace(look, hidden=False)
        self.captions: list[QLabel] = []
        self.both_eyes, self.report = theme.plain_label("Looking at the photos…"), QPushButton("Report…")
        self._sheet, top = QVBoxLayout(sheet := QWidget()), QHBoxLayout()
        top.addWidget(self.report)
        top.addWidget(self.both_eyes, 1)
        self._sheet.addLayout(top)
        self.setWidget(sheet)

    def show_chart(self, chart: Chart) -> None:
        self.both_eyes.setText(chart.about_both_eyes)
        grid, column = QGridLayout(), 1
        for row, eye in enumerate(chart.eyes):
            grid.addLayout(_trend(chart, eye), row, 0)
        photos = in_order(visit.entry.photo for eye in chart.eyes for visit in eye.visits)
        for title in dict.fromkeys(photo.when.title for photo in photos):
            rows = [[each for each in eye.visits if each.entry.photo.when.title == title] for eye in chart.eyes]
            for row, own in enumerate(rows):
                for place, visit in enumerate(own, column):
                    grid.addLayout(self._card(visit), row, place)
            column += max(map(len, rows))
        grid.setHorizontalSpacing(18)
        grid.setColumnStretch(column, 1)
        self._sheet.addLayout(grid)
        self._sheet.addWidget(theme.plain_label(f"{KEY} {chart.reference.origin}", "quiet"))
        self._sheet.addStretch()

    def _card(self, visit: Visit) -> QVBoxLayout:
        entry = visit.entry
        picture, figure = QLabel(), theme.plain_label("…", "figure")
        caption, button = theme.plain_label("\n", "quiet"), QPushButton(f"Open {entry.name.replace('&', '&&')}")
        picture.setFixedSize(*_PICTURE)
        button.setMaximumWidth(_PICTURE[0])
        button.clicked.connect(lambda: self.chosen.emit(entry.key))
        state = state_in_zone(entry.state, entry.finished_in, self._study.settings.zone)
        heading = " · ".join(filter(None, (visit_in_words(entry), visit.modality, state)))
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


def _trend(chart: Chart, eye: Eye) -> QVBoxLayout:
    layout, scale, ratio = QVBoxLayout(), AvrScale(), chart.ratio(eye.shown)
    visit = visit_in_words(eye.shown.entry)
    words = theme.plain_label(f"{visit and f'{visit}: '}{chart.reference.sentence(ratio)}" if ratio else "")
    for widget in (theme.plain_label(eye.title, "value"), scale, words):
        widget.setFixedWidth(_TREND_WIDTH)
        layout.addWidget(widget)
    layout.addStretch()
    scale.show_rows(trend_rows(chart, eye), chart.reference)
    return layout
