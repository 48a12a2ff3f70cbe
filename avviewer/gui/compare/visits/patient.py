"""One patient's window: the change of an eye between two visits, and all their photos."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QTabWidget, QVBoxLayout, QWidget

from avviewer.drawing.look import Look
from avviewer.gui.compare.visits.cards import PhotoCards
from avviewer.gui.compare.visits.change_page import ChangePage
from avviewer.gui.state.background import Worker
from avviewer.gui.state.catalog import Catalog
from avviewer.gui.widgets.actions import Button
from avviewer.study.readings import FIRST, ReadingKey
from avviewer.workflows.review.follow_up import FollowUp
from avviewer.workflows.review.worklist import Entry


class PatientWindow(QDialog):
    chosen = Signal(object)  # the key of the reading to open

    def __init__(
        self, parent: QWidget, catalog: Catalog, current: Entry, look: Look, ask_pdf: Callable[[str], Path | None]
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Patient {current.patient}")
        self.setWindowFlag(Qt.WindowType.WindowMaximizeButtonHint)
        self.resize(parent.window().size())
        worker = Worker(self)
        self.finished.connect(worker.close)
        entries = [entry for entry in catalog.entries.values() if entry.patient == current.patient]
        # An adjudicator's reference stands in for their own reading only when it is the one in view.
        entries = [
            current if each.photo.id == current.photo.id else each for each in entries if each.key.round == FIRST
        ]
        follow_up = FollowUp(catalog.study, catalog.proposer, entries)
        self.change = ChangePage(catalog.study, follow_up, worker, current, look, ask_pdf)
        self.cards = PhotoCards(catalog.study, follow_up, worker, entries, look)
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.addTab(self.change, "Change")
        self.tabs.addTab(self.cards, "All photos")
        self.tabs.setCornerWidget(close := Button("Close  (Esc)", compact=True))
        QVBoxLayout(self).addWidget(self.tabs)
        self.reordered = False  # it was closed in order to be opened anew
        self.change.reordered.connect(self._reopen)
        close.clicked.connect(self.reject)
        for part in (self.change.photos, self.cards):
            part.chosen.connect(self._choose)
        if len({entry.photo.eye for entry in entries}) == len(entries) > 1 and all(each.photo.eye for each in entries):
            self.tabs.setCurrentWidget(self.cards)  # one photo of each eye has no change to show

    def _reopen(self) -> None:
        self.reordered = True
        self.accept()

    def _choose(self, key: ReadingKey) -> None:
        self.accept()
        self.chosen.emit(key)
