"""The rows that `analyze` has computed, so that a stopped run can go on."""

import json
from collections.abc import Mapping

from avviewer.study.database import Database
from avviewer.study.photos import PhotoId
from avviewer.study.tables import Cell


class Results:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, name: str, inputs: str) -> tuple[dict[str, Cell], str] | None:
        """A photo's row and the hash of its label map, if they were made from the same `inputs`."""
        rows = self._database.rows(
            "SELECT cells, labels FROM results WHERE name = ? AND inputs = ?", _key(name), inputs
        )
        return (json.loads(rows[0][0]), rows[0][1]) if rows else None

    def put(self, name: str, photo: PhotoId, inputs: str, cells: Mapping[str, Cell], labels: str) -> None:
        with self._database.transaction():
            query = "INSERT OR REPLACE INTO results VALUES (?, ?, ?, ?, ?)"
            self._database.rows(query, _key(name), photo, inputs, json.dumps(cells), labels)


def _key(name: str) -> bytes:
    return name.encode(errors="surrogateescape")
