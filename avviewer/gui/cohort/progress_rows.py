"""The rows of the coordinator's table, sorted and filtered."""

from collections.abc import Callable
from html import escape

from PySide6.QtCore import QAbstractTableModel, QObject, Qt
from PySide6.QtGui import QColor

from avviewer.gui.cohort.rows import Index
from avviewer.gui.widgets import theme
from avviewer.workflows.team.progress_table import PhotoRow, ProgressTable, Status

_OF_PHOTO, _OF_GRADER = ("Photo", "Patient", "Standing"), ("State", "Time", "Edits")
STANDING = _OF_PHOTO.index("Standing")
_URGENCY = {status: rank for rank, status in enumerate(Status)}
_COLORS = {
    Status.CONFLICT: theme.BAD,
    Status.WAITING: theme.WARNING,
    Status.AGREED: theme.GOOD,
    Status.ADJUDICATED: theme.GOOD,
    Status.READ_ONCE: theme.TEXT,
}


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}:{rest:02}" if minutes < 60 else f"{minutes // 60}:{minutes % 60:02}:{rest:02}"


class ProgressRows(QAbstractTableModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.table = ProgressTable([], [], 0, 0)
        self.rows: list[PhotoRow] = []  # as they are listed
        self._wanted: Callable[[PhotoRow], bool] = lambda _: True
        self._order = (-1, Qt.SortOrder.AscendingOrder)

    def show(self, table: ProgressTable, wanted: Callable[[PhotoRow], bool]) -> None:
        self.beginResetModel()
        self.table, self._wanted = table, wanted
        self.rows = [row for row in table.rows if wanted(row)]
        column, order = self._order
        if 0 <= column < self.columnCount():
            self.rows.sort(key=lambda row: self._sort_key(row, column), reverse=order is Qt.SortOrder.DescendingOrder)
        self.endResetModel()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._order = (column, order)
        self.show(self.table, self._wanted)

    def notes(self, row: PhotoRow) -> str:
        cells = zip(self.table.totals, row.cells, strict=True)
        return " | ".join(f"{total.grader}: {cell.note}" for total, cell in cells if cell.note)

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(_OF_PHOTO) + len(_OF_GRADER) * len(self.table.totals) + 1

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        if role != Qt.ItemDataRole.DisplayRole or orientation is Qt.Orientation.Vertical:
            return None
        of_graders = [name for total in self.table.totals for name in (total.grader, *_OF_GRADER[1:])]
        return [*_OF_PHOTO, *of_graders, "Notes"][section]

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        row, column = self.rows[index.row()], index.column()
        value = self._value(row, column)
        if role == Qt.ItemDataRole.DisplayRole:
            if self._kind(column) == "Time":
                return duration(value) if isinstance(value, float | int) and value else ""
            text = "" if value is None else str(value)
            return text.capitalize() if self._kind(column) in ("Standing", "State") else text
        if role == Qt.ItemDataRole.ForegroundRole and column == STANDING:
            return QColor(_COLORS.get(row.status, theme.QUIET))
        if role == Qt.ItemDataRole.ToolTipRole and value and self._kind(column) in ("Photo", "Notes"):
            return f"<p>{escape(str(value))}</p>"
        return None

    def _kind(self, column: int) -> str:
        if column < len(_OF_PHOTO):
            return _OF_PHOTO[column]
        return "Notes" if column == self.columnCount() - 1 else _OF_GRADER[(column - len(_OF_PHOTO)) % len(_OF_GRADER)]

    def _value(self, row: PhotoRow, column: int) -> str | float | None:
        if column < len(_OF_PHOTO):
            return (row.photo.name, row.photo.patient, row.status)[column]
        grader, part = divmod(column - len(_OF_PHOTO), len(_OF_GRADER))
        if grader == len(row.cells):
            return self.notes(row)
        cell = row.cells[grader]
        return (cell.state, cell.seconds, cell.edits)[part]

    def _sort_key(self, row: PhotoRow, column: int) -> tuple[float, str]:
        if column == STANDING:
            return _URGENCY[row.status], ""
        value = self._value(row, column)
        return (0, value.casefold()) if isinstance(value, str) else (-1 if value is None else value, "")
