"""Readings and their edit logs."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from avviewer.measure.calibers.avr import METHOD_VERSION
from avviewer.study.codec import DamagedStepError, Encoded, decode_steps, encode_change
from avviewer.study.facts import Fact, Facts
from avviewer.study.file.database import Database, StudyError
from avviewer.study.photos import PhotoId, Summary
from avviewer.vessels.change import Change, after_changes
from avviewer.vessels.reading import State
from avviewer.vessels.vessel_map import VesselMap

ReadingId = int
REFERENCE, FIRST, REPEAT = 0, 1, 2  # the rounds

# Of the AVR in a reading's summary. The first method did not record itself.
_METHOD = Fact("method of the summary", 1, local=True)
# A finished reading's AVR and its method, kept from the summary before that was first worked out again.
_AT_REVIEW: Fact[list[Any]] = Fact("AVR at review", [])


class ReadingKey(NamedTuple):
    photo: PhotoId
    grader: str
    round: int = FIRST
    variant: int = 0  # from 1 on: other versions of the reading, which a merge could not reconcile with it


@dataclass(frozen=True)
class ReadingRecord:
    id: ReadingId
    key: ReadingKey
    state: State
    summary: Summary
    revision: int
    zone: str  # the one that was measured when the reading was finished
    method: int  # by which the summary's AVR was measured

    @property
    def version(self) -> str:
        """Another one after each change."""
        return f"{self.id}.{self.revision}"


class Work(NamedTuple):
    """What went into a reading."""

    key: ReadingKey
    state: State
    edits: int
    seconds: float
    note: str
    reason: str


class AvrAtReview(NamedTuple):
    """Zone B's AVR as it stood when a reading was finished."""

    avr: float
    method: int


@dataclass(frozen=True)
class History:
    vessels: VesselMap  # as it stands after the first `position` changes
    changes: tuple[Change, ...] = ()
    position: int = 0


