"""Named facts of photos and readings, which a study can gain without a new format."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

from avviewer.study.file.database import Database

Value = TypeVar("Value")

_LOCAL = "local."


@dataclass(frozen=True)
class Fact(Generic[Value]):
    """Its value is whatever JSON holds: a string, a number, a truth value, a list or a dict."""

    name: str
    default: Value  # what holds where nothing is stored, as in every older study
    local: bool = False  # stays out of packets: it tells of the patient, or of the file and not of its pixels

    @property
    def stored_name(self) -> str:
        return _LOCAL + self.name if self.local else self.name


class Facts:
    """The facts of a study's photos or of its readings, by their ids. They are erased with what they describe."""

    def __init__(self, database: Database, of: Literal["photo", "reading"]) -> None:
        self._database, self._of = database, of

    def get(self, subject: int, fact: Fact[Value]) -> Value:
        query = f"SELECT value FROM {self._of}_facts WHERE {self._of} = ? AND name = ?"
        stored = self._database.value(query, subject, fact.stored_name)
        return fact.default if stored is None else json.loads(stored)

    def all(self, fact: Fact[Value]) -> dict[int, Value]:
        """Only those whose value is not the default."""
        rows = self._database.rows(f"SELECT {self._of}, value FROM {self._of}_facts WHERE name = ?", fact.stored_name)
        return {subject: json.loads(value) for subject, value in rows}

    def set(self, subject: int, fact: Fact[Value], value: Value) -> None:
        """Does nothing for a photo or reading that has been removed."""
        with self._database.transaction():
            query = f"DELETE FROM {self._of}_facts WHERE {self._of} = ? AND name = ?"
            self._database.rows(query, subject, fact.stored_name)
            if value != fact.default:
                self.add_missing(subject, {fact.stored_name: value})

    def shared(self, subject: int) -> dict[str, Any]:
        """All but the local facts, by name."""
        query = f"SELECT name, value FROM {self._of}_facts WHERE {self._of} = ? ORDER BY name"
        rows = self._database.rows(query, subject)
        return {name: json.loads(value) for name, value in rows if not name.startswith(_LOCAL)}

    def add_missing(self, subject: int, values: Mapping[str, Any]) -> None:
        """A fact that is stored already keeps its value."""
        query = f"INSERT OR IGNORE INTO {self._of}_facts SELECT id, ?, ? FROM {self._of}s WHERE id = ?"
        with self._database.transaction():
            for name, value in values.items():
                self._database.rows(query, name, json.dumps(value), subject)
