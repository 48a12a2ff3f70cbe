"""The photos that a study refers to, and their proposals."""

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from avviewer.photo.details import Details, When
from avviewer.photo.read import hash_if_readable
from avviewer.study.codec import Encoded
from avviewer.study.copies import Copies, Place
from avviewer.study.facts import Fact, Facts
from avviewer.study.file.database import Database
from avviewer.study.patients import Patients

PhotoId = int

_DETAILS = ("patient", "eye", "visit", "um_per_px", "spacing_um", "date", "taken")
_PICTURE_SIZE: Fact[list[int]] = Fact("picture size", [], local=True)
_AXIAL_LENGTH = Fact[float | None]("axial length", None, local=True)
_OTHER_COLUMNS: Fact[dict[str, str]] = Fact("other columns", {}, local=True)


class Summary(NamedTuple):
    """What the worklist shows of a map without opening it."""

    avr: float | None = None
    risk: float = 1.0
    doubt: float = 0.0  # the share of the vessels' length that is expected to be mislabeled
    flawed: bool = False  # the photo is ungradable, unless a grader overrules that


class PhotoRecord(NamedTuple):
    id: PhotoId
    hash: str
    place: Place  # its path, which may start from `folder`
    problem: str  # why it cannot be read
    origin: str  # in a packet: the hash of the file that this is a copy of
    patient: str
    eye: str
    visit: str
    um_per_px: float | None
    spacing_um: float | None
    date: str
    taken: str
    turn: int | None
    folder: Path
    size: tuple[int, int] | None = None  # height and width, where readings from elsewhere or earlier have fixed them
    axial_length_mm: float | None = None

    @property
    def path(self) -> Path:
        return self.folder / os.fsdecode(self.place)

    @property
    def name(self) -> str:
        return (self.place if isinstance(self.place, str) else self.place.decode(errors="replace")).rpartition("/")[2]

    @property
    def when(self) -> When:
        return When(self.visit, self.date, self.taken, self.turn)


