"""Compare the visits of the patient in view."""

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QWidget

from avviewer.drawing.look import Look
from avviewer.gui.commands.files import Files
from avviewer.gui.state.catalog import Catalog
from avviewer.gui.state.session import Session
from avviewer.study.readings import ReadingKey
from avviewer.vessels.errors import UserError


class VisitCommands(QObject):
    photo_opened = Signal()  # from the comparison, to be corrected
    report_wanted = Signal()

    def __init__(self, window: QWidget, session: Session, files: Files) -> None:
        super().__init__(window)
        self._window, self._session, self._files = window, session, files

    def compare(self, catalog: Catalog, look: Look, on_change: bool = False) -> None:
        if (entry := self._session.entry) is None:
            return
        if catalog.rules.coded:
            raise UserError("Patients and visits are hidden in a round with repeats, which they would give away.")
        if not entry.patient:
            raise UserError(
                "This photo has no patient code. Give it one (F2), or take the codes from the file names (Shift+F2)."
            )
        # Its plotting library would slow every start.
        from avviewer.gui.compare.visits.patient import PatientWindow  # noqa: PLC0415

        window = PatientWindow(self._window, catalog, entry, look, self._files.ask_pdf)
        window.tabs.setCurrentWidget(window.change if on_change else window.cards)
        window.chosen.connect(self._open)
        window.report_wanted.connect(self.report_wanted, Qt.ConnectionType.QueuedConnection)
        window.exec()
        window.deleteLater()
        if window.reordered:
            self._session.reload_details()
            self.compare(catalog, look, on_change=True)

    def _open(self, key: ReadingKey) -> None:
        self._session.show(key)
        self.photo_opened.emit()
