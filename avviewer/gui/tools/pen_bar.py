"""The settings of the drawing tools."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QFormLayout, QSlider, QWidget

from avviewer.gui.tools.draw import ERASED, INKS, BrushTool, EraserTool, Pen, TraceTool
from avviewer.gui.tools.mend import MendTool
from avviewer.gui.tools.tool import Tool


class PenBar(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.pen = Pen()
        self._ink, self._erased, self._size = QComboBox(), QComboBox(), QSlider(Qt.Orientation.Horizontal)
        self._over = QComboBox()
        self._over.addItems(["Leave them", "Paint over them"])
        self._over.setToolTip(
            "A stroke along a vessel gives that stretch your ink. A vessel that it only crosses stays."
        )
        self._ink.addItems(list(INKS))
        self._erased.addItems(list(ERASED))
        self._size.setRange(2, 80)
        self._size.setValue(self.pen.size)
        self._cycled = self._ink
        self._rows = QFormLayout(self)
        self._rows.setContentsMargins(0, 0, 0, 0)
        rows = (
            ("Ink (Q)", self._ink),
            ("Erase (Q)", self._erased),
            ("Size ([ ])", self._size),
            ("Other labels", self._over),
        )
        for name, widget in rows:
            widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            self._rows.addRow(name, widget)
        for signal in (
            self._ink.currentIndexChanged,
            self._erased.currentIndexChanged,
            self._size.valueChanged,
            self._over.currentIndexChanged,
        ):
            signal.connect(self._read)

    def show_for(self, tool: Tool) -> None:
        """Only the settings that `tool` uses."""
        erases, paints = isinstance(tool, EraserTool), isinstance(tool, BrushTool | TraceTool)
        self._cycled = self._erased if erases else self._ink
        self._rows.setRowVisible(self._ink, paints or isinstance(tool, MendTool))
        self._rows.setRowVisible(self._over, paints)
        self._rows.setRowVisible(self._erased, erases)
        self._rows.setRowVisible(self._size, not isinstance(tool, TraceTool | MendTool))

    def next_ink(self) -> None:
        self._cycled.setCurrentIndex((self._cycled.currentIndex() + 1) % self._cycled.count())

    def grow(self, direction: int) -> None:
        self._size.setValue(self.pen.size + direction * max(self.pen.size // 6, 1))

    def _read(self) -> None:
        self.pen.ink, self.pen.erased = INKS[self._ink.currentText()], ERASED[self._erased.currentText()]
        self.pen.size, self.pen.over = self._size.value(), self._over.currentIndex() > 0
        self.changed.emit()
