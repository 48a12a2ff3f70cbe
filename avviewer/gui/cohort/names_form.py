"""Ask which parts of a photo's name tell its patient, its eye and its date, and show what that gives for all."""

from collections.abc import Sequence

from PySide6.QtWidgets import QComboBox, QGridLayout, QWidget

from avviewer.gui.widgets import dialogs, theme
from avviewer.gui.widgets.table import Cell, TableWidget
from avviewer.study.photos import PhotoRecord
from avviewer.vessels.errors import UserError
from avviewer.workflows.review.details import Attachment
from avviewer.workflows.review.name_parts import Place, Role, from_names, guessed_roles, parts_of

_MOST_SHOWN, _PARTS_A_ROW = 200, 7


def ask_name_parts(parent: QWidget, example: PhotoRecord, photos: Sequence[PhotoRecord]) -> Attachment | None:
    parts, guessed, boxes = parts_of(example.path), guessed_roles(example.path), dict[Place, QComboBox]()
    grid = QGridLayout(marks := QWidget())
    preview, count = TableWidget("Preview", ["Photo", "Patient", "Eye", "Visit"]), theme.plain_label(role="quiet")
    preview.setMinimumSize(620, 200)

    def chosen() -> Attachment:
        return from_names(
            photos, example.path, {place: Role(box.currentText()) for place, box in boxes.items() if box.currentIndex()}
        )

    def refresh() -> None:
        try:
            found = chosen()
        except UserError as error:
            found = Attachment([], [], str(error), [])
        rows = [(photo.name, new.patient, new.eye, new.visit) for photo, new in found.details[:_MOST_SHOWN]]
        preview.fill({(row, column): Cell(text) for row, cells in enumerate(rows) for column, text in enumerate(cells)})
        count.setText(found.sentence.replace(" gave ", " give "))

    for index, (place, part) in enumerate(parts.items()):
        box = boxes[place] = QComboBox()
        box.setAccessibleName(f"What {part} is")
        box.addItems(["–", *Role])
        box.setCurrentText(guessed.get(place, "–"))
        box.currentIndexChanged.connect(refresh)
        row, column = divmod(index, _PARTS_A_ROW)
        grid.addWidget(theme.plain_label(part, "quiet" if place.level else "", wrap=False), 2 * row, column)
        grid.addWidget(box, 2 * row + 1, column)
    for row, widget in enumerate((preview, count), grid.rowCount()):
        grid.addWidget(widget, row, 0, 1, -1)
    refresh()
    note = (
        f"Say what each part of the name of {example.path.name} and of its folders is. The other photos are read alike."
    )
    return chosen() if dialogs.ask_form(parent, "Details from the names", note, {"": marks}, chosen) else None
