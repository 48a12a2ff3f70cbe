"""The progress of a job that is given a time."""

import time
from collections.abc import Callable

from avviewer.jobs.progress import Progress


class Clock:
    """Whoever hears the progress may hold the job up, and that time does not count."""

    def __init__(self, seconds: float, progress: Progress) -> None:
        self._start, self._seconds, self._progress = time.monotonic(), seconds, progress

    @property
    def spent(self) -> float:
        return time.monotonic() - self._start

    @property
    def left(self) -> float:
        return self._seconds - self.spent

    def tick(self, _share_of_a_step: float = 0) -> None:
        asked_at = time.monotonic()
        self._progress(min(self.spent / self._seconds, 0.99))
        self._start += time.monotonic() - asked_at

    def until(self, seconds: float) -> Callable[[], float]:
        """For a step that is to take so long from now. Each call ticks, and gives the share of it that has passed."""
        begun = self.spent

        def share_done() -> float:
            self.tick()
            return (self.spent - begun) / seconds

        return share_done
