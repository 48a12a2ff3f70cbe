"""Work on other threads, with its results delivered on the window's."""

import math
import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from avviewer.formats.file_errors import explain
from avviewer.gui.state.messages import Messages
from avviewer.jobs.progress import Progress
from avviewer.vessels.errors import CancelledError, UserError

Result = TypeVar("Result")


class Worker(QObject):
    """After `close`, nothing runs and nothing more is delivered."""

    _posted = Signal(object)

    def __init__(self, parent: QObject, threads: int = 1) -> None:
        super().__init__(parent)
        self._pool = ThreadPoolExecutor(threads)
        self._closed = False
        self._posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def submit(
        self, work: Callable[[], Result], done: Callable[[Result], None], failed: Callable[[str], None]
    ) -> Future[Result]:
        def finish(future: Future[Result]) -> None:
            error = None if future.cancelled() else future.exception()
            if isinstance(error, UserError | CancelledError | OSError):
                failed(explain(error))
            elif error is not None:
                failed(f"Something unexpected went wrong ({type(error).__name__}).")
                sys.excepthook(type(error), error, error.__traceback__)
            elif not future.cancelled():
                done(future.result())

        future = self._pool.submit(work)
        future.add_done_callback(lambda future: self.post(lambda: finish(future)))
        return future

    def post(self, callback: Callable[[], None]) -> None:
        """From any thread: have the window's thread call this."""
        self._posted.emit(callback)

    def close(self) -> None:
        self._closed = True
        self._pool.shutdown(cancel_futures=True)

    def _deliver(self, callback: Callable[[], None]) -> None:
        if not self._closed:
            callback()


@dataclass(eq=False)
class Job:
    title: str
    minutes: float = 0  # that it is given, if it goes by the clock
    share: float = 0.0
    cancelled: bool = False

    @property
    def words(self) -> str:
        if self.cancelled:
            return "Canceling…"
        if self.minutes:
            return f"{self.title}, {math.ceil((1 - self.share) * self.minutes)} min left"
        return f"{self.title} {self.share:.0%}"

    def report(self, share: float) -> None:
        if self.cancelled:
            raise CancelledError
        self.share = share


class Jobs(Worker):
    """Long work that the user sees and can cancel."""

    changed = Signal()

    def __init__(self, parent: QObject, messages: Messages) -> None:
        super().__init__(parent, threads=4)
        self._messages = messages
        self.running: list[Job] = []

    def is_running(self, title: str) -> bool:
        return any(job.title == title for job in self.running)

    def start(
        self,
        title: str,
        work: Callable[[Progress], Result],
        done: Callable[[Result], None],
        otherwise: Callable[[], None] = lambda: None,
        minutes: float = 0,
    ) -> None:
        """`otherwise` is called in place of `done` if the job fails or is canceled."""
        job = Job(title, minutes)

        def end(callback: Callable[[Any], None], outcome: object) -> None:
            self.running.remove(job)
            self.changed.emit()
            callback(outcome)

        def report(message: str) -> None:
            otherwise()
            if job.cancelled:
                self._messages.tell(f"{title} was canceled.")
            else:
                self._messages.fail(message)

        self.running.append(job)
        self.submit(lambda: work(job.report), lambda result: end(done, result), lambda message: end(report, message))
        self.changed.emit()

    def close(self) -> None:
        for job in self.running:
            job.cancelled = True
        super().close()
        self.running.clear()
        self.changed.emit()
