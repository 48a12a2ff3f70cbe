"""A study's settings, each with its type and its default."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Generic, TypeVar

from avviewer.classify.kinds import Kind
from avviewer.measure.calibers.zone import Zone
from avviewer.measure.scale import Camera
from avviewer.study.file.database import Database
from avviewer.study.readings import ReadingKey

Value = TypeVar("Value")

LEARNING_MINUTES = 5


class Assistance(StrEnum):
    """How much of the proposal a grader starts from."""

    LABELS = "labels"
    VESSELS = "vessels"
    NONE = "none"


class Order(StrEnum):
    """Of the worklist."""

    STUDY = "study"
    NAME = "name"
    PATIENT = "patient"
    NEED = "need"
    TRAINING_VALUE = "training-value"


@dataclass(frozen=True)
class _Setting(Generic[Value]):
    """An attribute that lives in the study's file. Setting it to None or "" brings its default back."""

    name: str  # in the file
    parse: Callable[[str], Value]
    default: Value

    def __get__(self, settings: "Settings", _owner: type) -> Value:
        stored = settings._read(self.name)
        return self.parse(stored) if stored else self.default

    def __set__(self, settings: "Settings", value: Value) -> None:
        if isinstance(value, bool):
            settings._write(self.name, "on" if value else "off")
        else:
            settings._write(self.name, "" if value is None else str(value))


class Settings:
    """Each is read from the study when it is asked for, and saved when it is assigned."""

    __slots__ = ("_database",)

    grader = _Setting("grader", str, "")  # the one chosen last; `Study.grader` always has a name
    model = _Setting("model", str, "")  # empty for the shipped one, so that a later release's takes its place
    method = _Setting("method", str, "network")
    zone = _Setting("zone", Zone, Zone.B)
    disc_um = _Setting[float | None]("disc_um", float, None)  # the assumed diameter of a disc
    camera_disc_um = _Setting[float | None]("camera_disc_um", float, None)  # that of each camera's mean disc
    reference = _Setting("reference", str, "")  # of the AVR, as its file has it; empty for the shipped one
    classes = _Setting("classes", str, "")  # what the values of imported maps meant, the last time that was said
    order = _Setting("order", Order, Order.STUDY)
    ensemble = _Setting("ensemble", Kind, Kind.RANDOM_FOREST)
    retrain_every = _Setting("retrain_every", int, 0)  # finished photos; 0 for never
    learning_minutes = _Setting("learning minutes", int, LEARNING_MINUTES)
    trial = _Setting("trial", str, "")  # the names of the model on trial and of the one to beat, and the method
    identity = _Setting("identity", str, "")  # random, and in every backup; it keys the codes, so it is never exported

    in_round = _Setting[bool | None]("round", lambda stored: stored != "off", None)  # None until it is decided
    assistance = _Setting("assistance", Assistance, Assistance.LABELS)
    repeat_share = _Setting("repeats", float, 0.0)
    readings_needed = _Setting("readings_needed", int, 1)
    round_model = _Setting("round model", str, "")  # empty for the shipped one
    # A model whose training is not on record, and the id of the last photo that a user has said is new to it.
    vouched_model = _Setting("vouched model", str, "")

    # What `analyze` last set in the study of a results folder, to tell that from a later choice in the window.
    analyzed_model = _Setting("analyzed with model", str, "")
    analyzed_method = _Setting("analyzed with method", str, "")
    analyzed_zone = _Setting[Zone | None]("analyzed with zone", Zone, None)
    analyzed_order = _Setting[Order | None]("analyzed with order", Order, None)
    analyzed_disc_um = _Setting[float | None]("analyzed with disc_um", float, None)
    analyzed_um_per_px = _Setting[float | None]("analyzed with um_per_px", float, None)  # only format 1 wrote it
    analyzed_table_hash = _Setting("analyzed table", str, "")  # empty while the table is being written

    def __init__(self, database: Database) -> None:
        self._database = database

    @property
    def cameras(self) -> tuple[Camera, ...]:
        """Those whose mean disc has been settled."""
        return tuple(Camera(**each) for each in json.loads(self._read("cameras") or "[]"))

    @cameras.setter
    def cameras(self, cameras: tuple[Camera, ...]) -> None:
        self._write("cameras", json.dumps([each._asdict() for each in cameras]))

    @property
    def other_models(self) -> dict[int, str]:
        """The photos whose cached proposals are not by the round's own model, with the name of theirs."""
        return dict(json.loads(self._read("other models") or "[]"))

    @other_models.setter
    def other_models(self, models: dict[int, str]) -> None:
        self._write("other models", json.dumps(list(models.items())))

    @property
    def coordinators(self) -> dict[str, int]:
        """Who has said that they grade no more photos, and how many they had begun by then."""
        return dict(json.loads(self._read("coordinators") or "{}"))

    @coordinators.setter
    def coordinators(self, coordinators: dict[str, int]) -> None:
        self._write("coordinators", json.dumps(coordinators))

    def forget_grader(self, grader: str) -> None:
        with self._database.transaction():
            self._database.rows("DELETE FROM settings WHERE name = ?", f"last photo of {grader}")
            self.coordinators = {name: begun for name, begun in self.coordinators.items() if name != grader}

    def last_shown(self, grader: str) -> ReadingKey | None:
        """Where this grader closed the study."""
        if not (stored := self._read(f"last photo of {grader}")):
            return None
        photo, round_ = map(int, stored.split())
        return ReadingKey(photo, grader, round_)

    def set_last_shown(self, key: ReadingKey) -> None:
        self._write(f"last photo of {key.grader}", f"{key.photo} {key.round}")

    def _read(self, name: str) -> str:
        return self._database.value("SELECT value FROM settings WHERE name = ?", name) or ""

    def _write(self, name: str, value: str) -> None:
        with self._database.transaction():
            self._database.rows("INSERT OR REPLACE INTO settings VALUES (?, ?)", name, value)
