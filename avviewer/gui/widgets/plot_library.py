"""pyqtgraph takes nearly half a second to import, so another thread does that before the first plot is needed."""

from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache


@cache
def import_in_background() -> Future[None]:
    """The first call starts it. A plot that is needed sooner waits at its own import for the rest."""
    pool = ThreadPoolExecutor(1)
    importing = pool.submit(_import)
    pool.shutdown(wait=False)
    return importing


def _import() -> None:
    import pyqtgraph  # noqa: F401, PLC0415
