"""The photo in view and the grader's review of it. Widgets read this and call it; they hold no data."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from PySide6.QtCore import QObject, Signal

from avviewer.drawing.render import Overlay, Pyramid
from avviewer.gui.state.catalog import Catalog
from avviewer.gui.state.effort import Effort
from avviewer.gui.state.guides import Guides, Subject
from avviewer.gui.state.loading import Loaded, Loader
from avviewer.gui.state.messages import Messages
from avviewer.measure.calibers.zone import Zone
from avviewer.measure.scale import Scale
from avviewer.photo.field import Field
from avviewer.study.file.database import StudyError
from avviewer.study.photos import PhotoId, PhotoRecord
from avviewer.study.readings import ReadingKey
from avviewer.study.remarks import Remarks
from avviewer.study.study import Study
from avviewer.tracing.guide import Guide
from avviewer.vessels.change import Change
from avviewer.vessels.edits import Edit
from avviewer.vessels.errors import UserError
from avviewer.vessels.reading import State
from avviewer.workflows.review.review import Review
from avviewer.workflows.review.upkeep import erase
from avviewer.workflows.review.worklist import Entry, study_scale
from avviewer.workflows.rules.earlier import EarlierReadings
from avviewer.workflows.rules.masking import Masking


class Session(QObject):
    catalog_changed = Signal()
    leaving = Signal()  # the reading in view is about to be finished or put away: the last moment for an edit
    photo_changed = Signal()  # another photo was chosen; it is not loaded yet
    loaded = Signal()  # its picture or its review has arrived
    guided = Signal()  # a better guide for tracing has arrived
    edited = Signal()
    stepped = Signal(object, bool)  # the Change that has just been made, and whether by an undo
    saved = Signal(bool)
    finished = Signal(str)  # a reading's new state

    def __init__(self, parent: QObject, messages: Messages) -> None:
        super().__init__(parent)
        self._messages = messages
        self.catalog: Catalog | None = None
        self.key: ReadingKey | None = None
        self.effort = Effort(Remarks())
        self.picture: Pyramid | None = None
        self.enhanced: Pyramid | None = None
        self.review: Review | None = None
        self.overlay: Overlay | None = None
        self.problem = ""
        self.loader: Loader | None = None
        self.guides: Guides | None = None
        self._enhancing = False
        self._maker = ""  # of the proposal in view
        messages.masking = lambda: self.catalog.masking if self.catalog else Masking()

    @property
    def entry(self) -> Entry | None:
        return self.catalog.entries.get(self.key) if self.catalog and self.key else None

    @property
    def record(self) -> PhotoRecord | None:
        return self.entry.photo if self.entry else None

    @property
    def given_eye(self) -> str:
        """As a table, a DICOM file or the user gave it. A round with repeats hides that."""
        return self.record.eye if self.catalog and self.record and not self.catalog.rules.coded else ""

    @property
    def scale(self) -> Scale:
        scale = study_scale(self.catalog.study, self.record) if self.catalog and self.record else Scale()
        return scale.on(self.review.vessels) if self.review else scale

    @property
    def editable(self) -> bool:
        return self.review is not None and not self.review.state.finished

    def use_study(self, study: Study) -> Catalog:
        catalog = Catalog(study, self, self._messages)
        self.close()
        self.catalog, self.loader = catalog, Loader(self, catalog)
        self.guides = Guides(self, catalog.worker)
        self.guides.started.connect(self.loader.make_room)
        self.guides.arrived.connect(self.guided)
        catalog.proposed.connect(self._on_proposed)
        catalog.reloaded.connect(self._on_reloaded)
        self.catalog_changed.emit()
        return catalog

    def close(self) -> None:
        if self.catalog and self.loader and self.guides:
            if self.key:
                with suppress(StudyError):
                    self.catalog.study.settings.set_last_shown(self.key)
            self.show(None)
            self.loader.close()
            self.guides.close()
            self.catalog.close()
            self.guides.deleteLater()
            self.loader.deleteLater()
            self.catalog.deleteLater()
        self.catalog = self.loader = self.guides = None

    def show(self, key: ReadingKey | None) -> None:
        if self.entry:
            self.leaving.emit()
        self.save_effort()
        self.key, self.problem, self._enhancing = key, "", False
        self.picture = self.enhanced = self.review = self.overlay = None
        if self.catalog and self.guides:
            self.guides.forget()
            self.catalog.focus_on(key)
        self.photo_changed.emit()
        self._load()

    def start_over(self, *, at: ReadingKey | None = None) -> None:
        """Read the study anew, and show `at`, or else its first unfinished photo.

        A photo that the grader has opened meanwhile stays: their next key or answer is meant for it.
        """
        if catalog := self.catalog:
            if stale := self.review is None or self.review.outdated:
                self.review = None  # or its remarks would be saved over the newer ones
            catalog.reload_proposer()
            if self.key is None:
                self.show(at or catalog.next_unfinished(None) or next(iter(catalog.order), None))
            elif stale:
                self.show(self.key)

    def still_shows(self, review: Review) -> bool:
        """Ask after a dialog about `review`, since background work goes on behind it. Tells the user if not."""
        if review is not self.review:
            self._messages.fail("The photo in view changed while you were answering, so your answer was not stored.")
        return review is self.review

    def resume(self) -> None:
        """Show the photo at which this grader closed the study, or else the first unfinished one."""
        if catalog := self.catalog:
            last = catalog.study.settings.last_shown(catalog.study.grader)
            self.show(
                last if last in catalog.entries else catalog.next_unfinished(None) or next(iter(catalog.order), None)
            )

    def step(self, direction: int) -> None:
        order = self.catalog.order if self.catalog else []
        row = order.index(self.key) + direction if self.key in order else 0
        if 0 <= row < len(order):
            self.show(order[row])

    def save_effort(self) -> None:
        if self.effort.active and self.review:
            # Should this fail, the next edit fails too, and says why.
            with suppress(StudyError):
                self.review.remark(self.effort.added_to(self.review.remarks))

    def set_note(self, note: str) -> None:
        self._change(lambda review: review.remark(review.remarks._replace(note=note)))

    def apply(self, edit: Edit) -> None:
        self._change(lambda review: review.apply(edit))

    def amend(self, edit: Edit) -> None:
        """Also in a finished reading, which is then finished again as it was, if that was in the zone shown."""
        if self.review and not edit.change(self.review.vessels).empty:
            state, shown = self.review.state, self.review.state_as_shown
            if state.finished:
                self.reopen()
            self.apply(edit)
            if state.finished and shown == state:
                self._change(lambda review: review.set_state(state))

    def undo(self) -> None:
        self._change(Review.undo)

    def redo(self) -> None:
        self._change(Review.redo)

    def reopen(self) -> None:
        self._change(lambda review: review.set_state(State.IN_PROGRESS))

    def finish(self, state: State, reason: str = "") -> None:
        """Finish this reading, and go on to the next photo that is not finished. `reason` is why it is ungradable."""
        catalog = self.catalog
        if catalog is None or self.review is None:
            return
        self.leaving.emit()
        self.effort.tick()
        # Paging through with "Checked" must not undo an earlier verdict.
        stands = self.review.state.finished and state is State.CHECKED
        if stands or self._change(
            lambda review: review.mark_ungradable(reason) if state is State.UNGRADABLE else review.set_state(state)
        ):
            if not stands:
                self.finished.emit(state)
            if (following := catalog.next_unfinished(self.key)) is None:
                self.save_effort()
                self._messages.tell(catalog.when_finished)
            else:
                self.show(following)

    def remove(self, photos: Sequence[PhotoId]) -> None:
        if catalog := self.catalog:
            rest = [key for key in catalog.following(self.key) if key.photo not in photos]
            try:
                erase(catalog.study, photos)
            finally:
                if self.key and self.key.photo in photos:
                    self.show(rest[0] if rest else None)
                catalog.reload()

    def set_zone(self, zone: Zone) -> None:
        if self.catalog:
            self.catalog.study.settings.zone = zone
        if self.review:
            self.review.measure_in(zone)
            self.edited.emit()

    def reload_details(self) -> None:
        """After photos' scales or patients have been changed in the study."""
        if self.catalog:
            self.catalog.reload()
            self.edited.emit()

    def request_enhanced(self) -> None:
        if self.picture is None or self.loader is None or self._enhancing:
            return
        self._enhancing, picture = True, self.picture
        field = Field(self.review.vessels.field_outline) if self.review else None

        def done(enhanced: Pyramid) -> None:
            if self.picture is picture:
                self.enhanced = enhanced
                self.loaded.emit()

        self.loader.enhance(picture, field, done, self._messages.tell)

    def guide(self, wait: bool = False) -> Guide | None:
        """What the Pen follows, as far as it is made. The first call for a photo sets about making it."""
        if not (self.catalog and self.guides and self.picture and self.review and self.editable):
            return None
        subject = Subject(self.picture, self.catalog.proposer.model, self.catalog.rules.assistance)
        self.guides.prepare(subject, Field(self.review.vessels.field_outline))
        return self.guides.best(wait)

    def _change(self, step: Callable[[Review], Change | None]) -> bool:
        review = self.review
        if review is None or self.catalog is None or self.overlay is None:
            return False
        before = (review.vessels, review.state)
        try:
            change = step(review)
        except StudyError as error:
            self.saved.emit(False)
            self._messages.fail(f"Your last change was not saved, and has been taken back. {error}")
            return False
        except UserError as error:
            self._messages.tell(str(error))
            return False
        if change is not None:
            self.effort.tick()
            self.overlay.update(review.vessels, change)
        if before != (review.vessels, review.state):
            self.catalog.update(review.key, review.state, review.last_saved, review.finished_in)
            self.saved.emit(True)
            self.edited.emit()
        if change is not None:
            self.stepped.emit(change, step is Review.undo)
        return True

    def _load(self) -> None:
        if self.catalog and self.loader and self.key and self.record:
            self._maker = self.catalog.proposer.maker
            self.loader.load(self.key, self.record, self.picture, self._on_loaded)
        elif self.loader:
            self.loader.cancel()

    def _on_loaded(self, loaded: Loaded) -> None:
        if self.catalog and self.key:
            self.picture, self.review, self.overlay = loaded.picture, loaded.review, loaded.overlay
            self.problem = loaded.problem or ("" if loaded.review else self.catalog.problem(self.key))
            self.problem = self.problem and self.catalog.masking.text(self.problem)
            self.effort = Effort(loaded.review.remarks if loaded.review else Remarks())
            self.loaded.emit()

    def _on_proposed(self, photo: PhotoId) -> None:
        # A proposal in view is never swapped: the grader may be about to accept what they saw.
        if self.key and photo == self.key.photo and self.review is None:
            self._load()

    def _on_reloaded(self) -> None:
        if self.key and self.entry is None:
            self.show(None)
        elif (catalog := self.catalog) and (entry := self.entry) and self.review and self.review.state is State.NEW:
            # Another patient, eye, visit or round gives the proposal in view other earlier readings, or none.
            earlier = EarlierReadings(catalog.study, self._maker, entry.patient)
            if earlier.version(entry.photo.id) != self.review.earlier_version:
                self.show(self.key)
