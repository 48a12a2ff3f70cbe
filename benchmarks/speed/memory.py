"""The window's peak resident memory, while fifty 8-megapixel photos are proposed, corrected and accepted."""

import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from avviewer.gui.shell.app import prepare
from avviewer.gui.shell.window import Window
from avviewer.photo.find import find_photos
from avviewer.vessels.reading import State
from benchmarks import common
from benchmarks.window import Times, drag, gaps_until

_PHOTOS = 50
_TRACED_EVERY = 3  # photos. On the others, the proposals get ahead of the reviewer


def peak_megabytes() -> float:
    import resource  # noqa: PLC0415 - Windows lacks it, and the tests load this module there too

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def mirrored(photo: Path, folder: Path) -> Path:
    with Image.open(photo) as image:
        ImageOps.mirror(image).save(copy := folder / f"mirrored-{photo.stem}.jpg", quality=95)
    return copy


def correct(window: Window, trace: bool) -> None:
    """Swap the longest segments, zoom in and out, and perhaps trace across the photo."""
    canvas = window.canvas
    for segment in sorted(window.session.review.vessels.segments.values(), key=lambda each: -each.shape.length)[:3]:
        line = canvas.viewport.to_screen(segment.shape.centerline)
        QTest.mouseClick(canvas, Qt.MouseButton.LeftButton, pos=QPointF(*line[len(line) // 2]).toPoint())
        QApplication.processEvents()
    for factor in (2, 0.5):
        canvas.zoom(factor)
        QApplication.processEvents()
    if trace:
        window.commands["pen"].trigger()
        gaps_until(lambda: window.session.guides.complete)
        middle = np.array([canvas.width(), canvas.height()]) / 2
        assert drag(window, "pen", middle + np.outer(np.linspace(0, 200, 10), (0.6, 0.8)), Times(list))
        window.commands["swap"].trigger()


def review(photos: list[Path], home: Path) -> Iterator[float]:
    """The peak so far: when the first photo is shown with its vessels, and after each photo."""
    window = Window(home)
    window.resize(1366, 768)
    window.show()
    window.open(photos)
    gaps_until(lambda: window.session.review and len(window.session.catalog.entries) == len(photos))
    yield peak_megabytes()
    for number in range(len(photos)):
        gaps_until(lambda: window.session.review)
        correct(window, trace=number % _TRACED_EVERY == 0)
        window.session.finish(State.ACCEPTED)  # the command would stop at a photo's open question
        yield peak_megabytes()
    assert all(entry.state.finished for entry in window.session.catalog.entries.values())
    window.close()


def main() -> None:
    photos = find_photos([common.arguments(__doc__).data / "hrf/images"])
    with tempfile.TemporaryDirectory() as folder:
        lacking = photos[: _PHOTOS - len(photos)]
        with ProcessPoolExecutor(1, get_context("spawn")) as other:  # whose memory does not count
            photos += other.map(mirrored, lacking, [Path(folder)] * len(lacking))
        prepare(QApplication([]))
        peaks = list(review(photos, Path(folder)))
    header = ["On opening", "After 10 photos", f"After {_PHOTOS}"]
    common.print_table("Peak resident memory", header, [[f"{peaks[done]:.0f} MB" for done in (0, 10, _PHOTOS)]])


if __name__ == "__main__":
    main()
