"""The ink and size of the drawing tools."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QFormLayout, QSlider, QWidget

from avviewer.gui.tools.draw import INKS, Pen


class PenBar(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.pen = Pen()
        self._ink, self._size = QComboBox(), QSlider(Qt.Orientation.Horizontal)
        self._ink.addItems(list(INKS))
        self._size.setRange(2, 80)
        self._size.setValue(self.pen.size)
        layout = QFormLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for name, widget in (("Ink (Q)", self._ink), ("Size ([ ])", self._size)):
            widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            layout.addRow(name, widget)
        self._ink.currentIndexChanged.connect(self._read)
        self._size.valueChanged.connect(self._read)

    def next_ink(self) -> None:
        self._ink.setCurrentIndex((self._ink.currentIndex() + 1) % len(INKS))

    def grow(self, direction: int) -> None:
        self._size.setValue(self.pen.size + direction * max(self.pen.size // 6, 1))

    def _read(self) -> None:
        self.pen.ink, self.pen.size = INKS[self._ink.currentText()], self._size.value()
        self.changed.emit()
