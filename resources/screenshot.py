"""Remake the README's screenshot from the real window."""

import tempfile
from pathlib import Path

from PySide6.QtWidgets import QApplication

from avviewer.assets import asset
from avviewer.gui.app import prepare
from avviewer.gui.window import Window
from benchmarks.window import gaps_until


def main() -> None:
    prepare(QApplication([]))
    with tempfile.TemporaryDirectory() as home:
        window = Window(Path(home))
        window.resize(1366, 768)
        window.show()
        window.open([asset("sample.jpg")])
        gaps_until(lambda: window.session.review)
        window.grab().save(str(Path(__file__).with_name("window.jpg")), quality=90)
        window.close()


if __name__ == "__main__":
    main()
