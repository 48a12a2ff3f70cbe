"""One patient's window: both eyes over all visits, and the change of an eye between two of them."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QTabWidget, QVBoxLayout, QWidget

from avviewer.drawing.look import Look
from avviewer.gui.compare.visits.cards import PhotoCards
from avviewer.gui.compare.visits.change_page import ChangePage
from avviewer.gui.state.background import Worker
from avviewer.gui.state.catalog import Catalog
from avviewer.gui.widgets.actions import Button
from avviewer.study.readings import ReadingKey
from avviewer.workflows.review.chart import chart_of, entries_of_patient
from avviewer.workflows.review.follow_up import FollowUp
from avviewer.workflows.review.worklist import Entry


class PatientWindow(QDialog):
    chosen = Signal(object)  # the key of the reading to open
    report_wanted = Signal()

    def __init__(
        self, parent: QWidget, catalog: Catalog, current: Entry, look: Look, ask_pdf: Callable[[str], Path | None]
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Patient {current.patient}")
        self.setWindowFlag(Qt.WindowType.WindowMaximizeButtonHint)
        self.resize(parent.window().size())
        worker = Worker(self)
        self.finished.connect(worker.close)
        entries = entries_of_patient(catalog.entries.values(), current)
        follow_up = FollowUp(catalog.study, catalog.proposer, entries)
        self.change = ChangePage(catalog.study, follow_up, worker, current, look, ask_pdf)
        self.cards = PhotoCards(catalog.study, follow_up, worker, look)
        worker.submit(
            partial(chart_of, follow_up, catalog.reference, current),
            self.cards.show_chart,
            self.cards.both_eyes.setText,
        )
        self.cards.report.clicked.connect(self._report)
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.addTab(self.cards, "Both eyes")
        self.tabs.addTab(self.change, "Change")
        self.tabs.setCornerWidget(close := Button("Close  (Esc)", compact=True))
        QVBoxLayout(self).addWidget(self.tabs)
        self.reordered = False  # it was closed in order to be opened anew
        self.change.reordered.connect(self._reopen)
        close.clicked.connect(self.reject)
        for part in (self.change.photos, self.cards):
            part.chosen.connect(self._choose)

    def _report(self) -> None:
        self.accept()
        self.report_wanted.emit()

    def _reopen(self) -> None:
        self.reordered = True
        self.accept()

    def _choose(self, key: ReadingKey) -> None:
        self.accept()
        self.chosen.emit(key)
