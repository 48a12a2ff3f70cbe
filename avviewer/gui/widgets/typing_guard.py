"""Keeps a word that is typed beside its text box, or a key that is held, from editing or signing off."""

from collections.abc import Callable, Iterable

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QWidget

_LEAST_PAUSE_MS = 200  # since the last key moved. Typing leaves less, and a look at the photo takes more
_REFUSAL = "That was taken for typing, so {}. Press its key alone."
_MODIFIERS = (Qt.Key.Key_Shift, Qt.Key.Key_Control, Qt.Key.Key_Alt, Qt.Key.Key_Meta)


class TypingGuard(QObject):
    def __init__(self, window: QWidget, actions: Iterable[QAction], tell: Callable[[str], None]) -> None:
        """The keys of `actions` work only after a pause."""
        super().__init__(window)
        self._actions, self._tell, self._last_ms = list(actions), tell, 0
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or event.type() == QEvent.Type.KeyPress or event.key() in _MODIFIERS:
            return False
        if not (self._is_hurried(event) and event.type() == QEvent.Type.ShortcutOverride):
            return False
        key = QKeySequence(event.keyCombination())
        if guarded := next((each for each in self._actions if each.isEnabled() and key in each.shortcuts()), None):
            event.accept()
            self._tell(_REFUSAL.format(f"“{guarded.iconText()}” was not done"))
        return guarded is not None

    def allows_answer(self, event: QKeyEvent) -> bool:
        """For a key that a widget takes for itself, and that so never gets to the window."""
        if hurried := self._is_hurried(event):
            self._tell(_REFUSAL.format("it answered nothing"))
        return not hurried

    def _is_hurried(self, event: QKeyEvent) -> bool:
        """By the key's own time, since a busy window gets to many keys at once. Assistive programs give none."""
        last_ms, self._last_ms = self._last_ms, event.timestamp()
        return last_ms > 0 and 0 <= event.timestamp() - last_ms < _LEAST_PAUSE_MS
