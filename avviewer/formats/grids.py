"""The cells of a text table or a workbook, as text."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import chardet

from avviewer.vessels.errors import UserError

_MAX_BYTES = 50_000_000
_MAX_CELLS = 20_000_000  # in a sheet, counting the empty ones up to its last row and column
# What spreadsheets write. chardet takes up to half of all lists of Western names for some other code page, so it is
# offered those only where letters beyond ASCII make up words, and are not just accents.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_OTHER_SCRIPTS = ["cp1251", "cp1253", "cp1255", "cp1256", "cp874", "gb18030", "big5", "cp932", "cp949"]
_WORD_BEYOND_ASCII = re.compile(rb"[\x80-\xff]{3}")
_XLS_START = b"\xd0\xcf\x11\xe0"

warnings.filterwarnings("ignore", module="openpyxl")  # of styles and extensions that it passes over


@dataclass(frozen=True)
class Grid:
    rows: list[list[str]]
    delimiter: str = ""  # empty for a workbook, whose numbers are never ambiguous
    sheet: str = ""
    # The rows and columns of numbers that the spreadsheet may show with zeros in front, for all that we can tell.
    bare_numbers: frozenset[tuple[int, int]] = frozenset()
    guessed_encoding: str = ""  # empty for Unicode, which leaves no doubt
    open_quote: int | None = None  # the row in which a quotation mark takes in what follows it


def read_grids(path: Path) -> Iterator[Grid]:
    """Each visible sheet of a workbook, or a text as split at each of the usual delimiters."""
    try:
        _check_size(path.stat().st_size, path)
        content = path.read_bytes()
    except OSError as error:
        raise UserError(f"{path} cannot be opened: {error.strerror}.") from error
    is_workbook = content.startswith((b"PK\x03\x04", _XLS_START))
    return iter(_sheets(content, path)) if is_workbook else _splittings(content, path)


def _splittings(content: bytes, path: Path) -> Iterator[Grid]:
    candidates = _ENCODINGS + (_OTHER_SCRIPTS if _WORD_BEYOND_ASCII.search(content) else [])
    found = chardet.detect(content, max_bytes=_MAX_BYTES, include_encodings=candidates, no_match_encoding=None)
    try:
        text = content.decode(encoding := found["encoding"] or "utf-8")
    except UnicodeError as error:
        raise UserError(
            f'{path.name} cannot be read as text. Save it as "CSV UTF-8" or as an xlsx workbook.'
        ) from error
    lines = io.StringIO(text, newline="").readlines()
    for delimiter in ",;\t|":
        try:
            rows, open_quote = _rows(lines, delimiter)
        except csv.Error as error:
            raise UserError(f"{path.name} is no table, or has a quotation mark that is never closed.") from error
        guessed = "" if encoding.lower().startswith(("utf", "ascii")) else encoding
        yield Grid(rows, delimiter, guessed_encoding=guessed, open_quote=open_quote)


def _rows(lines: list[str], delimiter: str) -> tuple[list[list[str]], int | None]:
    """Also returns the first row whose quotation mark takes in a line's end, and is not properly closed."""
    reader = csv.reader(lines := [*lines, "\n"], delimiter=delimiter, skipinitialspace=True)
    rows, start = list[list[str]](), 0
    for row in reader:
        rows.append(row)
        try:
            if reader.line_num > start + 1:
                next(csv.reader(lines[start : reader.line_num], reader.dialect, strict=True))
        except csv.Error:
            return rows, len(rows) - 1
        start = reader.line_num
    return rows, None


def _sheets(content: bytes, path: Path) -> list[Grid]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum  # noqa: PLC0415

    try:
        shown = _shown_cells(content, path)
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
            return [
                _grid(book.get_sheet_by_name(sheet.name), None if shown is None else shown[sheet.name])
                for sheet in book.sheets_metadata
                if (sheet.typ, sheet.visible) == (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
            ]
    except (CalamineError, zipfile.BadZipFile, LookupError, OSError, SyntaxError, TypeError, ValueError) as error:
        raise UserError(
            f"{path.name} is damaged, has a password or is no workbook. Save it as xlsx or as CSV."
        ) from error


def _grid(sheet: Any, shown: dict[tuple[int, int], str] | None) -> Grid:
    values = sheet.to_python(skip_empty_area=False)
    for (row, column), text in (shown or {}).items():
        values[row][column] = text
    # A cell that is merged over several rows, as a patient's over both eyes, holds for each of them.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for cells in values[top + 1 : bottom + 1]:
            cells[left : left + 1] = values[top][left : left + 1]
    numbers = (
        (row, column)
        for row, cells in enumerate(values if shown is None else ())
        for column, value in enumerate(cells)
        if isinstance(value, int | float)
    )
    return Grid([list(map(_as_text, cells)) for cells in values], "", sheet.name, frozenset(numbers))


def _shown_cells(content: bytes, path: Path) -> dict[str, dict[tuple[int, int], str]] | None:
    """For each sheet, its errors, and the numbers that a format such as 000 shows as codes. None unless it is xlsx.

    calamine gives neither. It also makes room for a whole sheet at once, so the size is checked here.
    """
    if content.startswith(_XLS_START):
        return None
    archive = zipfile.ZipFile(io.BytesIO(content))
    _check_size(sum(member.file_size for member in archive.infolist()), path)
    if "xl/workbook.xml" not in archive.namelist():
        return None
    from openpyxl import load_workbook  # noqa: PLC0415 - slow to import

    found: dict[str, dict[tuple[int, int], str]] = {}
    for sheet in load_workbook(io.BytesIO(content), read_only=True, data_only=True).worksheets:
        sheet.reset_dimensions()  # some programs state them wrongly
        found[sheet.title], width = {}, 0
        for row, cells in enumerate(sheet.rows):
            for column, cell in enumerate(cells):
                if cell.value is None:
                    continue
                if (row + 1) * (width := max(width, column + 1)) > _MAX_CELLS:
                    raise UserError(
                        f"The sheet {sheet.title} of {path.name} reaches to {cell.coordinate}, past the limit of"
                        f" {_MAX_CELLS // 10**6} million cells. Copy the table into a new workbook."
                    )
                if text := cell.value if cell.data_type == "e" else _as_code(cell.value, cell.number_format):
                    found[sheet.title][row, column] = text
    return found


def _as_code(value: object, number_format: str | None) -> str:
    """A whole number as a format of zeros and fixed text shows it. Empty for any other cell."""
    parts = re.findall(r'"[^"]*"|\\.|.', (number_format or "").partition(";")[0])
    if not isinstance(value, int | float) or value < 0 or value % 1 or parts.count("0") < 2:
        return ""
    if not all(part[0] in '0"\\-' for part in parts):
        return ""
    digits, shown = list(f"{int(value):0{parts.count('0')}d}"), []
    first = parts.index("0")
    for place, part in reversed(list(enumerate(parts))):
        if part == "0":
            shown.append("".join(digits) if place == first else digits.pop())
        else:
            shown.append(part.strip('"').removeprefix("\\"))
    return "".join(reversed(shown))


def _as_text(value: object) -> str:
    if isinstance(value, date):
        return str(value).partition(".")[0].removesuffix(" 00:00:00")
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def _check_size(size: int, path: Path) -> None:
    if size > _MAX_BYTES:
        raise UserError(f"{path.name} is larger than the limit of {_MAX_BYTES // 10**6} MB for a table.")
