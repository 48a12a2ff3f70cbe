"""Print the seconds that the window takes to open a study, and to save its first photo's report.

It is run on releases too, so it uses only what they all have.
"""

import sys
import tempfile
from pathlib import Path

from PySide6.QtWidgets import QApplication

from avviewer.gui.shell.app import prepare
from avviewer.gui.shell.window import Window
from benchmarks.window import timed


def main() -> None:
    prepare(QApplication([]))
    with tempfile.TemporaryDirectory() as home:
        window, report = Window(Path(home)), Path(home, "report.pdf")
        window.show()
        window.files.ask_pdf = window.files.ask_report = lambda _: report
        opening = timed(lambda: window.open([Path(sys.argv[1])]), lambda: window.session.review)
        print("Seconds:", opening, timed(window.commands["report"].trigger, report.exists))
        window.close()


if __name__ == "__main__":
    main()
