"""The photo in view and the grader's review of it. Widgets read this and call it; they hold no data."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QObject, Signal

from avviewer.gui.background import Worker
from avviewer.gui.canvas.render import Overlay, Pyramid
from avviewer.gui.catalog import Catalog
from avviewer.measure.scale import Scale
from avviewer.measure.zone import Zone
from avviewer.photo.enhance import enhance
from avviewer.photo.field import find_field
from avviewer.photo.read import UnreadablePhotoError
from avviewer.study.database import StudyError
from avviewer.study.photos import PhotoId, PhotoRecord
from avviewer.study.readings import ReadingKey
from avviewer.study.study import Study
from avviewer.vessels.change import Change
from avviewer.vessels.edits import Edit
from avviewer.vessels.errors import UserError
from avviewer.vessels.reading import State
from avviewer.workflows.review import Review
from avviewer.workflows.worklist import load_photo, study_scale


@dataclass(frozen=True)
class _Loaded:
    picture: Pyramid | None
    problem: str
    review: Review | None
    overlay: Overlay | None


class Session(QObject):
    catalog_changed = Signal()
    photo_changed = Signal()  # another photo was chosen; it is not loaded yet
    loaded = Signal()  # its picture or its review has arrived
    edited = Signal()
    saved = Signal(bool)
    told = Signal(str)
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.catalog: Catalog | None = None
        self.photo: PhotoId | None = None
        self.picture: Pyramid | None = None
        self.enhanced: Pyramid | None = None
        self.review: Review | None = None
        self.overlay: Overlay | None = None
        self.problem = ""
        self._loader: Worker | None = None
        self._loading: Future[Any] | None = None
        self._generation = 0
        self._enhancing = False

    @property
    def record(self) -> PhotoRecord | None:
        return self.catalog.entries[self.photo].photo if self.catalog and self.photo is not None else None

    @property
    def scale(self) -> Scale:
        return study_scale(self.catalog.study, self.record) if self.catalog and self.record else Scale()

    @property
    def editable(self) -> bool:
        return self.review is not None and not self.review.state.finished

    def use_study(self, study: Study) -> None:
        try:
            catalog = Catalog(study, self)
        except UserError:
            study.close()
            raise
        self.close()
        self.catalog, self._loader = catalog, Worker(self, threads=2)
        catalog.proposed.connect(self._on_proposed)
        catalog.reloaded.connect(self._on_reloaded)
        catalog.jobs.failed.connect(self.failed)
        catalog.jobs.stopped.connect(self.told)
        self.catalog_changed.emit()

    def close(self) -> None:
        if self.catalog and self._loader:
            self.show(None)
            self._loader.close()
            self.catalog.close()
            self._loader.deleteLater()
            self.catalog.deleteLater()
        self.catalog = self._loader = None

    def show(self, photo: PhotoId | None) -> None:
        self.photo, self.problem, self._enhancing = photo, "", False
        self.picture = self.enhanced = self.review = self.overlay = None
        if self.catalog:
            self.catalog.focus_on(photo)
        self.photo_changed.emit()
        self._load()

    def step(self, direction: int) -> None:
        order = self.catalog.order if self.catalog else []
        row = order.index(self.photo) + direction if self.photo in order else 0
        if 0 <= row < len(order):
            self.show(order[row])

    def apply(self, edit: Edit) -> None:
        self._change(lambda review: review.apply(edit))

    def undo(self) -> None:
        self._change(Review.undo)

    def redo(self) -> None:
        self._change(Review.redo)

    def reopen(self) -> None:
        self._change(lambda review: review.set_state(State.IN_PROGRESS))

    def finish(self, state: State) -> None:
        """Finish this reading, and go on to the next photo that is not finished."""
        catalog = self.catalog
        if catalog is None or self.review is None:
            return
        rest = [key for key in catalog.following(self.photo) if key != self.photo]
        # Paging through with "Checked" must not demote a map that was accepted.
        if self.review.state is State.ACCEPTED or self._change(lambda review: review.set_state(state)):
            waiting = (key for key in rest if not catalog.entries[key].state.finished and not catalog.problem(key))
            if (following := next(waiting, None)) is None:
                self.told.emit("Every photo in the worklist is finished. File › Export writes the results.")
            else:
                self.show(following)

    def remove(self, photos: Sequence[PhotoId]) -> None:
        if catalog := self.catalog:
            rest = [key for key in catalog.following(self.photo) if key not in photos]
            catalog.study.photos.remove(photos)
            if self.photo in photos:
                self.show(rest[0] if rest else None)
            catalog.reload()

    def set_zone(self, zone: Zone) -> None:
        if self.catalog:
            self.catalog.study.set_setting("zone", zone)
        if self.review:
            self.review.measure_in(zone)
            self.edited.emit()

    def request_enhanced(self) -> None:
        if self.picture is None or self._loader is None or self._enhancing:
            return
        self._enhancing, rgb, picture = True, self.picture.rgb, self.picture

        def done(enhanced: Pyramid) -> None:
            if self.picture is picture:
                self.enhanced = enhanced
                self.loaded.emit()

        self._loader.submit(lambda: Pyramid(enhance(rgb, find_field(rgb))), done, self.told.emit)

    def _change(self, step: Callable[[Review], Change | None]) -> bool:
        review = self.review
        if review is None or self.catalog is None or self.overlay is None:
            return False
        before = (review.vessels, review.state)
        try:
            change = step(review)
        except StudyError as error:
            self.saved.emit(False)
            self.failed.emit(f"Your last change was not saved, and has been taken back. {error}")
            return False
        except UserError as error:
            self.told.emit(str(error))
            return False
        if change is not None:
            self.overlay.update(review.vessels, change)
        if before != (review.vessels, review.state):
            self.catalog.update(review.key.photo, review.state, review.summary)
            self.saved.emit(True)
            self.edited.emit()
        return True

    def _load(self) -> None:
        self._generation += 1
        if self._loading:
            self._loading.cancel()
        record, generation, known = self.record, self._generation, self.picture
        if record is None or self.catalog is None or self._loader is None:
            return
        study, maker = self.catalog.study, self.catalog.proposer.maker

        def work() -> _Loaded:
            picture, problem = known, ""
            try:
                picture = picture or Pyramid(load_photo(record))
            except UnreadablePhotoError as error:
                problem = str(error)
            review = Review.open(study, ReadingKey(record.id, study.grader), maker)
            if review and problem and review.state is State.NEW:
                review = None  # a proposal cannot be judged without its photo, but a reading is never hidden
            return _Loaded(picture, problem, review, Overlay(review.vessels) if review else None)

        def done(loaded: _Loaded) -> None:
            if generation == self._generation and self.catalog:
                self.picture, self.review, self.overlay = loaded.picture, loaded.review, loaded.overlay
                self.problem = loaded.problem or ("" if loaded.review else self.catalog.problem(record.id))
                self.loaded.emit()

        self._loading = self._loader.submit(work, done, lambda problem: done(_Loaded(known, problem, None, None)))

    def _on_proposed(self, photo: PhotoId) -> None:
        # A proposal in view is never swapped: the grader may be about to accept what they saw.
        if photo == self.photo and self.review is None:
            self._load()

    def _on_reloaded(self) -> None:
        if self.catalog and self.photo is not None and self.photo not in self.catalog.entries:
            self.show(None)
