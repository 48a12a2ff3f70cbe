"""CSV tables, read as people save them and written so that a spreadsheet keeps text as text."""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path, PureWindowsPath
from typing import Generic, TypeVar
from unicodedata import normalize

from avviewer.photo.read import SUFFIXES
from avviewer.vessels.disc import Disc
from avviewer.vessels.errors import UserError

Value = TypeVar("Value")
Cell = str | int | float | None

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_MAX_BYTES = 50_000_000


class ByPhoto(Generic[Value]):
    """A table's values, under the name that it gives each photo, with or without folder and extension."""

    def __init__(self) -> None:
        self._values: dict[str, Value] = {}

    def put(self, name: str, value: Value, where: str) -> None:
        if self._values.setdefault(_key(name), value) != value:
            raise UserError(f"{where}: {name} is listed twice, with different values. Remove one.")

    def get(self, photo: Path) -> Value | None:
        parts = PureWindowsPath(_key(str(photo))).parts
        names = ["/".join(parts[start:]) for start in range(len(parts))]
        names += [name.removesuffix(photo.suffix.casefold()) for name in names]
        # The table may have been written for the same photos in another file format.
        names += [_key(photo.stem) + suffix for suffix in SUFFIXES]
        return next((self._values[name] for name in names if name in self._values), None)


def read_discs(path: Path) -> ByPhoto[Disc]:
    discs = ByPhoto[Disc]()
    for where, (image, *cells), delimiter in _read_rows(path, ("image", "x", "y", "diameter")):
        if any(cells):
            x, y, diameter = (_number(cell, where, delimiter) for cell in cells)
            if diameter <= 0:
                raise UserError(f"{where}: the diameter must be above zero.")
            discs.put(image, Disc(x, y, diameter, vouched=True), where)
    return discs


def read_patients(path: Path) -> ByPhoto[str]:
    patients = ByPhoto[str]()
    for where, (image, patient), _ in _read_rows(path, ("image", "patient")):
        patients.put(image, patient, where)
    return patients


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Cell]]) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, columns)
    writer.writeheader()
    writer.writerows({column: _as_text(cell) for column, cell in row.items()} for row in rows)
    content = text.getvalue()
    partial = path.with_name(path.name + ".partial")
    # Excel needs the mark to read accents, but it puzzles scripts, so plain ASCII goes without.
    partial.write_bytes(content.encode("ascii" if content.isascii() else "utf-8-sig", "replace"))
    partial.replace(path)


def _as_text(cell: Cell) -> Cell:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell


def _key(name: str) -> str:
    return normalize("NFC", name).replace("\\", "/").casefold()


def _read_rows(path: Path, columns: Sequence[str]) -> list[tuple[str, list[str], str]]:
    """Each row below the header: where it stands, its cells in the order of `columns`, and the separator."""
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise UserError(f"{path.name} is larger than the limit of {_MAX_BYTES // 10**6} MB for a table.")
        text = path.read_text(encoding="utf-8-sig")
        for delimiter in ",;\t|":
            rows = [
                [_clean(cell) for cell in row]
                for row in csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
            ]
            for top, row in enumerate(rows[:20]):
                header = [cell.casefold() for cell in row]
                if set(columns) <= set(header):
                    return [(*found, delimiter) for found in _below_header(path, rows, top, header, columns)]
    except OSError as error:
        raise UserError(f"{path} cannot be opened: {error.strerror}.") from error
    except (UnicodeError, csv.Error) as error:
        raise UserError(f'{path.name} is not UTF-8 text. Save it as "CSV UTF-8".') from error
    raise UserError(f"{path.name} needs a header row with the columns {', '.join(columns)}.")


def _below_header(
    path: Path, rows: list[list[str]], top: int, header: list[str], columns: Sequence[str]
) -> list[tuple[str, list[str]]]:
    if any(header.count(column) > 1 for column in columns):
        raise UserError(f"{path.name} has two columns of the same name. Remove one.")
    found = []
    for number, row in enumerate(rows[top + 1 :], top + 2):
        where = f"{path.name}, row {number}"
        if any(row[len(header) :]):
            raise UserError(f"{where}: there are more cells than the header has. Write decimals with a point.")
        cells = [(row + [""] * len(header))[header.index(column)] for column in columns]
        if cells[0] and [cell.casefold() for cell in cells] != list(columns):
            found.append((where, cells))
    return found


def _clean(cell: str) -> str:
    cell = cell.strip()
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_STARTS) else cell


def _number(cell: str, where: str, delimiter: str) -> float:
    # Files with semicolons come from places that write 1.234 for a thousand and 1,234 for a fraction.
    if re.fullmatch(r"\d,\d{3}", cell) or (delimiter == ";" and re.fullmatch(r"\d\.\d{3}", cell)):
        raise UserError(f"{where}: {cell} could be thousands or a decimal. Write it without a thousands separator.")
    # Before a decimal mark, any other separator can only group thousands.
    digits = re.sub(r"[.,'\s](?=\d{3}[.,]\d+$)|['\s](?=\d{3}$)", "", cell)
    try:
        number = float(digits.replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise UserError(f'{where}: "{cell}" is not a number. Write it like 1234.5.')
    return number
