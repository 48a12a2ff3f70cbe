"""Brightness, contrast and gamma of the view. No measure depends on them."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFormLayout, QPushButton, QSlider, QWidget

from avviewer.drawing.look import Tone
from avviewer.gui.canvas.view import PhotoView


class ToneSliders(QWidget):
    def __init__(self, view: PhotoView) -> None:
        super().__init__()
        self._view = view
        self.sliders = {name: QSlider(Qt.Orientation.Horizontal) for name in ("Brightness", "Contrast", "Gamma")}
        layout = QFormLayout(self)
        for name, slider in self.sliders.items():
            slider.setAccessibleName(name)
            slider.setRange(-50, 50)
            slider.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            slider.valueChanged.connect(self._read)
            layout.addRow(name, slider)
        reset = QPushButton("Reset")
        reset.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        reset.clicked.connect(self._reset)
        layout.addRow(reset)

    def _read(self) -> None:
        self._view.change_look(tone=Tone(*(slider.value() / 50 for slider in self.sliders.values())))

    def _reset(self) -> None:
        for slider in self.sliders.values():
            slider.setValue(0)
