"""Where an export goes, and what it gives away."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from PySide6.QtCore import QStandardPaths
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QLineEdit, QPushButton, QWidget

from avviewer.formats.map_colors import PALETTES
from avviewer.gui.widgets import dialogs
from avviewer.vessels.errors import UserError

_PALETTE_TEXTS = {
    "rite": "red artery, blue vein, green crossing, white undecided",
    "rrwnet": "magenta artery, cyan vein, white crossing, blue undecided",
    "red-green": "red artery, green vein, as from LabelMe",
    "vascx": "gray 1 artery, 2 vein, 3 crossing",
    "automorphalyzer": "gray 191 artery, 127 vein, 255 crossing",
    "gray-255-128": "gray 255 artery, 128 vein",
    "gray-128-255": "gray 128 artery, 255 vein",
}
_NOTE = (
    "Codes take the place of the names of photos and patients. Their key is saved beside the folder,"
    " so that you can share the folder and keep the key."
)


@dataclass(frozen=True)
class ExportChoices:
    out: Path
    palette: str
    keep_names: bool


def palette_box() -> QComboBox:
    box = QComboBox()
    for name in PALETTES:
        box.addItem(f"{name}: {_PALETTE_TEXTS[name]}", name)
    return box


def ask_export(parent: QWidget, browse: Callable[[], Path | None]) -> ExportChoices | None:
    """A folder that is not empty gets a new one inside it, which is not named after the study."""
    documents = Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation))
    name = f"Export {datetime.now():%Y-%m-%d %H.%M.%S}"
    place, folder, choose = QWidget(), QLineEdit(str(documents / name)), QPushButton("C&hoose…", autoDefault=False)
    folder.setAccessibleName("Folder")
    folder.setMinimumWidth(340)
    choose.clicked.connect(lambda: folder.setText(str(browse() or folder.text())))
    row = QHBoxLayout(place)
    row.setContentsMargins(0, 0, 0, 0)
    row.addWidget(folder)
    row.addWidget(choose)
    palette, names = palette_box(), QComboBox()
    names.addItem("Use codes, and leave the notes out", False)
    names.addItem("Keep the names and the notes", True)
    palette.setToolTip("The accepted maps are always written in rite, and in this palette too.")
    if not dialogs.ask_form(parent, "Export", _NOTE, {"Folder": place, "Names": names, "Palette": palette}):
        return None
    if not (typed := folder.text().strip()):
        raise UserError("Nothing was exported, since no folder was named.")
    out = documents / Path(typed).expanduser()
    if out.is_dir() and any(out.iterdir()):
        out /= name
    return ExportChoices(out, palette.currentData(), names.currentData())
