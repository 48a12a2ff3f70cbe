"""What the reviewer is looking at: a measured vessel, or the question that Check next asks."""

from collections.abc import Hashable

import numpy as np
from PySide6.QtCore import QObject, Signal

from avviewer.editing.snapping import Measured
from avviewer.editing.zone.answers import Answer, Reply, answers_to
from avviewer.editing.zone.steering import distances_from
from avviewer.gui.state.messages import Messages
from avviewer.gui.state.session import Session
from avviewer.gui.widgets.painting.marks import section_points
from avviewer.measure.calibers.avr import Calibers
from avviewer.measure.calibers.check_next import Question
from avviewer.measure.calibers.zone import Zone
from avviewer.measure.calibers.zone_vessels import ZoneVessel
from avviewer.vessels.arrays import Floats
from avviewer.vessels.change import Change
from avviewer.vessels.vessel_map import VesselMap
from avviewer.workflows.review.disputes import disputes, questions
from avviewer.workflows.review.map_check import Item, Topic, items_of
from avviewer.workflows.review.open_points import cannot_be_settled, left_out, misses_zone, vouched_by

_DARK = 90  # of 255, in the brightest channel; a judgment
_SAME_POINT_PX = 0.01
_LEAST_AROUND_ITEM_PX = 50  # in a small photo, a faint vessel dissolves if it is enlarged further


