"""The change between two visits in figures and in words, and the table of the compared vessels."""

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QCheckBox, QGridLayout, QHeaderView, QTableWidget, QTableWidgetItem, QVBoxLayout, QWidget

from avviewer.analysis import follow_up_wording as wording
from avviewer.gui.compare.visits.change_colors import change_color
from avviewer.gui.compare.visits.change_wording import COLUMNS, OWN_RATIOS_NOTE, caution, own_ratios, vessel_cells
from avviewer.gui.compare.visits.pair import ShownPair
from avviewer.gui.widgets import theme
from avviewer.gui.widgets.table import TableWidget
from avviewer.measure.scale import Scale


class ChangePanel(QWidget):
    picked = Signal(int)  # a place among the pair's vessels

    def __init__(self) -> None:
        super().__init__()
        self.verdict, self.caution = theme.plain_label(), theme.plain_label(role="quiet")
        self._figures = QWidget()
        self._figures.setToolTip(wording.RANGE_NOTE)
        grid = QGridLayout(self._figures)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(0)
        self.rows = {}
        for row, name in enumerate((wording.ARTERIES, wording.VEINS, wording.RATIO)):
            self.rows[name] = theme.plain_label(role="figure", wrap=False), theme.plain_label(role="quiet", wrap=False)
            grid.addWidget(theme.plain_label(name, "heading"), row, 0)
            grid.addWidget(self.rows[name][0], row, 1, Qt.AlignmentFlag.AlignRight)
            grid.addWidget(self.rows[name][1], row, 2)
        self.ratios = theme.plain_label()
        grid.addWidget(theme.plain_label(OWN_RATIOS_NOTE, "quiet"), len(self.rows) + 1, 0, 1, 3)
        grid.addWidget(self.ratios, len(self.rows), 0, 1, 3)
        grid.setHorizontalSpacing(12)
        grid.setVerticalSpacing(4)
        grid.setColumnStretch(2, 1)
        self.table, self.twigs = _table(), QCheckBox()
        self.twigs.setToolTip("Vessels that are too short or too fine for their change to mean anything alone")
        self._folded = range(0)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(6, 0, 0, 0)
        for widget in (self._figures, self.verdict, self.caution):
            layout.addWidget(widget)
        layout.addWidget(self.table, 100)
        layout.addWidget(self.twigs)
        layout.addStretch(1)
        self.twigs.toggled.connect(self._fold)
        self.table.itemSelectionChanged.connect(self._on_selection)
        self.table.cellClicked.connect(self._on_selection)

    def show_note(self, text: str) -> None:
        self.verdict.setText(text)
        self.verdict.setStyleSheet("")
        for widget in (self._figures, self.caution, self.table, self.twigs):
            widget.hide()

    def show_pair(self, pair: ShownPair, scale: Scale) -> None:
        self.show_note(wording.verdict(pair.comparison))
        if pair.comparison.same_eye is False:
            self.verdict.setStyleSheet(f"color: {theme.WARNING}")
        if not (found := wording.changes(pair.comparison)):
            return
        for name, change in found.items():
            figure, detail = self.rows[name]
            figure.setText(f"{wording.signed(change.value)}%")
            detail.setText(f"{wording.direction(name, change)}\n{wording.range_of(change)}%")
        self.ratios.setText("First photo: {}\nLater photo: {}".format(*own_ratios(pair)))
        self.caution.setText(caution(pair))
        self.caution.setVisible(bool(self.caution.text()))
        with QSignalBlocker(self.table):
            self.table.setRowCount(0)
            self.table.setRowCount(len(pair.vessels))
            for row, matched in enumerate(pair.vessels):
                color = change_color(matched.vessel).lighter(115)
                for column, text in enumerate(vessel_cells(matched, pair, scale)):
                    self.table.setItem(row, column, item := QTableWidgetItem(text))
                    side = Qt.AlignmentFlag.AlignRight if column else Qt.AlignmentFlag.AlignLeft
                    item.setTextAlignment(side | Qt.AlignmentFlag.AlignVCenter)
                    item.setForeground(color if column > 1 else QColor(theme.TEXT))
        self._folded = range(sum(not each.folded for each in pair.vessels), len(pair.vessels))
        self._fold()
        self.twigs.setText(f"Show the twigs ({len(self._folded)})")
        self.twigs.setVisible(bool(self._folded))
        self._figures.show()
        self.table.show()

    def select(self, row: int) -> None:
        with QSignalBlocker(self.table):
            self.table.selectRow(row)

    def _fold(self) -> None:
        for row in self._folded:
            self.table.setRowHidden(row, not self.twigs.isChecked())

    def _on_selection(self) -> None:
        if items := self.table.selectedItems():
            self.picked.emit(items[0].row())


def _table() -> QTableWidget:
    table = TableWidget("Compared vessels", list(COLUMNS))
    for column, (title, tip) in enumerate(COLUMNS.items()):
        table.setHorizontalHeaderItem(column, item := QTableWidgetItem(title))
        item.setToolTip(tip)
    table.horizontalHeader().setSectionResizeMode(len(COLUMNS) - 1, QHeaderView.ResizeMode.ResizeToContents)
    table.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
    table.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
    table.setWordWrap(False)
    return table
