"""The coordinator's table of photos by grader."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QModelIndex, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QGridLayout,
    QHBoxLayout,
    QLineEdit,
    QTableView,
    QVBoxLayout,
    QWidget,
)

from avviewer.gui.cohort.progress_rows import ProgressRows, duration
from avviewer.gui.state.background import Job, Worker
from avviewer.gui.widgets import theme
from avviewer.gui.widgets.actions import Button
from avviewer.jobs.progress import counted
from avviewer.study.study import Study
from avviewer.vessels.errors import UserError
from avviewer.workflows.rules.masking import coordinates, set_coordinating
from avviewer.workflows.rules.truth import standings
from avviewer.workflows.team.progress_table import PhotoRow, ProgressTable, Status, compared_status, progress_table

_KINDS: dict[str, Callable[[PhotoRow], bool]] = {
    "All photos": lambda _: True,
    "In conflict": lambda row: row.status is Status.CONFLICT,
    "Not finished by everyone": lambda row: not all(cell.finished for cell in row.cells),
    "Finished by everyone": lambda row: all(cell.finished for cell in row.cells),
    "With a note": lambda row: any(cell.note for cell in row.cells),
}
_TOTALS = ("Grader", "Finished", "In progress", "Repeats finished", "Time", "Time a reading", "Edits")
_WIDEST_COLUMN_PX = 260


class ProgressWindow(QDialog):
    photo_wanted = Signal(int)
    adjudication_wanted = Signal(int)
    saving_wanted = Signal()

    def __init__(self, parent: QWidget, study: Study) -> None:
        super().__init__(parent)
        self._study, self._worker, self._job = study, Worker(self), Job("")
        self.setWindowTitle("Progress")
        self.resize(parent.size() * 0.92)
        self.rows, self.table = ProgressRows(self), QTableView()
        self.filter = QLineEdit(placeholderText="Photo, patient or note", clearButtonEnabled=True)
        self.kind, self.note = QComboBox(), theme.plain_label(role="quiet")
        self.kind.addItems(list(_KINDS))
        self.coordinating = QCheckBox("I grade no more photos: show me everything")
        self.coordinating.setChecked(coordinates(study, study.grader))
        self.save = Button("Save as a table…")
        self._totals = QGridLayout()
        self._totals.setHorizontalSpacing(28)
        self._repaint = QTimer(self, interval=300)
        self._repaint.timeout.connect(self.table.viewport().update)
        self._lay_out()
        self.filter.textChanged.connect(lambda: self._list(self.rows.table))
        self.kind.currentIndexChanged.connect(lambda: self._list(self.rows.table))
        self.coordinating.clicked.connect(self._set_coordinating)
        self.table.doubleClicked.connect(self._open)
        self.save.clicked.connect(self.saving_wanted)
        self.finished.connect(self._close)
        self.reload()

    def reload(self) -> None:
        self._job.cancelled = True
        self._job = job = Job("Comparing")
        self.save.setEnabled(False)
        self.note.setText("Reading the study…")
        self._worker.submit(partial(progress_table, self._study), partial(self._show, job), self.note.setText)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.table.hasFocus():
            self._open(self.table.currentIndex())
        else:
            super().keyPressEvent(event)

    def _lay_out(self) -> None:
        table, top, bottom, layout = self.table, QHBoxLayout(), QHBoxLayout(), QVBoxLayout(self)
        table.setModel(self.rows)
        table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        table.setTabKeyNavigation(False)
        table.setWordWrap(False)
        table.verticalHeader().hide()
        header = table.horizontalHeader()
        header.setStretchLastSection(True)
        header.setHighlightSections(False)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setResizeContentsPrecision(30)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        table.setSortingEnabled(True)
        for widget, name in ((table, "Photos by grader"), (self.filter, "Filter"), (self.kind, "Which photos to list")):
            widget.setAccessibleName(name)
        top.addWidget(self.filter, 1)
        top.addWidget(self.kind)
        top.addWidget(self.coordinating)
        bottom.addWidget(self.note, 1)
        bottom.addWidget(self.save)
        bottom.addWidget(close := Button("Close  (Esc)"))
        close.clicked.connect(self.reject)
        self._totals.setColumnStretch(len(_TOTALS), 1)
        layout.addLayout(self._totals)
        layout.addSpacing(8)
        layout.addLayout(top)
        layout.addWidget(table, 1)
        layout.addLayout(bottom)

    def _show(self, job: Job, table: ProgressTable) -> None:
        if job.cancelled:
            return
        self._show_totals(table)
        self._list(table)
        self.coordinating.setVisible(bool(table.masked) or self.coordinating.isChecked())
        for column in range(self.rows.columnCount() - 1):
            self.table.resizeColumnToContents(column)
            self.table.setColumnWidth(column, min(self.table.columnWidth(column) + 16, _WIDEST_COLUMN_PX))

        def compare() -> None:
            rows = [row for row in table.rows if row.status is Status.COMPARING]
            standing = standings(self._study) if rows else {}
            for row in counted(rows, job.report):
                if row.photo.id in standing:
                    row.status = compared_status(standing[row.photo.id])

        def done(_: None) -> None:
            if not job.cancelled:
                self._repaint.stop()
                self.save.setEnabled(bool(table.rows))
                self._list(table)

        self._repaint.start()
        self._worker.submit(compare, done, lambda problem: None if job.cancelled else self.note.setText(problem))

    def _show_totals(self, table: ProgressTable) -> None:
        while item := self._totals.takeAt(0):
            if label := item.widget():
                label.hide()
                label.deleteLater()
        lines: list[tuple[str, ...]] = [_TOTALS]
        for each in table.totals:
            readings = each.finished + each.begun + each.repeats
            counts = (f"{each.finished:,} of {table.photos:,}", f"{each.begun:,}", f"{each.repeats:,}")
            times = (duration(each.seconds), duration(each.seconds / readings) if readings else "")
            lines.append((each.grader, *counts, *times, f"{each.edits:,}"))
        for line, texts in enumerate(lines):
            for column, text in enumerate(texts):
                self._totals.addWidget(theme.plain_label(text, "" if line else "heading", wrap=False), line, column)

    def _list(self, table: ProgressTable) -> None:
        words, kind = self.filter.text().casefold().split(), _KINDS[self.kind.currentText()]

        def has_words(row: PhotoRow) -> bool:
            text = " ".join([row.photo.name, row.photo.patient, *(cell.note for cell in row.cells)]).casefold()
            return all(word in text for word in words)

        current = self.table.currentIndex()
        chosen = self.rows.rows[current.row()].photo.id if current.isValid() else None
        self.rows.show(table, lambda row: kind(row) and (not words or has_words(row)))
        if (place := next((at for at, row in enumerate(self.rows.rows) if row.photo.id == chosen), None)) is not None:
            self.table.selectRow(place)
        self.note.setText(_summary(table, len(self.rows.rows)))

    def _set_coordinating(self, coordinating: bool) -> None:
        try:
            set_coordinating(self._study, coordinating)
            self.reload()
        except UserError as error:
            self.note.setText(str(error))

    def _open(self, index: QModelIndex) -> None:
        if not index.isValid():
            return
        row = self.rows.rows[index.row()]
        if row.status is Status.COMPARING:
            self.note.setText("Its readings are still being compared.")
        else:
            (self.adjudication_wanted if row.status is Status.CONFLICT else self.photo_wanted).emit(row.photo.id)

    def _close(self) -> None:
        self._job.cancelled = True
        self._worker.close()


def _summary(table: ProgressTable, listed: int) -> str:
    if table.masked and not table.rows:
        return "This round has repeats, so its photos are listed only once you have finished them all."
    text = f"Listed: {listed:,} of {table.photos:,}."
    if not any(row.status in (Status.MASKED, Status.COMPARING) for row in table.rows):
        text += f" In conflict: {sum(row.status is Status.CONFLICT for row in table.rows):,}."
    if table.masked:
        return f"{text} The others' work is hidden on the photos that you have yet to finish ({table.masked:,})."
    return f"{text} A double click opens a photo, or the adjudication of its conflict."