class Readings:
    def __init__(self, database: Database) -> None:
        self._database, self._facts = database, Facts(database, "reading")

    def graders(self) -> list[str]:
        return [name for (name,) in self._database.rows("SELECT name FROM graders ORDER BY id")]

    def add_grader(self, name: str) -> None:
        with self._database.transaction():
            if self._database.rows("INSERT OR IGNORE INTO graders (name) VALUES (?) RETURNING id", name):
                self.identify(name, [secrets.token_hex(16)])

    def identities(self, grader: str) -> list[str]:
        """They outlast a renaming, and travel in packets. The first is the one that the grader got in this study."""
        query = "SELECT identity FROM grader_identities JOIN graders ON id = grader WHERE name = ?"
        return [each for (each,) in self._database.rows(f"{query} ORDER BY grader_identities.rowid", grader)]

    def identify(self, grader: str, identities: Sequence[str]) -> None:
        """One that another grader has stays theirs."""
        with self._database.transaction():
            for identity in identities:
                query = "INSERT OR IGNORE INTO grader_identities SELECT ?, id FROM graders WHERE name = ?"
                self._database.rows(query, identity, grader)

    def rename_grader(self, old: str, new: str) -> None:
        with self._database.transaction():
            self._database.rows("UPDATE graders SET name = ? WHERE name = ?", new, old)

    def remove_grader(self, name: str) -> None:
        """One who has no readings, with the time that they spent looking."""
        with self._database.transaction():
            self._database.rows("DELETE FROM remarks WHERE grader = (SELECT id FROM graders WHERE name = ?)", name)
            self._database.rows("DELETE FROM graders WHERE name = ?", name)

    def idle_graders(self) -> list[str]:
        """Those without any reading."""
        query = "SELECT name FROM graders WHERE id NOT IN (SELECT grader FROM readings) ORDER BY id"
        return [name for (name,) in self._database.rows(query)]

    def photos(self) -> set[PhotoId]:
        """Those that have a reading."""
        return {photo for (photo,) in self._database.rows("SELECT DISTINCT photo FROM readings")}

    def count(self, grader: str, round_: int) -> int:
        query = "SELECT count(*) FROM readings JOIN graders ON graders.id = grader WHERE name = ? AND round = ?"
        return self._database.value(query, grader, round_)

    def finishers(self, but: str) -> dict[PhotoId, int]:
        """How many graders, other than this one, have finished each photo."""
        query = "SELECT photo, count(DISTINCT grader) FROM readings JOIN graders ON graders.id = grader"
        query += " WHERE name != ? AND round = ? AND state != ? GROUP BY photo"
        return dict(self._database.rows(query, but, FIRST, State.IN_PROGRESS))

    def work(self) -> list[Work]:
        """Of every reading, later variants last."""
        rows = self._database.rows(
            "SELECT photo, name, round, variant, state, position,"
            " coalesce(seconds, 0), coalesce(note, ''), coalesce(reason, '') FROM readings"
            " LEFT JOIN remarks USING (photo, grader, round, variant) JOIN graders ON graders.id = grader"
            " ORDER BY variant"
        )
        return [Work(ReadingKey(*row[:4]), State(row[4]), *row[5:]) for row in rows]

    def corrections(self, grader: str, most: int) -> list[tuple[ReadingKey, int, str]]:
        """The edits in the latest finished readings that began as proposals, and what proposed each. Oldest first."""
        rows = self._database.rows(
            "SELECT photo, readings.position, json_extract(facts, '$.model') AS proposer FROM readings"
            " JOIN graders ON graders.id = grader JOIN steps ON reading = readings.id AND steps.position = 0"
            " WHERE name = ? AND round = ? AND NOT variant AND state NOT IN (?, ?) AND proposer != ''"
            " ORDER BY readings.id DESC LIMIT ?",
            *(grader, FIRST, State.IN_PROGRESS, State.UNGRADABLE, most),
        )
        return [(ReadingKey(photo, grader), edits, proposer) for photo, edits, proposer in reversed(rows)]

    def of_grader(self, grader: str) -> list[ReadingRecord]:
        return self._records("WHERE name = ? ORDER BY readings.id", grader)

    def of_photo(self, photo: PhotoId) -> list[ReadingRecord]:
        return self._records("WHERE photo = ? ORDER BY readings.id", photo)

    def all(self) -> list[ReadingRecord]:
        return self._records("ORDER BY readings.id")

    def find(self, key: ReadingKey) -> ReadingRecord | None:
        return next(iter(self._records("WHERE photo = ? AND name = ? AND round = ? AND variant = ?", *key)), None)

    def start(self, key: ReadingKey, base: Encoded, state: State, summary: Summary) -> ReadingId:
        with self._database.transaction():
            self.add_grader(key.grader)
            reading: ReadingId = self._database.value(
                "INSERT INTO readings (photo, grader, round, variant, state, position, avr, risk, doubt, flawed)"
                " VALUES (?, (SELECT id FROM graders WHERE name = ?), ?, ?, ?, 0, ?, ?, ?, ?) RETURNING id",
                *key,
                state,
                *summary,
            )
            self._insert_step(reading, 0, base)
            self._facts.set(reading, _METHOD, METHOD_VERSION)
        return reading

    def record(self, reading: ReadingId, position: int, change: Change) -> None:
        """Make `change` the step at `position`, in place of any that were undone."""
        with self._database.transaction():
            self._database.rows("DELETE FROM steps WHERE reading = ? AND position >= ?", reading, position)
            self._insert_step(reading, position, encode_change(change))

    def update(self, reading: ReadingId, state: State, position: int, summary: Summary) -> None:
        with self._database.transaction():
            query = "UPDATE readings SET revision = revision + 1, state = ?, position = ?, avr = ?, risk = ?, doubt = ?"
            if not self._database.rows(
                f"{query}, flawed = ? WHERE id = ? RETURNING id", state, position, *summary, reading
            ):
                raise StudyError("A merge has just replaced this reading. Open the photo again.")
            self._facts.set(reading, _METHOD, METHOD_VERSION)
            self._facts.set(reading, _AT_REVIEW, [])

    def set_summary(self, reading: ReadingRecord, summary: Summary) -> None:
        """Mend the summary alone, unless the reading has changed since. It stays the same version."""
        with self._database.transaction():
            if not (found := self._records("WHERE readings.id = ? AND revision = ?", reading.id, reading.revision)):
                return
            if (old := found[0]).state.finished:
                self._facts.add_missing(old.id, {_AT_REVIEW.stored_name: [old.summary.avr, old.method]})
            query = "UPDATE readings SET avr = ?, risk = ?, doubt = ?, flawed = ? WHERE id = ?"
            self._database.rows(query, *summary, old.id)
            self._facts.set(old.id, _METHOD, METHOD_VERSION)

    def avr_at_review(self, key: ReadingKey) -> AvrAtReview | None:
        """None for a reading that is not finished, or that had no AVR then."""
        with self._database.transaction():
            if (reading := self.find(key)) is None or not reading.state.finished:
                return None
            avr, method = self._facts.get(reading.id, _AT_REVIEW) or (reading.summary.avr, reading.method)
        return None if avr is None else AvrAtReview(avr, method)

    def set_zone(self, reading: ReadingId, zone: str) -> None:
        with self._database.transaction():
            self._database.rows("UPDATE readings SET zone = ? WHERE id = ?", zone, reading)

    def steps(self, reading: ReadingId) -> list[Encoded]:
        """The map that the reading began with, and the changes in force."""
        query = "SELECT facts, geometry FROM steps JOIN readings ON id = reading"
        query += " WHERE id = ? AND steps.position <= readings.position ORDER BY steps.position"
        return [Encoded(*row) for row in self._database.rows(query, reading)]

    def put(
        self,
        key: ReadingKey,
        steps: Sequence[Encoded],
        state: State,
        summary: Summary,
        zone: str = "B",
        method: int = METHOD_VERSION,
    ) -> None:
        """Store a whole reading in place of any under `key`."""
        with self._database.transaction():
            if old := self.find(key):
                self.remove(old.id)
            reading = self.start(key, steps[0], state, summary)
            for position, step in enumerate(steps[1:], 1):
                self._insert_step(reading, position, step)
            self.update(reading, state, len(steps) - 1, summary)
            self.set_zone(reading, zone)
            self._facts.set(reading, _METHOD, method)

    def rewrite(self, reading: ReadingId, steps: Sequence[Encoded]) -> None:
        """Put these in place of its steps, one for one. It stays the same version."""
        with self._database.transaction():
            for position, step in enumerate(steps):
                query = "UPDATE steps SET facts = ?, geometry = ? WHERE reading = ? AND position = ?"
                self._database.rows(query, *step, reading, position)

    def remove(self, reading: ReadingId) -> None:
        with self._database.transaction():
            self._database.rows("DELETE FROM readings WHERE id = ?", reading)

    def history(self, reading: ReadingId) -> tuple[State, History] | None:
        """The state and the map of one moment, or None if the reading has been removed."""
        with self._database.transaction():
            found = self._database.rows("SELECT state, position FROM readings WHERE id = ?", reading)
            steps = self._database.rows(
                "SELECT facts, geometry FROM steps WHERE reading = ? ORDER BY position", reading
            )
        if not found:
            return None
        state, position = found[0]
        try:
            first, changes = decode_steps([Encoded(*step) for step in steps])
        except DamagedStepError as error:
            raise StudyError(
                f"A reading in {self._database.path.name} is damaged. File › Restore a backup may have it."
            ) from error
        return State(state), History(after_changes(first, changes[:position]), tuple(changes), position)

    def _insert_step(self, reading: ReadingId, position: int, step: Encoded) -> None:
        query = "INSERT INTO steps (reading, position, facts, geometry) VALUES (?, ?, ?, ?)"
        self._database.rows(query, reading, position, *step)

    def _records(self, clause: str, *values: object) -> list[ReadingRecord]:
        rows = self._database.rows(
            "SELECT readings.id, photo, name, round, variant, state, avr, risk, doubt, flawed, revision, zone,"
            " coalesce((SELECT CAST(value AS INTEGER) FROM reading_facts AS facts"
            " WHERE facts.reading = readings.id AND facts.name = ?), ?)"
            f" FROM readings JOIN graders ON graders.id = grader {clause}",
            *(_METHOD.stored_name, _METHOD.default),
            *values,
        )
        return [
            ReadingRecord(row[0], ReadingKey(*row[1:5]), State(row[5]), Summary(*row[6:10]), *row[10:]) for row in rows
        ]
