"""Have glibc give freed memory back, as the allocators of Windows and macOS do by themselves.

Left alone, it keeps all that each thread has ever needed at once: 300 MB on large photos (benchmarks.speed.memory).
"""

import ctypes
import sys

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # as in malloc.h
# Bytes. A picture of a small screen's canvas lies just below, so that a click does not pay for fresh pages.
_LARGE_BLOCK = 2_500_000
LARGE_BLOCK_IN_BATCH = 7_000_000  # a quarter less memory for up to a seventh more time (benchmarks.speed)
_SPARE_BLOCKS = 4  # that may stay free at the heap's end
_LIBC = ctypes.CDLL(None) if sys.platform == "linux" else None


def limit_heap(large_bytes: int = _LARGE_BLOCK) -> None:
    """From now on all threads share one heap, and large blocks stay out of it."""
    if mallopt := getattr(_LIBC, "mallopt", None):
        mallopt(_M_MMAP_THRESHOLD, large_bytes)
        mallopt(_M_TRIM_THRESHOLD, _SPARE_BLOCKS * large_bytes)
        mallopt(_M_ARENA_MAX, 1)


def trim_heap() -> None:
    """Give back the gaps that a piece of work has left. It takes a few milliseconds."""
    if malloc_trim := getattr(_LIBC, "malloc_trim", None):
        malloc_trim(0)
