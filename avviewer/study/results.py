"""The rows that `analyze` has computed, so that a stopped run can go on and a later one can add to them."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from avviewer.formats.tables import Cell
from avviewer.photo.details import Details
from avviewer.study.facts import Fact
from avviewer.study.file.database import Database
from avviewer.study.photos import PhotoId

# The disc diameter that a photo's own run assumed, or 0 for none, where that differs from the study's.
OWN_DISC_UM = Fact[float | None]("assumed disc diameter", None)


class Result(NamedTuple):
    """What is known of a row besides its cells."""

    name: str  # as in results.csv
    file: Path
    photo_hash: str
    inputs: str  # a hash of all that the row depends on; empty for a failure, which is tried again
    um_per_px: float | None  # as given to the run that made it
    labels: str = ""  # its map, below the results folder
    labels_hash: str = ""
    listed: bool = True  # False once its photo has been taken out of its folder
    details: Details = Details()  # from the last table that a run on its photo was given
    disc_um: float | None = None  # as given to the run that made it
    scaled_by: str = ""  # the scale that its micrometers were worked out with
    given_disc: bool = False
    file_hash: str = ""  # also of a file that cannot be read, which the study knows by its place alone


class Results:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._folder = Path(os.path.abspath(database.path)).parent

    def all(self) -> dict[Result, PhotoId]:
        """The oldest first."""
        rows = self._database.rows(
            "SELECT photo, name, path, hash, inputs, labels, json_extract(cells, '$.labels')"
            " FROM results JOIN photos ON id = photo ORDER BY results.rowid"
        )
        return {self._result(*row[1:]): row[0] for row in rows}

    def cells(self, name: str) -> dict[str, Cell]:
        query = "SELECT cells, patient FROM results JOIN photos ON id = photo WHERE name = ?"
        ((stored, patient),) = self._database.rows(query, _key(name))
        cells = json.loads(stored)
        # A file states an ID, but only the study can tell apart two patients who share one.
        return cells | {"patient": patient} if cells.get("patient") else cells

    def put(self, result: Result, photo: PhotoId, cells: Mapping[str, Cell]) -> None:
        # A relative path lets the results travel together with their photos.
        file = result.file.relative_to(self._folder) if result.file.is_relative_to(self._folder) else result.file
        inputs: dict[str, Any] = {"file": file.as_posix(), "hash": result.inputs, "scale": result.um_per_px}
        inputs |= {"listed": result.listed, "given_disc": result.given_disc, "file_hash": result.file_hash}
        inputs |= {"details": result.details._asdict(), "disc_um": result.disc_um, "scaled_by": result.scaled_by}
        cells = {**cells, "photo": result.name, "labels": result.labels}
        with self._database.transaction():
            self._database.rows(
                "INSERT OR REPLACE INTO results (name, photo, inputs, cells, labels) VALUES (?, ?, ?, ?, ?)",
                *(_key(result.name), photo, json.dumps(inputs), json.dumps(cells), result.labels_hash),
            )

    def remove(self, name: str) -> None:
        with self._database.transaction():
            self._database.rows("DELETE FROM results WHERE name = ?", _key(name))

    def _result(
        self, key: bytes, place: str | bytes, photo_hash: str, stored: str, labels_hash: str, labels: str | None
    ) -> Result:
        name = key.decode(errors="surrogateescape")
        inputs = json.loads(stored) if stored.startswith("{") else self._inputs_of_format_1(name, place, stored)
        file, scale = self._folder / inputs["file"], inputs["scale"]
        details = Details(**inputs.get("details", {}))
        return Result(
            *(name, file, photo_hash, inputs["hash"], scale, labels or "", labels_hash, inputs["listed"]),
            details=details._replace(others=tuple((heading, cell) for heading, cell in details.others)),
            disc_um=inputs.get("disc_um"),
            scaled_by=inputs.get("scaled_by", ""),
            given_disc=inputs.get("given_disc", False),
            file_hash=inputs.get("file_hash", photo_hash),
        )

    def _inputs_of_format_1(self, name: str, place: str | bytes, inputs: str) -> dict[str, Any]:
        """Such a row has the hash alone. Its file and its scale follow from its photo and its cells."""
        file, cells = self._folder / os.fsdecode(place), self.cells(name)
        if not file.as_posix().endswith(f"/{name}"):  # the study knows the photo by another copy
            file = file.parent / name
        scale = None
        if cells.get("um_source") == "given scale":
            scale = round(float(str(cells["crae_um"])) / float(str(cells["crae_px"])), 3)
        return {"file": file, "hash": inputs, "scale": scale, "listed": True}


def _key(name: str) -> bytes:
    return name.encode(errors="surrogateescape")
