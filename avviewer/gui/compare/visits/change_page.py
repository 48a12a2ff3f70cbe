"""The choice of an eye and two of its visits, and all that is shown of their comparison."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QComboBox, QGridLayout, QHBoxLayout, QWidget

from avviewer.analysis.follow_up import Comparison
from avviewer.analysis.follow_up_wording import changes
from avviewer.drawing.look import Look
from avviewer.formats.file_errors import explain
from avviewer.gui.compare.visits.change_panel import ChangePanel
from avviewer.gui.compare.visits.change_report import write_change_report
from avviewer.gui.compare.visits.order_form import ask_order
from avviewer.gui.compare.visits.pair import ShownPair, load_pair
from avviewer.gui.compare.visits.visit_photos import VisitPhotos
from avviewer.gui.compare.visits.visits_plot import Point, VisitsPlot
from avviewer.gui.state.background import Worker
from avviewer.gui.widgets import theme
from avviewer.gui.widgets.actions import Button, action_button
from avviewer.gui.widgets.short_label import ShortLabel
from avviewer.measure.photo_wording import side_in_words
from avviewer.study.study import Study
from avviewer.vessels.errors import UserError
from avviewer.vessels.landmarks import Side
from avviewer.workflows.review.follow_up import FollowUp
from avviewer.workflows.review.worklist import Entry, study_scale
from avviewer.workflows.rules.visits import is_before, why_unordered

EYES = {side.value: side_in_words(side) for side in Side} | {"": side_in_words(None)}


class ChangePage(QWidget):
    reordered = Signal()

    def __init__(
        self,
        study: Study,
        follow_up: FollowUp,
        worker: Worker,
        current: Entry,
        look: Look,
        ask_pdf: Callable[[str], Path | None],
    ) -> None:
        super().__init__()
        self._ask_pdf = ask_pdf
        self._study, self._follow_up, self._worker, self._current = study, follow_up, worker, current
        self._eyes: dict[str, list[Entry]] = {}
        self._pair = (0, 0)  # places among the eye's photos
        self._generation = 0
        self.eye, self.baseline, self.later = QComboBox(), QComboBox(), QComboBox()
        self.photos, self.panel, self.visits = VisitPhotos(look), ChangePanel(), VisitsPlot(look)
        choices = QHBoxLayout()
        for text, name, box in (
            ("", "Eye", self.eye),
            ("From", "First photo", self.baseline),
            ("to", "Second photo", self.later),
        ):
            box.setAccessibleName(name)
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
            box.setMinimumWidth(120)
            box.setMaximumWidth(360)
            box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            if text:
                choices.addWidget(theme.plain_label(f"  {text}", "quiet", wrap=False))
            choices.addWidget(box)
        self.report = QAction("Report", self, shortcut=QKeySequence("Ctrl+P"), enabled=False, autoRepeat=False)
        self.report.setToolTip("Save this comparison as a PDF of one page")
        self.addAction(self.report)
        self.saved = ShortLabel(2)
        choices.addSpacing(12)
        self.set_order = Button("Set the order…")
        self.set_order.setToolTip("Say which of this eye's photos came first")
        self.set_order.hide()
        choices.addWidget(self.set_order)
        choices.addWidget(action_button(self.report))
        choices.addWidget(self.saved, 1)
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 8, 0, 0)
        grid.addLayout(choices, 0, 0)
        grid.addWidget(self.photos, 1, 0)
        grid.addWidget(self.visits, 2, 0)
        grid.addWidget(self.panel, 0, 1, 3, 1)
        grid.setColumnStretch(0, 1)
        grid.setRowStretch(1, 1)
        self.visits.setFixedHeight(11 * self.fontMetrics().height())
        self.panel.setFixedWidth(44 * self.fontMetrics().horizontalAdvance("0"))
        self.report.triggered.connect(self._save_report)
        self.set_order.clicked.connect(self._ask_order)
        self.eye.activated.connect(self._choose_eye)
        self.baseline.activated.connect(lambda place: self._choose(place, self._pair[place != self._pair[1]]))
        self.later.activated.connect(self._choose_later)
        self.visits.clicked.connect(self._on_plot_clicked)
        self.panel.picked.connect(self.photos.pick)
        self.panel.twigs.toggled.connect(self.photos.show_twigs)
        self.photos.clicked.connect(self._on_vessel_clicked)
        self.panel.show_note("Looking at this patient's photos…")
        worker.submit(follow_up.eyes, self._show_eyes, self.panel.show_note)

    @property
    def _series(self) -> list[Entry]:
        return self._eyes[self.eye.currentData()]

    def _show_eyes(self, eyes: dict[str, list[Entry]]) -> None:
        self._eyes = eyes
        for eye, entries in eyes.items():
            self.eye.addItem(EYES.get(eye, eye), eye)
            if any(entry.photo.id == self._current.photo.id for entry in entries):
                self.eye.setCurrentIndex(self.eye.count() - 1)
        self._choose_eye()

    def _choose_eye(self) -> None:
        series = self._series
        for box in (self.baseline, self.later):
            box.clear()
            box.addItems(_names(series))
            box.setEnabled(len(series) > 1)
        self.visits.show_points([], None)
        self._pair, generation = (0, 0), self._await_pair()
        self._worker.submit(
            partial(self._follow_up.usual_pair, [entry.photo.id for entry in series], self._current.photo.id),
            lambda pair: self._choose(*pair) if generation == self._generation else None,
            self.panel.show_note,
        )

    def _await_pair(self) -> int:
        """What was asked for before is dropped."""
        self._generation += 1
        self.panel.show_note("Aligning the photos…")
        self.report.setEnabled(False)
        self.saved.clear()
        return self._generation

    def _choose_later(self, place: int) -> None:
        self._choose(self._pair[place == self._pair[0]], place)

    def _choose(self, baseline: int, later: int) -> None:
        """A change always runs forward in time, whichever of the two was picked first."""
        series = self._series
        first, second = series[baseline].photo.when, series[later].photo.when
        if is_before(second, first):
            baseline, later = later, baseline
        self._pair = (baseline, later)
        unordered = baseline != later and bool(why_unordered(first, second))
        self.set_order.setVisible(unordered or any(each.photo.turn is not None for each in series))
        generation = self._await_pair()
        self.baseline.setCurrentIndex(baseline)
        self.later.setCurrentIndex(later)

        def work() -> ShownPair | None:
            second = None if later == baseline else series[later].photo.id
            return load_pair(self._follow_up, series[baseline].photo.id, second) if current() else None

        def current() -> bool:
            return generation == self._generation

        def done(pair: ShownPair | None) -> None:
            if pair and current():
                self.photos.show_pair(pair)
                self.panel.show_pair(pair, study_scale(self._study, series[baseline].photo))
                self.report.setEnabled(bool(changes(pair.comparison)))
                self._add_to_plot(generation, [])

        self._worker.submit(work, done, self.panel.show_note)

    def _add_to_plot(self, generation: int, found: list[Comparison | None]) -> None:
        """One visit at a time, so that another choice, or closing, never waits for them all."""
        if generation != self._generation:
            return
        series, (baseline, later) = self._series, self._pair
        if len(found) == len(series):
            self.visits.setVisible(any(changes(each) for each in found if each))
            self.visits.show_points([Point(*each) for each in zip(_names(series), found, strict=True)], later)
        elif len(found) == baseline:
            self._add_to_plot(generation, [*found, None])
        else:
            work = partial(self._follow_up.comparison, series[baseline].photo.id, series[len(found)].photo.id)
            self._worker.submit(
                work,
                lambda comparison: self._add_to_plot(generation, [*found, comparison]),
                lambda problem: self._add_to_plot(generation, [*found, Comparison(reason=problem)]),
            )

    def _ask_order(self) -> None:
        try:
            if ask_order(self, self._study, [entry.photo for entry in self._series]):
                self.reordered.emit()
        except UserError as error:
            self.saved.setText(str(error))

    def _save_report(self) -> None:
        if (pair := self.photos.pair) is None:
            return
        patient, first = self._current.patient, pair.pictures[0].visit.entry.photo
        stem = re.sub(r"\W+", " ", f"Change {patient} {self.eye.currentData()}").strip()
        try:
            if path := self._ask_pdf(stem):
                title = f"Patient {patient}  ·  {self.eye.currentText()}"
                write_change_report(path, title, pair, study_scale(self._study, first), self.photos.as_images())
                self.saved.setText(f"Saved {path.name}")
        except (UserError, OSError) as error:
            self.saved.setText(explain(error))

    def _on_plot_clicked(self, place: int) -> None:
        if place not in self._pair:
            self._choose(self._pair[0], place)

    def _on_vessel_clicked(self, place: int) -> None:
        self.panel.select(place)
        self.photos.pick(place, zoom=False)


def _names(series: list[Entry]) -> list[str]:
    """The visits, with the photo's name where that is needed to tell two apart."""
    visits = [entry.photo.when.title for entry in series]
    return [
        visit if visit and visits.count(visit) == 1 else " · ".join(filter(None, (visit, entry.name)))
        for visit, entry in zip(visits, series, strict=True)
    ]
