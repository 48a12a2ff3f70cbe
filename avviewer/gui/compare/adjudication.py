"""Two readings side by side, stepped through one difference at a time."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QDialog, QGridLayout, QHBoxLayout, QSizePolicy, QVBoxLayout, QWidget

from avviewer.drawing.look import Look
from avviewer.drawing.render import Overlay, Pyramid
from avviewer.gui.compare.pane import ComparisonPane
from avviewer.gui.state.background import Job, Worker
from avviewer.gui.widgets import theme
from avviewer.gui.widgets.actions import action_button
from avviewer.study.photos import PhotoId
from avviewer.study.readings import REFERENCE
from avviewer.study.study import Study
from avviewer.vessels.errors import UserError
from avviewer.vessels.landmarks import Landmark
from avviewer.workflows.review.worklist import load_photo
from avviewer.workflows.team.adjudication import Adjudication, Pair, disputes

_Loaded = tuple[Adjudication, str, Pyramid, list[Overlay]]


class AdjudicationWindow(QDialog):
    found_nothing = Signal()

    def __init__(self, parent: QWidget, study: Study, look: Look) -> None:
        super().__init__(parent)
        self._study, self._worker = study, Worker(self)
        self._skipped: set[int] = set()
        self._photo = 0
        self._search = Job("Comparing the readings")
        self.case: Adjudication | None = None
        self.setWindowTitle("Adjudication")
        self.resize(parent.size())
        self._panes = [ComparisonPane(second, replace(look, hidden=False)) for second in (False, True)]
        self._panes[0].link(self._panes[1])
        self.heading, self.question = theme.plain_label(role="heading"), theme.plain_label()
        self._says = [theme.plain_label(role="figure", wrap=False) for _ in self._panes]
        self._choices = [
            self._action("Take the left", "Left", partial(self._decide, Adjudication.choose, False)),
            self._action("Take the right", "Right", partial(self._decide, Adjudication.choose, True)),
        ]
        self.choice_buttons = [action_button(action, primary=True) for action in self._choices]
        self._choice_texts = [button.text() for button in self.choice_buttons]
        self._rest = [
            self._action("Left for all the rest", "Ctrl+Left", partial(self._decide, Adjudication.choose_all, False)),
            self._action("Right for all the rest", "Ctrl+Right", partial(self._decide, Adjudication.choose_all, True)),
        ]
        self._back = self._action("Back", "Backspace", partial(self._decide, lambda case, _: case.step_back(), False))
        self._conclude = self._action("Make it the reference", "Return", self._finish)
        bare = self._action("Bare photo", "H", self._toggle_overlay)
        skip = self._action("Skip this photo", "PgDown", self._skip)
        self._lay_out([self._back, bare, skip, self._action("Close", "Esc", self.reject)])
        self.finished.connect(self._close)
        self._searching = True
        self.heading.setText(f"{self._search.title}…")
        self._show()
        # The first search may compare many maps. The study keeps what it finds, so later ones are quick.
        self._worker.submit(partial(disputes, study, self._search.report), self._on_searched, self.heading.setText)

    def _on_searched(self, found: dict[PhotoId, Pair]) -> None:
        self._searching = False
        if found:
            self._open_next()
        else:
            self.reject()
            self.found_nothing.emit()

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
        for column, pane in enumerate(self._panes):
            self._says[column].setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            buttons = QHBoxLayout()
            buttons.addWidget(self.choice_buttons[column], 1)
            buttons.addWidget(action_button(self._rest[column]))
            grid.addWidget(self._says[column], 0, column)
            grid.addWidget(pane, 1, column)
            grid.addLayout(buttons, 2, column)
            grid.setColumnStretch(column, 1)
        grid.setRowStretch(1, 1)
        row.addWidget(self.question, 1)
        for action in [self._conclude, *others]:
            row.addWidget(action_button(action, primary=action is self._conclude))
        layout.addWidget(self.heading)
        layout.addLayout(grid, 1)
        layout.addLayout(row)

    def _open_next(self) -> None:
        if self._searching:
            return
        self.case = None
        waiting = {photo: pair for photo, pair in disputes(self._study).items() if photo not in self._skipped}
        self.heading.setText(f"Photos left: {len(waiting)}" if waiting else "Nothing is left to adjudicate.")
        for pane in self._panes:
            pane.shown = None
        self._show()
        if waiting:
            self._photo, pair = next(iter(waiting.items()))
            self._worker.submit(partial(self._load, pair), self._on_loaded, self.question.setText)

    def _load(self, pair: Pair) -> _Loaded:
        record = self._study.photos.get(pair[0].key.photo)
        assert record is not None
        picture, case = Pyramid(load_photo(record)), Adjudication(self._study, pair)
        return case, record.path.name, picture, [Overlay(case.comparison.first), Overlay(case.comparison.second)]

    def _on_loaded(self, loaded: _Loaded) -> None:
        case, name, picture, overlays = loaded
        if case.pair[0].key.photo == self._photo and self._photo not in self._skipped:
            self.case = case
            self.heading.setText(f"{name} · {self.heading.text()}")
            for pane, overlay in zip(self._panes, overlays, strict=True):
                pane.shown = (picture, overlay, case.comparison)
            self._show()

    def _decide(self, step: Callable[[Adjudication, bool], None], second: bool) -> None:
        try:
            if self.case:
                step(self.case, second)
            self._show()
        except UserError as error:
            self.question.setText(f"Not saved. {error}")

    def _finish(self) -> None:
        try:
            if self.case:
                self.case.conclude(self._study.grader)
            self._open_next()
        except UserError as error:
            self.question.setText(f"Not saved. {error}")

    def _skip(self) -> None:
        self._skipped.add(self._photo)
        self._open_next()

    def _toggle_overlay(self) -> None:
        for pane in self._panes:
            pane.look = replace(pane.look, hidden=not pane.look.hidden)
            pane.redraw()

    def _choice_text(self, second: bool) -> str:
        """Under a right eye, "Take the left" would be read as the left eye."""
        if (case := self.case) and case.current and case.current.landmark is Landmark.SIDE:
            return f"Take “{case.opinion(second)}”  ({'→' if second else '←'})"
        return self._choice_texts[second]

    def _show(self) -> None:
        case = self.case
        current = case.current if case else None
        for action in (*self._choices, *self._rest):
            action.setEnabled(current is not None)
        self._back.setEnabled(bool(case and case.choices))
        self._conclude.setEnabled(case is not None and current is None)
        self.question.clear()
        for side, (pane, says) in enumerate(zip(self._panes, self._says, strict=True)):
            says.clear()
            self.choice_buttons[side].setText(self._choice_text(bool(side)))
            if case:
                key, pane.open = case.pair[side].key, case.comparison.differences[len(case.choices) :]
                opinion = f": {case.opinion(bool(side))}" if current else ""
                says.setText(("The reference so far" if key.round == REFERENCE else key.grader) + opinion)
        if case:
            self.question.setText(case.question)
        self._panes[0].look_at(current.points if current else None)