class Photos:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._folder = Path(os.path.abspath(database.path)).parent
        self._facts, self._patients, self._caught_up = Facts(database, "photo"), Patients(database), False
        self.copies = Copies(database)

    def add(
        self, photo_hash: str, path: Path, thumbnail: bytes | None = None, details: Details | None = None
    ) -> PhotoId:
        """A photo that the study knows keeps its id and all its work, and is read from `path` from now on."""
        details = details or Details()
        with self._database.transaction():
            # A broken file that has been copied again takes the place of its broken self.
            self._database.rows("DELETE FROM photos WHERE path = ? AND problem != ''", self.place(path))
            if known := self._records("WHERE hash = ?", photo_hash):
                self._note_other_file(known[0], path)
            elif details.identity:
                details = details._replace(patient=self._patient_code(details))
            photo: PhotoId = self._database.value(
                f"INSERT INTO photos (hash, path, {', '.join(_DETAILS)}) VALUES (?, ?{', ?' * len(_DETAILS)})"
                " ON CONFLICT (hash) DO UPDATE SET path = excluded.path, taken = max(taken, excluded.taken)"
                " RETURNING id",
                *(photo_hash, self.place(path), *(getattr(details, name) for name in _DETAILS)),
            )
            if details.identity:
                self._patients.remember(photo, details.identity)
            # Format 1 has no spacing for oblong pixels. The new one does not hold for a picture that still has them.
            if details.spacing_um and not self._facts.get(photo, _PICTURE_SIZE):
                self.describe([photo], {"spacing_um": details.spacing_um})
            if thumbnail is not None:
                self._database.rows("INSERT OR REPLACE INTO thumbnails VALUES (?, ?)", photo, thumbnail)
        return photo

    def add_unreadable(self, path: Path, problem: str) -> PhotoId:
        # A file that an earlier version let in, and this one refuses, is not listed twice.
        for known in self._records("WHERE path = ? AND problem = ''", self.place(path)):
            if known.hash == hash_if_readable(path):
                return known.id
        # Broken files often have equal content, such as none, so each is known by its place.
        query = "INSERT INTO photos (hash, path, problem) VALUES (?, ?, ?)"
        query += " ON CONFLICT (hash) DO UPDATE SET problem = excluded.problem RETURNING id"
        with self._database.transaction():
            return self._database.value(
                query, f"unreadable {self.place(path)!r}", self.place(path), problem.encode(errors="replace").decode()
            )

    def forget_unread(self, path: Path, except_hash: str) -> None:
        """Drop what was at `path` before the file changed, unless it has a reading or a row of results."""
        query = "DELETE FROM photos WHERE path = ? AND hash != ?"
        query += " AND NOT EXISTS (SELECT 1 FROM readings WHERE photo = photos.id)"
        query += " AND NOT EXISTS (SELECT 1 FROM results WHERE photo = photos.id)"
        with self._database.transaction():
            self._database.rows(query, self.place(path), except_hash)

    def all(self) -> list[PhotoRecord]:
        return self._records("ORDER BY id")

    def ids(self) -> list[PhotoId]:
        return [photo for (photo,) in self._database.rows("SELECT id FROM photos")]

    @property
    def are_copies(self) -> bool:
        """Whether the study is a packet."""
        return bool(self._database.rows("SELECT 1 FROM photos WHERE origin != '' LIMIT 1"))

    def of_patient(self, patient: str) -> list[PhotoRecord]:
        return self._records("WHERE patient = ? ORDER BY id", patient)

    def get(self, photo: PhotoId) -> PhotoRecord | None:
        return next(iter(self._records("WHERE id = ?", photo)), None)

    def thumbnail(self, photo: PhotoId) -> bytes | None:
        return self._database.value("SELECT jpeg FROM thumbnails WHERE photo = ?", photo)

    def files(self, photo: PhotoRecord) -> list[PhotoRecord]:
        """The photo as each of its files has been described. Most have one."""
        copies = self.copies.of(photo.id).items()
        return [photo._replace(place=place, **claim._asdict()) for place, claim in copies] or [photo]

    def describe(self, photos: Iterable[PhotoId], details: Mapping[str, Any], file: Path | None = None) -> None:
        """Set some of the fields of `Details`. Among `others`, an empty cell leaves what is stored; None removes it.

        A table speaks of one `file`, and a person of the photo in all its files.
        """
        place = self.place(file) if file else None
        with self._database.transaction():
            for photo in photos:
                self._store(photo, {**details, **self.copies.claim(photo, place, details)})

    def forget_file(self, photo: PhotoId, file: Path) -> None:
        """One of its several files is gone, and with it what was said of that."""
        with self._database.transaction():
            self._store(photo, self.copies.remove(photo, self.place(file)))

    def put_in_order(self, turns: Mapping[PhotoId, int]) -> None:
        with self._database.transaction():
            for photo, turn in turns.items():
                self._database.rows("UPDATE photos SET turn = ? WHERE id = ?", turn, photo)

    def other_cells(self, photo: PhotoId) -> dict[str, str]:
        """What users' tables say of it besides its details, by their headings."""
        return self._facts.get(photo, _OTHER_COLUMNS)

    def other_headings(self) -> list[str]:
        by_photo = sorted(self._facts.all(_OTHER_COLUMNS).items())
        return list(dict.fromkeys(heading for _, cells in by_photo for heading in cells))

    def set_origin(self, photo: PhotoId, origin: str) -> None:
        self._for_each([photo], "UPDATE photos SET origin = ? WHERE id = ?", origin)

    def settle_size(self, photo: PhotoId, size: tuple[int, int]) -> tuple[int, int]:
        """The height and width that a new reading must have: those of the photo's readings, or else its own `size`."""
        query = "SELECT facts FROM readings JOIN steps ON id = reading WHERE photo = ? AND steps.position = 0 LIMIT 1"
        with self._database.transaction():
            if first := self._database.value(query, photo):
                height, width = json.loads(first)["size"]
                return height, width
            self._facts.set(photo, _PICTURE_SIZE, list(size))
            query = "DELETE FROM proposals WHERE photo = ? AND json_extract(facts, '$.size') != json(?)"
            self._database.rows(query, photo, json.dumps(size))
        return size

    def remove(self, photos: Iterable[PhotoId]) -> None:
        self._for_each(photos, "DELETE FROM photos WHERE id = ?")

    def proposal(self, photo: PhotoId, maker: str) -> Encoded | None:
        rows = self._database.rows("SELECT facts, geometry FROM proposals WHERE photo = ? AND maker = ?", photo, maker)
        return Encoded(*rows[0]) if rows else None

    def proposal_summaries(self, maker: str) -> dict[PhotoId, Summary]:
        rows = self._database.rows("SELECT photo, avr, risk, doubt, flawed FROM proposals WHERE maker = ?", maker)
        return {row[0]: Summary._make(row[1:]) for row in rows}

    def drop_proposals(self, photos: Iterable[PhotoId], maker: str) -> None:
        self._for_each(photos, "DELETE FROM proposals WHERE maker = ? AND photo = ?", maker)

    def store_proposal(self, photo: PhotoId, maker: str, proposal: Encoded, summary: Summary) -> None:
        """Does nothing for a photo that was removed while its proposal was being made.

        Nor is one kept that was made on another picture than the photo's readings were.
        """
        if (size := self._facts.get(photo, _PICTURE_SIZE)) and size != json.loads(proposal.facts)["size"]:
            return
        query = "INSERT OR REPLACE INTO proposals SELECT id, ?, ?, ?, ?, ?, ?, ? FROM photos WHERE id = ?"
        self._for_each([photo], query, maker, *summary, *proposal)

    def place(self, path: Path) -> Place:
        """As a path is stored. A relative one lets a study travel together with its photos."""
        path = Path(os.path.abspath(path))
        place = (path.relative_to(self._folder) if path.is_relative_to(self._folder) else path).as_posix()
        # A name in another encoding than the system's is no text to SQLite.
        return place if place.isprintable() else os.fsencode(place)

    def _store(self, photo: PhotoId, details: Mapping[str, Any]) -> None:
        for name in details.keys() & set(_DETAILS):
            # Its turn was one among other photos, or at another visit.
            turn = ", turn = NULL" if name in ("patient", "eye", "visit") else ""
            query = f"UPDATE photos SET {name} = ?1{turn} WHERE id = ?2 AND {name} IS NOT ?1"
            self._database.rows(query, details[name], photo)
        if "axial_length_mm" in details:
            self._facts.set(photo, _AXIAL_LENGTH, details["axial_length_mm"])
        if details.get("others"):
            stored = self.other_cells(photo)
            given = {name: stored.get(name, "") if cell == "" else cell for name, cell in details["others"]}
            kept = {name: cell for name, cell in (stored | given).items() if cell is not None}
            self._facts.set(photo, _OTHER_COLUMNS, kept)

    def _note_other_file(self, known: PhotoRecord, path: Path) -> None:
        """It is a copy if the earlier files are still there, and else one of them has moved."""
        if known.place == self.place(path):
            return
        if missing := [each for each in self.files(known) if hash_if_readable(each.path) != known.hash]:
            # What was said of a file goes with it. Of several, the one of the same name has moved here.
            moved = max(
                missing, key=lambda each: (each.path.name == path.name, each.path.parent.name == path.parent.name)
            )
            self.copies.move(known.id, moved.place, self.place(path))
        elif not (path.exists() and path.samefile(known.path)):
            self.copies.add(known.id, self.place(path))

    def _patient_code(self, details: Details) -> str:
        if details.identity is None or details.patient != details.identity.code:
            return details.patient  # as a person gave it
        if not self._caught_up:
            self._patients.catch_up((each.id, each.hash, each.path, each.patient) for each in self.all())
            self._caught_up = True
        return self._patients.code_for(details.identity)

    def _records(self, clause: str, *values: object) -> list[PhotoRecord]:
        columns = "id, hash, path, problem, origin, patient, eye, visit, um_per_px, spacing_um, date, taken, turn"
        fact = "(SELECT value FROM photo_facts WHERE photo = id AND name = ?)"
        query = f"SELECT {columns}, {fact}, {fact} FROM photos {clause}"
        rows = self._database.rows(query, _PICTURE_SIZE.stored_name, _AXIAL_LENGTH.stored_name, *values)
        return [
            PhotoRecord._make((*row, self._folder, size and tuple(json.loads(size)), length and float(length)))
            for *row, size, length in rows
        ]

    def _for_each(self, photos: Iterable[PhotoId], query: str, *values: object) -> None:
        with self._database.transaction():
            for photo in photos:
                self._database.rows(query, *values, photo)
