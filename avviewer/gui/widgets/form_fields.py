"""A form's fields, made to take what is typed as it was meant."""

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QAbstractSpinBox, QComboBox, QDoubleSpinBox, QWidget


def prepare_for_typing(field: QWidget) -> None:
    if isinstance(field, QComboBox) and (text := field.lineEdit()):
        # Completion would swallow the first Enter, and make Anna of a new grader named Ann.
        field.setCompleter(None)  # type: ignore[arg-type]
        field.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        text.selectAll()  # or a new entry would be typed onto the old one
    elif isinstance(field, QAbstractSpinBox):
        if field.specialValueText():  # an emptied field means "None", and not its earlier value
            field.setCorrectionMode(QAbstractSpinBox.CorrectionMode.CorrectToNearestValue)
        field.installEventFilter(_NumberKeys(field))


class _NumberKeys(QObject):
    def eventFilter(self, box: QObject, event: QEvent) -> bool:
        typed = event.text() if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress else ""
        if not (isinstance(box, QAbstractSpinBox) and (typed.isdigit() or typed in (",", "."))):
            return False
        if box.text() == box.specialValueText():
            box.selectAll()  # a number replaces a word such as "None", wherever that was clicked
        # Qt takes the other sign for a thousands separator, which makes 35 of 3,5.
        if isinstance(box, QDoubleSpinBox) and box.decimals() and not typed.isdigit():
            box.lineEdit().insert(box.locale().decimalPoint())
            return True
        return False
