"""Settle two readings of a photo into its reference reading. The originals stay."""

import hashlib
from dataclasses import replace
from itertools import combinations

from avviewer.editing.merging.differences import NEITHER, Choice, Difference, Differences, compare
from avviewer.editing.merging.landmark_differences import landmark_in_words
from avviewer.graph.layout import LONGEST_GAP_PX
from avviewer.jobs.progress import Progress, counted, quietly
from avviewer.measure.calibers.zone import Zone
from avviewer.study.codec import encode_map
from avviewer.study.photos import PhotoId, Summary
from avviewer.study.readings import REFERENCE, ReadingKey, ReadingRecord
from avviewer.study.remarks import Verdict
from avviewer.study.study import Study
from avviewer.vessels.reading import State
from avviewer.vessels.segment import Label
from avviewer.vessels.strokes import gap
from avviewer.vessels.vessel_map import VesselMap
from avviewer.workflows.review.review import summarize
from avviewer.workflows.rules.contradictions import Relation, differing_avrs, finds_gradable, relation
from avviewer.workflows.rules.truth import load_reading, standings

Pair = tuple[ReadingRecord, ReadingRecord]


def disputes(study: Study, progress: Progress = quietly) -> dict[PhotoId, Pair]:
    """For each photo whose readings contradict each other, the next two to compare."""
    photos = counted(list(standings(study).items()), progress)
    return {photo: _next_pair(study, standing.ready) for photo, standing in photos if standing.disputed}


def dispute(study: Study, photo: PhotoId) -> Pair | None:
    standing = standings(study).get(photo)
    return _next_pair(study, standing.ready) if standing and standing.disputed else None


def _next_pair(study: Study, ready: list[ReadingRecord]) -> Pair:
    """Two of which neither can stand for the other. A reference is always one of them, since it is replaced."""
    if ready[0].key.round == REFERENCE:
        pairs = [(ready[0], other) for other in ready[1:]]
        differing = (pair for pair in pairs if relation(study, *pair) is Relation.DIFFERS)
    else:
        pairs = list(combinations(ready, 2))
        differing = (
            pair for pair in pairs if relation(study, *pair) is relation(study, *pair[::-1]) is Relation.DIFFERS
        )
    return next(differing, pairs[0]) if len(pairs) > 1 else pairs[0]


