"""CSV and xlsx tables, read as people save them, and CSV written so that a spreadsheet keeps text as text."""

import csv
import io
import itertools
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from unicodedata import normalize

from avviewer.vessels.errors import UserError

Cell = str | int | float | None

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_MAX_BYTES = 50_000_000
_MOST_TITLE_ROWS = 20


@dataclass(frozen=True)
class TableRow:
    where: str  # for messages
    cells: dict[str, str]  # of the wanted columns that the table has
    delimiter: str  # empty for a workbook, whose numbers are never ambiguous


def read_rows(path: Path, columns: Mapping[str, Sequence[str]], required: Sequence[str]) -> list[TableRow]:
    """The rows below the header whose first required cell is filled. `columns` gives each one's other names."""
    names = {_plain(name): column for column, others in columns.items() for name in (column, *others)}
    try:
        _check_size(path.stat().st_size, path)
        for delimiter, grid in _sheets(path) if zipfile.is_zipfile(path) else _readings_of_text(path):
            for top, row in enumerate(grid[:_MOST_TITLE_ROWS]):
                # A column under its own name outranks one under another.
                own = {_plain(cell) for cell in row} & set(map(_plain, columns))
                header = [names.get(key, "") for key in map(_plain, row)]
                header = [
                    name * (_plain(cell) in own or _plain(name) not in own)
                    for name, cell in zip(header, row, strict=True)
                ]
                if set(required) <= set(header) and sum(map(bool, header)) > 1:
                    return list(_below_header(path, grid, top, header, required[0], delimiter))
    except OSError as error:
        raise UserError(f"{path} cannot be opened: {error.strerror}.") from error
    except (UnicodeError, csv.Error) as error:
        raise UserError(f'{path.name} is not UTF-8 text. Save it as "CSV UTF-8" or as an xlsx workbook.') from error
    optional = [column for column in columns if column not in required]
    more = f", and one or more of {', '.join(optional)}" if optional else ""
    raise UserError(f"{path.name} needs a header row with the columns {', '.join(required)}{more}.")


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Cell]]) -> None:
    partial, plain = path.with_name(path.name + ".partial"), True
    with partial.open("wb") as file:
        for row in itertools.chain([{column: column for column in columns}], rows):
            line = _line(columns, row)
            plain &= line.isascii()
            file.write(line)
    # Excel needs the mark to read accents, but it puzzles scripts, so plain ASCII goes without.
    if not plain:
        partial.write_bytes("\ufeff".encode() + partial.read_bytes())
    partial.replace(path)


def append_row(path: Path, columns: Sequence[str], row: Mapping[str, Cell]) -> None:
    with path.open("ab") as file:
        file.write(_line(columns, row))


def tidy(text: str) -> str:
    """Texts that look the same become the same."""
    return " ".join(normalize("NFKC", text).replace("\0", "").split())


def _line(columns: Sequence[str], row: Mapping[str, Cell]) -> bytes:
    text = io.StringIO()
    csv.DictWriter(text, columns).writerow({column: _as_text(cell) for column, cell in row.items()})
    return text.getvalue().encode(errors="replace")


def _as_text(cell: Cell) -> Cell:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell


def _plain(name: str) -> str:
    return re.sub(r"\(.*\)|\[.*\]|[\W_]", "", name.casefold())


def _check_size(size: int, path: Path) -> None:
    if size > _MAX_BYTES:
        raise UserError(f"{path.name} is larger than the limit of {_MAX_BYTES // 10**6} MB for a table.")


def _readings_of_text(path: Path) -> Iterator[tuple[str, list[list[str]]]]:
    text = path.read_text(encoding="utf-8-sig")
    for delimiter in ",;\t|":
        rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        yield delimiter, [[_clean(cell) for cell in row] for row in rows]


def _sheets(path: Path) -> list[tuple[str, list[list[str]]]]:
    from openpyxl import load_workbook  # noqa: PLC0415 - slow to import

    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            _check_size(sum(member.file_size for member in zipfile.ZipFile(file).infolist()), path)
            sheets = load_workbook(file, read_only=True, data_only=True).worksheets
            for sheet in sheets:
                sheet.reset_dimensions()  # some programs state them wrongly
            return [("", [list(map(_from_workbook, row)) for row in sheet.values]) for sheet in sheets]
    except (zipfile.BadZipFile, LookupError, OSError, SyntaxError, TypeError, ValueError) as error:
        raise UserError(f"{path.name} is damaged or is not an xlsx workbook. Save it as xlsx or as CSV.") from error


def _from_workbook(value: object) -> str:
    if isinstance(value, date):
        return (value.date() if isinstance(value, datetime) else value).isoformat()
    return "" if value is None else f"{value:.15g}" if isinstance(value, float) else _clean(str(value))


def _below_header(
    path: Path, grid: list[list[str]], top: int, header: list[str], key: str, delimiter: str
) -> Iterator[TableRow]:
    if twice := next((column for column in header if column and header.count(column) > 1), None):
        raise UserError(f"{path.name} has two columns for {twice}. Remove one.")
    for number, row in enumerate(grid[top + 1 :], top + 2):
        where = f"{path.name}, row {number}"
        if delimiter and any(row[len(header) :]):
            raise UserError(f"{where}: there are more cells than the header has. Write decimals with a point.")
        cells = {column: cell for column, cell in zip(header, row + [""] * len(header), strict=False) if column}
        if cells[key] and row != grid[top]:
            yield TableRow(where, cells, delimiter)


def _clean(cell: str) -> str:
    cell = tidy(cell)
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_STARTS) else cell
