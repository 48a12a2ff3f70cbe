"""A compact, read-only table."""

from collections.abc import Mapping
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

from avviewer.gui.widgets import theme


class Cell(NamedTuple):
    text: str
    color: str = theme.TEXT


class TableWidget(QTableWidget):
    def __init__(self, name: str, headers: list[str]) -> None:
        super().__init__(0, len(headers))
        self._filled: Mapping[tuple[int, int], Cell] = {}
        self.setAccessibleName(name)
        self.setHorizontalHeaderLabels(headers)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.horizontalHeader().setHighlightSections(False)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(10)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 4)
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)

    def fill(self, cells: Mapping[tuple[int, int], Cell]) -> None:
        """Only the cells that differ are set, and so painted again."""
        self.setRowCount(1 + max((row for row, _ in cells), default=-1))
        for place in self._filled.keys() - cells.keys():
            self.takeItem(*place)
        for place, cell in cells.items():
            if cell != self._filled.get(place):
                item = QTableWidgetItem(cell.text)
                item.setForeground(QColor(cell.color))
                self.setItem(*place, item)
        self._filled = cells
