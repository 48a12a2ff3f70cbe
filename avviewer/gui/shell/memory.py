"""What the window remembers from one start to the next."""

from contextlib import suppress
from typing import Any

from PySide6.QtCore import QSettings, QSize
from PySide6.QtWidgets import QMainWindow, QSplitter

from avviewer.drawing.look import Style, View
from avviewer.gui.canvas.view import PhotoView

# Not a hidden overlay or a changed tone, which would look like a fault on the next day.
_SWITCHES = ("color_blind", "measures", "side_by_side")


def remember(settings: QSettings, window: QMainWindow, columns: QSplitter, view: PhotoView) -> None:
    look = view.look
    values = {"geometry": window.saveGeometry(), "columns": columns.saveState(), "opacity": look.opacity}
    values |= {"view": look.view.value, "style": look.style.value} | {name: getattr(look, name) for name in _SWITCHES}
    for name, value in values.items():
        settings.setValue(name, value)
    settings.sync()


def recall(settings: QSettings, window: QMainWindow, columns: QSplitter, view: PhotoView) -> None:
    # The margin leaves room for the title bar on a small screen.
    window.resize(QSize(1366, 768).boundedTo(window.screen().availableSize() - QSize(0, 40)))
    stored: dict[str, Any] = {name: settings.value(name) for name in settings.allKeys()}
    with suppress(KeyError, TypeError, ValueError):  # a first start, or a file that was edited
        window.restoreGeometry(stored["geometry"])
        columns.restoreState(stored["columns"])
        switches = {name: settings.value(name, type=bool) for name in _SWITCHES}
        view.change_look(
            view=View(stored["view"]), style=Style(stored["style"]), opacity=float(stored["opacity"]), **switches
        )
