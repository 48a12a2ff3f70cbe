"""A job's progress in the terminal."""

from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from avviewer.jobs.progress import Progress


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    with tqdm(total=1000, desc=title, bar_format="{l_bar}{bar}| {elapsed} so far, {remaining} left") as bar:
        yield lambda share: bar.update(int(share * 1000) - bar.n)
