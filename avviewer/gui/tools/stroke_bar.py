"""The settings of the drawing tools."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QFormLayout, QHBoxLayout, QSlider, QWidget

from avviewer.gui.tools.draw import ERASED, INKS, BrushTool, EraserTool, StrokeSettings
from avviewer.gui.tools.pen import PenTool
from avviewer.gui.tools.tool import Tool
from avviewer.gui.widgets import theme

_CROSSING = "Crossing (both)"


class StrokeBar(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.settings = StrokeSettings()
        self._ink, self._erased, self._size = QComboBox(), QComboBox(), QSlider(Qt.Orientation.Horizontal)
        self._over = QComboBox()
        self._over.addItems(["Leave them", "Paint over them"])
        self._over.setToolTip(
            "A stroke along a vessel gives that stretch your ink. A vessel that it only crosses stays."
        )
        self._ink.addItems(list(INKS))
        self._erased.addItems(list(ERASED))
        self._size.setRange(2, 80)
        self._size.setValue(self.settings.size)
        self._size.setAccessibleName("Size")
        self.size_label = theme.plain_label(wrap=False)
        self.size_label.setToolTip("Across, on the screen. Zoom in to draw finer.")
        self.size_label.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.size_label.setMinimumWidth(self.fontMetrics().horizontalAdvance("80 px"))
        self._sizing = QHBoxLayout()
        self._sizing.addWidget(self._size, 1)
        self._sizing.addWidget(self.size_label)
        self._cycled = self._ink
        self._rows = QFormLayout(self)
        self._rows.setContentsMargins(0, 0, 0, 0)
        self._rows.addRow("Ink (Q)", self._ink)
        self._rows.addRow("Erase (Q)", self._erased)
        self._rows.addRow("Size ([ ])", self._sizing)
        self._rows.addRow("Other labels", self._over)
        for widget in (self._ink, self._erased, self._size, self._over):
            widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for signal in (
            self._ink.currentIndexChanged,
            self._erased.currentIndexChanged,
            self._size.valueChanged,
            self._over.currentIndexChanged,
        ):
            signal.connect(self._read)
        self._read()

    def show_for(self, tool: Tool) -> None:
        """Only the settings that `tool` uses."""
        erases, paints = isinstance(tool, EraserTool), isinstance(tool, BrushTool | PenTool)
        if self.settings.crossing:  # it is for a touch-up, and the next stroke is meant to be a vessel again
            self._ink.setCurrentIndex(0)
        self._ink.removeItem(len(INKS))
        if isinstance(tool, BrushTool):
            self._ink.addItem(_CROSSING)
        self._cycled = self._erased if erases else self._ink
        self._rows.setRowVisible(self._ink, paints)
        self._rows.setRowVisible(self._over, paints)
        self._rows.setRowVisible(self._erased, erases)
        self._rows.setRowVisible(self._sizing, not isinstance(tool, PenTool))

    def choose_crossing(self) -> None:
        self._ink.setCurrentText(_CROSSING)

    def next_ink(self) -> None:
        self._cycled.setCurrentIndex((self._cycled.currentIndex() + 1) % self._cycled.count())

    def grow(self, direction: int) -> None:
        self._size.setValue(self.settings.size + direction * max(self.settings.size // 6, 1))

    def _read(self) -> None:
        self.settings.ink, self.settings.erased = INKS.get(self._ink.currentText()), ERASED[self._erased.currentText()]
        self.settings.size, self.settings.over = self._size.value(), self._over.currentIndex() > 0
        self.settings.crossing = self._ink.currentText() == _CROSSING
        self.size_label.setText(f"{self.settings.size} px")
        self.changed.emit()
