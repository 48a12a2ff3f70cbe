"""The answers to the open question, each with its key."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QGridLayout, QWidget

from avviewer.editing.zone.answers import Reply
from avviewer.gui.state.attention import Attention
from avviewer.gui.widgets.actions import Button, key_of

_FIRST_ACTIONS = ("confirm", "flip")
_OTHER_ACTIONS = {Reply.NOT_A_VESSEL: "no_vessel", Reply.CANNOT_TELL: "cannot_tell", Reply.EXCLUDE: "exclude_vessel"}


class AnswerButtons(QWidget):
    def __init__(self, attention: Attention, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._attention, self._actions = attention, actions
        self._names: list[str] = []
        self.buttons = [Button("Answer", compact=True) for _ in range(4)]
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        for place, button in enumerate(self.buttons):
            layout.addWidget(button, *divmod(place, 2))
            button.clicked.connect(partial(self._trigger, place))
        attention.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        answers = self._attention.answers
        self._names = [*_FIRST_ACTIONS, *(_OTHER_ACTIONS[each.kind] for each in answers[2:])]
        self.setVisible(bool(answers))
        for place, button in enumerate(self.buttons):
            button.setVisible(place < len(answers))
        for button, answer, name in zip(self.buttons, answers, self._names, strict=False):
            button.setText(f"{answer.text} ({key_of(self._actions[name])})")
            button.setToolTip(self._actions[name].toolTip())

    def _trigger(self, place: int) -> None:
        self._actions[self._names[place]].trigger()
