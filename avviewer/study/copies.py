"""Photos that came in several files. A study has each photo once, but tables may say different things of its files."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

from avviewer.study.file.database import Database

Place = str | bytes  # a path as the study stores it


class Claim(NamedTuple):
    """What has been said of one of the files."""

    patient: str
    eye: str
    visit: str
    date: str


def are_contested(claims: Mapping[Place, Claim]) -> bool:
    """Whether they give one photo to several patients."""
    return len({claim.patient for claim in claims.values()} - {""}) > 1


class Copies:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> dict[int, dict[Place, Claim]]:
        """By the photos' ids, each with its oldest file first."""
        found: dict[int, dict[Place, Claim]] = defaultdict(dict)
        for photo, place, *claim in self._database.rows("SELECT * FROM copies ORDER BY rowid"):
            found[photo][place] = Claim(*claim)
        return dict(found)

    def of(self, photo: int) -> dict[Place, Claim]:
        rows = self._database.rows("SELECT * FROM copies WHERE photo = ? ORDER BY rowid", photo)
        return {place: Claim(*claim) for _, place, *claim in rows}

    def add(self, photo: int, place: Place) -> None:
        """Call it while the photo still has its earlier file, to which all that is known of it goes."""
        if not self.of(photo):
            query = "INSERT INTO copies SELECT id, path, patient, eye, visit, date FROM photos WHERE id = ?"
            self._database.rows(query, photo)
        self._database.rows("INSERT OR IGNORE INTO copies VALUES (?, ?, '', '', '', '')", photo, place)

    def move(self, photo: int, old: Place, new: Place) -> None:
        self._database.rows("UPDATE OR IGNORE copies SET path = ? WHERE photo = ? AND path = ?", new, photo, old)

    def remove(self, photo: int, place: Place) -> dict[str, str]:
        """Returns what then holds for the photo, as `claim` does. What nobody has contested outlasts its file."""
        if (claims := self.of(photo)) and not are_contested(claims):
            for name, value in self._agreed(photo).items():
                self._database.rows(f"UPDATE copies SET {name} = ? WHERE photo = ? AND {name} = ''", value, photo)
        self._database.rows("DELETE FROM copies WHERE photo = ? AND path = ?", photo, place)
        agreed = self._agreed(photo)
        if len(self.of(photo)) == 1:
            self._database.rows("DELETE FROM copies WHERE photo = ?", photo)
        return agreed

    def claim(self, photo: int, place: Place | None, details: Mapping[str, Any]) -> dict[str, str]:
        """Say this of one file, or without `place` of all. Returns what then holds for the photo, if it has copies."""
        for name in details.keys() & set(Claim._fields):
            query = f"UPDATE copies SET {name} = ? WHERE photo = ? AND path = coalesce(?, path)"
            self._database.rows(query, details[name], photo, place)
        return self._agreed(photo)

    def _agreed(self, photo: int) -> dict[str, str]:
        """A photo that is given to several patients is nobody's."""
        claims = self.of(photo)
        said = zip(Claim._fields, zip(*claims.values(), strict=True), strict=False)
        agreed = {name: next(filter(None, values), "") for name, values in said}
        return agreed | {"patient": ""} if are_contested(claims) else agreed
