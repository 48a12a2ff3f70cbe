"""Two visits' photos side by side, or flickering in one place."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QAction, QImage, QKeySequence
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QSizePolicy, QWidget

from avviewer.drawing.look import Look
from avviewer.gui.compare.visits.change_colors import ChangeLegend
from avviewer.gui.compare.visits.pair import ShownPair
from avviewer.gui.compare.visits.visit_pane import VisitPane
from avviewer.gui.widgets import theme
from avviewer.gui.widgets.actions import Button, action_button

_FLICKER_MS = 500  # for each photo: one flash a second, well under the three that can set off a seizure


class VisitPhotos(QWidget):
    chosen = Signal(object)  # the key of the reading to open
    clicked = Signal(int)  # a place among the pair's vessels

    def __init__(self, look: Look) -> None:
        super().__init__()
        self.pair: ShownPair | None = None
        self._first_shown = 0  # the picture in the left pane, which is the second during half of a flicker
        self._timer = QTimer(self, interval=_FLICKER_MS)
        self._timer.timeout.connect(self._swap)
        self.panes = [VisitPane(look), VisitPane(look)]
        self.headings = [theme.plain_label(role="heading", wrap=False) for _ in self.panes]
        self.openers = [Button("Open", compact=True) for _ in self.panes]
        self._legend = ChangeLegend()
        self._grid, row = QGridLayout(self), QHBoxLayout()
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setRowStretch(1, 1)
        for side, pane in enumerate(self.panes):
            self.headings[side].setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
            self._grid.addLayout(top := QHBoxLayout(), 0, side)
            top.addWidget(self.openers[side])
            top.addWidget(self.headings[side], 1)
            self._grid.addWidget(pane, 1, side)
            self.openers[side].setToolTip("Close the comparison, and review this photo")
            self.openers[side].clicked.connect(partial(self._open, side))
            pane.moved.connect(partial(self._keep_in_step, side))
            pane.clicked.connect(self.clicked)
        self._grid.addLayout(row, 2, 0, 1, 2)
        self.flicker = self._action(row, "Flicker", "F", "Show the two photos in turn, in one place", checkable=True)
        self.colors = self._action(row, "Colors", "C", "Color the compared vessels by their change", checkable=True)
        self._action(row, "Whole photo", "0", "Zoom out").triggered.connect(self._fit)
        row.addStretch()
        row.addWidget(self._legend)
        self.colors.setChecked(True)
        self.flicker.toggled.connect(self._on_flicker)
        self.colors.toggled.connect(self._refresh)
        self._refresh()

    def show_pair(self, pair: ShownPair) -> None:
        """The view stays where it is for as long as the first photo does."""
        stays = self.pair is not None and self.pair.pictures[0].visit is pair.pictures[0].visit
        self.pair = pair
        for pane in self.panes:
            pane.picked = None
        if not self._can_flicker:
            self.flicker.setChecked(False)
        self._refresh()
        if stays and self._aligned:
            self._keep_in_step(0)
        else:
            self._fit()

    def pick(self, place: int, zoom: bool = True) -> None:
        if self.pair:
            for pane in self.panes:
                pane.picked = self.pair.vessels[place]
                pane.redraw()
            if zoom:
                self.panes[0].look_at(np.concatenate(self.pair.vessels[place].lines))

    def show_twigs(self, shown: bool) -> None:
        for pane in self.panes:
            pane.with_twigs = shown
            pane.redraw()

    def as_images(self) -> list[QImage]:
        """Both photos, side by side as they are shown. That ends a flicker and a selection."""
        self.flicker.setChecked(False)
        self._grid.activate()
        for pane in self.panes:
            pane.picked = None
            pane.redraw()
        return [pane.grab().toImage() for pane in self.panes]

    @property
    def _aligned(self) -> bool:
        return bool(self.pair and self.pair.comparison.alignment)

    @property
    def _can_flicker(self) -> bool:
        return bool(self.pair and self._aligned and all(each.pyramid for each in self.pair.pictures))

    def _action(self, row: QHBoxLayout, text: str, key: str, tip: str, checkable: bool = False) -> QAction:
        action = QAction(text, self, shortcut=QKeySequence(key), checkable=checkable, toolTip=tip, autoRepeat=False)
        self.addAction(action)
        row.addWidget(button := action_button(action))
        button.setCheckable(checkable)
        button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        action.changed.connect(lambda: button.setChecked(action.isChecked() and action.isEnabled()))
        return action

    def _refresh(self) -> None:
        pictures, flickering = self.pair.pictures if self.pair else [], self.flicker.isChecked()
        shown = [pictures[self._first_shown]] if flickering else pictures
        vessels = self.pair.vessels if self.pair else []
        for side, pane in enumerate(self.panes):
            pane.picture = picture = shown[side] if side < len(shown) else None
            pane.vessels, pane.flickering = vessels if self.colors.isChecked() and not flickering else [], flickering
            self.headings[side].setText(picture.visit.title if picture else "")
            self.openers[side].setVisible(picture is not None)
            for widget in (pane, self.headings[side]):
                widget.setVisible(picture is not None or side == 0)
            self._grid.setColumnStretch(side, int(picture is not None or side == 0))
            pane.redraw()
        self.flicker.setEnabled(self._can_flicker)
        self.colors.setEnabled(bool(vessels) and not flickering)
        self._legend.setVisible(bool(self.panes[0].vessels))

    def _on_flicker(self, flickering: bool) -> None:
        self._first_shown = int(flickering)
        if flickering:
            self._timer.start()
        else:
            self._timer.stop()
        self._refresh()
        self._keep_in_step(0)

    def _swap(self) -> None:
        self._first_shown = 1 - self._first_shown
        self._refresh()

    def _fit(self) -> None:
        for pane in self.panes[:1] if self._aligned else self.panes:
            pane.fit()

    def _keep_in_step(self, leader: int) -> None:
        if self._aligned:
            self.panes[1 - leader].follow(self.panes[leader])

    def _open(self, side: int) -> None:
        if picture := self.panes[side].picture:
            self.chosen.emit(picture.visit.entry.key)
