"""The answers to the open question, each with its key."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QGridLayout, QWidget

from avviewer.editing.zone.answers import LABEL_REPLIES, Reply
from avviewer.gui.state.attention import Attention
from avviewer.gui.widgets.actions import Button, key_of

# The commands whose keys give a reply in every question. Any other is its question's yes or no.
_COMMANDS = {reply: label.name.lower() for label, reply in LABEL_REPLIES.items()} | {Reply.EXCLUDE: "exclude_vessel"}


class AnswerButtons(QWidget):
    def __init__(self, attention: Attention, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._attention, self._actions = attention, actions
        self.buttons = [Button("Answer", compact=True) for _ in range(4)]
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        for place, button in enumerate(self.buttons):
            layout.addWidget(button, *divmod(place, 2))
            button.clicked.connect(partial(self._give, place))
        attention.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        answers = self._attention.answers
        self.setVisible(bool(answers))
        for place, button in enumerate(self.buttons):
            button.setVisible(place < len(answers))
        for place, (button, answer) in enumerate(zip(self.buttons, answers, strict=False)):
            command = _COMMANDS.get(answer.kind, "flip" if place else "confirm")
            button.setText(f"{answer.text} ({key_of(self._actions[command])})")

    def _give(self, place: int) -> None:
        self._attention.give(self._attention.answers[place])
