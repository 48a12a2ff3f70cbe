"""Two models' proposals for one photo, side by side."""

from dataclasses import replace

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QDialog, QGridLayout, QHBoxLayout, QWidget

from avviewer.analysis.propose import Proposer
from avviewer.drawing.look import Look
from avviewer.drawing.render import Overlay, Pyramid
from avviewer.editing.merging.differences import Differences, compare
from avviewer.gui.compare.pane import ComparisonPane
from avviewer.gui.state.background import Worker
from avviewer.gui.widgets import theme
from avviewer.gui.widgets.actions import action_button
from avviewer.workflows.review.review import summarize


class Preview(QDialog):
    def __init__(self, parent: QWidget, picture: Pyramid, sides: dict[str, Proposer], look: Look) -> None:
        """`sides` holds the two proposers, each under its heading."""
        super().__init__(parent)
        self.resize(parent.window().size().expandedTo(parent.screen().availableSize() * 0.9))
        self.comparison: Differences | None = None
        self._place = -1
        self._panes = [ComparisonPane(second, replace(look, hidden=False)) for second in (False, True)]
        self._panes[0].link(self._panes[1])
        self._headings = [theme.plain_label(name, "heading") for name in sides]
        self.note = theme.plain_label("Proposing with both models…")
        grid, row = QGridLayout(self), QHBoxLayout()
        for column, (heading, pane) in enumerate(zip(self._headings, self._panes, strict=True)):
            grid.addWidget(heading, 0, column)
            grid.addWidget(pane, 1, column)
            grid.setColumnStretch(column, 1)
        grid.setRowStretch(1, 1)
        grid.addLayout(row, 2, 0, 1, 2)
        row.addWidget(self.note, 1)
        for text, key, run in (("Next difference", "N", self._go_on), ("Close", "Esc", self.reject)):
            action = QAction(text, self, shortcut=QKeySequence(key))
            action.triggered.connect(run)
            self.addAction(action)
            row.addWidget(action_button(action))

        def work() -> tuple[Differences, list[Overlay], list[float | None]]:
            maps = [propose(picture.rgb) for propose in sides.values()]
            found = compare(*maps)
            return found, [Overlay(found.first), Overlay(found.second)], [summarize(each).avr for each in maps]

        worker = Worker(self)
        worker.submit(work, lambda result: self._show(picture, *result), self.note.setText)
        self.finished.connect(worker.close)

    def _show(
        self, picture: Pyramid, comparison: Differences, overlays: list[Overlay], avrs: list[float | None]
    ) -> None:
        self.comparison = comparison
        for pane, overlay, heading, avr in zip(self._panes, overlays, self._headings, avrs, strict=True):
            pane.shown, pane.open = (picture, overlay, comparison), comparison.differences
            heading.setText(f"{heading.text()} · {'no AVR' if avr is None else f'AVR {avr:.2f}'}")
        self.note.setText(f"Differences: {len(comparison.differences)}, the longest first. No reading is changed.")
        self._panes[0].look_at(None)

    def _go_on(self) -> None:
        if self.comparison and (differences := self.comparison.differences):
            self._place = (self._place + 1) % len(differences)
            for pane in self._panes:
                pane.open = differences[self._place :] + differences[: self._place]
            self.note.setText(f"Difference {self._place + 1} of {len(differences)}")
            self._panes[0].look_at(differences[self._place].points)
