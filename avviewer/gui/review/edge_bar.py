"""The panel's part of the Edges tool."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QComboBox, QGridLayout, QSlider, QWidget

from avviewer.editing.edges import LEAST_PERCENT, MOST_PERCENT
from avviewer.gui.state.edges import EdgeControl, Scope
from avviewer.gui.widgets import theme
from avviewer.gui.widgets.actions import Button


class EdgeBar(QWidget):
    def __init__(self, control: EdgeControl) -> None:
        super().__init__()
        self._control = control
        self.scope = QComboBox()
        self.scope.setAccessibleName("Whose edges move")
        self.snap = Button(compact=True)
        self.snap.setToolTip("Put the edges on the walls that were measured on the photo. The AVR does not change.")
        self.width_slider = QSlider(Qt.Orientation.Horizontal)
        self.width_slider.setRange(LEAST_PERCENT, MOST_PERCENT)
        self.width_slider.setPageStep(5)
        self.width_slider.setAccessibleName("Drawn width")
        self.width_slider.setToolTip("The drawn width ([ and ]). The AVR does not change.")
        self.amount = theme.plain_label(wrap=False)
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.scope, 0, 0)
        layout.addWidget(self.snap, 0, 1)
        layout.addWidget(self.amount, 1, 0, 1, 2)
        layout.addWidget(self.width_slider, 2, 0, 1, 2)
        for widget in (self.scope, self.width_slider):
            widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.scope.textActivated.connect(lambda text: control.set_scope(Scope(text)))
        self.snap.clicked.connect(lambda: control.set_to_walls(not control.to_walls))
        self.width_slider.valueChanged.connect(self._on_slid)
        self.width_slider.sliderReleased.connect(control.keep)
        control.changed.connect(self._refresh)
        self._refresh()

    def _on_slid(self, percent: int) -> None:
        self._control.try_out(percent)
        if not self.width_slider.isSliderDown():
            self._control.keep()

    def _refresh(self) -> None:
        control = self._control
        self.setVisible(control.active)
        self.setEnabled(control.usable)
        scopes = [each for each in Scope if each is not Scope.PICKED or control.picked]
        if len(scopes) != self.scope.count():
            self.scope.clear()
            self.scope.addItems(scopes)
        self.scope.setCurrentText(control.scope)
        self.snap.setText("As it was drawn" if control.to_walls else "Snap to the walls")
        with QSignalBlocker(self.width_slider):
            self.width_slider.setValue(control.percent)
        text = f"Width: {control.percent}%"
        if control.outlines is None:
            text += " (preparing…)" if control.waiting else ""
        elif control.to_walls:
            text += " of the measured width"
        elif control.percent != 100:
            text += f" ({(control.percent / 100 - 1) * control.outlines.mean_width_px:+.1f} px)"
        self.amount.setText(text)
