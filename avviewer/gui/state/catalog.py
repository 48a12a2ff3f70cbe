"""The open study's worklist, and the making of its proposals in the background."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import dropwhile
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QApplication

from avviewer.gui.state.background import Jobs, Worker
from avviewer.gui.state.backups import Backups
from avviewer.gui.state.messages import Messages
from avviewer.gui.widgets.keys import key_name
from avviewer.jobs.allocator import trim_heap
from avviewer.jobs.progress import Progress, counted
from avviewer.measure.calibers.zone import Zone
from avviewer.photo.find import find_photos
from avviewer.study.file.database import StudyError
from avviewer.study.photos import PhotoId, Summary
from avviewer.study.readings import FIRST, ReadingKey
from avviewer.study.study import Study
from avviewer.vessels.errors import UserError
from avviewer.vessels.reading import State
from avviewer.workflows.exchange.importing import KnownPhotos
from avviewer.workflows.review.references import study_reference
from avviewer.workflows.review.worklist import (
    Entry,
    as_listed,
    entries,
    mend_summary,
    study_proposer,
    summarize_proposal,
)
from avviewer.workflows.rules.earlier import align_ahead
from avviewer.workflows.rules.grading import study_rules
from avviewer.workflows.rules.masking import Masking
from avviewer.workflows.rules.round_models import drop_outdated_proposals
from avviewer.workflows.rules.visits import eye_series


class Catalog(QObject):
    reloaded = Signal()
    entry_changed = Signal()
    completed = Signal()  # the last missing proposal has been made
    proposed = Signal(int)  # a photo's id, also when it failed

    def __init__(self, study: Study, parent: QObject, messages: Messages) -> None:
        super().__init__(parent)
        self.study = study
        self.jobs = Jobs(self, messages)
        self.entries: dict[ReadingKey, Entry] = {}
        self.order: list[ReadingKey] = []  # as the worklist shows them
        self._failures: dict[PhotoId, str] = {}  # why a proposal could not be made; tried again on reopening
        self._current: ReadingKey | None = None
        self.worker = Worker(self)  # for work ahead of the grader, one piece at a time to spare memory
        self._proposing = False
        self._generation = 0  # another one whenever a proposal may take other labels from earlier readings
        self._reload_soon = QTimer(self, singleShot=True, interval=400)
        self._reload_soon.timeout.connect(self.reload)
        self._finished_anew: set[PhotoId] = set()  # or reopened
        # Not at once: the next photo is being opened then.
        self._later_soon = QTimer(self, singleShot=True, interval=600)
        self._later_soon.timeout.connect(self._summarize_later_photos)
        self._later_soon.timeout.connect(self._align_ahead)
        self.reload_proposer()
        # Last, so that its timer never runs for a study that failed to open.
        self._backups = Backups(study, self, messages.fail)

    def close(self) -> None:
        self._reload_soon.stop()
        self._later_soon.stop()
        self.jobs.close()
        self.worker.close()
        self._backups.close()
        self.study.close()

    def reload(self) -> None:
        self.rules, self.reference = study_rules(self.study), study_reference(self.study)
        self._masking = Masking.of(self.study)
        self._generation += 1
        drop_outdated_proposals(self.study, self.proposer)
        self._finishers = self.study.readings.finishers(but=self.study.grader)
        self.shared = bool(self._finishers)  # other graders have finished photos here
        self._grades = self.study.readings.count(self.study.grader, FIRST) > 0
        self.entries = {entry.key: entry for entry in entries(self.study, self.proposer.maker)}
        self.order = list(self.entries)
        self._lacking = any(entry.summary is None for entry in self.entries.values())
        self._incomplete = self._lacking
        self.reloaded.emit()
        self._propose_next()

    def retry(self) -> None:
        """Try again the photos for which no proposal could be made."""
        self._failures.clear()
        self.reload()

    def reload_proposer(self) -> None:
        self.proposer = study_proposer(self.study)
        self.reload()

    def update(self, key: ReadingKey, state: State, summary: Summary, finished_in: str = Zone.B) -> None:
        summary = Summary() if self.rules.unassisted else as_listed(self.study, key.photo, summary)
        entry = self.entries[key]
        self.entries[key] = entry._replace(state=state, summary=summary, finished_in=finished_in)
        if entry.patient and state is not entry.state and (state.finished or entry.state.finished):
            self._finished_anew.add(key.photo)
            self._later_soon.start()
        self.entry_changed.emit()

    def focus_on(self, key: ReadingKey | None) -> None:
        """Proposals are made from this entry onward."""
        self._current = key
        self._later_soon.start()
        if key is not None and self._failures.pop(key.photo, ""):
            self.entry_changed.emit()
        self._propose_next()

    def following(self, key: ReadingKey | None) -> list[ReadingKey]:
        """The worklist from `key` to its end, and then from its top."""
        start = self.order.index(key) if key in self.order else 0
        return self.order[start:] + self.order[:start]

    def next_unfinished(self, after: ReadingKey | None) -> ReadingKey | None:
        rest = (key for key in self.following(after) if key != after and not self.problem(key))
        return next((key for key in rest if not self.entries[key].state.finished), None)

    def finished_by_others(self, key: ReadingKey) -> int:
        """How many have, where that says more than "new". To a grader, a single colleague's reading does not."""
        others = self._finishers.get(key.photo, 0) if self.entries[key].state is State.NEW else 0
        return others if others > 1 or not self._grades else 0

    @property
    def when_finished(self) -> str:
        """What to tell a grader who has finished every listed photo."""
        if not self.study.photos.are_copies:
            if self.rules.in_round:
                return "Every listed photo is finished. Graders › Progress shows how far the others are."
            return f"Every listed photo is finished. Export ({key_name('Ctrl+E')}) writes the results."
        if left := sum(not (each.state.finished or self.problem(key)) for key, each in self.entries.items()):
            return f"Every listed photo is finished. Clear the filter to see the rest of the packet ({left})."
        return f"The packet is finished. Close AV Viewer, and send this file back: {self.study.path.absolute()}"

    def problem(self, key: ReadingKey) -> str:
        problem = self.entries[key].photo.problem or self._failures.get(key.photo, "")
        return problem and self._masking.text(problem)

    @property
    def masking(self) -> Masking:
        """What the round hides just now. A study that fails keeps the last, so that the failure can be told."""
        with suppress(StudyError):
            self._masking = Masking.of(self.study)
        return self._masking

    def add(self, paths: Sequence[Path], on_first: Callable[[ReadingKey], None]) -> None:
        def added(photo: PhotoId, first: bool) -> None:
            self._failures.pop(photo, None)
            if first:
                self.reload()
                # An open dialog is about the photo in view, which must stay.
                if self._current is None or QApplication.activeModalWidget() is None:
                    on_first(ReadingKey(photo, self.study.grader))
            elif not self._reload_soon.isActive():
                self._reload_soon.start()

        def work(progress: Progress) -> None:
            found = find_photos(paths)
            if not found:
                raise UserError(f"There are no photos in {', '.join(path.name for path in paths)}.")
            known = KnownPhotos(self.study)
            for index, path in enumerate(counted(found, progress)):
                self.jobs.post(partial(added, known.open(path), index == 0))

        self.jobs.start("Adding photos", work, lambda _: self.reload())

    def _summarize_later_photos(self) -> None:
        """An eye's later photos take their labels from the readings that are finished."""
        changed, self._finished_anew = self._finished_anew, set()
        if not changed:
            return
        patients = {entry.patient for key, entry in self.entries.items() if key.photo in changed}
        photos = {key.photo: entry.photo for key, entry in self.entries.items() if entry.patient in patients}
        for series in eye_series(photos.values()).values():
            for photo in list(dropwhile(lambda photo: photo.id not in changed, series))[1:]:
                entry = self.entries.get(ReadingKey(photo.id, self.study.grader))
                if entry and entry.state is State.NEW:
                    self.entries[entry.key], self._lacking = entry._replace(summary=None), True
        self._generation += 1
        self._propose_next()

    def _align_ahead(self) -> None:
        """Where the next photo may take its labels from the one in view."""
        entry = self.entries.get(self._current) if self._current else None
        if entry and entry.patient and not self.rules.unassisted and (key := self.next_unfinished(entry.key)):
            later = self.entries[key]
            if (
                later.state is State.NEW
                and [entry.photo, later.photo] in eye_series([entry.photo, later.photo]).values()
            ):
                work = partial(align_ahead, self.study, self.proposer.maker, entry.photo, key.photo)
                self.worker.submit(work, lambda _: None, lambda _: None)  # should it fail, opening aligns them

    def _propose_next(self) -> None:
        if self._proposing or not self._lacking:
            return
        keys = (self._current, *self.following(self._current), *self.entries)  # also those that a filter hides
        waiting = (self.entries[key] for key in keys if key in self.entries)
        entry = next((each for each in waiting if each.summary is None and not self.problem(each.key)), None)
        if entry is None:
            return
        photo, proposer, generation = entry.photo, self.proposer, self._generation

        def finished(outcome: Summary | str) -> None:
            self._proposing = False
            if proposer.maker == self.proposer.maker:
                if isinstance(outcome, str):
                    self._failures[photo.id] = outcome
                    self.entry_changed.emit()
                elif entry.state is not State.NEW:
                    if (listed := self.entries.get(entry.key)) and listed.summary is None:
                        self.update(listed.key, listed.state, outcome, listed.finished_in)
                elif generation == self._generation:
                    for key, each in self.entries.items():
                        if key.photo == photo.id and each.state is State.NEW:
                            self.update(key, State.NEW, outcome)
                self.proposed.emit(photo.id)
            self._propose_next()
            if self._incomplete and not self._proposing:
                self._incomplete = False
                self.completed.emit()

        def work() -> Summary:
            if entry.state is not State.NEW:
                return mend_summary(self.study, entry.key)
            summary = summarize_proposal(self.study, photo, proposer)
            trim_heap()
            return summary

        self._proposing = True
        self.worker.submit(work, finished, finished)
