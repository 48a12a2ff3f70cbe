"""What the reviewer is looking at: a measured vessel, or the question that Check next asks."""

import numpy as np
from PySide6.QtCore import QObject, Signal

from avviewer.gui.state.messages import Messages
from avviewer.gui.state.session import Session
from avviewer.gui.widgets.marks import section_points
from avviewer.measure.check_next import Question, questions_for_avr, questions_for_map
from avviewer.measure.zone import Zone
from avviewer.measure.zone_vessels import Omission, ZoneVessel
from avviewer.vessels.edits import Exclude, Relabel
from avviewer.vessels.segment import Concern, Label, SegmentId


class Attention(QObject):
    changed = Signal()
    look_at = Signal(object)  # points of the photo, or None for all of it

    def __init__(self, session: Session, messages: Messages) -> None:
        super().__init__(session)
        self._session, self._messages = session, messages
        self._picked: SegmentId | None = None
        self._skipped: set[tuple[SegmentId, ...]] = set()
        self.question: Question | None = None
        self.whole_map = False
        self._warned_in: Zone | None = None
        session.photo_changed.connect(self.clear)
        session.edited.connect(self._drop_question)

    @property
    def vessel(self) -> ZoneVessel | None:
        vessels = self._session.review.calibers.vessels if self._session.review else []
        return next((vessel for vessel in vessels if self._picked in vessel.sections), None)

    @property
    def warned(self) -> bool:
        """Whether the grader has tried to finish, and has been shown that this AVR is still in doubt."""
        review = self._session.review
        return review is not None and review.calibers.zone is self._warned_in and review.in_doubt

    def warn(self) -> None:
        """Show the open question that matters most to the AVR."""
        if review := self._session.review:
            self._warned_in = review.calibers.zone
            self._skipped.clear()
            self._ask(questions_for_avr(review.vessels, review.calibers) if review.calibers.ratio else [])

    def clear(self) -> None:
        self._picked = self.question = self._warned_in = None
        self._skipped.clear()
        self.changed.emit()

    def set_whole_map(self, whole_map: bool) -> None:
        self.whole_map = whole_map
        self.clear()

    def pick(self, segment: SegmentId, zoom: bool = True) -> None:
        self._picked, self.question = segment, None
        if zoom and self._session.review and (vessel := self.vessel):
            self.look_at.emit(section_points(self._session.review.vessels, vessel))
        self.changed.emit()

    def toggle_excluded(self) -> None:
        if self._session.review and (vessel := self.vessel):
            # All of each segment goes, so that the vessel stays out when the disc is moved.
            segments = self._session.review.vessels.segments
            points = {key: frozenset(range(len(segments[key].shape.widths))) for key in vessel.sections}
            self._session.apply(Exclude(points, excluded=vessel.omission is not Omission.EXCLUDED))

    def ask_next(self) -> None:
        """Show the weightiest question. Asking again skips the one in view."""
        review = self._session.review
        if review is None:
            return
        if self.question:
            self._skipped.add(self.question.shown)
        vessels = review.vessels
        questions = questions_for_map(vessels) if self.whole_map else questions_for_avr(vessels, review.calibers)
        if all(question.shown in self._skipped for question in questions):
            self._skipped.clear()
        if not questions:
            self._messages.tell("Nothing is left to check on this photo.")
        self._ask(questions)

    def confirm(self) -> None:
        if question := self.question:
            self._answer(question.shown, question.label)

    def flip(self) -> None:
        if question := self.question:
            self._answer(question.flipped, question.label.opposite)

    def _ask(self, questions: list[Question]) -> None:
        questions = [question for question in questions if question.concern is Concern.LABEL]
        self.question = next((question for question in questions if question.shown not in self._skipped), None)
        self._picked = self.question.shown[0] if self.question else None
        if self.question and (review := self._session.review):
            segments = review.vessels.segments
            self.look_at.emit(np.concatenate([segments[key].shape.centerline for key in self.question.shown]))
        else:
            self.look_at.emit(None)
        self.changed.emit()

    def _answer(self, segments: tuple[SegmentId, ...], label: Label) -> None:
        self._session.apply(Relabel(dict.fromkeys(segments, label)))
        if self.question is None and (review := self._session.review):
            if review.calibers.settled and not self.whole_map:
                self.clear()
                self.look_at.emit(None)
            else:
                self.ask_next()

    def _drop_question(self) -> None:
        if self.question:
            self.question = None
            self.changed.emit()
