"""Where the study stands with learning, and its models, each with its verdict."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal, SignalInstance
from PySide6.QtWidgets import QDialog, QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from avviewer.gui.learning.model_table import ModelTable
from avviewer.gui.learning.prospects import ProspectsView
from avviewer.gui.state.background import Worker
from avviewer.gui.state.catalog import Catalog
from avviewer.gui.state.learner import Learner
from avviewer.gui.widgets import theme
from avviewer.workflows.learning.prospects import prospects
from avviewer.workflows.rules.models import chosen_name, model_in_use, model_problem


class HistoryWindow(QDialog):
    """Each signal carries the name of the selected model."""

    used = Signal(str)
    previewed = Signal(str)
    exported = Signal(str)

    def __init__(self, parent: QWidget, catalog: Catalog, learner: Learner) -> None:
        super().__init__(parent)
        self._catalog, self._study = catalog, catalog.study
        # In a round, a retrained model's proposal would show one grader's readings to another.
        self._can_preview = not catalog.rules.in_round
        self._in_use, self._worker, self._closed = "", Worker(self), False
        self._saver = Worker(self)  # of its own, since closing drops what still waits its turn
        self.setWindowTitle("Learning and models")
        self.resize(900, 540)
        self.prospects, self.table = ProspectsView(catalog, learner), ModelTable()
        self.verdict = theme.plain_label()
        self.code, self.note = theme.plain_label(role="quiet"), theme.plain_label()
        self.use, self.preview = QPushButton("&Use this model"), QPushButton("&Before and after…")
        self.export, close = QPushButton("&Export…"), QPushButton("Close")
        if catalog.rules.in_round:
            self.preview.setToolTip("There is no preview during a grading round.")
        buttons, layout = QHBoxLayout(), QVBoxLayout(self)
        for button, signal in ((self.use, self.used), (self.preview, self.previewed), (self.export, self.exported)):
            button.clicked.connect(lambda _=False, signal=signal: self._ask_for(signal))
            button.setAutoDefault(False)
            buttons.addWidget(button)
        buttons.addWidget(self.note, 1)
        buttons.addWidget(close)
        layout.addWidget(self.prospects)
        layout.addWidget(self.table, 1)
        layout.addWidget(self.verdict)
        layout.addWidget(self.code)
        layout.addLayout(buttons)
        close.clicked.connect(self.accept)
        self.finished.connect(self._close)
        self.table.currentItemChanged.connect(self._show_selected)
        for signal in (learner.learned, learner.changed):
            signal.connect(self.reload)
        self.reload()

    def reload(self) -> None:
        if self._closed:
            return
        study, view = self._study, self.prospects
        self._in_use = model_in_use(study).name
        self.table.show_models(study, self._in_use)
        show = partial(view.show_prospects, in_use=self._in_use)
        self._worker.submit(
            partial(prospects, study, list(self._catalog.entries.values())), show, view.next_step.setText
        )

    def save(self, write: Callable[[], None], path: Path) -> None:
        """Packing a model takes seconds."""
        self.note.setText(f"Saving {path.name}…")
        self._saver.submit(write, lambda _: self.note.setText(f"Saved {path.name}."), self.note.setText)

    def _close(self) -> None:
        self._closed = True
        self._worker.close()
        self._saver.close()

    def _ask_for(self, signal: SignalInstance) -> None:
        self.note.clear()
        if record := self.table.selected:
            signal.emit(record.name)

    def _show_selected(self) -> None:
        if (record := self.table.selected) is None:
            return
        chosen, in_use = record.name == chosen_name(self._study), record.name == self._in_use
        problem = model_problem(self._study) if chosen and not in_use else ""
        self.verdict.setText(problem or record.verdict or "This model was not judged in this study.")
        self.code.setText(f"Tables and reports call it {record.name}.")
        # Whoever imports a model may know more of it than this study's readings tell.
        self.use.setEnabled((record.passed or not record.parent) and not chosen)
        self.export.setEnabled(record.passed and not problem)
        self.preview.setEnabled(self._can_preview and not problem and (bool(record.parent) or not in_use))
