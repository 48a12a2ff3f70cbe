"""The photos that a study refers to, and their proposals."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from avviewer.study.codec import Encoded
from avviewer.study.database import Database

PhotoId = int


class Summary(NamedTuple):
    """What the worklist shows of a map without opening it."""

    avr: float | None = None
    risk: float = 1.0
    doubt: float = 0.0  # the share of the vessels' length that is expected to be mislabeled


@dataclass(frozen=True)
class PhotoRecord:
    id: PhotoId
    hash: str
    path: Path
    patient: str
    um_per_px: float | None
    problem: str  # why it cannot be read or graded
    eye: str
    origin: str  # in a packet: the hash of the file that this is a copy of


class Photos:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, photo_hash: str, path: Path, thumbnail: bytes | None = None, problem: str = "") -> PhotoId:
        """A photo that the study knows keeps its id and all its work, and is read from `path` from now on."""
        folder, path = self._database.path.absolute().parent, path.absolute()
        # A relative path lets a study travel together with its photos.
        where = path.relative_to(folder).as_posix() if path.is_relative_to(folder) else str(path)
        with self._database.transaction():
            # A broken file that has been copied again takes the place of its broken self.
            self._database.rows(
                "DELETE FROM photos WHERE path = ? AND hash != ? AND problem != ''"
                " AND id NOT IN (SELECT photo FROM readings)",
                where,
                photo_hash,
            )
            photo: PhotoId = self._database.value(
                "INSERT INTO photos (hash, path, problem) VALUES (?, ?, ?)"
                " ON CONFLICT (hash) DO UPDATE SET path = excluded.path, problem = excluded.problem RETURNING id",
                photo_hash,
                where,
                problem,
            )
            if thumbnail is not None:
                self._database.rows("INSERT OR REPLACE INTO thumbnails VALUES (?, ?)", photo, thumbnail)
        return photo

    def all(self) -> list[PhotoRecord]:
        return self._records("ORDER BY id")

    def get(self, photo: PhotoId) -> PhotoRecord | None:
        return next(iter(self._records("WHERE id = ?", photo)), None)

    def thumbnail(self, photo: PhotoId) -> bytes | None:
        return self._database.value("SELECT jpeg FROM thumbnails WHERE photo = ?", photo)

    def set_patient(self, photos: Iterable[PhotoId], patient: str) -> None:
        self._for_each(photos, "UPDATE photos SET patient = ? WHERE id = ?", patient.strip())

    def set_eye(self, photos: Iterable[PhotoId], eye: str) -> None:
        self._for_each(photos, "UPDATE photos SET eye = ? WHERE id = ?", eye)

    def set_origin(self, photo: PhotoId, origin: str) -> None:
        self._for_each([photo], "UPDATE photos SET origin = ? WHERE id = ?", origin)

    def set_scale(self, photos: Iterable[PhotoId], um_per_px: float | None) -> None:
        self._for_each(photos, "UPDATE photos SET um_per_px = ? WHERE id = ?", um_per_px)

    def remove(self, photos: Iterable[PhotoId]) -> None:
        """Erase all that the study holds of these photos. Their files stay."""
        self._for_each(photos, "DELETE FROM photos WHERE id = ?")

    def proposal(self, photo: PhotoId, maker: str) -> Encoded | None:
        rows = self._database.rows("SELECT facts, geometry FROM proposals WHERE photo = ? AND maker = ?", photo, maker)
        return Encoded(*rows[0]) if rows else None

    def proposal_summaries(self, maker: str) -> dict[PhotoId, Summary]:
        rows = self._database.rows("SELECT photo, avr, risk, doubt FROM proposals WHERE maker = ?", maker)
        return {photo: Summary(*summary) for photo, *summary in rows}

    def store_proposal(self, photo: PhotoId, maker: str, proposal: Encoded, summary: Summary) -> None:
        """Does nothing for a photo that was removed while its proposal was being made."""
        query = "INSERT OR REPLACE INTO proposals SELECT id, ?, ?, ?, ?, ?, ? FROM photos WHERE id = ?"
        self._for_each([photo], query, maker, *summary, *proposal)

    def _records(self, clause: str, *values: object) -> list[PhotoRecord]:
        rows = self._database.rows(
            f"SELECT id, hash, path, patient, um_per_px, problem, eye, origin FROM photos {clause}", *values
        )
        folder = self._database.path.absolute().parent
        return [PhotoRecord(key, photo_hash, folder / path, *rest) for key, photo_hash, path, *rest in rows]

    def _for_each(self, photos: Iterable[PhotoId], query: str, *values: object) -> None:
        with self._database.transaction():
            for photo in photos:
                self._database.rows(query, *values, photo)
