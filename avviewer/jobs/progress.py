"""How a long job reports, and how it is stopped."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")

# Hears the share of the job that is done. It stops the job by raising CancelledError.
Progress = Callable[[float], None]


def quietly(_share: float) -> None:
    """Progress that nobody watches."""


def part(progress: Progress, start: float, stop: float) -> Progress:
    return lambda share: progress(start + share * (stop - start))


def counted(items: Sequence[Item], progress: Progress) -> Iterator[Item]:
    for index, item in enumerate(items):
        progress(index / len(items))
        yield item
    progress(1)
