"""Let the user say which column of a table is which."""

from dataclasses import replace

from PySide6.QtWidgets import QComboBox, QWidget

from avviewer.formats.photo_tables import DETAILS
from avviewer.formats.tables import Table, tidy
from avviewer.gui.widgets import dialogs
from avviewer.vessels.errors import UserError

_TITLES = {
    "image": "Photo",
    "patient": "Patient code",
    "eye": "Eye",
    "visit": "Visit",
    "date": "Date",
    "scale": "Scale",
}
_MOST_SHOWN = 30  # characters of a heading or a cell


def with_chosen_columns(parent: QWidget, table: Table) -> Table | None:
    """Asks only if a column that was not understood could be one that is lacking. None if the user cancels."""
    if not table.unused or table.places.keys() >= DETAILS.keys() - {"date"}:
        return table
    boxes = {column: _column_box(table, column) for column in DETAILS}
    note = f"Check which column of {table.name} holds what. Its other columns are copied to the results."
    if not dialogs.ask_form(parent, "Columns", note, {_TITLES[column]: box for column, box in boxes.items()}):
        return None
    places = {column: box.currentData() for column, box in boxes.items() if box.currentIndex()}
    chosen = replace(table, places=places)
    if not chosen.can_be_read(["image"]):
        raise UserError(f"{table.name} was not attached. Choose its column of photos.")
    return chosen


def _column_box(table: Table, column: str) -> QComboBox:
    box, below = QComboBox(), table.grid.rows[table.top + 1 :]
    box.addItem("Not in this table")
    for place, heading in enumerate(table.headings):
        example = next((cell for row in below if place < len(row) and (cell := tidy(row[place]))), "")
        if heading:
            box.addItem(f"{heading[:_MOST_SHOWN]}  ({example[:_MOST_SHOWN] or 'empty'})", place)
    if column in table.places:
        box.setCurrentIndex(box.findData(table.places[column]))
    return box
