"""The channel for all that the window tells its user. Whoever has something to say is given this."""

from collections.abc import Sequence

from PySide6.QtCore import QObject, Signal

_MOST_PROBLEMS_SHOWN = 4


class Messages(QObject):
    told = Signal(str)
    failed = Signal(str)
    judged = Signal(object)  # the figures that go with the verdict just told

    def tell(self, text: str) -> None:
        self.told.emit(text)

    def fail(self, text: str) -> None:
        self.failed.emit(text)

    def report(self, sentence: str, problems: Sequence[str]) -> None:
        """The outcome of a job, which counts as a failure if there were problems."""
        lines = [sentence, *problems[:_MOST_PROBLEMS_SHOWN]]
        if len(problems) > _MOST_PROBLEMS_SHOWN:
            lines.append(f"… and {len(problems) - _MOST_PROBLEMS_SHOWN} more.")
        (self.fail if problems else self.tell)("\n".join(lines))

    def report_verdict(self, sentence: str, problems: Sequence[str], figures: Sequence[tuple[float, float]]) -> None:
        """`figures` are the wrong segments of each judged photo, under the old model and the new."""
        self.report(sentence, problems)
        self.judged.emit(figures)
