"""How long the window keeps a reviewer waiting, on 3504×2336 photos."""

import compileall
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
from avviewer.graph.trees import trees_of
from avviewer.gui.canvas.canvas import Canvas
from avviewer.gui.review.edge_bar import EdgeBar
from avviewer.gui.shell.app import prepare
from avviewer.gui.shell.window import Window
from avviewer.network.training.process import has_torch
from avviewer.photo.find import find_photos
from avviewer.vessels.arrays import Floats
from avviewer.vessels.reading import State
from benchmarks import common

Times = defaultdict[str, list[float]]
_LEFT, _NO_BUTTON = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton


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


def move(canvas: Canvas, at: QPointF, held: Qt.MouseButton) -> float:
    event = QMouseEvent(QEvent.Type.MouseMove, at, at, _NO_BUTTON, held, Qt.KeyboardModifier.NoModifier)
    return timed(partial(QApplication.sendEvent, canvas, event))


def drag(window: Window, name: str, path: Floats, times: Times) -> bool:
    """Hover up to a place of the screen, press, go along the path if there is one, and release. Any edit is undone."""
    canvas, before, points = window.canvas, window.session.review.vessels, [QPointF(*each) for each in path]
    previews = [move(canvas, points[0] - QPointF(off, off), _NO_BUTTON) for off in (24, 16, 8, 0)]
    QTest.mousePress(canvas, _LEFT, pos=points[0].toPoint())
    times[f"Preview of {name}"] += previews + [move(canvas, at, _LEFT) for at in points[1:]]
    spent = timed(partial(QTest.mouseRelease, canvas, _LEFT, pos=points[-1].toPoint()))
    if edited := window.session.review.vessels is not before:
        times[f"Release of {name}"].append(spent)
        timed(window.session.undo)
    canvas.cancel_gesture()
    return edited


def choose(window: Window, tool: str, or_else: str = "trace") -> None:
    """The release that this is compared with has two tools in place of the Pen."""
    window.commands[tool if tool in window.commands else or_else].trigger()


def drawing(window: Window) -> Times:
    """Along the five longest segments, and straight across everything for 100 to 300 screen pixels."""
    canvas, times, vessels = window.canvas, Times(list), window.session.review.vessels
    longest = sorted(vessels.segments.values(), key=lambda each: -each.shape.length)[:5]
    lines = [canvas.viewport.to_screen(each.shape.centerline) for each in longest]
    along = [line[np.linspace(0, len(line) - 1, 20).astype(int)] for line in lines]
    middle = np.array([canvas.width(), canvas.height()]) / 2
    across = [middle + np.outer(np.linspace(0, 100 + 50 * turn, 20), (np.cos(turn), np.sin(turn))) for turn in range(5)]
    window.commands["brush"].trigger()  # and with it the job of drawing, which has its own overlay and list
    for tool in ("brush", "pen", "eraser"):
        choose(window, tool)
        gaps_until(lambda: window.session.guides.complete)
        assert sum(drag(window, tool, path, times) for path in across + along) >= 5
    choose(window, "pen", or_else="mend")
    faint = sorted(vessels.suggestions.values(), key=lambda each: -each.shape.length)[:10]
    places = [each.shape.centerline[len(each.shape.widths) // 2] for each in faint]
    roots = [vessels.segments[key] for key in trees_of(vessels).roots]
    places += [each.shape.centerline[0 if trees_of(vessels).runs_outward(each.id) else -1] for each in roots[:20]]
    assert sum(drag(window, "a mending click", canvas.viewport.to_screen(at[None]), times) for at in places) >= 5
    if "shape" in window.commands:
        choose(window, "shape")
        aside = [line[len(line) // 2] + np.outer(np.arange(10), (2, 2)) for line in lines]
        assert sum(drag(window, "a handle", path, times) for path in aside) >= 3
        window.commands["whole_map"].trigger()
        times["An answer in the map's list, to the next item"] = [
            timed(lambda: window.attention.give(next(each for each in window.attention.answers if each.edit)))
            for _ in range(15)
        ]
    choose(window, "disc")
    choose(window, "swap")
    canvas.fit()
    return times


def edges(window: Window) -> Times:
    """The Width slider, on the whole map."""
    times, slider = Times(list), window.findChild(EdgeBar).width_slider
    window.commands["edges"].trigger()
    gaps_until(lambda: window.edges.outlines)
    for percents in (range(102, 122, 2), range(118, 78, -4), range(82, 102, 2)):
        before = window.session.review.vessels
        slider.setSliderDown(True)
        times["Preview of edges"] += [timed(partial(slider.setValue, percent)) for percent in percents]
        times["Release of edges"].append(timed(partial(slider.setSliderDown, False)))
        assert window.session.review.vessels is not before
    window.commands["swap"].trigger()
    return times


def next_photos(window: Window, count: int, looked_at: bool) -> list[float]:
    """A photo that is `looked_at` stays until the next has been read ahead, which takes about half a second."""
    session, times = window.session, []
    for _ in range(count):
        if looked_at:
            gaps_until(lambda: session.loader.ready)
        accept = partial(session.finish, State.ACCEPTED)  # the command would stop at a photo's open question
        times.append(timed(accept, lambda: session.review))
    return times


def learning(window: Window, minutes: int) -> list[float]:
    catalog = window.session.catalog
    assert has_torch(), "Adapting the network needs PyTorch."
    catalog.study.settings.learning_minutes = minutes
    window.commands["learn"].trigger()
    assert catalog.jobs.running
    gaps = gaps_until(lambda: not catalog.jobs.running)
    assert catalog.study.models.all()
    return gaps


def main() -> None:
    photos = find_photos([common.arguments(__doc__).data / "hrf/images"])[:9]
    application = QApplication([])
    prepare(application)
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
            **edges(window),
            "Zoom step": [timed(lambda: window.canvas.zoom(1.15)) for _ in range(15)],
            "Next photo": next_photos(window, 5, looked_at=True),
            "Next photo, before it is read ahead": next_photos(window, 3, looked_at=False),
            "Stall during learning": learning(window, minutes=1),
        }
        window.close()
        times["Launch"] = [launch_seconds(home) for _ in range(5)]
    rows = [[name, *(f"{seconds:.3f} s" for seconds in (np.median(own), max(own)))] for name, own in times.items()]
    common.print_table("The window", ["", "Median", "Longest"], rows)


if __name__ == "__main__":
    main()
