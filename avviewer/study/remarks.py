"""What a grader notes of a photo beside its map, what an adjudicator has decided, and what was merged."""

import json
from typing import NamedTuple

from avviewer.study.file.database import Database
from avviewer.study.photos import PhotoId
from avviewer.study.readings import ReadingKey, Readings


class Remarks(NamedTuple):
    note: str = ""
    reason: str = ""  # why the photo is ungradable
    seconds: float = 0.0
    seen: bytes = b""  # the parts of the photo that were viewed up close


class Verdict(NamedTuple):
    """Readings are named as "id.revision"."""

    settled: list[str]  # the readings that the reference takes in
    pair: list[str]  # the two under adjudication
    choices: list[bool | str]  # so far: whether the second of them won, or else a label or "neither"


class Notebook:
    def __init__(self, database: Database, readings: Readings) -> None:
        self._database, self._readings = database, readings

    def remarks(self, key: ReadingKey) -> Remarks:
        query = "SELECT note, reason, seconds, seen FROM remarks JOIN graders ON id = grader"
        rows = self._database.rows(f"{query} WHERE photo = ? AND name = ? AND round = ? AND variant = ?", *key)
        return Remarks(*rows[0]) if rows else Remarks()

    def set_remarks(self, key: ReadingKey, remarks: Remarks) -> None:
        with self._database.transaction():
            self._readings.add_grader(key.grader)
            self._database.rows(
                "INSERT OR REPLACE INTO remarks (photo, grader, round, variant, note, reason, seconds, seen)"
                " SELECT photos.id, graders.id, ?, ?, ?, ?, ?, ?"
                " FROM photos, graders WHERE photos.id = ? AND name = ?",
                key.round,
                key.variant,
                *remarks,
                key.photo,
                key.grader,
            )

    def was_merged(self, photo: PhotoId, version: str) -> bool:
        return bool(self._database.rows("SELECT 1 FROM merged WHERE photo = ? AND version = ?", photo, version))

    def is_news(self, photo: PhotoId, version: str) -> bool:
        """Whether a merge brings this version of a reading for the first time. From now on it does not."""
        with self._database.transaction():
            return bool(
                self._database.rows("INSERT OR IGNORE INTO merged VALUES (?, ?) RETURNING photo", photo, version)
            )

    def verdict(self, photo: PhotoId) -> Verdict:
        rows = self._database.rows("SELECT settled, pair, choices FROM verdicts WHERE photo = ?", photo)
        return Verdict(*map(json.loads, rows[0])) if rows else Verdict([], [], [])

    def set_verdict(self, photo: PhotoId, verdict: Verdict) -> None:
        with self._database.transaction():
            self._database.rows("INSERT OR REPLACE INTO verdicts VALUES (?, ?, ?, ?)", photo, *map(json.dumps, verdict))
