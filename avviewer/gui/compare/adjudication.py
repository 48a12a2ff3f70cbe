"""Two unnamed readings with the merged map between them, stepped through one difference at a time."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from html import escape

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QDialog, QGridLayout, QHBoxLayout, QSizePolicy, QVBoxLayout, QWidget

from avviewer.drawing.look import Look
from avviewer.drawing.render import Overlay, Pyramid
from avviewer.editing.merging.differences import NEITHER
from avviewer.gui.compare.pane import ComparisonPane
from avviewer.gui.compare.pane_views import PaneViews
from avviewer.gui.state.background import Job, Worker
from avviewer.gui.state.messages import Message, News
from avviewer.gui.widgets import theme
from avviewer.gui.widgets.actions import Button, action_button
from avviewer.study.photos import PhotoId
from avviewer.study.readings import REFERENCE
from avviewer.study.study import Study
from avviewer.vessels.errors import UserError
from avviewer.vessels.landmarks import Landmark
from avviewer.vessels.segment import Label
from avviewer.vessels.vessel_map import VesselMap
from avviewer.workflows.review.worklist import load_photo
from avviewer.workflows.rules.masking import masked_photos
from avviewer.workflows.team.adjudication import Adjudication, dispute, disputes

_Loaded = tuple[Adjudication, str, Pyramid, list[Overlay]]
_OTHER_ANSWERS = {
    Label.ARTERY: ("Neither: artery", "A"),
    Label.VEIN: ("Neither: vein", "V"),
    Label.NOT_VESSEL: ("Neither: not a vessel", "X"),
    NEITHER: ("Neither: I will set it", "N"),
    Label.UNDECIDED: ("Undecided", "U"),
}
_NOTE_LETTERS = 200  # of each note; the tooltip has the rest


class AdjudicationWindow(QDialog):
    ended = Signal(Message)  # no photo is left; it tells what was done

    def __init__(self, parent: QWidget, study: Study, look: Look, only: PhotoId | None = None) -> None:
        """It goes through all photos in dispute that are not masked, or `only` one."""
        super().__init__(parent)
        self._study, self._worker, self._only = study, Worker(self), only
        self._waiting: list[PhotoId] = []  # the first is in view
        self._search = Job("Comparing the readings")
        self._settled = self._skipped = 0
        self._masked = masked_photos(study)
        self.case: Adjudication | None = None
        self.setWindowTitle("Adjudication")
        self.resize(parent.size())
        self.panes = [ComparisonPane(False, replace(look, hidden=False)) for _ in range(3)]  # left, right and merged
        self._views = PaneViews(self, self.panes, self._worker)
        self.heading, self.question = theme.plain_label(role="heading"), theme.plain_label()
        self.question.setStyleSheet(f"color: {theme.WARNING}; font-weight: bold")
        self._says = [theme.plain_label(role="figure", wrap=False) for _ in self.panes]
        self.notes = theme.plain_label()
        self._choices, self._rest = (
            [
                self._action(text.format(side), keys.format(side.title()), partial(self._take, step, place))
                for place, side in enumerate(("left", "right"))
            ]
            for text, keys, step in (
                ("Take the {}", "{}", Adjudication.choose),
                ("For all the rest", "Ctrl+{}", Adjudication.choose_all),
            )
        )
        self.choice_buttons = [action_button(action, primary=True) for action in self._choices]
        self._choice_texts = [button.text() for button in self.choice_buttons]
        self._answers = {
            answer: action_button(self._action(text, key, partial(self._answer, answer)))
            for answer, (text, key) in _OTHER_ANSWERS.items()
        }
        self._back = self._action("Back", "Backspace", partial(self._decide, Adjudication.step_back))
        self._conclude = self._action("Make it the reference", "Return", self._finish)
        self._conclude.setShortcuts([QKeySequence("Return"), QKeySequence("Enter")])
        self._conclude_button = action_button(self._conclude, primary=True)
        self._skip = self._action("Skip this photo", "PgDown", self._skip_photo)
        self._lay_out([self._back, self._skip, self._action("Close", "Esc", self.reject)])
        self.finished.connect(self._close)
        self._show()
        self.question.setText(f"{self._search.title}…")
        # The first search may compare many maps. The study keeps what it finds, so later ones are quick.
        self._worker.submit(
            lambda: [only] if only else list(disputes(study, self._search.report)),
            self._on_searched,
            self.question.setText,
        )

    def _on_searched(self, photos: list[PhotoId]) -> None:
        self._waiting = [photo for photo in photos if photo not in self._masked]
        self._open_next()

    def _close(self) -> None:
        self._search.cancelled = True
        self._worker.close()

    def _action(self, text: str, key: str, run: Callable[[], object]) -> QAction:
        action = QAction(text, self, shortcut=QKeySequence(key), autoRepeat=False)
        action.triggered.connect(lambda: run())
        self.addAction(action)
        return action

    def _lay_out(self, others: list[QAction]) -> None:
        grid, row, layout = QGridLayout(), QHBoxLayout(), QVBoxLayout(self)
        for place, column in enumerate((0, 2, 1)):
            buttons, holder = QHBoxLayout(), QWidget()
            holder.setLayout(buttons)
            buttons.setContentsMargins(0, 0, 0, 0)
            if place < len(self.choice_buttons):
                buttons.addWidget(self.choice_buttons[place], 1)
                buttons.addWidget(action_button(self._rest[place]))
            else:
                for button in (*self._answers.values(), self._conclude_button):
                    buttons.addWidget(button)
            for line, widget in enumerate((self._says[place], self.panes[place], holder)):
                widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
                grid.addWidget(widget, line, column)
            grid.setColumnStretch(column, 1)
        grid.setRowStretch(1, 1)
        row.addWidget(self.heading, 1)
        row.addWidget(views := Button("View"))
        views.setMenu(self._views.menu)
        for action in others:
            row.addWidget(action_button(action))
        layout.addWidget(self.question)
        layout.addLayout(grid, 1)
        layout.addWidget(self.notes)
        layout.addLayout(row)

    def _open_next(self) -> None:
        self.case = None
        for pane in self.panes:
            pane.shown = None
        self._show()
        if self._waiting:
            self.heading.setText("" if self._only else f"Photos left: {len(self._waiting)}")
            photo = self._waiting[0]
            self._worker.submit(partial(self._load, photo), partial(self._on_loaded, photo), self.question.setText)
        else:
            self.accept()
            self.ended.emit(self._outcome())

    def _outcome(self) -> Message:
        # Whether a masked photo is in conflict is not told, since that says something of its readings.
        masked = " Photos that you have yet to finish were left out." if self._masked else ""
        if self._skipped:
            return Message(News.NOTICE, f"Photos settled: {self._settled}. Still in conflict: {self._skipped}.{masked}")
        if self._settled:
            rest = masked or " No conflict is left, and Export writes the references."
            return Message(News.SUCCESS, f"Photos settled: {self._settled}.{rest}")
        return Message(
            News.NOTICE, f"There is nothing to adjudicate: no finished readings contradict each other.{masked}"
        )

    def _load(self, photo: PhotoId) -> _Loaded | None:
        record, pair = self._study.photos.get(photo), dispute(self._study, photo)
        if record is None or pair is None:
            return None
        picture, case = Pyramid(load_photo(record)), Adjudication(self._study, pair)
        return case, record.path.name, picture, [Overlay(case.comparison.first), Overlay(case.comparison.second)]

    def _on_loaded(self, photo: PhotoId, loaded: _Loaded | None) -> None:
        if self._waiting[:1] != [photo]:
            return
        if loaded is None:
            del self._waiting[0]
            self._open_next()
            return
        self.case, name, picture, overlays = loaded
        self.heading.setText(" · ".join(filter(None, (name, self.heading.text()))))
        for pane, second in zip(self.panes, self.case.sides, strict=False):
            pane.second, pane.shown = second, (picture, overlays[second], self.case.comparison)
        self._show()

    def _take(self, step: Callable[[Adjudication, bool], None], place: int) -> None:
        self._decide(lambda case: step(case, case.sides[place]))

    def _answer(self, answer: str) -> None:
        self._decide(lambda case: case.answer(answer))

    def _decide(self, step: Callable[[Adjudication], None]) -> None:
        try:
            if self.case:
                step(self.case)
                self._show()
        except UserError as error:
            self.question.setText(f"Not saved. {error}")

    def _finish(self) -> None:
        try:
            if self.case:
                self.case.conclude(self._study.grader)
                if dispute(self._study, self._waiting[0]) is None:  # or a third reading is next
                    del self._waiting[0]
                    self._settled += 1
                self._open_next()
        except UserError as error:
            self.question.setText(f"Not saved. {error}")

    def _skip_photo(self) -> None:
        del self._waiting[0]
        self._skipped += 1
        self._open_next()

    def _show(self) -> None:
        case = self.case
        current = case.current if case else None
        for action in (*self._choices, *self._rest):
            action.setEnabled(current is not None)
        self._back.setEnabled(bool(case and case.choices))
        self._skip.setEnabled(bool(self._waiting))
        self._conclude.setEnabled(case is not None and current is None)
        self._conclude_button.setVisible(current is None)
        for answer, button in self._answers.items():
            button.setVisible(case is not None and answer in case.other_answers)
        self.question.setText(case.question if case else "")
        for place in range(2):
            self._show_side(place)
        self._show_notes(case.notes if case else [])
        self._says[2].setText(("Merged so far" if current else "The reference") if case else "")
        for pane in self.panes:
            pane.open = case.comparison.differences[len(case.choices) :] if case else []
        if case:
            choices = case.choices

            def merge() -> tuple[VesselMap, Overlay]:
                # Answers may come faster than maps are merged.
                vessels = case.merged(choices) if choices is case.choices else case.comparison.first
                return vessels, Overlay(vessels)

            self._worker.submit(merge, partial(self._on_merged, case, choices), self.question.setText)
        self._views.refresh()
        self.panes[0].look_at(current.points if current else None)

    def _on_merged(self, case: Adjudication, choices: object, merged: tuple[VesselMap, Overlay]) -> None:
        if case is self.case and choices is case.choices and (shown := self.panes[0].shown):
            self.panes[2].merged, self.panes[2].shown = merged[0], (shown[0], merged[1], case.comparison)
            self.panes[2].redraw()

    def _show_notes(self, notes: list[str]) -> None:
        shortened = (f"{note[:_NOTE_LETTERS]}…" if len(note) > _NOTE_LETTERS else note for note in notes)
        self.notes.setText("\n".join(f"A grader's note: {note}" for note in shortened))
        self.notes.setToolTip("".join(f"<p>{escape(note)}</p>" for note in notes))

    def _show_side(self, place: int) -> None:
        says, button = self._says[place], self.choice_buttons[place]
        says.clear()
        button.setText(self._choice_texts[place])
        if (case := self.case) is None:
            return
        second = case.sides[place]
        name = "The reference so far" if case.pair[second].key.round == REFERENCE else f"Reading {place + 1}"
        says.setText(f"{name}: {case.opinion(second)}" if case.current else name)
        # Under a right eye, "Take the left" would be read as the left eye.
        if case.current and case.current.landmark is Landmark.SIDE:
            button.setText(f"Take “{case.opinion(second)}”  ({'←→'[place]})")
