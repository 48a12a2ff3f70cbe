"""How long the window keeps a reviewer waiting, on 3504×2336 photos, in decodes of such a photo."""

import compileall
import itertools
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEvent, QEventLoop, QPointF, Qt, QTimer
from PySide6.QtGui import QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import avviewer
from avviewer.gui.shell.app import prepare
from avviewer.gui.shell.window import Window
from avviewer.photo.find import find_photos
from benchmarks import common


def gaps_until(condition: Callable[[], object]) -> list[float]:
    """Run the event loop, and return the times between the turns of a 2 ms timer."""
    loop, timer, ticks = QEventLoop(), QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer), [time.perf_counter()]

    def tick() -> None:
        ticks.append(time.perf_counter())
        if condition():
            loop.quit()

    timer.timeout.connect(tick)
    timer.start()
    loop.exec()
    timer.stop()
    return np.diff(ticks).tolist()


def timed(act: Callable[[], object], done: Callable[[], object] = lambda: True) -> float:
    start = time.perf_counter()
    act()
    if not done():
        gaps_until(done)
    QApplication.processEvents()  # the repaint
    return time.perf_counter() - start


def launch_seconds(home: str) -> float:
    """From starting the real command to its window's first painting, with its code compiled as an install has it."""
    compileall.compile_dir(Path(avviewer.__file__).parent, quiet=1)
    script = (
        "import os; from PySide6 import QtWidgets; from avviewer.cli.main import main;"
        "QtWidgets.QMainWindow = type('Shown', (QtWidgets.QMainWindow,), {'paintEvent': lambda *_: os._exit(0)});"
        "main([])"
    )
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", script], env=os.environ | {"XDG_DATA_HOME": home}, check=True, timeout=60)
    return time.perf_counter() - start


def clicks(window: Window, modifier: Qt.KeyboardModifier) -> list[float]:
    segments = sorted(window.session.review.vessels.segments.values(), key=lambda each: -len(each.shape.pixels))
    times = []
    for segment in segments[:15]:
        line, before = segment.shape.centerline, window.session.review.vessels
        at = QPointF(*window.canvas.viewport.to_screen(line[len(line) // 2])).toPoint()
        QTest.mousePress(window.canvas, Qt.MouseButton.LeftButton, modifier, at)
        QApplication.processEvents()
        spent = timed(lambda at=at: QTest.mouseRelease(window.canvas, Qt.MouseButton.LeftButton, modifier, at))
        if window.session.review.vessels is not before:  # a click on a name tag only selects
            times.append(spent)
    assert len(times) >= 10
    return times


def drawing(window: Window) -> dict[str, list[float]]:
    """Strokes and traces of 100 to 300 screen pixels, from the middle of the photo outward."""
    canvas, times, left = window.canvas, defaultdict(list), Qt.MouseButton.LeftButton
    for name, angle in itertools.product(("brush", "trace", "eraser"), range(5)):
        window.commands[name].trigger()
        gaps_until(lambda: window.session.guides.complete)
        before, start = window.session.review.vessels, QPointF(canvas.rect().center())
        QTest.mousePress(canvas, left, pos=start.toPoint())
        for distance in np.linspace(5, 100 + 50 * angle, 20):
            at = start + QPointF(np.cos(angle), np.sin(angle)) * distance
            move = QMouseEvent(
                QEvent.Type.MouseMove, at, at, Qt.MouseButton.NoButton, left, Qt.KeyboardModifier.NoModifier
            )
            times[f"Repaint during {name}"].append(timed(partial(QApplication.sendEvent, canvas, move)))
        times[f"Release of {name}"].append(timed(partial(QTest.mouseRelease, canvas, left, pos=at.toPoint())))
        assert window.session.review.vessels is not before or name == "eraser"
        window.session.undo()
    window.commands["swap"].trigger()
    return times


def main() -> None:
    photos = find_photos([common.arguments(__doc__).data / "hrf/images"])[:6]
    application = QApplication([])
    prepare(application)
    unit = common.decode_seconds(photos[0], time.perf_counter)
    with tempfile.TemporaryDirectory() as home:
        window = Window(Path(home))
        session = window.session
        window.resize(1366, 768)
        window.show()
        window.open(photos[:1])
        gaps_until(lambda: session.review)
        session.catalog.add(photos[1:], lambda _: None)
        proposed = lambda: sum(each.summary is not None for each in session.catalog.entries.values()) == len(photos)  # noqa: E731
        times = {
            "Stall during analysis": gaps_until(proposed),
            "Click to repaint, with the new AVR": clicks(window, Qt.KeyboardModifier.NoModifier),
            "The same for a whole tree": clicks(window, Qt.KeyboardModifier.ControlModifier),
            **drawing(window),
            "Zoom step": [timed(lambda: window.canvas.zoom(1.15)) for _ in range(15)],
            "Next photo": [timed(window.commands["accept"].trigger, lambda: session.review) for _ in photos[1:]],
        }
        window.commands["retrain"].trigger()
        times["Stall during retraining"] = gaps_until(lambda: not session.catalog.jobs.running)
        assert session.catalog.study.models.all()
        window.close()
        times["Launch"] = [launch_seconds(home) for _ in range(5)]
    rows = [[name, f"{np.median(own) / unit:.2f}", f"{max(own) / unit:.2f}"] for name, own in times.items()]
    common.print_table(f"One decode took {unit * 1000:.0f} ms", ["", "Median", "Longest"], rows)


if __name__ == "__main__":
    main()
