"""The canvas's views and keys, for panes that zoom and pan together."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from avviewer.drawing.look import Style, View
from avviewer.drawing.render import Pyramid
from avviewer.gui.compare.pane import ComparisonPane
from avviewer.gui.state.background import Worker
from avviewer.photo.enhance import enhance
from avviewer.photo.field import Field

_ZOOM_STEP = 1.4


class PaneViews(QObject):
    def __init__(self, window: QWidget, panes: Sequence[ComparisonPane], worker: Worker) -> None:
        super().__init__(window)
        self._window, self._panes, self._worker = window, panes, worker
        self._enhanced: tuple[Pyramid, Pyramid | None] | None = None  # a photo, and its enhancement once it is made
        self._checked: dict[QAction, Callable[[], bool]] = {}
        self.menu = QMenu(window)
        for index, pane in enumerate(panes):
            for other in panes[:index]:
                other.link(pane)
        for view in View:
            self._choice("view", view, view.key)
        self.menu.addSeparator()
        for style in Style:
            self._choice("style", style, style.key)
        self.menu.addSeparator()
        self._switch("color_blind", "Color-blind-safe colors", "Ctrl+B")
        self._switch("measures", "Disc, fovea and zone", "Z")
        self._switch("hidden", "Hide the overlay (or hold Space)", "H")
        self.menu.addSeparator()
        self._add("Zoom in", "+ =", partial(panes[0].zoom, _ZOOM_STEP))
        self._add("Zoom out", "-", partial(panes[0].zoom, 1 / _ZOOM_STEP))
        self._add("Fit", "0", panes[0].fit)
        panes[0].setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        panes[0].setFocus()
        window.installEventFilter(self)
        self.refresh()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        space = isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Space and not event.isAutoRepeat()
        if space and event.type() in (QEvent.Type.KeyPress, QEvent.Type.KeyRelease):
            self._change(hidden=event.type() == QEvent.Type.KeyPress)
        return False

    def refresh(self) -> None:
        """Call this when the panes show another photo."""
        for action, checked in self._checked.items():
            action.setChecked(checked())
        shown, enhanced = self._panes[0].shown, None
        if shown and self._panes[0].look.view.enhanced:
            picture, field = shown[0], Field(shown[2].first.field_outline)
            if self._enhanced is None or self._enhanced[0] is not picture:
                self._enhanced = (picture, None)
                done = partial(self._on_enhanced, picture)
                self._worker.submit(lambda: Pyramid(enhance(picture.rgb, field)), done, lambda _: None)
            enhanced = self._enhanced[1]
        for pane in self._panes:
            pane.enhanced = enhanced
            pane.redraw()

    def _on_enhanced(self, picture: Pyramid, enhanced: Pyramid) -> None:
        if self._enhanced and self._enhanced[0] is picture:
            self._enhanced = (picture, enhanced)
            self.refresh()

    def _choice(self, setting: str, value: View | Style, key: str) -> None:
        action = self._add(value, key, partial(self._change, **{setting: value}), checkable=True)
        self._checked[action] = lambda: getattr(self._panes[0].look, setting) is value

    def _switch(self, setting: str, text: str, key: str) -> None:
        def is_on() -> bool:
            return bool(getattr(self._panes[0].look, setting))

        self._checked[self._add(text, key, lambda: self._change(**{setting: not is_on()}), checkable=True)] = is_on

    def _add(self, text: str, keys: str, run: Callable[[], object], checkable: bool = False) -> QAction:
        action = QAction(text, self._window, checkable=checkable)
        action.setShortcuts([QKeySequence(key) for key in keys.split()])
        action.triggered.connect(lambda: run())
        self._window.addAction(action)
        self.menu.addAction(action)
        return action

    def _change(self, **changes: object) -> None:
        for pane in self._panes:
            pane.look = replace(pane.look, **changes)  # type: ignore[arg-type]
        self.refresh()
