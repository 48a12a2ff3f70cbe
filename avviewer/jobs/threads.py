"""Work on several photos at a time within this process. The networks and OpenCV let other threads run."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")


@contextmanager
def in_threads(
    work: Callable[[Task], Result], tasks: Iterable[Task], threads: int
) -> Iterator[Iterator[Future[Result]]]:
    """Each task's coming result, in their order. Only a few are begun ahead, so that results do not pile up."""
    pool = ThreadPoolExecutor(threads)

    def coming() -> Iterator[Future[Result]]:
        begun = deque[Future[Result]]()
        for task in tasks:
            begun.append(pool.submit(work, task))
            if len(begun) > 2 * threads:
                yield begun.popleft()
        yield from begun

    try:
        yield coming()
    finally:
        pool.shutdown(cancel_futures=True)
