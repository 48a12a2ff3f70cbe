"""macOS does not name a double-clicked file on the command line. It tells the running application."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QEvent, QTimer, Signal
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

_GATHERING_MS = 100  # files that were opened together arrive one by one; too short a wait to be noticed


class Application(QApplication):
    files_opened = Signal(list)

    def __init__(self, arguments: Sequence[str]) -> None:
        super().__init__(arguments)
        self._waiting: list[Path] = []
        self._timer = QTimer(self, interval=_GATHERING_MS)
        self._timer.timeout.connect(self._hand_over)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent) and event.file():
            self._waiting.append(Path(event.file()))
            self._timer.start()
            return True
        return super().event(event)

    def _hand_over(self) -> None:
        # An open dialog is about the present study, which must not be closed under it.
        if self.activeModalWidget() is None:
            self._timer.stop()
            paths, self._waiting = self._waiting, []
            self.files_opened.emit(paths)
