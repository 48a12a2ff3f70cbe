"""The open study's photos, and the making of their proposals in the background."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from avviewer.gui.background import Jobs, Worker
from avviewer.photo.read import find_photos
from avviewer.study.photos import PhotoId, Summary
from avviewer.study.study import Study
from avviewer.vessels.errors import UserError
from avviewer.vessels.reading import State
from avviewer.workflows.progress import Progress, counted
from avviewer.workflows.worklist import Entry, add_photo, entries, make_proposal, study_proposer


class Catalog(QObject):
    reloaded = Signal()
    entry_changed = Signal(int)
    proposed = Signal(int)  # also when it failed

    def __init__(self, study: Study, parent: QObject) -> None:
        super().__init__(parent)
        self.study = study
        self.jobs = Jobs(self)
        self.proposer = study_proposer(study)
        self.entries: dict[PhotoId, Entry] = {}
        self.failures: dict[PhotoId, str] = {}  # why a proposal could not be made; tried again on reopening
        self.order: list[PhotoId] = []  # as the worklist shows them
        self._current: PhotoId | None = None
        self._worker = Worker(self)
        self._proposing = False
        self._reload_soon = QTimer(self, singleShot=True, interval=400)
        self._reload_soon.timeout.connect(self.reload)
        self.reload()

    def close(self) -> None:
        self._reload_soon.stop()
        self.jobs.close()
        self._worker.close()
        self.study.close()

    def reload(self) -> None:
        self.entries = {entry.photo.id: entry for entry in entries(self.study, self.proposer.maker)}
        self.order = list(self.entries)
        self.reloaded.emit()
        self._propose_next()

    def reload_proposer(self) -> None:
        self.proposer = study_proposer(self.study)
        self.reload()

    def update(self, photo: PhotoId, state: State, summary: Summary) -> None:
        self.entries[photo] = replace(self.entries[photo], state=state, summary=summary)
        self.entry_changed.emit(photo)

    def focus_on(self, photo: PhotoId | None) -> None:
        """Proposals are made from this photo onward."""
        self._current = photo
        if photo is not None and self.failures.pop(photo, ""):
            self.entry_changed.emit(photo)
        self._propose_next()

    def following(self, photo: PhotoId | None) -> list[PhotoId]:
        """The worklist from `photo` to its end, and then from its top."""
        start = self.order.index(photo) if photo in self.order else 0
        return self.order[start:] + self.order[:start]

    def problem(self, photo: PhotoId) -> str:
        return self.entries[photo].photo.problem or self.failures.get(photo, "")

    def add(self, paths: Sequence[Path], on_first: Callable[[PhotoId], None]) -> None:
        def added(photo: PhotoId, first: bool) -> None:
            self.failures.pop(photo, None)
            if first:
                self.reload()
                on_first(photo)
            elif not self._reload_soon.isActive():
                self._reload_soon.start()

        def work(progress: Progress) -> None:
            found = find_photos(paths)
            if not found:
                raise UserError(f"There are no photos in {', '.join(path.name for path in paths)}.")
            for index, path in enumerate(counted(found, progress)):
                self.jobs.post(partial(added, add_photo(self.study, path), index == 0))

        self.jobs.start("Adding photos", work, lambda _: self.reload())

    def _propose_next(self) -> None:
        if self._proposing:
            return
        first = [self._current] if self._current in self.entries else []
        waiting = (self.entries[key] for key in (*first, *self.following(self._current)) if key is not None)
        entry = next((each for each in waiting if each.summary is None and not self.problem(each.photo.id)), None)
        if entry is None:
            return
        photo, proposer = entry.photo, self.proposer

        def finished(outcome: Summary | str) -> None:
            self._proposing = False
            if photo.id in self.entries and proposer is self.proposer:
                if isinstance(outcome, str):
                    self.failures[photo.id] = outcome
                    self.entry_changed.emit(photo.id)
                elif self.entries[photo.id].state is State.NEW:
                    self.update(photo.id, State.NEW, outcome)
                self.proposed.emit(photo.id)
            self._propose_next()

        self._proposing = True
        self._worker.submit(lambda: make_proposal(self.study, photo, proposer), finished, finished)
