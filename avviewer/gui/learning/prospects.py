"""Where the study stands with learning, and what to do next."""

from collections.abc import Mapping

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from avviewer.gui.learning.effort_plot import EffortPlot
from avviewer.gui.widgets import dialogs, theme
from avviewer.workflows.learning.prospects import Prospects


class ProspectsView(QWidget):
    learning_wanted = Signal()
    photo_wanted = Signal(object)  # a ReadingKey

    def __init__(self, busy: bool) -> None:
        """`busy` while a training is running."""
        super().__init__()
        self._busy = busy
        self.found: Prospects | None = None
        self.heading, self.next_step = theme.plain_label(), theme.plain_label("Looking at the readings…")
        self.advice, self.plot = theme.plain_label(role="quiet"), EffortPlot()
        self.learn, self.open_photo, self.left_out = (
            QPushButton("&Learn now"),
            QPushButton("&Open the first"),
            QPushButton(),
        )
        self.heading.setStyleSheet("font-weight: bold")
        self.learn.setProperty("primary", True)
        words, buttons, layout = QVBoxLayout(), QHBoxLayout(), QHBoxLayout(self)
        for button in (self.learn, self.open_photo, self.left_out):
            button.setAutoDefault(False)
            buttons.addWidget(button)
            button.hide()
        buttons.addStretch()
        for label in (self.heading, self.next_step, self.advice):
            words.addWidget(label)
        words.addLayout(buttons)
        words.addStretch()
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(words, 1)
        layout.addWidget(self.plot, 1)
        self.learn.clicked.connect(self.learning_wanted)
        self.open_photo.clicked.connect(lambda: self.found and self.photo_wanted.emit(self.found.teach_most[0].key))
        self.left_out.clicked.connect(
            lambda: self.found and dialogs.show_text(self, "Photos left out", "\n".join(self.found.left_out))
        )

    def show_prospects(self, found: Prospects, in_use: str, titles: Mapping[str, str]) -> None:
        self.found = found
        self.heading.setText(f"In use: {titles[in_use]}")
        self.next_step.setText(self._next_step(found, titles))
        names = ", ".join(entry.name for entry in found.teach_most)
        self.advice.setText(names and f"These photos would teach it most: {names}.")
        self.learn.setVisible(not (self._busy or found.patients_lacking))
        self.open_photo.setVisible(bool(names))
        self.left_out.setText(f"&Why {len(found.left_out)} {'was' if len(found.left_out) == 1 else 'were'} left out…")
        self.left_out.setVisible(bool(found.left_out))
        self.plot.show_efforts(found.efforts, titles)

    def _next_step(self, found: Prospects, titles: Mapping[str, str]) -> str:
        if self._busy:
            return "AV Viewer is learning now. You can go on working."
        if found.on_trial:
            return (
                f"{titles[found.on_trial]} is on trial, and has been judged on {_patients(found.trial.patients)}."
                " Each photo that you finish adds to that, and it takes over once it is clearly better."
            )
        if found.patients_lacking:
            return (
                f"Finish the photos of {_patients(found.patients_lacking, 'more ')}, and AV Viewer can learn from them."
            )
        return (
            f"You have finished the photos of {_patients(found.new_patients, 'new ')}. AV Viewer can learn from them."
        )


def _patients(count: int, kind: str = "") -> str:
    return f"{count} {kind}{'patient' if count == 1 else 'patients'}"
