"""Tables with a row for each photo: discs, and patients with their eyes, visits and scales."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Generic, TypeVar

from avviewer.photo.details import Details
from avviewer.photo.find import SUFFIXES
from avviewer.study import cells
from avviewer.study.tables import TableRow, read_rows, tidy
from avviewer.vessels.disc import Disc
from avviewer.vessels.errors import UserError

Value = TypeVar("Value")

_IMAGE = {"image": ("photo", "file", "file name", "image name")}
_DETAILS = {
    "patient": ("patient id", "patient code", "subject"),
    "eye": ("laterality", "side"),
    "visit": ("date", "visit date", "visit no", "visit number"),
    "scale": ("um_per_px", "µm per pixel", "um per pixel"),
}


@dataclass(frozen=True)
class Matched(Generic[Value]):
    values: dict[Path, Value]
    strangers: list[str]  # rows that name none of the photos


def read_discs(path: Path, photos: Sequence[Path]) -> Matched[Disc]:
    columns, discs = ("x", "y", "diameter"), []
    for row in read_rows(path, _IMAGE | {column: (f"disc {column}",) for column in columns}, ("image", *columns)):
        if not all(cells.is_blank(row.cells[column]) for column in columns):
            x, y, diameter = (cells.number(row, column) for column in columns)
            if diameter <= 0:
                raise UserError(f"{row.where}: the diameter must be above zero.")
            discs.append((row, Disc(x, y, diameter, vouched=True)))
    return _match(discs, photos)


def read_details(path: Path, photos: Sequence[Path]) -> Matched[Details]:
    rows, details = read_rows(path, _IMAGE | _DETAILS, ("image",)), []
    for row, visit in zip(rows, cells.visits(rows), strict=True):
        scale = None if cells.is_blank(row.cells.get("scale", "")) else cells.number(row, "scale")
        if scale is not None and not 0.5 <= scale <= 100:
            raise UserError(f"{row.where}: the scale is micrometers to a pixel, from 0.5 to 100, not {scale:g}.")
        patient = "" if cells.is_blank(code := row.cells.get("patient", "")) else code
        details.append((row, Details(patient, cells.eye(row), visit, scale)))
    return _match(details, photos)


def _match(rows: Iterable[tuple[TableRow, Value]], photos: Sequence[Path]) -> Matched[Value]:
    """A row may name its photo with or without folders and extension."""
    listed: dict[str, tuple[TableRow, Value]] = {}
    for row, value in rows:
        if listed.setdefault(_key(row.cells["image"]), (row, value))[1] != value:
            raise UserError(f"{row.where}: {row.cells['image']} is listed twice, with different values. Remove one.")
    # A table from another computer has whole paths that begin otherwise. Their last folder and name must do.
    tails = {key: "/".join(key.split("/")[-2:]) for key in listed if PureWindowsPath(key).anchor}
    taken, own_names = Counter([*listed, *tails.values()]), {_names(photo)[0] for photo in photos}
    for key, tail in tails.items():
        if taken[tail] == 1 and key not in own_names:
            listed[tail] = listed.pop(key)
    named = defaultdict(list)
    for photo in photos:
        if key := next((name for name in _names(photo) if name in listed), ""):
            named[key].append(photo)
    for key, own in named.items():
        if len({photo.parent for photo in own}) > 1:
            row = listed[key][0]
            raise UserError(
                f"{row.where}: {row.cells['image']} could be the photo in {own[0].parent} or in {own[-1].parent}."
                f" Write it with its folder, like {own[0].parent.name}/{own[0].name}."
            )
    values = {photo: listed[key][1] for key, own in named.items() for photo in own}
    return Matched(values, [row.cells["image"] for key, (row, _) in listed.items() if key not in named])


def _names(photo: Path) -> list[str]:
    parts = PureWindowsPath(_key(str(photo.absolute()))).parts
    names = [_key("/".join(parts[start:])).replace("//", "/") for start in range(len(parts))]
    names += [name.removesuffix(photo.suffix.casefold()) for name in names]
    # The table may have been written for the same photos in another file format.
    return names + [_key(photo.stem) + suffix for suffix in SUFFIXES]


def _key(name: str) -> str:
    return tidy(name).replace("\\", "/").casefold().removeprefix("./")
