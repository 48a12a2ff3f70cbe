"""The study's models, each with its verdict."""

from datetime import UTC, datetime

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QHBoxLayout, QPushButton, QTreeWidget, QTreeWidgetItem, QVBoxLayout, QWidget

from avviewer.gui.learning.verdict_plot import VerdictPlot
from avviewer.gui.widgets import theme
from avviewer.study.models import ModelRecord
from avviewer.study.study import Study
from avviewer.workflows.rules.models import chosen_name, history, model_in_use, model_problem


class HistoryWindow(QDialog):
    """Each signal carries the name of the selected model."""

    used = Signal(str)
    previewed = Signal(str)
    exported = Signal(str)

    def __init__(self, parent: QWidget, study: Study, can_preview: bool) -> None:
        super().__init__(parent)
        self._study, self._can_preview = study, can_preview
        self._records: list[ModelRecord] = []
        self._in_use = ""
        self.setWindowTitle("Models")
        self.resize(980, 480)
        self.table = QTreeWidget()
        self.table.setRootIsDecorated(False)
        self.table.setHeaderLabels(["Model", "State", "Date", "Made by", "From", "Photos", "Segments"])
        self.table.setAccessibleName("Models")
        self.verdict, self._plot = theme.plain_label(), VerdictPlot()
        self.use, self.preview = QPushButton("&Use this model"), QPushButton("&Preview on the open photo")
        export, close = QPushButton("&Export…"), QPushButton("Close")
        self.use.setProperty("primary", True)
        details, buttons, layout = QHBoxLayout(), QHBoxLayout(), QVBoxLayout(self)
        details.addWidget(self.verdict, 1)
        details.addWidget(self._plot)
        for button, signal in ((self.use, self.used), (self.preview, self.previewed), (export, self.exported)):
            button.clicked.connect(lambda _=False, signal=signal: signal.emit(self._selected.name))
            button.setAutoDefault(False)
            buttons.addWidget(button)
        buttons.addStretch()
        buttons.addWidget(close)
        self._export = export
        layout.addWidget(self.table, 1)
        layout.addLayout(details)
        layout.addLayout(buttons)
        close.clicked.connect(self.accept)
        self.table.currentItemChanged.connect(self._show_selected)
        self.reload()

    def reload(self, selected: str = "") -> None:
        self._records, self._in_use = history(self._study), model_in_use(self._study).name
        states = {chosen_name(self._study): "Cannot be used", self._in_use: "In use"}
        self.table.clear()
        for record in self._records:
            state = states.get(record.name, "" if record.passed else "Turned down")
            made = (
                record.made_at
                and f"{datetime.fromisoformat(record.made_at).replace(tzinfo=UTC).astimezone():%Y-%m-%d %H:%M}"
            )
            counts = [f"{count:,}" if count else "" for count in (record.photos, record.segments)]
            item = QTreeWidgetItem(self.table, [record.name, state, made, record.origin, record.parent, *counts])
            if record.name == (selected or self._records[0].name):
                self.table.setCurrentItem(item)
        for column in range(self.table.columnCount()):
            self.table.setColumnWidth(column, self.table.sizeHintForColumn(column) + 36)

    @property
    def _selected(self) -> ModelRecord:
        return self._records[max(self.table.currentIndex().row(), 0)]

    def _show_selected(self) -> None:
        record = self._selected
        chosen, in_use = record.name == chosen_name(self._study), record.name == self._in_use
        problem = model_problem(self._study) if chosen and not in_use else ""
        self.verdict.setText(problem or record.verdict or "This model was not judged in this study.")
        self._plot.show_figures(record.figures)
        self.use.setEnabled(record.passed and not chosen)
        self._export.setEnabled(record.passed and not problem)
        self.preview.setEnabled(self._can_preview and not problem and (bool(record.parent) or not in_use))
