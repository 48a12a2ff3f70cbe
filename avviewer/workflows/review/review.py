"""One grader's work on one photo."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime

from avviewer.editing.kept_ties import with_ties_kept
from avviewer.measure.calibers.avr import Calibers, measure_calibers
from avviewer.measure.calibers.zone import Zone
from avviewer.measure.calibers.zone_vessels import ZoneVessel
from avviewer.study.codec import Encoded, decode_map, encode_map
from avviewer.study.facts import Fact
from avviewer.study.photos import Summary
from avviewer.study.readings import FIRST, AvrAtReview, History, ReadingId, ReadingKey
from avviewer.study.remarks import Remarks
from avviewer.study.study import Study
from avviewer.vessels.change import Change
from avviewer.vessels.edits import Edit
from avviewer.vessels.errors import UserError
from avviewer.vessels.reading import State, as_judged, state_in_zone
from avviewer.vessels.vessel_map import VesselMap
from avviewer.workflows.migration.misread import migrated_history, why_unmeasurable
from avviewer.workflows.rules.earlier import Earlier, EarlierReadings, began_with, set_began_with
from avviewer.workflows.rules.grading import study_rules
from avviewer.workflows.rules.round_models import freeze_proposal

_FINISHED_AT = Fact("finished at", "")  # the local date and time


class FinishedError(UserError):
    pass


def summarize(vessels: VesselMap, calibers: Calibers | None = None) -> Summary:
    """Always in zone B, so that choosing another zone outdates nothing that is stored."""
    if calibers is None or calibers.zone is not Zone.B:
        calibers = measure_calibers(vessels)
    segments = vessels.segments.values()
    doubt = sum(each.doubt * each.shape.length for each in segments) / (
        sum(each.shape.length for each in segments) or 1
    )
    return Summary(calibers.ratio.avr if calibers.ratio else None, calibers.risk, doubt, bool(vessels.flaw))


class Review:
    """Every step is stored before it takes effect here: one that fails to be saved has not happened."""

    def __init__(self, study: Study, key: ReadingKey, origin: ReadingId | Encoded, state: State, history: History):
        self._study = study
        self._origin = origin  # the stored reading, or the proposal that the first step will copy
        self._history = history
        self.key = key
        self.state = state
        self.vessels = as_judged(history.vessels, state)
        self.last_saved = Summary()  # as stored with the latest step, so not to be shown in an unassisted round
        self.finished_in = record.zone if (record := study.readings.find(key)) else Zone.B
        self.unassisted = study_rules(study).unassisted
        self.unmeasurable = why_unmeasurable(study, key.photo)
        self.remarks = study.notebook.remarks(key)
        self._named: dict[str, ZoneVessel] = {}  # since it was opened; a finished reading is named as it is exported
        self.calibers = self._measure(self.vessels, study.settings.zone)
        self.earlier: Earlier | None = None  # what its proposal took from an earlier reading of the eye
        self.earlier_name = ""
        self.earlier_version = ""  # of the readings that a fresh one could take from

    @classmethod
    def open(
        cls, study: Study, key: ReadingKey, maker: str, decoded: Mapping[Encoded, VesselMap] | None = None
    ) -> "Review | None":
        """The grader's reading, or else a fresh one on the proposal. None while there is neither.

        A proposal that is in `decoded` need not be decoded again.
        """
        if (record := study.readings.find(key)) and (stored := migrated_history(study, record)):
            review = cls(study, key, record.id, *stored)
            review._set_earlier(began_with(study, record.id))
            return review
        if (proposal := study.photos.proposal(key.photo, maker)) is None:
            return None
        proposed, photo = (decoded or {}).get(proposal) or decode_map(proposal), study.photos.get(key.photo)
        sources = EarlierReadings(study, maker, photo.patient if photo and key.round == FIRST else "")
        earlier = sources.find(key.photo, proposed)
        vessels = earlier.carried.applied_to(proposed) if earlier else study_rules(study).starting_map(proposed)
        review = cls(study, key, proposal if vessels is proposed else encode_map(vessels), State.NEW, History(vessels))
        review._set_earlier(earlier)
        review.earlier_version = sources.version(key.photo)
        return review

    @property
    def state_as_shown(self) -> str:
        """The state, to stand beside `calibers`."""
        return state_in_zone(self.state, self.finished_in, self.calibers.zone)

    @property
    def avr_at_review(self) -> AvrAtReview | None:
        return self._study.readings.avr_at_review(self.key) if self.state.finished and not self.unassisted else None

    @property
    def finished_at(self) -> str:
        """Empty for a reading that was imported, or finished with an earlier version."""
        return "" if isinstance(self._origin, Encoded) else self._study.reading_facts.get(self._origin, _FINISHED_AT)

    @property
    def measurable(self) -> bool:
        return not (self.state is State.UNGRADABLE or self.unmeasurable or self.vessels.flaw)

    @property
    def shows_measures(self) -> bool:
        return self.measurable and not self.unassisted

    @property
    def in_doubt(self) -> bool:
        """Whether what is still open may well move the AVR that is shown, or labels are missing for one."""
        calibers = measure_calibers(self.vessels, self.calibers.zone) if self.unassisted else self.calibers
        if calibers.ratio is None:
            return bool(calibers.unlabeled)
        return not (self.unassisted or calibers.settled)

    @property
    def outdated(self) -> bool:
        """Whether a merge, an import or an adjudication has changed what is stored since this was opened."""
        record = self._study.readings.find(self.key)
        own = None if isinstance(self._origin, Encoded) else self._origin
        return (record.id if record else None) != own or self._study.notebook.remarks(self.key) != self.remarks

    @property
    def next_undo(self) -> Change | None:
        return self._history.changes[self._history.position - 1] if self._history.position else None

    @property
    def next_redo(self) -> Change | None:
        return next(iter(self._history.changes[self._history.position :]), None)

    def apply(self, edit: Edit) -> Change | None:
        """Returns what changed, or None if the edit changes nothing."""
        change = with_ties_kept(edit.change(self.vessels), self.vessels)
        if change.empty:
            return None
        done = self._history.changes[: self._history.position]
        return self._step(change, History(self.vessels, (*done, change), len(done) + 1), new=True)

    def undo(self) -> Change | None:
        change = self.next_undo
        return change and self._step(change.inverse(), replace(self._history, position=self._history.position - 1))

    def redo(self) -> Change | None:
        change = self.next_redo
        return change and self._step(change, replace(self._history, position=self._history.position + 1))

    def set_state(self, state: State) -> None:
        """Finish the reading, or reopen it as in progress."""
        vessels, self._named = as_judged(self._history.vessels, state), {}
        self._store(state, self._history, self._measure(vessels, self.calibers.zone, state))

    def mark_ungradable(self, reason: str) -> None:
        remarks = self.remarks._replace(reason=reason)
        with self._study.database.transaction():
            self._study.notebook.set_remarks(self.key, remarks)
            self.set_state(State.UNGRADABLE)
        self.remarks = remarks

    def measure_in(self, zone: Zone) -> None:
        self._named = {}
        self.calibers = self._measure(self.vessels, zone)

    def remark(self, remarks: Remarks) -> None:
        """A note makes a reading of a proposal. Time spent and parts seen do not."""
        with self._study.database.transaction():
            self._study.notebook.set_remarks(self.key, remarks)
            if remarks.note and self.state is State.NEW:
                self.set_state(State.IN_PROGRESS)
        self.remarks = remarks

    def _set_earlier(self, earlier: Earlier | None) -> None:
        """In a round with repeats, even to mention an earlier visit would tell the two readings of a photo apart."""
        if earlier and not study_rules(self._study).coded:
            photo = self._study.photos.get(earlier.photo)
            self.earlier, self.earlier_name = earlier, (photo.when.title or photo.name) if photo else "an earlier photo"

    def _measure(self, vessels: VesselMap, zone: Zone, state: State | None = None) -> Calibers:
        if (state or self.state) is State.UNGRADABLE:
            return Calibers(zone, reason="The photo is ungradable.")
        if self.unmeasurable:
            return Calibers(zone, reason=self.unmeasurable)
        if self.unassisted:
            return Calibers(zone, reason="It is hidden in an unassisted round, so that it cannot sway you.")
        return measure_calibers(vessels, zone, list(self._named.values()))

    def _step(self, change: Change, history: History, new: bool = False) -> Change:
        if self.state.finished:
            raise FinishedError(f"This reading is {self.state}. Reopen it to make changes.")
        history = replace(history, vessels=change.applied_to(self.vessels))
        self._named |= {each.name: each for each in self.calibers.vessels}
        calibers = self._measure(history.vessels, self.calibers.zone)
        self._store(State.IN_PROGRESS, history, calibers, change if new else None)
        return change

    def _store(self, state: State, history: History, calibers: Calibers, new: Change | None = None) -> None:
        readings, reading = self._study.readings, self._origin
        vessels = as_judged(history.vessels, state)
        summary = Summary() if state is State.UNGRADABLE else summarize(vessels, None if self.unassisted else calibers)
        with self._study.database.transaction():
            if isinstance(reading, Encoded):
                freeze_proposal(self._study, self.key.photo, vessels)
                reading = readings.start(self.key, reading, state, summary)
                set_began_with(self._study, reading, self.earlier)
            if new is not None:
                readings.record(reading, history.position, new)
            readings.update(reading, state, history.position, summary)
            readings.set_zone(reading, calibers.zone)
            if state.finished or self.state.finished:
                self._study.reading_facts.set(
                    reading, _FINISHED_AT, f"{datetime.now():%Y-%m-%d, %H:%M}" if state.finished else ""
                )
        self._origin, self._history, self.state, self.calibers = reading, history, state, calibers
        self.vessels, self.last_saved, self.finished_in = vessels, summary, calibers.zone
