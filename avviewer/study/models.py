"""The models that a study has trained or imported."""

from collections.abc import Iterable
from dataclasses import dataclass

from avviewer.study.file.database import Database

RELEASE = "release"  # in place of a parent, for a shipped model that the study keeps through updates


@dataclass(frozen=True)
class ModelRecord:
    name: str
    origin: str  # how it was made, in words
    parent: str = ""  # the name of the model that it began from
    photos: int = 0
    segments: int = 0
    verdict: str = ""
    passed: bool = True
    made_at: str = ""  # UTC
    number: int = 0  # in its study


class Models:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[ModelRecord]:
        """The newest first."""
        query = "SELECT name, origin, parent, photos, segments, verdict, passed, made_at, id FROM models"
        rows = self._database.rows(f"{query} ORDER BY id DESC")
        return [
            ModelRecord(name, origin, parent, photos, segments, verdict, bool(passed), *rest)
            for name, origin, parent, photos, segments, verdict, passed, *rest in rows
        ]

    def content(self, name: str) -> bytes | None:
        return self._database.value("SELECT content FROM models WHERE name = ?", name)

    def add(self, record: ModelRecord, content: bytes, learned: Iterable[str] = (), spare: str = "") -> None:
        """`learned` holds hashes of photos. Whatever its parent has learned from, it has too.

        A candidate that has not passed is kept for a look until the next one comes, unless it is named in `spare`.
        """
        database = self._database
        with database.transaction():
            if record.parent != RELEASE:
                database.rows("DELETE FROM models WHERE NOT passed AND name NOT IN (?, ?)", spare, record.name)
            # A known model keeps its record. Importing it again mends a damaged copy.
            if database.rows("UPDATE models SET content = ? WHERE name = ? RETURNING id", content, record.name):
                return
            model = database.value(
                "INSERT INTO models (name, origin, parent, photos, segments, verdict, figures, passed, content)"
                " VALUES (?, ?, ?, ?, ?, ?, '[]', ?, ?) RETURNING id",
                *(record.name, record.origin, record.parent, record.photos, record.segments, record.verdict),
                *(record.passed, content),
            )
            inherited = "SELECT ?, photo, patient FROM training JOIN models ON id = model WHERE name = ?"
            database.rows(f"INSERT INTO training {inherited}", model, record.parent)
            for photo_hash in learned:
                query = "INSERT OR REPLACE INTO training SELECT ?, id, patient FROM photos WHERE hash = ?"
                database.rows(query, model, photo_hash)

    def set_verdict(self, name: str, verdict: str) -> None:
        with self._database.transaction():
            self._database.rows("UPDATE models SET verdict = ? WHERE name = ?", verdict, name)

    def let_pass(self, name: str) -> None:
        with self._database.transaction():
            self._database.rows("UPDATE models SET passed = 1 WHERE name = ?", name)

    def began_elsewhere(self, name: str) -> bool:
        """Whether it is an imported model or descends from one, so that not all its training is on record."""
        parents = {record.name: record.parent for record in self.all()}
        while name in parents:
            name = parents.pop(name)
        return name == ""

    def training_on_record(self, name: str) -> bool:
        """False for one that began elsewhere, or that has learned from a photo which has been removed since."""
        query = "SELECT name, parent, photos > (SELECT count(*) FROM training WHERE model = id) FROM models"
        lineage, ancestor = {name: rest for name, *rest in self._database.rows(query)}, name
        while ancestor in lineage:
            ancestor, incomplete = lineage.pop(ancestor)
            if incomplete:
                return False
        return not self.began_elsewhere(name)

    def familiar_photos(self, name: str) -> set[int]:
        """The photos that a model has learned from, and all others of the same patients."""
        query = "SELECT photo, training.patient, photos.patient FROM training JOIN models ON models.id = model"
        rows = self._database.rows(f"{query} JOIN photos ON photos.id = photo WHERE name = ?", name)
        patients = {code for _, *codes in rows for code in codes if code}
        kin = {photo for photo, code in self._database.rows("SELECT id, patient FROM photos") if code in patients}
        return kin | {photo for photo, *_ in rows}
