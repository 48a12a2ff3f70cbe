"""When the open study is backed up."""

from collections.abc import Callable
from contextlib import suppress

from PySide6.QtCore import QObject, QTimer

from avviewer.gui.state.background import Job, Worker
from avviewer.jobs.progress import quietly
from avviewer.study.file.backups import back_up
from avviewer.study.study import Study
from avviewer.vessels.errors import UserError

_FIRST_MS, _EVERY_MS = 20_000, 600_000
_MOST_BYTES_ON_CLOSING = 300_000_000  # a larger study would keep the user waiting


class Backups(QObject):
    def __init__(self, study: Study, parent: QObject, failed: Callable[[str], None]) -> None:
        super().__init__(parent)
        self._study, self._failed = study, failed
        self._worker, self._job = Worker(self), Job("Backing up")
        self._timer = QTimer(self, interval=_FIRST_MS)
        self._timer.timeout.connect(self._start)
        self._timer.start()

    def close(self) -> None:
        self._timer.stop()
        self._job.cancelled = True
        self._worker.close()
        # The study itself is saved, and the next opening tries again and says what is wrong.
        with suppress(UserError, OSError):
            if self._study.path.stat().st_size < _MOST_BYTES_ON_CLOSING:
                back_up(self._study.database, quietly)

    def _start(self) -> None:
        self._timer.setInterval(_EVERY_MS)
        self._worker.submit(lambda: back_up(self._study.database, self._job.report), lambda _: None, self._failed)
