"""Actions that each have a menu entry, a key and a tooltip, and know when they apply."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence, QMouseEvent
from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from avviewer.vessels.errors import UserError

Condition = Callable[[], object]


class Actions(dict[str, QAction]):
    def __init__(self, window: QWidget, report: Callable[[str], None]) -> None:
        super().__init__()
        self._window, self._report = window, report
        self._enabled: dict[str, Condition] = {}
        self._checked: dict[str, Condition] = {}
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
        action.setShortcuts([QKeySequence(key) for key in keys.split()])
        action.setToolTip(f"{tip} ({action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)})")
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

    def guarded(self, run: Callable[[], object]) -> None:
        try:
            run()
        except (UserError, OSError) as error:
            self._report(str(error))
        self.refresh()

    def refresh(self) -> None:
        for name, condition in self._enabled.items():
            self[name].setEnabled(bool(condition()))
        for name, condition in self._checked.items():
            self[name].setChecked(bool(condition()))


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
    return action.shortcut().toString(QKeySequence.SequenceFormat.NativeText).replace("Return", "Enter")


def action_button(action: QAction, text: str = "", primary: bool = False) -> QPushButton:
    """A button that does what `action` does, and shows its key."""
    button = Button(f"{text or action.iconText()}  ({key_of(action)})")
    button.setToolTip(action.toolTip())
    button.setProperty("primary", primary)
    button.setEnabled(action.isEnabled())
    action.enabledChanged.connect(button.setEnabled)
    button.clicked.connect(action.trigger)
    return button
