"""Ask in which order an eye's photos were taken."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractItemView, QCheckBox, QHBoxLayout, QListWidget, QListWidgetItem, QWidget

from avviewer.gui.widgets import dialogs
from avviewer.gui.widgets.actions import Button
from avviewer.study.photos import PhotoRecord
from avviewer.study.study import Study
from avviewer.workflows.review.details import check_order, set_order

_NOTE = "Put the first photo at the top. Drag the rows, or pick one and move it with the buttons."


def ask_order(parent: QWidget, study: Study, photos: Sequence[PhotoRecord]) -> bool:
    """Whether the user has set one. It is stored."""
    rows, buttons = QListWidget(), QWidget()
    rows.setDragDropMode(QAbstractItemView.DragDropMode.InternalMove)
    for place, photo in enumerate(photos):
        row = QListWidgetItem(" · ".join(filter(None, (photo.when.title, photo.name))), rows)
        row.setData(Qt.ItemDataRole.UserRole, place)
    rows.setCurrentRow(0)
    layout = QHBoxLayout(buttons)
    layout.setContentsMargins(0, 0, 0, 0)
    for text, step in (("Earlier", -1), ("Later", 1)):
        layout.addWidget(button := Button(text))
        button.clicked.connect(partial(_move, rows, step))
    everyone = QCheckBox("Also for all other eyes whose visits have these names")
    fields: dict[str, QWidget] = {"Order": rows, " ": buttons}
    if len({photo.visit for photo in photos} - {""}) > 1:
        fields[""] = everyone

    def chosen() -> list[PhotoRecord]:
        return [photos[rows.item(row).data(Qt.ItemDataRole.UserRole)] for row in range(rows.count())]

    if accepted := dialogs.ask_form(parent, "Set the order", _NOTE, fields, lambda: check_order(chosen())):
        set_order(study, chosen(), everyone.isChecked())
    return accepted


def _move(rows: QListWidget, step: int) -> None:
    if 0 <= (place := rows.currentRow() + step) < rows.count():
        rows.insertItem(place, rows.takeItem(rows.currentRow()))
        rows.setCurrentRow(place)
