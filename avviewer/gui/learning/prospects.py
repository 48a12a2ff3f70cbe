"""Where the study stands with learning, and what to do next."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from avviewer.gui.learning.effort_plot import EffortPlot
from avviewer.gui.state.catalog import Catalog
from avviewer.gui.state.learner import Learner
from avviewer.gui.widgets import dialogs, theme
from avviewer.workflows.learning.prospects import Prospects
from avviewer.workflows.rules.models import history, titles

_IN_ROUND = (
    "A grading round is running, so the round's model makes the proposals, whichever is in use."
    " Graders › Grading round ends it."
)


class ProspectsView(QWidget):
    learning_wanted = Signal()
    photo_wanted = Signal(object)  # a ReadingKey

    def __init__(self, catalog: Catalog, learner: Learner) -> None:
        super().__init__()
        self._study, self._learner = catalog.study, learner
        self.found: Prospects | None = None
        self.heading, self.next_step = theme.plain_label(), theme.plain_label("Looking at the readings…")
        self.advice, self.plot = theme.plain_label(role="quiet"), EffortPlot()
        self.learn, self.open_photo, self.left_out = (
            QPushButton("&Learn now"),
            QPushButton("&Open the first"),
            QPushButton(),
        )
        self.round = theme.plain_label(_IN_ROUND)
        self.round.setStyleSheet(f"color: {theme.WARNING}")
        self.heading.setStyleSheet("font-weight: bold")
        self.learn.setProperty("primary", True)
        words, buttons, layout = QVBoxLayout(), QHBoxLayout(), QHBoxLayout(self)
        for button in (self.learn, self.open_photo, self.left_out):
            button.setAutoDefault(False)
            buttons.addWidget(button)
            button.hide()
        buttons.addStretch()
        for label in (self.heading, self.round, self.next_step, self.advice):
            words.addWidget(label)
        words.addLayout(buttons)
        words.addStretch()
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(words, 1)
        layout.addWidget(self.plot, 1)
        self.round.setVisible(catalog.rules.in_round)
        self.learn.clicked.connect(self.learning_wanted)
        self.open_photo.clicked.connect(lambda: self.found and self.photo_wanted.emit(self.found.teach_most[0].key))
        self.left_out.clicked.connect(
            lambda: self.found and dialogs.show_text(self, "Photos left out", "\n".join(self.found.left_out))
        )

    def show_prospects(self, found: Prospects, in_use: str) -> None:
        self.found, named = found, titles(self._study)
        self.heading.setText(f"In use: {named[in_use]}")
        self.next_step.setText(self._next_step(found))
        names = ", ".join(entry.name for entry in found.teach_most)
        self.advice.setText(names and f"These photos would teach it most: {names}.")
        self.learn.setVisible(self._learner.idle and not found.patients_lacking)
        self.open_photo.setVisible(bool(names))
        self.left_out.setText(f"&Why {len(found.left_out)} {'was' if len(found.left_out) == 1 else 'were'} left out…")
        self.left_out.setVisible(bool(found.left_out))
        self.plot.show_efforts(found.efforts, named)

    def _next_step(self, found: Prospects) -> str:
        if not self._learner.idle:
            return "AV Viewer is learning now. You can go on working."
        if found.on_trial:
            title, judged = titles(self._study)[found.on_trial], _patients(found.trial.patients)
            if self._learner.judging:
                return f"{title} is being tried on the finished photos now, with {judged} so far."
            return (
                f"{title} is on trial, and has been judged on {judged}."
                " Each photo that you finish adds to that, and it takes over once it is clearly better."
            )
        if found.patients_lacking:
            return (
                f"Finish the photos of {_patients(found.patients_lacking, 'more ')}, and AV Viewer can learn from them."
            )
        if not history(self._study)[0].passed:
            return "The last learning found nothing better. Finish more photos first, or give it more time."
        return "AV Viewer can learn from the finished photos."


def _patients(count: int, kind: str = "") -> str:
    return f"{count} {kind}{'patient' if count == 1 else 'patients'}"
