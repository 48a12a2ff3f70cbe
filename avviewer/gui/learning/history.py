"""Where the study stands with learning, and its models, each with its verdict."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QHBoxLayout, QPushButton, QTreeWidget, QTreeWidgetItem, QVBoxLayout, QWidget

from avviewer.gui.learning.prospects import ProspectsView
from avviewer.gui.learning.verdict_plot import VerdictPlot
from avviewer.gui.state.background import Worker
from avviewer.gui.state.catalog import Catalog
from avviewer.gui.widgets import theme
from avviewer.study.models import ModelRecord
from avviewer.workflows.learning.prospects import prospects
from avviewer.workflows.learning.trials import running_trial
from avviewer.workflows.rules.models import (
    chosen_name,
    history,
    made_when,
    model_in_use,
    model_problem,
    title_of,
    titles,
)


class HistoryWindow(QDialog):
    """Each signal carries the name of the selected model."""

    used = Signal(str)
    previewed = Signal(str)
    exported = Signal(str)

    def __init__(self, parent: QWidget, catalog: Catalog, can_preview: bool, busy: bool) -> None:
        super().__init__(parent)
        self._catalog, self._study, self._can_preview = catalog, catalog.study, can_preview
        self._records: list[ModelRecord] = []
        self._in_use, self._worker = "", Worker(self)
        self.setWindowTitle("Learning and models")
        self.resize(980, 620)
        self.prospects, self.table = ProspectsView(busy), QTreeWidget()
        self.table.setRootIsDecorated(False)
        self.table.setHeaderLabels(["Model", "State", "Time", "Made by", "Began from", "Photos learned"])
        self.table.setAccessibleName("Models")
        self.verdict, self.plot = theme.plain_label(), VerdictPlot()
        self.code = theme.plain_label(role="quiet")
        self.use, self.preview = QPushButton("&Use this model"), QPushButton("&Preview on the open photo")
        self._export, close = QPushButton("&Export…"), QPushButton("Close")
        words, details, buttons, layout = QVBoxLayout(), QHBoxLayout(), QHBoxLayout(), QVBoxLayout(self)
        for label in (self.verdict, self.code):
            words.addWidget(label)
        words.setAlignment(Qt.AlignmentFlag.AlignVCenter)
        details.addLayout(words, 1)
        details.addWidget(self.plot)
        for button, signal in ((self.use, self.used), (self.preview, self.previewed), (self._export, self.exported)):
            button.clicked.connect(lambda _=False, signal=signal: signal.emit(self._selected.name))
            button.setAutoDefault(False)
            buttons.addWidget(button)
        buttons.addStretch()
        buttons.addWidget(close)
        layout.addWidget(self.prospects)
        layout.addWidget(self.table, 1)
        layout.addLayout(details)
        layout.addLayout(buttons)
        close.clicked.connect(self.accept)
        self.finished.connect(self._worker.close)
        self.table.currentItemChanged.connect(self._show_selected)
        self.reload()

    def reload(self, selected: str = "") -> None:
        study, view = self._study, self.prospects
        self._records, self._in_use, named = history(study), model_in_use(study).name, titles(study)
        states = {chosen_name(study): "Cannot be used", self._in_use: "In use"}
        if running := running_trial(study):
            states[running.candidate] = "On trial"
        self.table.clear()
        for record in self._records:
            state = states.get(record.name, "" if record.passed else "Did not take over")
            cells = [title_of(record), state, record.made_at and f"{made_when(record):%H:%M}", record.origin]
            item = QTreeWidgetItem(self.table, [*cells, named.get(record.parent, ""), str(record.photos or "")])
            if record.name == (selected or self._records[0].name):
                self.table.setCurrentItem(item)
        for column in range(self.table.columnCount()):
            self.table.setColumnWidth(column, self.table.sizeHintForColumn(column) + 36)
        show = partial(view.show_prospects, in_use=self._in_use, titles=named)
        self._worker.submit(
            partial(prospects, study, list(self._catalog.entries.values())), show, view.next_step.setText
        )

    @property
    def _selected(self) -> ModelRecord:
        return self._records[max(self.table.currentIndex().row(), 0)]

    def _show_selected(self) -> None:
        record = self._selected
        chosen, in_use = record.name == chosen_name(self._study), record.name == self._in_use
        problem = model_problem(self._study) if chosen and not in_use else ""
        self.verdict.setText(problem or record.verdict or "This model was not judged in this study.")
        self.code.setText(f"Tables and reports call it {record.name}.")
        self.plot.show_figures(record.figures)
        # Whoever imports a model may know more of it than this study's readings tell.
        self.use.setEnabled((record.passed or not record.parent) and not chosen)
        self._export.setEnabled(record.passed and not problem)
        self.preview.setEnabled(self._can_preview and not problem and (bool(record.parent) or not in_use))
