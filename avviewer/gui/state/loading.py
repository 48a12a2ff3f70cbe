"""Photos and their reviews, read on other threads. The photo that is likely to come next is read ahead."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

from PySide6.QtCore import QObject, QTimer

from avviewer.drawing.render import Overlay, Pyramid
from avviewer.gui.state.background import Worker
from avviewer.gui.state.catalog import Catalog
from avviewer.measure.calibers.avr import measure_calibers
from avviewer.photo.enhance import enhance
from avviewer.photo.field import Field, find_field
from avviewer.photo.read import UnreadablePhotoError, hash_if_readable
from avviewer.study.codec import Encoded, decode_map
from avviewer.study.photos import PhotoRecord
from avviewer.study.readings import ReadingKey
from avviewer.study.study import Study
from avviewer.vessels.reading import State
from avviewer.vessels.vessel_map import VesselMap
from avviewer.workflows.review.review import Review
from avviewer.workflows.review.worklist import load_photo

_AHEAD_AFTER_MS = 200  # by then the photo in view has been drawn, and paging through the list reads nothing ahead


@dataclass(frozen=True)
class Loaded:
    picture: Pyramid | None
    problem: str
    review: Review | None = None
    overlay: Overlay | None = None


@dataclass(frozen=True)
class _Prepared:
    """Only what follows from a file's bytes and from a proposal's, each filed under what it was made of.

    The review itself is opened from the study when the photo is shown, so nothing that happens meanwhile outdates it.
    """

    record: PhotoRecord | None = None
    picture: Pyramid | None = None
    maps: dict[Encoded, VesselMap] = field(default_factory=dict)
    overlays: dict[VesselMap, Overlay] = field(default_factory=dict)

    def picture_of(self, record: PhotoRecord) -> Pyramid:
        """Raises UnreadablePhotoError unless the file is still the one that was added."""
        own = self.record
        same = own is not None and (own.hash, own.size, own.problem) == (record.hash, record.size, record.problem)
        if self.picture and same and hash_if_readable(record.path) == record.hash:
            return self.picture
        return Pyramid(load_photo(record))


class Loader(QObject):
    """Of several loads, only the last is delivered."""

    def __init__(self, parent: QObject, catalog: Catalog) -> None:
        super().__init__(parent)
        self._catalog = catalog
        self._worker = Worker(self, threads=2)
        self._key: ReadingKey | None = None
        self._loading: Future[Any] | None = None
        self._generation = 0
        self._ahead: Future[_Prepared] | None = None
        self._ahead_of: tuple[ReadingKey, str, bool] | None = None  # with the maker, and whether it was proposed yet
        self._ahead_soon = QTimer(self, singleShot=True, interval=_AHEAD_AFTER_MS)
        self._ahead_soon.timeout.connect(self._read_ahead)
        catalog.proposed.connect(self._plan_ahead)
        catalog.reloaded.connect(self._plan_ahead)

    @property
    def ready(self) -> ReadingKey | None:
        """The entry that has been read ahead, with its proposal."""
        key, _, proposed = self._ahead_of or (None, "", False)
        return key if proposed and self._ahead and self._ahead.done() else None

    def load(self, key: ReadingKey, record: PhotoRecord, known: Pyramid | None, done: Callable[[Loaded], None]) -> None:
        """`known` is the photo's picture, if only its review is missing."""
        self.cancel()
        study, maker, generation = self._catalog.study, self._catalog.proposer.maker, self._generation
        ahead = self._take_ahead(key)

        def deliver(loaded: Loaded) -> None:
            if generation == self._generation:
                self._key, self._loading = key, None
                done(loaded)
                self._plan_ahead()

        self._loading = self._worker.submit(
            lambda: _load(study, key, record, maker, known, _awaited(ahead)),
            deliver,
            lambda problem: deliver(Loaded(known, problem)),
        )

    def cancel(self) -> None:
        self._generation += 1
        self._ahead_soon.stop()
        if self._loading:
            self._loading.cancel()
        self._key = self._loading = None

    def enhance(
        self, picture: Pyramid, known: Field | None, done: Callable[[Pyramid], None], failed: Callable[[str], None]
    ) -> None:
        self._worker.submit(lambda: Pyramid(enhance(picture.rgb, known or find_field(picture.rgb))), done, failed)

    def make_room(self) -> None:
        """Drop what was read ahead, and read it again after the work that is now waiting on the catalog's worker."""
        self._take_ahead(None)
        self._plan_ahead()

    def close(self) -> None:
        self.cancel()
        self._take_ahead(None)
        self._worker.close()

    def _plan_ahead(self) -> None:
        if self._key and not self._ahead_soon.isActive():
            self._ahead_soon.start()

    def _read_ahead(self) -> None:
        catalog = self._catalog
        if (key := catalog.next_unfinished(self._key)) is None:
            self._take_ahead(None)
            return
        entry, maker = catalog.entries[key], catalog.proposer.maker
        if (wanted := (key, maker, entry.summary is not None)) != self._ahead_of:
            earlier = self._take_ahead(key)
            # Should it fail, opening the photo fails too, and says why.
            self._ahead = catalog.worker.submit(
                lambda: _prepare(catalog.study, key, entry.photo, maker, _awaited(earlier)),
                lambda _: None,
                lambda _: None,
            )
            self._ahead_of = wanted

    def _take_ahead(self, key: ReadingKey | None) -> Future[_Prepared] | None:
        """What was read ahead, if it is of this entry. Either way it is no longer kept: an overlay serves only once."""
        ahead, wanted = self._ahead, self._ahead_of
        self._ahead = self._ahead_of = None
        return ahead if ahead and not ahead.cancel() and wanted and wanted[0] == key else None


def _awaited(ahead: Future[_Prepared] | None) -> _Prepared:
    return ahead.result() if ahead and ahead.exception() is None else _Prepared()


def _prepare(study: Study, key: ReadingKey, record: PhotoRecord, maker: str, earlier: _Prepared) -> _Prepared:
    picture = earlier.picture_of(record)
    if study.readings.find(key) or (proposal := study.photos.proposal(key.photo, maker)) is None:
        return _Prepared(record, picture)
    vessels = decode_map(proposal)
    measure_calibers(vessels, study.settings.zone)  # it remembers each vessel's course and widths
    return _Prepared(record, picture, {proposal: vessels}, {vessels: Overlay(vessels)})


def _load(
    study: Study, key: ReadingKey, record: PhotoRecord, maker: str, picture: Pyramid | None, prepared: _Prepared
) -> Loaded:
    problem = ""
    try:
        picture = picture or prepared.picture_of(record)
    except UnreadablePhotoError as error:
        problem = str(error)
    review = Review.open(study, key, maker, prepared.maps)
    # A proposal cannot be judged without its photo, but a reading is never hidden.
    if review is None or (problem and review.state is State.NEW):
        return Loaded(picture, problem)
    return Loaded(picture, problem, review, prepared.overlays.get(review.vessels) or Overlay(review.vessels))
