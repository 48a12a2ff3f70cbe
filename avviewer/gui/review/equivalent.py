"""CRAE or CRVE, as a card above the vessels that it is made of. A click shows how it is worked out."""

from collections.abc import Callable

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QMenu, QWidgetAction

from avviewer.drawing.look import Color
from avviewer.gui.widgets import theme


class Equivalent(QFrame):
    def __init__(self, name: str, meaning: str, worksheet: Callable[[], str]) -> None:
        super().__init__()
        self._worksheet = worksheet
        self.setObjectName("equivalent")
        self.setToolTip(f"{meaning} Click to see how it is worked out.")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.value = theme.plain_label(role="value", wrap=False)
        self.value.setAccessibleName(name)
        self.value.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(5, 3, 5, 3)
        layout.setSpacing(2)
        layout.addWidget(theme.plain_label(name, wrap=False))
        layout.addWidget(self.value, 1)
        self.steps, self._popup = theme.plain_label(wrap=False), QMenu(self)
        self.steps.setMargin(10)
        self.steps.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._holder = QWidgetAction(self._popup)
        self._holder.setDefaultWidget(self.steps)

    def set_color(self, color: Color) -> None:
        if (style := f"#equivalent {{ border-left: 3px solid rgb{color}; }}") != self.styleSheet():
            self.setStyleSheet(style)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if text := self._worksheet():
            self.steps.setText(text)
            self._popup.addAction(self._holder)  # again, so that the menu takes the text's new size
            corner = self.mapToGlobal(self.rect().topLeft())
            self._popup.popup(corner - QPoint(self._popup.sizeHint().width(), 0))
