"""The banner above the photo, which shows the window's messages."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QHBoxLayout, QPushButton, QWidget

from avviewer.gui.learning.verdict_plot import VerdictPlot
from avviewer.gui.widgets import theme


class Banner(QFrame):
    """It floats, so that the photo never moves under the pointer. A failure stays until it is closed."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setObjectName("banner")
        self.label = theme.plain_label()
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        close = QPushButton("Close")
        close.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        close.clicked.connect(self.hide)
        layout = QHBoxLayout(self)
        layout.addWidget(self.label, 1)
        self.plot = VerdictPlot()
        layout.addWidget(self.plot)
        layout.addWidget(close)
        self._timer = QTimer(self, singleShot=True, interval=8000)
        self._timer.timeout.connect(self.hide)
        self.hide()

    def tell(self, text: str) -> None:
        self._show(text, failure=False)
        self._timer.start()

    def fail(self, text: str) -> None:
        self._timer.stop()
        self._show(text, failure=True)

    def add_plot(self, figures: Sequence[tuple[float, float]]) -> None:
        """A verdict comes minutes after it was asked for, so it stays until it is closed."""
        self._timer.stop()
        self.plot.show_figures(figures)
        self.place()

    def place(self) -> None:
        if parent := self.parentWidget():
            width = min(parent.width() - 40, 720)
            self.setGeometry((parent.width() - width) // 2, 8, width, self.heightForWidth(width))

    def _show(self, text: str, failure: bool) -> None:
        self.label.setText(text)
        self.plot.hide()
        self.setProperty("failure", failure)
        self.style().polish(self)
        self.place()
        self.show()
        self.raise_()
