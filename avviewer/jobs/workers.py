"""Run tasks in other processes, on this computer or on a cluster. A worker that dies costs one task at most."""

import os
import signal
import threading
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from itertools import islice
from multiprocessing import get_context, parent_process
from typing import Any, TypeVar

import cv2
from threadpoolctl import threadpool_limits

from avviewer.jobs.allocator import LARGE_BLOCK_IN_BATCH, limit_heap
from avviewer.vessels.errors import UserError

Task = TypeVar("Task")
Result = TypeVar("Result")

_TASKS_FOR_A_WORKER = 12  # of a tenth of a second or two each, which outweigh its start


def use_one_thread() -> None:
    """Photos run side by side, and threads within each would only compete for the same cores."""
    cv2.setNumThreads(1)
    threadpool_limits(1)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_locally(
    work: Callable[[Task], Result], tasks: Iterable[Task], jobs: int
) -> Generator[tuple[Task, Result | None], None, None]:
    """Each task with its result as it comes, or with None if its worker died."""
    # A pool fails all its tasks when one worker dies, so each worker is a pool of its own.
    waiting, pools = iter(tasks), list[ProcessPoolExecutor]()
    running: dict[Future[Result], tuple[Task, ProcessPoolExecutor]] = {}

    def start_next(pool: ProcessPoolExecutor | None) -> None:
        for task in islice(waiting, 1):
            while True:
                if pool is None:
                    pools.append(pool := ProcessPoolExecutor(1, get_context("spawn"), _prepare_worker))
                try:
                    running[pool.submit(work, task)] = (task, pool)
                    return
                except BrokenProcessPool:
                    pool = None

    try:
        for _ in range(jobs):
            start_next(None)
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                task, pool = running.pop(future)
                start_next(pool)
                yield task, None if isinstance(future.exception(), BrokenProcessPool) else future.result()
    finally:
        for pool in pools:
            pool.shutdown(cancel_futures=True)


def run_here_or_locally(
    work: Callable[[Task], Result], tasks: Sequence[Task], jobs: int
) -> Iterable[tuple[Task, Result | None]]:
    """As `run_locally`, for short tasks. A few are done in this process."""
    if (workers := min(jobs, len(tasks) // _TASKS_FOR_A_WORKER)) > 1:
        return run_locally(work, tasks, workers)
    return ((task, work(task)) for task in tasks)


def run_on_cluster(
    work: Callable[[Task], Result], tasks: Iterable[Task], address: str
) -> Generator[tuple[Task, Result | None], None, None]:
    """As `run_locally`. Dask gives the task of a dead worker to another, until that task has killed several."""
    try:
        from distributed import Client, KilledWorker, as_completed  # noqa: PLC0415 - an optional extra
    except ImportError as error:
        raise UserError(
            '--cluster needs Dask. In a copy of AV Viewer\'s source, run pip install ".[cluster]".'
        ) from error
    try:
        client = Client(address, timeout=10, set_as_default=False)
        client.wait_for_workers(1, timeout=60)
    except (OSError, ValueError) as error:
        raise UserError(f"No Dask scheduler with workers answers at {address}.") from error
    waiting, finished = iter(tasks), as_completed(loop=client.loop)
    running: dict[Any, Task] = {}

    def top_up() -> None:
        for task in islice(waiting, max(2 * sum(client.nthreads().values()) - len(running), not running)):
            finished.add(future := client.submit(with_one_thread, work, task, pure=False))
            running[future] = task

    with client:
        top_up()
        for future in finished:
            try:
                result = future.result()
            except KilledWorker:
                result = None
            except Exception as error:
                raise UserError(f"The cluster failed ({error}). Run the same command again to go on.") from error
            yield running.pop(future), result
            top_up()


def with_one_thread(work: Callable[[Task], Result], task: Task) -> Result:
    use_one_thread()
    return work(task)


def _prepare_worker() -> None:
    def end_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=end_with_parent, daemon=True).start()
    limit_heap(LARGE_BLOCK_IN_BATCH)
    use_one_thread()