class Adjudication:
    """Each choice is stored at once, so that an adjudication goes on where it was left."""

    def __init__(self, study: Study, pair: Pair) -> None:
        self._study, self.pair = study, pair
        self._photo, self._versions = pair[0].key.photo, [each.version for each in pair]
        self._maps = [load_reading(study, each)[0] for each in pair]
        # What each side says, where the one question is which reading to take whole.
        self._verdicts: list[str] = []
        self.comparison = self._compare()
        # With a hash of the differences, in case another release of AV Viewer finds other ones.
        asked = repr([(each.in_first, each.only_in_second) for each in self.comparison.differences])
        self._name = [*self._versions, hashlib.sha256(asked.encode()).hexdigest()[:16]]
        self._earlier = study.notebook.verdict(self._photo)
        goes_on = self._earlier.pair == self._name or self._was_begun_in_format_2()
        self.choices = self._earlier.choices if goes_on else []
        # By chance, since the pair is in the order of the graders' work, and alike whenever it is opened again.
        lot = hashlib.sha256(" ".join([study.settings.identity, *self._versions]).encode()).digest()
        self.sides = (True, False) if lot[0] % 2 else (False, True)  # whether the left and the right are the second
        # Not by side: the progress table names a note's author, which would give the side away.
        self.notes = sorted({study.notebook.remarks(each.key).note for each in pair} - {""})

    @property
    def current(self) -> Difference | None:
        return next(iter(self.comparison.differences[len(self.choices) :]), None)

    @property
    def question(self) -> str:
        if self.current and not self._verdicts:
            return f"Difference {len(self.choices) + 1} of {len(self.comparison.differences)}: which is right?"
        if NEITHER in self.choices and self.current is None:
            return "The reference will stay in progress. Open it from the list of photos, and finish it there."
        if self.current is None:
            return f"You chose “{self._verdicts[self._taken]}”." if self._verdicts else "No difference is left."
        if all(map(finds_gradable, self.pair)):
            return "The labels agree, but the widths do not. Which reading is right?"
        return "Can this photo be graded?"

    @property
    def other_answers(self) -> list[str]:
        """What may be chosen besides the two sides. Whether a photo is gradable has no third answer."""
        if (current := self.current) is None or not all(map(finds_gradable, self.pair)):
            return []
        if current.labels:
            return [label for label in Label if label not in current.labels or label is Label.UNDECIDED]
        return [NEITHER, Label.UNDECIDED] if current.landmark else [NEITHER]

    def merged(self, choices: list[Choice]) -> VesselMap:
        """The reference after these choices."""
        if not self._verdicts:
            return self.comparison.resolved(choices)
        if not choices:
            return replace(self.comparison.first, segments={}, disc=None, fovea=None)
        return self.comparison.second if choices[0] is True else self.comparison.first

    def opinion(self, second: bool) -> str:
        """What one side says to the current question."""
        if (current := self.current) is None:
            return ""
        if self._verdicts:
            return self._verdicts[second]
        if current.landmark:
            return landmark_in_words(self._maps[second], current.landmark)
        return current.labels[second] if current.labels else "this disc"

    def choose(self, second: bool) -> None:
        if self.current is not None:
            self._store([*self.choices, second])

    def answer(self, other: str) -> None:
        """With one of `other_answers`, or with the label that one side has."""
        labels = self.current.labels if self.current else None
        if labels and other in labels:
            self.choose(other == labels[1])
        elif other in self.other_answers:
            self._store([*self.choices, other])

    def choose_all(self, second: bool) -> None:
        self._store([*self.choices, *(second for _ in self.comparison.differences[len(self.choices) :])])

    def step_back(self) -> None:
        self._store(self.choices[:-1])

    def conclude(self, adjudicator: str) -> None:
        """Store the reference: accepted if either reading was, since every departure from it has been judged."""
        taken = self._taken
        vessels = self._maps[taken] if self._verdicts else self.comparison.resolved(self.choices)
        if not finds_gradable(self.pair[taken]):
            self._store_reference(adjudicator, self._maps[taken], State.UNGRADABLE, Zone.B, self._reason(taken))
            return
        gradable = [each for each in (self.pair[taken], self.pair[not taken]) if finds_gradable(each)]
        best = next(
            (each for state in (State.ACCEPTED, State.CHECKED) for each in gradable if each.state is state), None
        )
        state, zone = (best.state, best.zone) if best else (State.UNSETTLED, gradable[0].zone)
        self._store_reference(adjudicator, vessels, State.IN_PROGRESS if NEITHER in self.choices else state, zone, "")

    @property
    def _taken(self) -> bool:
        """Whether the second reading was taken whole."""
        return bool(self._verdicts) and self.choices[0] is True

    def _was_begun_in_format_2(self) -> bool:
        """That kept only the differences' count. They are the same, unless two lie so near that they were one then."""
        differences, reach_px = self.comparison.differences, LONGEST_GAP_PX * self._maps[0].unit_px
        alike = ((one, other) for one, other in combinations(differences, 2) if one.labels == other.labels is not None)
        same_count = self._earlier.pair == [*self._versions, str(len(differences))]
        return same_count and all(gap(one.points, other.points) > reach_px for one, other in alike)

    def _compare(self) -> Differences:
        first, second = self._maps
        gradable = [finds_gradable(each) for each in self.pair]
        whole = [Difference(None, (), (), first.field_outline)]
        if not all(gradable):
            # Nobody vouches for the map of an ungradable photo, so it is not shown.
            first, second = (
                vessels if stands else replace(vessels, segments={}, disc=None, fovea=None)
                for vessels, stands in zip(self._maps, gradable, strict=True)
            )
            if not any(gradable):
                return Differences(first, second, [])
            self._verdicts = [
                "gradable" if gradable[side] else f"ungradable ({self._reason(side)})" for side in (False, True)
            ]
            return Differences(first, second, whole)
        comparison = compare(first, second)
        if comparison.differences or not (avrs := differing_avrs(first, second, Zone(self.pair[1].zone))):
            return comparison
        self._verdicts = ["no AVR" if avr is None else f"AVR {avr:.2f}" for avr in avrs]
        return Differences(first, second, whole)

    def _reason(self, second: bool) -> str:
        """Why one side finds the photo ungradable."""
        reading = self.pair[second]
        given = self._study.notebook.remarks(reading.key).reason if reading.state is State.UNGRADABLE else ""
        return given or self._maps[second].flaw or "No reason was given"

    def _store_reference(self, adjudicator: str, vessels: VesselMap, state: State, zone: str, reason: str) -> None:
        key, readings, notebook = (
            ReadingKey(self._photo, adjudicator, REFERENCE),
            self._study.readings,
            self._study.notebook,
        )
        summary = Summary() if state is State.UNGRADABLE else summarize(vessels)
        steps = [encode_map(vessels)]
        with self._study.database.transaction():
            for old in readings.all():
                if old.key.photo == self._photo and old.key.round == REFERENCE:
                    readings.remove(old.id)
            readings.put(key, steps, state, summary, zone)
            notebook.set_remarks(key, notebook.remarks(key)._replace(reason=reason))
            notebook.set_verdict(self._photo, Verdict(self._earlier.settled + self._versions, [], []))

    def _store(self, choices: list[Choice]) -> None:
        self._study.notebook.set_verdict(self._photo, Verdict(self._earlier.settled, self._name, choices))
        self.choices = choices
