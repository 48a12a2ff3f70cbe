"""What the Pen follows on the photo in view. It is made on another thread, when first needed."""

from concurrent.futures import Future
from dataclasses import replace
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from avviewer.analysis.model import Model
from avviewer.drawing.render import Pyramid
from avviewer.gui.state.background import Worker
from avviewer.jobs.allocator import trim_heap
from avviewer.photo.field import Field
from avviewer.study.settings import Assistance
from avviewer.tracing.guide import Guide


class Subject(NamedTuple):
    picture: Pyramid
    model: Model
    assistance: Assistance


class Guides(QObject):
    """Holds one photo's guide: first that of the photo alone, and then the one with what the model may tell."""

    started = Signal()  # the guide with the network's evidence is about to be made
    arrived = Signal()

    def __init__(self, parent: QObject, proposing: Worker) -> None:
        """The network runs on `proposing`, between two proposals: two runs at a time would take too much memory."""
        super().__init__(parent)
        self._worker, self._proposing = Worker(self), proposing
        self._subject: Subject | None = None
        self._making: list[Future[Guide]] = []

    def prepare(self, subject: Subject, field: Field) -> None:
        if subject == self._subject:
            return
        self.forget()
        self._subject, rgb = subject, subject.picture.rgb
        # Should the model fail, the photo's own guide stays.
        self._making = [self._worker.submit(lambda: Guide(rgb, field), self._on_made, lambda _: None)]
        if subject.assistance is not Assistance.NONE:
            self._making.append(
                self._proposing.submit(lambda: _assisted(subject, field), self._on_made, lambda _: None)
            )
            self.started.emit()

    def best(self, wait: bool = False) -> Guide | None:
        """With `wait`, at least the photo's own is there. It never waits for the network."""
        if wait and self._making:
            self._making[0].exception()
        return next((each.result() for each in reversed(self._making) if each.done() and not each.exception()), None)

    @property
    def complete(self) -> bool:
        return all(each.done() for each in self._making)

    def forget(self) -> None:
        for each in self._making:
            each.cancel()
        self._subject, self._making = None, []

    def close(self) -> None:
        self.forget()
        self._worker.close()

    def _on_made(self, guide: Guide) -> None:
        if guide is self.best():
            self.arrived.emit()


def _assisted(subject: Subject, field: Field) -> Guide:
    trim_heap()  # the window now needs most memory
    evidence = subject.model.evidence(subject.picture.rgb, field)
    if subject.assistance is Assistance.VESSELS:
        evidence = replace(evidence, artery_logit=None, crossing_logit=None)
    return Guide(subject.picture.rgb, field, evidence)
