"""Which eye the photo shows, and how good it is."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QHBoxLayout, QMenu, QToolButton, QVBoxLayout, QWidget

from avviewer.gui.state.session import Session
from avviewer.gui.widgets import theme
from avviewer.measure.photo_wording import quality_in_words, side_in_words
from avviewer.vessels.landmarks import eye_contradiction


class EyeBar(QWidget):
    def __init__(self, session: Session, sides: Sequence[QAction]) -> None:
        super().__init__()
        self._session = session
        self.side = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        self.side.setObjectName("side")
        self.side.setToolTip("Which eye the photo shows. You can correct it until the reading is finished.")
        self.side.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.side.setMenu(menu := QMenu(self))
        menu.addActions(sides)
        self.quality = theme.plain_label(role="quiet", wrap=False)
        self.quality.setToolTip("From 0 to 1: how well the vessels show where they are measured.")
        self.contradiction = theme.plain_label()
        self.contradiction.setStyleSheet(f"color: {theme.WARNING}")
        row, layout = QHBoxLayout(), QVBoxLayout(self)
        row.addWidget(self.side)
        row.addStretch()
        row.addWidget(self.quality)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        layout.addLayout(row)
        layout.addWidget(self.contradiction)
        session.catalog_changed.connect(self._on_catalog)
        for signal in (session.photo_changed, session.loaded, session.edited):
            signal.connect(self._refresh)
        self._refresh()

    def _on_catalog(self) -> None:
        if catalog := self._session.catalog:
            catalog.reloaded.connect(self._refresh)

    def _refresh(self) -> None:
        review = self._session.review
        side = review.vessels.side if review else None
        name = side_in_words(side) if review else "Eye"
        self.side.setText(f"{name} ▾" if self._session.editable else name)
        self.side.setEnabled(self._session.editable)
        self.quality.setText(quality_in_words(review.vessels) if review and not review.unassisted else "")
        contradiction = eye_contradiction(self._session.given_eye, side)
        self.contradiction.setText(contradiction and f"{contradiction} F2 changes the given eye.")
        self.contradiction.setVisible(bool(contradiction))
