"""Measure photos, or compare two, from Python. This module is the only one that programs may rely on."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

import numpy as np

from avviewer.analysis import follow_up
from avviewer.analysis.columns import names
from avviewer.analysis.model import read_model, shipped_model
from avviewer.analysis.photo import analyze_photo
from avviewer.analysis.propose import SEGMENTERS, Proposer
from avviewer.analysis.row import COLUMNS, Row, failed_row
from avviewer.formats.data_set import Item, short_names
from avviewer.formats.label_maps import label_map_png
from avviewer.formats.map_colors import PALETTES, colored
from avviewer.formats.map_values import classes_text, parse_classes
from avviewer.jobs.threads import in_threads
from avviewer.jobs.workers import usable_cores
from avviewer.measure.calibers.zone import Zone
from avviewer.measure.scale import Scale
from avviewer.photo.decoding.pixels import as_rgb
from avviewer.photo.decoding.refusals import check_size
from avviewer.photo.find import find_photos
from avviewer.photo.read import Photo, read_photo
from avviewer.reports.change_rows import CHANGES, change_row
from avviewer.reports.vessel_rows import VESSELS, vessel_rows
from avviewer.vessels.arrays import Bytes
from avviewer.vessels.disc import Disc
from avviewer.vessels.errors import UserError
from avviewer.vessels.vessel_map import VesselMap

__all__ = ["Analysis", "UserError", "analyze", "analyze_many", "compare"]

File = str | PathLike[str]

_ARRAY = "array"  # the name of a photo that has no file
_MEASURES = [column for column in COLUMNS if column != "labels"]
_MOST_DEFAULT_JOBS = 4  # more threads would wait for each other's Python


@dataclass(frozen=True, eq=False)
class Analysis:
    labels: Bytes  # (height, width, 3): red artery, blue vein, green crossing, white undecided
    measures: Row  # the columns of results.csv, with None for an empty cell
    vessels: list[Row]  # the rows of vessels.csv
    _png: bytes = field(repr=False)
    _map: VesselMap = field(repr=False)

    def save_labels(self, path: File) -> None:
        """Write the map as a PNG with a note of what it is, so that a proposal never passes for ground truth."""
        Path(path).write_bytes(self._png)


def analyze(
    photo: File | Bytes,
    *,
    model: File | None = None,
    method: str = "network",
    labels: File | None = None,
    palette: str | None = None,
    classes: str | None = None,
    overrule: bool = False,
    disc: tuple[float, float, float] | None = None,
    zone: str = "B",
    um_per_px: float | None = None,
) -> Analysis:
    """As `avviewer analyze`, for a file or an RGB or gray array of 8 bits. `disc` is x, y and diameter in pixels.

    Raises UserError for a file that cannot be read, a blank picture or a label map that does not fit the photo,
    and ValueError for a wrong argument.
    """
    _check(method, um_per_px, disc[2] if disc else None)
    if palette not in (None, *PALETTES):
        raise ValueError(f"palette is one of {', '.join(PALETTES)}.")
    where, given = Zone(zone), Disc(*disc, vouched=True) if disc else None
    path = Path(_ARRAY if isinstance(photo, np.ndarray) else photo)
    opened = _from_array(photo) if isinstance(photo, np.ndarray) else read_photo(path)
    palette = classes_text(parse_classes(classes)) if classes else palette
    item = Item(path, None if labels is None else Path(labels), palette=palette, disc=given, overrule=overrule)
    proposer = None if item.labels else _proposer(model, method)
    analyzed = analyze_photo(opened, item, proposer, where, Scale(um_per_px))
    row = analyzed.row | {"photo": item.photo.name}
    measures = _cells(row, _MEASURES)
    vessels = [_cells(each | {"photo": item.photo.name}, names(VESSELS)) for each in vessel_rows(*analyzed.measured)]
    flags = analyzed.flags
    return Analysis(colored(flags), measures, vessels, label_map_png(flags, stamp=analyzed.stamp), analyzed.measured[0])


def analyze_many(
    photos: File | Iterable[File],
    *,
    jobs: int | None = None,
    progress: Callable[[int, int], object] | None = None,
    model: File | None = None,
    method: str = "network",
    zone: str = "B",
    um_per_px: float | None = None,
) -> list[Row]:
    """The `measures` of these files, and of the photos in these folders, in that order, `jobs` at a time.

    A photo that `analyze` would refuse gets a row that says why. `progress` hears how many are done, and of how many.
    """
    paths = find_photos(map(Path, [photos] if isinstance(photos, str | PathLike) else photos))
    _check(method, um_per_px)
    proposer, where, rows = _proposer(model, method), Zone(zone), []

    def measured(path: Path) -> Row:
        try:
            return analyze_photo(read_photo(path), Item(path), proposer, where, Scale(um_per_px)).row
        except UserError as error:
            return failed_row(error)

    # Threads, so that a script needs no guard around its main part.
    with in_threads(measured, paths, jobs or min(usable_cores(), _MOST_DEFAULT_JOBS)) as coming:
        for name, future in zip(short_names([path.absolute() for path in paths]), coming, strict=True):
            rows.append(_cells(future.result() | {"photo": name}, _MEASURES))
            if progress:
                progress(len(rows), len(paths))
    return rows


def compare(baseline: Analysis | File, later: Analysis | File) -> Row:
    """The row of changes.csv for two photos of one eye. A file is first analyzed, with the defaults of `analyze`."""
    first, second = (each if isinstance(each, Analysis) else analyze(each) for each in (baseline, later))
    row = change_row(follow_up.compare(first._map, second._map))
    return _cells(row | {"photo": second.measures["photo"], "baseline": first.measures["photo"]}, names(CHANGES))


def _check(method: str, *sizes: float | None) -> None:
    if method not in SEGMENTERS or any(size is not None and size <= 0 for size in sizes):
        raise ValueError(f"method is one of {', '.join(SEGMENTERS)}, and a diameter or scale is above zero.")


def _proposer(model: File | None, method: str) -> Proposer:
    return Proposer(read_model(Path(model)) if model else shipped_model(), method)


def _from_array(pixels: Bytes) -> Photo:
    if pixels.dtype != np.uint8 or pixels.ndim < 2 or pixels.shape[2:] not in ((), (3,)):
        raise ValueError("An array has the type uint8, and the shape (height, width, 3) or (height, width).")
    try:
        check_size(*pixels.shape[1::-1])
    except UserError as error:
        raise UserError(f"The array {error}") from None
    return Photo("", np.ascontiguousarray(as_rgb(pixels)))


def _cells(row: Row, columns: Iterable[str]) -> Row:
    return {column: None if row.get(column, "") == "" else row[column] for column in columns}