class Attention(QObject):
    changed = Signal()
    look_at = Signal(object)  # points of the photo, or None for all of it
    pointing_wanted = Signal(object, object)  # the Reply that the grader has yet to point for, and its Question

    def __init__(self, session: Session, messages: Messages) -> None:
        super().__init__(session)
        self._session, self._messages = session, messages
        self._picked: Floats | None = None  # a point of its centerline, which outlasts a split or a merge
        self._found: tuple[Calibers, ZoneVessel | None] | None = None
        self._skipped: set[Hashable] = set()
        self._row = 0  # in the whole map's list, of the last question
        self._warned_in: Zone | None = None
        self._surveying = self._asked = False
        self.question: Question | None = None
        self.pointing_for: Reply | None = None
        self.whole_map = False  # the job is Draw
        # Of what the last edit drew or confirmed: the vessel if it does not count, and whether it misses the zone.
        self.left_out: ZoneVessel | None = None
        self.misses_zone = False
        session.photo_changed.connect(self.clear)
        session.edited.connect(self._on_edited)
        session.stepped.connect(self._on_stepped)

    @property
    def vessel(self) -> ZoneVessel | None:
        """The picked vessel, as it is now."""
        review, picked = self._session.review, self._picked
        if review is None or picked is None:
            return None
        if self._found is None or self._found[0] is not review.calibers:
            holding = (
                each
                for each in review.calibers.vessels
                if distances_from(each, review.vessels, picked).min() < _SAME_POINT_PX
            )
            self._found = (review.calibers, next(holding, None))
        return self._found[1]

    @property
    def scrutinizing(self) -> bool:
        return bool(self.question or self.vessel or self._surveying)

    @property
    def in_the_dark(self) -> bool:
        """Whether the photo is dark along the vessel in question."""
        question, review, picture = self.question, self._session.review, self._session.picture
        if not (question and (question.shown or question.offered) and review and picture):
            return False
        x, y = np.rint(question.points(review.vessels)).astype(int).clip(0, np.array(picture.rgb.shape[1::-1]) - 1).T
        return bool(np.median(picture.rgb[y, x].max(1)) < _DARK)

    @property
    def answers(self) -> list[Answer]:
        if isinstance(self.question, Item):
            return list(self.question.answers)
        review = self._session.review
        return answers_to(self.question, review.vessels) if self.question and review else []

    @property
    def on_map(self) -> bool:
        """Whether the work is a gold standard, in which the whole map matters and not just the AVR."""
        catalog = self._session.catalog
        return self.whole_map or bool(catalog and catalog.rules.in_round)

    @property
    def items(self) -> list[Question]:
        """All that the whole map's check has yet to settle, with what was skipped. Disputes come first."""
        review = self._session.review
        if review is None or review.unassisted or review.state.finished:
            return []
        first = disputes(review)
        asked = {key for question in first for key in question.shown}
        return [*first, *(each for each in items_of(review.vessels) if asked.isdisjoint(each.shown))]

    @property
    def warned(self) -> bool:
        """Whether the grader has been shown that this AVR is still in doubt, on trying to finish or for good."""
        if (review := self._session.review) is None:
            return False
        return (review.calibers.zone is self._warned_in and review.in_doubt) or cannot_be_settled(review.calibers)

    @property
    def has_unseen_dispute(self) -> bool:
        """Whether two visits disagree on a wide vessel, and Check next, which asks that first, was not used."""
        return not self._asked and (review := self._session.review) is not None and bool(disputes(review))

    def warn(self) -> None:
        """Show the open question that matters most to the AVR."""
        if review := self._session.review:
            self._warned_in = review.calibers.zone
            self._skipped.clear()
            self._ask(questions(review) if review.calibers.ratio else [])

    def clear(self) -> None:
        self._picked = self.question = self._warned_in = self.pointing_for = self.left_out = None
        self._surveying = self._asked = self.misses_zone = False
        self._skipped.clear()
        self._row = 0
        self.changed.emit()

    def set_whole_map(self, whole_map: bool) -> None:
        if whole_map != self.whole_map:
            self.whole_map = whole_map
            self.clear()

    def pick(self, vessel: ZoneVessel, zoom: bool = True) -> None:
        self.question = self.pointing_for = self.left_out = None
        self._hold(vessel)
        if zoom and (review := self._session.review):
            self.look_at.emit(section_points(review.vessels, vessel))
        self.changed.emit()

    def survey(self) -> None:
        """Fill the view with the zone, so that all cross-sections can be checked at a glance."""
        if (review := self._session.review) and (disc := review.vessels.disc):
            self._picked, self.question, self._surveying = None, None, True
            self.look_at.emit((disc.x, disc.y) + np.array([[-1], [1]]) * review.calibers.zone.radii(disc)[1])
            self.changed.emit()

    def ask_next(self) -> None:
        """Show the weightiest question. Asking again skips the one in view."""
        review = self._session.review
        if review is None:
            return
        if self.question:
            self._skipped.add(self.question.identity)
        found = self._items_ahead() if self.whole_map else questions(review)
        # The list comes to an end before it goes through what was skipped.
        if all(each.identity in self._skipped for each in found) and not (self.whole_map and self.question):
            self._skipped.clear()
        if not found:
            self._messages.tell("Nothing is left to check on this photo.")
        self._ask(found)

    def ask(self, question: Question) -> None:
        self._skipped.discard(question.identity)
        self._ask([question])

    def offered(self, kind: Reply) -> Answer | None:
        return next((each for each in self.answers if each.kind is kind), None)

    def give(self, answer: Answer | None) -> None:
        """The next question follows, for as long as one is worth asking."""
        if answer is None:
            return
        if answer.edit is None:
            asked, self.question, self.pointing_for = self.question, None, answer.kind
            self.pointing_wanted.emit(answer.kind, asked)
            self.changed.emit()
            return
        picture, adds = self._session.picture, self.question and self.question.offered
        self._session.apply(Measured(answer.edit, picture.rgb) if picture and adds else answer.edit)
        if self.question is None and (review := self._session.review):
            disputed = any(each.identity not in self._skipped for each in disputes(review))
            if self.whole_map:
                self._ask(self._items_ahead())
            elif not disputed and (review.calibers.settled or cannot_be_settled(review.calibers)):
                self._ask([])
            else:
                self.ask_next()

    def _items_ahead(self) -> list[Question]:
        """From the row that was asked last, and then from the top. The trees stay last, unless one was asked."""
        items = self.items
        trees = sum(isinstance(each, Item) and each.topic is Topic.TREE for each in items)
        stop = len(items) - trees if self._row <= len(items) - trees else len(items)
        return [*items[self._row : stop], *items[: self._row], *items[stop:]]

    def _hold(self, vessel: ZoneVessel | None) -> None:
        self._picked = self._found = None
        if vessel and (review := self._session.review):
            points = section_points(review.vessels, vessel)
            self._picked, self._found = points[len(points) // 2], (review.calibers, vessel)

    def _ask(self, found: list[Question]) -> None:
        self.question = next((each for each in found if each.identity not in self._skipped), None)
        rows = [each.identity for each in self.items] if self.whole_map else []
        self._row = rows.index(self.question.identity) if self.question and self.question.identity in rows else 0
        self._asked |= self.question is not None
        self._hold(self.question.vessel if self.question else None)
        self.pointing_for, self._surveying = None, False
        review = self._session.review
        points = _to_be_seen(self.question, review.vessels) if self.question and review else None
        self.look_at.emit(points)
        self.changed.emit()

    def _on_edited(self) -> None:
        if self.question or self.pointing_for or self.left_out or self.misses_zone:
            self.question = self.pointing_for = self.left_out = None
            self.misses_zone = False
            self.changed.emit()

    def _on_stepped(self, change: Change, undone: bool) -> None:
        # For the whole map, what counts for the AVR is beside the point.
        if (review := self._session.review) and not (undone or self.whole_map) and (segments := vouched_by(change)):
            self.left_out = left_out(review.calibers, segments)
            self.misses_zone = misses_zone(review.vessels, review.calibers, segments)
            if self.left_out or self.misses_zone:
                self.changed.emit()


def _to_be_seen(question: Question, vessels: VesselMap) -> Floats:
    """The vessel, or the disc. Where the trouble is at one spot, that lies in the middle."""
    if question.vessel:
        points = section_points(vessels, question.vessel)
    elif question.shown or question.offered:
        points = question.points(vessels)
    else:
        assert vessels.disc is not None
        points = np.array([[vessels.disc.x, vessels.disc.y]]) + vessels.disc.diameter
    if isinstance(question, Item):
        middle = points.mean(0) if question.place is None else question.place
        return np.concatenate([points, middle + np.array([[-1], [1]]) * _LEAST_AROUND_ITEM_PX])
    return points if question.place is None else np.concatenate([points, 2 * question.place - points])
