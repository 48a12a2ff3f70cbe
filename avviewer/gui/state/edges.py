"""The Edges control: which vessels it works on, the width that is being tried, and the outlines behind that."""

from concurrent.futures import Future
from enum import StrEnum

from PySide6.QtCore import QObject, Signal

from avviewer.editing.edges import LEAST_PERCENT, MOST_PERCENT, ChooseOutline, Outlines
from avviewer.gui.state.messages import Messages
from avviewer.gui.state.session import Session
from avviewer.vessels.segment import Label, SegmentId
from avviewer.vessels.vessel_map import VesselMap

_KEY_STEP = 5  # percent


class Scope(StrEnum):
    MAP = "The whole map"
    ARTERIES = "The arteries"
    VEINS = "The veins"
    PICKED = "What I clicked"


class EdgeControl(QObject):
    """Until another edit comes, all widths are taken from the map as it was, so 100% brings that back exactly."""

    changed = Signal()
    tried = Signal()  # the overlay shows another width

    def __init__(self, session: Session, messages: Messages) -> None:
        super().__init__(session)
        self._session, self._messages = session, messages
        self.active = self.to_walls = False
        self.scope = Scope.MAP
        self.picked: frozenset[SegmentId] = frozenset()
        self.percent = self._shown = 100
        self.outlines: Outlines | None = None
        self._base: VesselMap | None = None
        self._preparing: Future[Outlines] | None = None
        self._generation = 0
        self._due = self._applying = False
        session.leaving.connect(self._keep_now)
        session.photo_changed.connect(self._on_photo_changed)
        session.loaded.connect(self._on_loaded)
        session.edited.connect(self._on_edited)

    @property
    def usable(self) -> bool:
        return self._base is not None

    @property
    def waiting(self) -> bool:
        return self._preparing is not None and self.outlines is None

    def set_active(self, active: bool) -> None:
        self._keep_now()
        self._end_trial()
        self.active = active
        self._start_over()
        self._prepare()

    def set_scope(self, scope: Scope) -> None:
        self._keep_now()
        self.scope = scope
        self._start_over()
        self._prepare()

    def pick(self, segments: frozenset[SegmentId]) -> None:
        """None of them stands for the whole map."""
        self._keep_now()
        self.picked = segments
        self.set_scope(Scope.PICKED if segments else Scope.MAP)

    def set_to_walls(self, to_walls: bool) -> None:
        self.to_walls, self.percent, self._due = to_walls, 100, True
        self._drop_outlines()
        self._prepare()

    def try_out(self, percent: int) -> None:
        self.percent = min(max(percent, LEAST_PERCENT), MOST_PERCENT)
        self._prepare()
        if self.outlines and (overlay := self._session.overlay) and self.percent != self._shown:
            for segment, pixels in self.outlines.between(*sorted((self._shown, self.percent))):
                overlay.try_out(segment, pixels, present=self.percent > self._shown)
            self._shown = self.percent
            self.tried.emit()
        self.changed.emit()

    def step(self, direction: int) -> None:
        if self.usable:
            self.try_out(self.percent + direction * _KEY_STEP)
            self.keep()

    def keep(self) -> None:
        """Make the width that is being tried an edit, as soon as the outlines are there."""
        self._due = self.outlines is None
        if self.outlines and (review := self._session.review):
            edit, self._shown, self._applying = ChooseOutline(self.outlines, self.percent), self.percent, True
            before = review.vessels
            try:
                self._session.apply(edit)
            finally:
                self._applying = False
            self._end_trial()
            if review.vessels is before and not edit.change(before).empty:  # it could not be saved
                self._start_over()

    def _keep_now(self) -> None:
        """A width that still waits for its outlines is not dropped when the grader goes on."""
        if self._due and (base := self._base):
            self._drop_outlines()
            self.outlines = Outlines(base, self._segments(base), self.to_walls)
            self.keep()

    def _start_over(self) -> None:
        """New outlines wait until they are wanted, since the tool may stay chosen through a run of other edits."""
        review = self._session.review
        self._base = review.vessels if review and self.active and self._session.editable else None
        self.percent, self._shown, self.to_walls, self._due = 100, 100, False, False
        self._drop_outlines()
        self.changed.emit()

    def _drop_outlines(self) -> None:
        self._end_trial()
        self.outlines, self._generation = None, self._generation + 1
        if self._preparing:
            self._preparing.cancel()
        self._preparing = None

    def _prepare(self) -> None:
        base, to_walls, generation = self._base, self.to_walls, self._generation

        def done(outlines: Outlines) -> None:
            if generation == self._generation:
                self.outlines = outlines
                if self._due:
                    self.keep()
                self.try_out(self.percent)

        if base and self._preparing is None and (catalog := self._session.catalog):
            keys = self._segments(base)
            self._preparing = catalog.jobs.submit(lambda: Outlines(base, keys, to_walls), done, self._messages.fail)
            self.changed.emit()

    def _segments(self, vessels: VesselMap) -> frozenset[SegmentId] | None:
        if label := {Scope.ARTERIES: Label.ARTERY, Scope.VEINS: Label.VEIN}.get(self.scope):
            return frozenset(key for key, each in vessels.segments.items() if each.label is label)
        return self.picked if self.scope is Scope.PICKED else None

    def _end_trial(self) -> None:
        if self.active and (overlay := self._session.overlay):
            overlay.end_trial()
            self.tried.emit()

    def _on_photo_changed(self) -> None:
        self.picked, self.scope = frozenset(), Scope.MAP
        self._start_over()

    def _on_loaded(self) -> None:
        if self.active and not self.usable:
            self._start_over()

    def _on_edited(self) -> None:
        if self.active and not self._applying:
            self._start_over()
