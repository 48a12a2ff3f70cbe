"""Settle two readings of a photo into its reference reading. The originals stay."""

from avviewer.segment.differences import Difference, compare
from avviewer.study.codec import encode_map
from avviewer.study.photos import PhotoId
from avviewer.study.readings import REFERENCE, ReadingKey, ReadingRecord
from avviewer.study.remarks import Verdict
from avviewer.study.study import Study
from avviewer.vessels.reading import State
from avviewer.workflows.review import summarize
from avviewer.workflows.truth import load_reading, standings, version_of

Pair = tuple[ReadingRecord, ReadingRecord]


def disputes(study: Study) -> dict[PhotoId, Pair]:
    """For each unsettled photo, the next two readings that are ready to be compared."""
    ready = {photo: standing.ready for photo, standing in standings(study).items()}
    return {photo: (readings[0], readings[1]) for photo, readings in ready.items() if len(readings) > 1}


class Adjudication:
    """Each choice is stored at once, so that an adjudication goes on where it was left."""

    def __init__(self, study: Study, pair: Pair) -> None:
        self._study, self.pair = study, pair
        self._photo, self._versions = pair[0].key.photo, [version_of(each) for each in pair]
        self.comparison = compare(*(load_reading(study, each)[0] for each in pair))
        # With the count of differences, in case another release of AV Viewer finds other ones.
        self._name = [*self._versions, str(len(self.comparison.differences))]
        self._earlier = study.notebook.verdict(self._photo)
        self.choices = self._earlier.choices if self._earlier.pair == self._name else []

    @property
    def current(self) -> Difference | None:
        return next(iter(self.comparison.differences[len(self.choices) :]), None)

    def choose(self, second: bool) -> None:
        if self.current is not None:
            self._store([*self.choices, second])

    def choose_all(self, second: bool) -> None:
        self._store(self.choices + [second] * (len(self.comparison.differences) - len(self.choices)))

    def step_back(self) -> None:
        self._store(self.choices[:-1])

    def conclude(self, adjudicator: str) -> None:
        """Store the reference: accepted if either reading was, since every departure from it has been judged."""
        vessels = self.comparison.resolved(self.choices)
        state = State.ACCEPTED if any(each.state is State.ACCEPTED for each in self.pair) else State.CHECKED
        encoded, summary, readings = encode_map(vessels), summarize(vessels), self._study.readings
        with self._study.database.transaction():
            for old in readings.all():
                if old.key.photo == self._photo and old.key.round == REFERENCE:
                    readings.remove(old.id)
            readings.start(ReadingKey(self._photo, adjudicator, REFERENCE), encoded, state, summary)
            self._study.notebook.set_verdict(self._photo, Verdict(self._earlier.settled + self._versions, [], []))

    def _store(self, choices: list[bool]) -> None:
        self._study.notebook.set_verdict(self._photo, Verdict(self._earlier.settled, self._name, choices))
        self.choices = choices
