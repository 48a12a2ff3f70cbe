"""CRAE or CRVE, as a card above the vessels that it is made of."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout

from avviewer.drawing.look import Color
from avviewer.gui.widgets import theme


class Equivalent(QFrame):
    def __init__(self, name: str, meaning: str) -> None:
        super().__init__()
        self.setObjectName("equivalent")
        self.setToolTip(meaning)
        self.value = theme.plain_label(role="value", wrap=False)
        self.value.setAccessibleName(name)
        self.value.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(5, 3, 5, 3)
        layout.setSpacing(2)
        layout.addWidget(theme.plain_label(name, wrap=False))
        layout.addWidget(self.value, 1)

    def set_color(self, color: Color) -> None:
        if (style := f"#equivalent {{ border-left: 3px solid rgb{color}; }}") != self.styleSheet():
            self.setStyleSheet(style)
