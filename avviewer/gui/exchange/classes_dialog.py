"""What the values of another tool's maps mean, asked with one of them on its photo."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QComboBox, QFormLayout, QHBoxLayout, QLabel, QWidget

from avviewer.formats.map_colors import colored
from avviewer.formats.map_values import (
    CLASSES,
    Value,
    class_of,
    classes_in_legend,
    classes_text,
    flags_from_values,
    parse_classes,
)
from avviewer.gui.widgets import dialogs
from avviewer.gui.widgets.painting.marks import image_of
from avviewer.gui.widgets.theme import plain_label
from avviewer.vessels.arrays import Bytes
from avviewer.vessels.errors import UserError

_PREVIEW_PX, _OPACITY = 440, 0.6
_NOTE = (
    "Say what each value of {name} is. The next one to choose is white in the preview. Arteries turn red, veins blue"
    " and crossings green. Your answer holds for {maps}, and the study remembers it."
)


def ask_classes(parent: QWidget, name: str, rgb: Bytes, values: Sequence[Value], maps: int, remembered: str) -> str:
    """A list of classes, or nothing if the user cancels."""
    known = classes_in_legend(values) | (parse_classes(remembered) if remembered else {})
    form = _Form(rgb, values, known)
    note = _NOTE.format(name=name, maps="this map" if maps == 1 else f"{maps} maps")
    return classes_text(form.classes) if dialogs.ask_form(parent, "Classes", note, {"": form}, form.check) else ""


class _Form(QWidget):
    def __init__(self, rgb: Bytes, values: Sequence[Value], known: Mapping[str, str]) -> None:
        super().__init__()
        scale = _PREVIEW_PX * self.devicePixelRatioF() / max(rgb.shape)
        self._photo = cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        size, self._preview = self._photo.shape[1::-1], QLabel(alignment=Qt.AlignmentFlag.AlignTop)
        masks = (cv2.resize((each.mask != 0) * np.uint8(255), size, interpolation=cv2.INTER_AREA) for each in values)
        self._values = [Value(each.names, mask > 64) for each, mask in zip(values, masks, strict=True)]
        row, lines, self._boxes = QHBoxLayout(self), QFormLayout(), list[QComboBox]()
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(self._preview)
        row.addLayout(lines)
        for value in values:
            box = QComboBox(placeholderText="Choose…")
            box.setAccessibleName(value.names[0])
            box.addItems([kind.capitalize() for kind in CLASSES])
            kind = "background" if value is values[0] else class_of(value, known)
            box.setCurrentIndex(box.findText(kind.capitalize()))
            box.setEnabled(value is not values[0])
            box.currentIndexChanged.connect(self._show)
            lines.addRow(plain_label(str(value), wrap=False), box)
            self._boxes.append(box)
        self._show()

    @property
    def classes(self) -> dict[str, str]:
        chosen = zip(self._values, self._boxes, strict=True)
        return {value.names[0]: box.currentText().lower() for value, box in chosen if box.currentText()}

    def check(self) -> None:
        if len(self.classes) < len(self._values):
            raise UserError("Choose what each value is.")
        parse_classes(classes_text(self.classes))

    def _show(self) -> None:
        """Until all are chosen, the first value that is not is white."""
        waiting = [each.names[0] for each in self._values if each.names[0] not in self.classes]
        flags = flags_from_values(self._values, self.classes | dict.fromkeys(waiting[:1], "undecided"))
        marked = cv2.addWeighted(colored(flags), _OPACITY, self._photo, 1 - _OPACITY, 0)
        pixels = np.where(flags[..., None] > 0, marked, self._photo)
        image = image_of(pixels)
        image.setDevicePixelRatio(self.devicePixelRatioF())
        self._preview.setPixmap(QPixmap.fromImage(image.copy()))
