"""Remake the docs' screenshots from the real window."""

import tempfile
from pathlib import Path

from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from avviewer.assets import asset
from avviewer.editing.forks import fork_of
from avviewer.gui.shell.app import prepare
from avviewer.gui.shell.window import Window
from benchmarks.window import gaps_until


def main() -> None:
    prepare(QApplication([]))
    with tempfile.TemporaryDirectory() as home:
        window = Window(Path(home))
        window.resize(1366, 768)
        window.show()
        window.open([asset("sample.jpg")])
        gaps_until(lambda: window.session.review)
        review = window.session.review
        assert review is not None
        found = review.calibers.vessels
        forking = next(each for each in review.calibers.counted if fork_of(each, found))
        scenes = {
            "window": window.canvas.fit,
            "check-next": window.attention.ask_next,
            "vessel": lambda: window.attention.pick(forking),
        }
        for name, show in scenes.items():
            show()
            QTest.qWait(300)
            window.grab().save(str(Path(__file__).with_name(f"{name}.jpg")), quality=88)
        window.close()


if __name__ == "__main__":
    main()
