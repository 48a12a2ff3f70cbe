"""Which reading of a photo stands for it, for training and export."""

from collections import defaultdict
from dataclasses import replace
from functools import cached_property

from avviewer.editing.marking import agreed_signs
from avviewer.study.photos import PhotoId
from avviewer.study.readings import FIRST, REFERENCE, REPEAT, History, ReadingRecord
from avviewer.study.study import Study
from avviewer.vessels.errors import UserError
from avviewer.vessels.reading import State, as_judged, state_in_zone
from avviewer.vessels.vessel_map import VesselMap
from avviewer.workflows.migration.misread import migrated_history
from avviewer.workflows.rules.contradictions import Relation, finds_gradable, relation
from avviewer.workflows.rules.grading import study_rules

_AWAITING = "awaiting readings"
_MOST_VOUCHED_FIRST = (State.ACCEPTED, State.CHECKED, State.UNSETTLED, State.UNGRADABLE, State.IN_PROGRESS, State.NEW)


class Standing:
    """What a photo's readings amount to. Asking may compare their maps, so ask off the window's thread."""

    def __init__(self, study: Study, readings: list[ReadingRecord], readings_needed: int) -> None:
        self._study, self._needed = study, readings_needed
        self._reference = next((each for each in readings if each.key.round == REFERENCE), None)
        self._firsts = [each for each in readings if each.key.round == FIRST]
        # The reference stands for the readings that it took in, as they were then.
        self._taken_in = study.notebook.verdict(readings[0].key.photo).settled if self._reference else []
        others = [each for each in self._firsts if each.version not in self._taken_in]
        # A grader's later version may be a correction of the finished one, so neither outranks the other.
        self._torn = {each.key.grader for each in others if each.key.variant}
        # Those that have a say, and that adjudication would compare. The reference comes first.
        self.ready = [self._reference] if self._reference else []
        self.ready += [each for each in others if each.state.finished or each.key.grader in self._torn]

    @property
    def reading(self) -> ReadingRecord | None:
        """The one that is ground truth. Where there is none, `problem` says why."""
        return self._agreed if self._needed == 1 or self._readers >= self._needed else None

    @property
    def disputed(self) -> bool:
        return len(self.ready) > 1 and self._agreed is None

    @property
    def gradable(self) -> bool:
        return self.reading is not None and finds_gradable(self.reading)

    @property
    def problem(self) -> str:
        if self.reading:
            return ""
        if self.disputed:
            return "Its readings are not settled: adjudicate them first."
        if self._needed == 1:
            return "Several graders have begun it, and none has finished."
        return f"It needs finished readings by {self._needed} graders, and has {self._readers}."

    @property
    def graders(self) -> list[str]:
        """Those whose reading it is: of a reference, its adjudicator and the graders that it bears out."""
        if (reading := self.reading) is None:
            return []
        alike = (Relation.SAME, Relation.COVERS) if reading is self._reference else (Relation.SAME,)
        finished = (each for each in self._firsts if each.state.finished and each is not reading)
        others = {each.key.grader for each in finished if relation(self._study, reading, each) in alike}
        return sorted({reading.key.grader, *others})

    @property
    def sources(self) -> list[ReadingRecord]:
        """The readings that its map was made in, the oldest first: before a reference, those that it took in."""
        if (reading := self.reading) is None:
            return []
        return [*self._firsts_taken_in, reading] if reading is self._reference else [reading]

    def with_agreed_signs(self, vessels: VesselMap) -> VesselMap:
        """The map of its reading. Marks send no photo to adjudication, so those of the other graders join it here."""
        others = (each for each in self.ready if each is not self.reading and finds_gradable(each))
        maps = [load_reading(self._study, each)[0] for each in others]
        return replace(vessels, signs=agreed_signs(vessels, *maps)) if maps else vessels

    def state_in(self, zone: str) -> str:
        """The photo's state, to stand beside its values in `zone`."""
        if reading := self.reading:
            return state_in_zone(reading.state, reading.zone, zone)
        return State.UNSETTLED if self.disputed else _AWAITING

    @cached_property
    def _agreed(self) -> ReadingRecord | None:
        """The reading that holds all that the others vouch for, if there is one."""
        if not self.ready:
            return self._firsts[0] if len(self._firsts) == 1 else None
        if self._torn and len(self.ready) > 1 and any(map(finds_gradable, self.ready)):
            return None
        ranked = sorted(self.ready, key=lambda each: _MOST_VOUCHED_FIRST.index(each.state))
        for candidate in [self._reference] if self._reference else ranked:
            others = (each for each in self.ready if each is not candidate)
            if all(relation(self._study, candidate, each) is not Relation.DIFFERS for each in others):
                return candidate
        return None

    @property
    def _firsts_taken_in(self) -> list[ReadingRecord]:
        """Also those that have changed since."""
        taken_in = {int(version.partition(".")[0]) for version in self._taken_in}
        return [each for each in self._firsts if each.id in taken_in]

    @property
    def _readers(self) -> int:
        finished = [each for each in self._firsts if each.state.finished]
        return len({each.key.grader for each in (*finished, *self._firsts_taken_in)})


def standings(study: Study) -> dict[PhotoId, Standing]:
    """Of each photo that has a reading. A repeat serves agreement only."""
    by_photo = defaultdict(list)
    for reading in study.readings.all():
        if reading.key.round != REPEAT:
            by_photo[reading.key.photo].append(reading)
    needed = study_rules(study).readings_needed
    return {photo: Standing(study, readings, needed) for photo, readings in by_photo.items()}


def load_reading(study: Study, reading: ReadingRecord) -> tuple[VesselMap, State]:
    state, history = load_history(study, reading)
    return as_judged(history.vessels, state), state


def load_history(study: Study, reading: ReadingRecord) -> tuple[State, History]:
    if (stored := migrated_history(study, reading)) is None:
        raise UserError("A photo was removed in the meantime.")
    return stored
