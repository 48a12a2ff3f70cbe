"""A picture of each photo of a results folder. One that was changed, or is the user's own, is never replaced."""

import hashlib
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from avviewer.formats.pairing import same_name
from avviewer.jobs.progress import Progress
from avviewer.jobs.workers import run_here_or_locally
from avviewer.measure.calibers.zone import Zone
from avviewer.photo.find import OVERLAYS
from avviewer.photo.read import UnreadablePhotoError, hash_if_readable, read_photo
from avviewer.reports.picture import encoded, labeled_picture, plain_picture
from avviewer.study.map_files import read_map
from avviewer.study.results import Result
from avviewer.vessels.arrays import Bytes
from avviewer.workflows.cohort.results_folder import ResultsFolder

_SIDE_PX = 1200
_RECORD = "overlays.json"  # for each file: the inputs of its row, its stem, and its own hash
_MOST_STEM = 60  # characters, of up to four bytes each


class OverlayTask(NamedTuple):
    photo: Path
    photo_hash: str
    map: Path | None
    zone: Zone

    @classmethod
    def of(cls, folder: ResultsFolder, result: Result) -> "OverlayTask":
        zone = Zone(str(folder.study.results.cells(result.name).get("zone") or Zone.B))
        return cls(result.file, result.photo_hash, folder.maps.path(result), zone)

    def picture(self, side_px: int) -> Bytes | None:
        """Of the map alone if the photo is gone, and of the photo alone if it has no map."""
        try:
            photo = read_photo(self.photo)
            rgb = photo.rgb if photo.hash == self.photo_hash else None
        except UnreadablePhotoError:
            rgb = None
        if self.map and (vessels := read_map(self.map)):
            return labeled_picture(rgb, vessels, self.zone, side_px)
        return None if rgb is None else plain_picture(rgb, side_px)


def update_overlays(
    folder: ResultsFolder, listed: Sequence[Result], wanted: Sequence[Result], jobs: int, progress: Progress
) -> None:
    """Draw those of `wanted` that are missing, and remove any that no longer shows a row of `listed`."""
    out, current, record = folder.path / OVERLAYS, {_key(result) for result in listed}, {}
    for name, (inputs, stem, written) in (folder.maps.recall(_RECORD) or {}).items():
        if name == Path(name).name and hash_if_readable(out / name) == written:
            if (inputs, stem) in current:
                record[name] = (inputs, stem, written)
            else:
                (out / name).unlink()
    drawn, taken = {(inputs, stem) for inputs, stem, _ in record.values()}, set(map(same_name, record))
    tasks = [(result, OverlayTask.of(folder, result)) for result in wanted if _key(result) not in drawn]
    try:
        for done, ((result, _), content) in enumerate(run_here_or_locally(_draw, tasks, jobs), 1):
            if content:
                out.mkdir(exist_ok=True)
                (inputs, stem), written = _key(result), hashlib.sha256(content).hexdigest()
                names = (f"{stem}{f'~{number}' if number else ''}.png" for number in itertools.count())
                free = (name for name in names if same_name(name) not in taken)
                # A run that was killed has left pictures that are not on record.
                name = next(
                    each for each in free if not folder.has(out / each) or hash_if_readable(out / each) == written
                )
                (out / name).write_bytes(content)
                record[name] = (inputs, stem, written)
                taken.add(same_name(name))
            progress(done / len(tasks))
    finally:
        folder.maps.remember(_RECORD, record)


def _key(result: Result) -> tuple[str, str]:
    return result.inputs or result.photo_hash, Path(result.labels).stem or result.file.stem[:_MOST_STEM]


def _draw(task: tuple[Result, OverlayTask]) -> bytes:
    picture = task[1].picture(_SIDE_PX)
    return b"" if picture is None else encoded(picture, ".png")
