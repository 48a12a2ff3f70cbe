"""Actions that each have a menu entry, a key and a tooltip, and know when they apply."""

import sys
from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence, QMouseEvent
from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from avviewer.formats.file_errors import explain
from avviewer.gui.widgets.keys import key_name
from avviewer.vessels.errors import UserError

Condition = Callable[[], object]


class Actions(dict[str, QAction]):
    def __init__(self, window: QWidget, report: Callable[[str], None]) -> None:
        super().__init__()
        self._window, self._report = window, report
        self._enabled: dict[str, Condition] = {}
        self._checked: dict[str, Condition] = {}
        self._words: dict[str, tuple[str, str]] = {}
        self._groups: dict[str, QActionGroup] = {}

    def add(
        self,
        menu: QMenu,
        name: str,
        text: str,
        keys: str,
        tip: str,
        run: Callable[[], object],
        when: Condition | None = None,
        checked: Condition | None = None,
        group: str = "",
    ) -> QAction:
        """`keys` holds one or more shortcuts, apart by spaces. Of a `group`, one action is checked."""
        action = self[name] = QAction(text, self._window)
        action.setShortcuts([QKeySequence(twin) for key in keys.split() for twin in _with_twin(key)])
        action.setData(text)
        self._words[name] = (text, tip)
        self.specify(name, "")
        # A key held a moment too long must not accept a row of photos unseen.
        action.setAutoRepeat(False)
        action.setCheckable(bool(checked or group))
        action.triggered.connect(lambda: self.guarded(run))
        if group:
            action.setActionGroup(self._groups.setdefault(group, QActionGroup(self._window)))
        if when:
            self._enabled[name] = when
        if checked:
            self._checked[name] = checked
        menu.setToolTipsVisible(True)
        menu.addAction(action)
        return action

    def specify(self, name: str, detail: str) -> None:
        """Say what the action would do just now, as in "Undo: erase". Its `data` stays the text without that."""
        action, (text, tip) = self[name], self._words[name]
        if detail:
            text = tip = f"{text}: {detail}"
        action.setText(text)
        action.setToolTip(f"{tip} ({key})" if (key := key_of(action)) else tip)

    def guarded(self, run: Callable[[], object]) -> None:
        try:
            run()
        except (UserError, OSError) as error:
            self._report(explain(error))
        self.refresh()

    def refresh(self) -> None:
        for name, condition in self._enabled.items():
            self[name].setEnabled(bool(condition()))
        for name, condition in self._checked.items():
            self[name].setChecked(bool(condition()))


def _with_twin(key: str) -> list[str]:
    """A Mac's Delete key is Backspace to Qt, and most Macs have no other. The first of the keys is the one shown."""
    if not key.endswith("Del"):
        return [key]
    twin = f"{key.removesuffix('Del')}Backspace"
    return [twin, key] if sys.platform == "darwin" else [key, twin]


class Button(QPushButton):
    def __init__(self, text: str = "", compact: bool = False) -> None:
        super().__init__(text)
        self.setAutoDefault(False)
        self.setProperty("compact", compact)
        # The focus stays on the photo, where Space hides the overlay instead of pressing a button.
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """The second click of a habitual double click must not answer the next question, or accept the next photo."""


def key_of(action: QAction) -> str:
    return key_name(action.shortcut())


def action_button(action: QAction, text: str = "", primary: bool = False) -> QPushButton:
    """A button that does what `action` does, and shows its key."""
    button = Button(f"{text or action.iconText()}  ({key_of(action)})")
    button.setToolTip(action.toolTip())
    button.setProperty("primary", primary)
    button.setEnabled(action.isEnabled())
    action.enabledChanged.connect(button.setEnabled)
    button.clicked.connect(action.trigger)
    return button
