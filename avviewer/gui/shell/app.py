"""Start the window, and catch what nobody expected."""

import gc
import logging
import sys
from collections.abc import Callable, Sequence
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType

from platformdirs import user_data_path
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from avviewer.assets import asset
from avviewer.gui.shell.application import Application
from avviewer.gui.shell.window import Window
from avviewer.gui.widgets.theme import apply_theme
from avviewer.jobs.allocator import limit_heap
from avviewer.jobs.workers import use_one_thread


def run(paths: Sequence[Path]) -> int:
    application = Application(sys.argv[:1])
    prepare(application)
    home = user_data_path("avviewer", appauthor=False, ensure_exists=True)
    window = Window(home)
    sys.excepthook = exception_reporter(window, home / "avviewer.log")
    application.files_opened.connect(window.open)
    window.show()
    if paths:
        window.open(paths)
    else:
        window.greet()
    return application.exec()


def prepare(application: QApplication) -> None:
    application.setApplicationName("AV Viewer")
    application.setDesktopFileName("avviewer")
    application.setWindowIcon(QIcon(str(asset("icon.svg"))))
    apply_theme(application)
    use_one_thread()
    limit_heap()
    # The window waits this long for the interpreter after each call into Qt while a worker runs Python.
    sys.setswitchinterval(0.0002)
    # A full collection over all that was imported would stall the window.
    gc.freeze()
    gc.enable()


def exception_reporter(
    window: Window, log: Path
) -> Callable[[type[BaseException], BaseException, TracebackType | None], None]:
    handler = RotatingFileHandler(log, maxBytes=1_000_000, backupCount=1, encoding="utf-8", delay=True)
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    logger = logging.Logger("avviewer")
    logger.addHandler(handler)

    def report(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
        if isinstance(error, KeyboardInterrupt):
            window.close()
            return
        logger.error("Unexpected exception", exc_info=(kind, error, traceback))
        window.messages.fail(
            f"Something unexpected went wrong ({kind.__name__}). Every edit shown as saved is safe."
            f" The details are in {log}"
        )

    return report
