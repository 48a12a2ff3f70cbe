"""What the window remembers of its user from one start to the next."""

from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import QByteArray, QSettings

from avviewer.drawing.look import Look, Style, View

# Not a hidden overlay or a changed tone, which would look like a fault on the next day.
_SWITCHES = ("color_blind", "measures", "side_by_side")
# The first release stored a view as its menu worded it. All but these two then read like their names.
_FIRST_VIEWS = {"Enhanced color": "enhanced", "Vessel mask": "mask"}


class WindowLayout(NamedTuple):
    geometry: QByteArray  # of the window
    columns: QByteArray
    look: Look


class Preferences:
    def __init__(self, path: Path) -> None:
        self._file = QSettings(str(path), QSettings.Format.IniFormat)

    @property
    def first_start(self) -> bool:
        return not self._file.contains("geometry")

    @property
    def recent(self) -> list[Path]:
        """Studies, the latest first."""
        return [Path(name) for name in str(self._file.value("recent", "")).splitlines()]

    @recent.setter
    def recent(self, studies: list[Path]) -> None:
        self._file.setValue("recent", "\n".join(map(str, studies)))

    @property
    def folder(self) -> Path:
        """Where a file dialog opens."""
        return Path(str(self._file.value("folder", str(Path.home()))))

    @folder.setter
    def folder(self, folder: Path) -> None:
        self._file.setValue("folder", str(folder))

    def layout(self) -> WindowLayout | None:
        """None on a first start, and for a file that was edited beyond use."""
        stored: dict[str, Any] = {name: self._file.value(name) for name in self._file.allKeys()}
        switches: dict[str, Any] = {name: self._file.value(name, type=bool) for name in _SWITCHES}
        try:
            view = View[_FIRST_VIEWS.get(stored["view"], str(stored["view"])).upper().replace(" ", "_")]
            look = Look(view, Style[str(stored["style"]).upper()], float(stored["opacity"]), **switches)
            return WindowLayout(QByteArray(stored["geometry"]), QByteArray(stored["columns"]), look)
        except (KeyError, TypeError, ValueError):
            return None

    def save_layout(self, layout: WindowLayout) -> None:
        look = layout.look
        values = {"geometry": layout.geometry, "columns": layout.columns, "opacity": look.opacity}
        values |= {"view": look.view.name.lower(), "style": look.style.name.lower()}
        for name, value in (values | {name: getattr(look, name) for name in _SWITCHES}).items():
            self._file.setValue(name, value)
        self._file.sync()
