"""The study's models, the newest first."""

from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem

from avviewer.study.models import ModelRecord
from avviewer.study.study import Study
from avviewer.workflows.learning.trials import running_trial
from avviewer.workflows.rules.models import chosen_name, history, title_of

_COLUMNS = ("Model", "State", "Made by", "Photos learned")
_PADDING_PX = 24


class ModelTable(QTreeWidget):
    def __init__(self) -> None:
        super().__init__()
        self._records: dict[QTreeWidgetItem, ModelRecord] = {}
        self.setRootIsDecorated(False)
        self.setHeaderLabels(_COLUMNS)
        self.setAccessibleName("Models")

    @property
    def selected(self) -> ModelRecord | None:
        return self._records.get(item) if (item := self.currentItem()) else None

    def show_models(self, study: Study, in_use: str) -> None:
        """The selected one stays selected, unless a new one has come."""
        known = {each.name for each in self._records.values()}
        selected = self.selected if all(each.name in known for each in history(study)) else None
        states = {chosen_name(study): "Cannot be used", in_use: "In use"}
        if running := running_trial(study):
            states[running.candidate] = "On trial"
        self._records = {}
        self.clear()
        for record in history(study):
            state = states.get(record.name, "" if record.passed else "Did not take over")
            cells = [title_of(record), state, record.origin]
            item = QTreeWidgetItem(self, [*cells, str(record.photos or "")])
            self._records[item] = record
            if self.selected is None or (selected and record.name == selected.name):
                self.setCurrentItem(item)
        for column in range(len(_COLUMNS)):
            width = max(self.sizeHintForColumn(column), self.header().sectionSizeHint(column))
            self.setColumnWidth(column, width + _PADDING_PX)
