"""Measure a photo, or compare two, from Python. This module is the only one that programs may rely on."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from avviewer.analysis import follow_up
from avviewer.analysis.columns import names
from avviewer.analysis.model import read_model, shipped_model
from avviewer.analysis.photo import analyze_photo
from avviewer.analysis.propose import SEGMENTERS, Proposer
from avviewer.analysis.row import COLUMNS, Row
from avviewer.formats.data_set import Item
from avviewer.formats.label_maps import label_map_png
from avviewer.formats.map_colors import colored
from avviewer.measure.calibers.zone import Zone
from avviewer.measure.scale import Scale
from avviewer.photo.read import read_photo
from avviewer.reports.change_rows import CHANGES, change_row
from avviewer.reports.vessel_rows import VESSELS, vessel_rows
from avviewer.vessels.arrays import Bytes
from avviewer.vessels.disc import Disc
from avviewer.vessels.errors import UserError
from avviewer.vessels.vessel_map import VesselMap

__all__ = ["Analysis", "UserError", "analyze", "compare"]

File = str | PathLike[str]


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
    photo: File,
    *,
    model: File | None = None,
    method: str = "network",
    labels: File | None = None,
    palette: str | None = None,
    overrule: bool = False,
    disc: tuple[float, float, float] | None = None,
    zone: str = "B",
    um_per_px: float | None = None,
) -> Analysis:
    """As `avviewer analyze`, for one photo. `disc` is x, y and diameter in pixels.

    Raises UserError for a file that cannot be read, a blank picture or a label map that does not fit the photo,
    and ValueError for a wrong argument.
    """
    if method not in SEGMENTERS or (disc and disc[2] <= 0) or (um_per_px is not None and um_per_px <= 0):
        raise ValueError(f"method is one of {', '.join(SEGMENTERS)}, and a diameter or scale is above zero.")
    where, opened, given = Zone(zone), read_photo(Path(photo)), Disc(*disc, vouched=True) if disc else None
    item = Item(Path(photo), None if labels is None else Path(labels), palette=palette, disc=given, overrule=overrule)
    proposer = None if item.labels else Proposer(read_model(Path(model)) if model else shipped_model(), method)
    analyzed = analyze_photo(opened, item, proposer, where, Scale(um_per_px))
    row = analyzed.row | {"photo": item.photo.name}
    measures = _cells(row, (column for column in COLUMNS if column != "labels"))
    vessels = [_cells(each | {"photo": item.photo.name}, names(VESSELS)) for each in vessel_rows(*analyzed.measured)]
    flags = analyzed.flags
    return Analysis(colored(flags), measures, vessels, label_map_png(flags, stamp=analyzed.stamp), analyzed.measured[0])


def compare(baseline: Analysis | File, later: Analysis | File) -> Row:
    """The row of changes.csv for two photos of one eye. A file is first analyzed, with the defaults of `analyze`."""
    first, second = (each if isinstance(each, Analysis) else analyze(each) for each in (baseline, later))
    row = change_row(follow_up.compare(first._map, second._map))
    return _cells(row | {"photo": second.measures["photo"], "baseline": first.measures["photo"]}, names(CHANGES))


def _cells(row: Row, columns: Iterable[str]) -> Row:
    return {column: None if row.get(column, "") == "" else row[column] for column in columns}
