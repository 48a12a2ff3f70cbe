"""The measured map behind each row of a results folder, so that another table of patients needs no new analysis."""

import json
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from avviewer.analysis.row import Row
from avviewer.study.map_files import read_map
from avviewer.study.results import Result
from avviewer.vessels.vessel_map import VesselMap

_FOLDER = ".measured"
_MAP, _VESSELS = ".map", ".vessels"


class KeptMaps:
    """Files are named by the hash of all that a row depends on. All of them can be made again."""

    def __init__(self, results_folder: Path) -> None:
        self._folder = results_folder.absolute() / _FOLDER
        self._folder.mkdir(exist_ok=True)

    def put(self, result: Result, content: bytes, vessels: list[Row]) -> None:
        (self._folder / f"{result.inputs}{_MAP}").write_bytes(content)
        self.remember(f"{result.inputs}{_VESSELS}", vessels)

    def path(self, result: Result) -> Path | None:
        stored, rows = (self._folder / f"{result.inputs}{suffix}" for suffix in (_MAP, _VESSELS))
        return stored if stored.is_file() and rows.is_file() else None

    def map(self, result: Result) -> VesselMap | None:
        return read_map(path) if (path := self.path(result)) else None

    def vessel_rows(self, result: Result) -> list[Row]:
        return [{"photo": result.name, **row} for row in self.recall(f"{result.inputs}{_VESSELS}") or []]

    def keep_only(self, inputs: Collection[str]) -> None:
        for path in self._folder.iterdir():
            if path.suffix in (_MAP, _VESSELS) and path.stem not in inputs:
                path.unlink()

    def remember(self, name: str, value: object) -> None:
        (partial := self._folder / "partial").write_text(json.dumps(value))
        partial.replace(self._folder / name)

    def recall(self, name: str) -> Any:
        with suppress(OSError, ValueError):
            return json.loads((self._folder / name).read_bytes())
        return None
