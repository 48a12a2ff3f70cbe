"""Remake the docs' screenshots from the real window."""

import tempfile
from pathlib import Path

from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from avviewer.assets import asset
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
        for name, command in (("window", "fit"), ("check-next", "check_next")):
            window.commands[command].trigger()
            QTest.qWait(300)
            window.grab().save(str(Path(__file__).with_name(f"{name}.jpg")), quality=88)
        window.close()


if __name__ == "__main__":
    main()
