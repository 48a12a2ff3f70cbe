"""Where an export goes, and what it gives away."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from PySide6.QtCore import QStandardPaths, Qt
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QLineEdit, QListWidget, QListWidgetItem, QPushButton, QWidget

from avviewer.formats.map_colors import PALETTES
from avviewer.gui.widgets import dialogs
from avviewer.vessels.errors import UserError
from avviewer.workflows.exchange.export import Contents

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
    "Codes take the place of the names of photos, patients and graders, and each patient's dates are shifted."
    " The key is saved beside the folder, so that you can share the folder and keep the key."
    " A photo itself is exported only if a grader has vouched for labels on it."
)
_ON_COLUMNS = " Your own columns may hold names or birth dates, so tick only those that are safe to share."
_CONTENTS = {
    "Tables, photos and label maps": Contents(),
    "Tables alone, as CSV files": Contents(tables_only=True),
    "Tables alone, also as one workbook": Contents(tables_only=True, workbook=True),
    "Tables, workbook, photos and label maps": Contents(workbook=True),
    "Tables, photos and label maps, also for nnU-Net": Contents(nnunet=True),
}
_MOST_COLUMNS_SHOWN = 7  # without scrolling


@dataclass(frozen=True)
class ExportChoices:
    out: Path
    palette: str
    keep_names: bool
    contents: Contents


def _palette_box() -> QComboBox:
    box = QComboBox()
    for name in PALETTES:
        box.addItem(f"{name}: {_PALETTE_TEXTS[name]}", name)
    return box


def ask_export(parent: QWidget, browse: Callable[[], Path | None], headings: Sequence[str]) -> ExportChoices | None:
    """A folder that is not empty gets a new one inside it, which is not named after the study.

    `headings` are those of the user's own columns.
    """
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
    palette, names = _palette_box(), QComboBox()
    names.addItem("Use codes, and leave the notes out", False)
    names.addItem("Keep the names and the notes", True)
    palette.setToolTip("The accepted maps are always written in rite, and in this palette too.")
    contents, columns = QComboBox(), _column_list(headings)
    contents.addItems(list(_CONTENTS))
    contents.currentTextChanged.connect(lambda text: palette.setEnabled(not _CONTENTS[text].tables_only))
    names.currentIndexChanged.connect(lambda: _tick_all(columns, names.currentData()))
    fields: dict[str, QWidget] = {"Folder": place, "Names": names}
    fields |= {"Your columns": columns} if headings else {}
    fields |= {"Contents": contents, "Palette": palette}
    if not dialogs.ask_form(parent, "Export", _NOTE + (_ON_COLUMNS if headings else ""), fields):
        return None
    if not (typed := folder.text().strip()):
        raise UserError("Nothing was exported, since no folder was named.")
    out = documents / Path(typed).expanduser()
    if out.is_dir() and any(out.iterdir()):
        out /= name
    ticked = (each for row, each in enumerate(headings) if columns.item(row).checkState() is Qt.CheckState.Checked)
    chosen = _CONTENTS[contents.currentText()]._replace(columns=tuple(ticked))
    return ExportChoices(out, palette.currentData(), names.currentData(), chosen)


def _column_list(headings: Sequence[str]) -> QListWidget:
    columns = QListWidget()
    columns.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    for heading in headings:
        QListWidgetItem(heading, columns).setCheckState(Qt.CheckState.Unchecked)
    columns.setFixedHeight(max(columns.sizeHintForRow(0), 0) * min(len(headings), _MOST_COLUMNS_SHOWN) + 10)
    return columns


def _tick_all(columns: QListWidget, keep_names: bool) -> None:
    """An export with names has them all. Going back to codes starts from none again."""
    columns.setEnabled(not keep_names)
    for row in range(columns.count()):
        columns.item(row).setCheckState(Qt.CheckState.Checked if keep_names else Qt.CheckState.Unchecked)
