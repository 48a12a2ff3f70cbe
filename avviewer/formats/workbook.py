"""Several tables as the sheets of one xlsx workbook."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from avviewer.formats.tables import Cell, is_plain_number

_MOST_ROWS = 1_048_575  # that a sheet holds below its header
_WIDTHS = (10, 40)  # of a column, in characters
_ROWS_FOR_WIDTH = 50

Sheet = tuple[Sequence[str], Sequence[Mapping[str, Cell]]]  # the columns and the rows


def write_workbook(path: Path, sheets: Mapping[str, Sheet], typed: Iterable[str] = ()) -> None:
    """Text stays text. Only a column among `typed` becomes numbers, if all its cells are plain numbers."""
    from openpyxl import Workbook  # noqa: PLC0415 - slow to import
    from openpyxl.utils import get_column_letter  # noqa: PLC0415

    book, typed = Workbook(write_only=True), set(typed)
    for title, (columns, rows) in sheets.items():
        numbers = {
            column
            for column in typed.intersection(columns)
            if all(is_plain_number(str(row.get(column) or 0)) for row in rows)
        }
        for part, start in enumerate(range(0, max(len(rows), 1), _MOST_ROWS), 1):
            sheet = book.create_sheet(title if part == 1 else f"{title} {part}")
            sheet.freeze_panes = "B2"
            for place, column in enumerate(columns, 1):
                longest = max([len(column), *(len(str(row.get(column) or "")) for row in rows[:_ROWS_FOR_WIDTH])])
                sheet.column_dimensions[get_column_letter(place)].width = min(max(longest + 2, _WIDTHS[0]), _WIDTHS[1])
            sheet.append([_cell(sheet, column, False) for column in columns])
            for row in rows[start : start + _MOST_ROWS]:
                sheet.append([_cell(sheet, row.get(column), column in numbers) for column in columns])
    book.save(path)


def _cell(sheet: Any, value: Cell, number: bool) -> Any:
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell  # noqa: PLC0415

    if not isinstance(value, str):
        return value
    if number or not value:
        return float(value) if value else None
    cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("", value.encode(errors="replace").decode()))
    cell.data_type = "s"  # or a text such as =1+1 would be a formula
    return cell
