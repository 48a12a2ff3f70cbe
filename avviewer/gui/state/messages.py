"""The channel for all that the window tells its user. Whoever has something to say is given this."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from avviewer.workflows.rules.masking import Masking


class News(StrEnum):
    SUCCESS = "success"
    NOTICE = "notice"
    FAILURE = "failure"


class Offer(NamedTuple):
    """A button on a message."""

    text: str
    run: Callable[[], object]
    lasts: bool = True  # until it is closed, since it may come minutes after it was asked for


@dataclass(frozen=True)
class Message:
    news: News
    text: str
    problems: Sequence[str] = ()
    offer: Offer | None = None

    @property
    def stays(self) -> bool:
        return self.news is News.FAILURE or bool(self.problems or (self.offer and self.offer.lasts))


class Messages(QObject):
    sent = Signal(Message)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.masking: Callable[[], Masking] = Masking  # of the open study

    def send(self, message: Message) -> None:
        masked = self.masking().text
        self.sent.emit(replace(message, text=masked(message.text), problems=[*map(masked, message.problems)]))

    def succeed(self, text: str, offer: Offer | None = None) -> None:
        self.send(Message(News.SUCCESS, text, offer=offer))

    def tell(self, text: str) -> None:
        self.send(Message(News.NOTICE, text))

    def fail(self, text: str) -> None:
        self.send(Message(News.FAILURE, text))

    def report(self, sentence: str, problems: Sequence[str], offer: Offer | None = None) -> None:
        """The outcome of a job, which counts as a failure if there were problems."""
        self.send(Message(News.FAILURE if problems else News.SUCCESS, sentence, problems, offer))
