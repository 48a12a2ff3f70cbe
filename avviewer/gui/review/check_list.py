"""What the map's check has yet to ask, worst first."""

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QHeaderView, QTableWidget, QVBoxLayout, QWidget

from avviewer.gui.state.attention import Attention
from avviewer.gui.state.session import Session
from avviewer.gui.widgets import theme
from avviewer.gui.widgets.table import Cell, TableWidget
from avviewer.measure.calibers.check_next import Question
from avviewer.workflows.review.map_check import Item, Topic

_AFTER_MS = 30  # an edit is shown first


class CheckList(QWidget):
    def __init__(self, session: Session, attention: Attention) -> None:
        super().__init__()
        self._session, self._attention = session, attention
        self.listed: list[Question] = []
        self.heading = theme.plain_label(role="value", wrap=False)
        self.table = TableWidget("What is left to check", ["Why", "Vessel"])
        self.table.horizontalHeader().hide()
        self.table.horizontalHeader().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.table.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        self.table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        layout.addWidget(self.heading)
        layout.addWidget(self.table, 1)
        self._timer = QTimer(self, singleShot=True, interval=_AFTER_MS)
        self._timer.timeout.connect(self._refresh)
        session.photo_changed.connect(self.table.scrollToTop)
        for signal in (self.table.cellClicked, self.table.cellActivated):
            signal.connect(self._on_row)
        for signal in (session.photo_changed, session.loaded, session.edited, attention.changed):
            signal.connect(self._timer.start)

    def _refresh(self) -> None:
        self.listed = self._attention.items if self._attention.whole_map else []
        topics = [each.topic if isinstance(each, Item) else Topic.DISPUTE for each in self.listed]
        cells = {}
        for row, (topic, question) in enumerate(zip(topics, self.listed, strict=True)):
            color = theme.WARNING if topic.is_fault else theme.QUIET if topic is Topic.TREE else theme.TEXT
            cells[row, 0], cells[row, 1] = Cell(topic, color), Cell(self._where(question), theme.QUIET)
        self.table.fill(cells)
        self.heading.setText(self._summary(len(topics) - topics.count(Topic.TREE), topics.count(Topic.TREE)))
        asked = self._attention.question
        self.table.clearSelection()
        for row, question in enumerate(self.listed):
            if asked and question.identity == asked.identity:
                self.table.selectRow(row)

    def _where(self, question: Question) -> str:
        """Its letter, and its hour on a clock around the disc, by which like rows can be told apart."""
        assert self._session.review is not None
        vessels = self._session.review.vessels
        center = (vessels.disc.x, vessels.disc.y) if vessels.disc else vessels.field_outline.mean(0)
        x, y = question.points(vessels).mean(0) - center
        return f"{question.label[0].upper()}, {round(np.degrees(np.arctan2(x, -y)) / 30) % 12 or 12} o'clock "

    def _summary(self, places: int, trees: int) -> str:
        review = self._session.review
        if review is None or review.unassisted or not self._session.editable:
            return "The whole map"
        if places or trees:
            return f"To check: {places} · Trees: {trees}"
        return "✓ Nothing is left to check"

    def _on_row(self, row: int) -> None:
        if not self._timer.isActive():  # or the row is of the map before the last edit
            self._attention.ask(self.listed[row])
