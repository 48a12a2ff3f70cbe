"""Numbers, eyes and dates, as people type them into a table."""

import math
import re
from collections.abc import Sequence
from datetime import date, datetime, timedelta

from avviewer.study.tables import TableRow
from avviewer.vessels.errors import UserError

_EYES = {"OD": ("od", "r", "re", "right", "righteye"), "OS": ("os", "l", "le", "left", "lefteye"), "": ("",)}
_NUMERIC_DATE = re.compile(r"(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{2}|\d{4})\b.*")
_YEAR_FIRST = re.compile(r"\d{4}[./-]\d\d?[./-]\d|(19|20)\d{6}$")
_MONTH = re.compile(r"(?<![a-z])(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)", re.IGNORECASE)


def is_blank(cell: str) -> bool:
    return cell.casefold() in ("", "-", "na", "n/a", "#n/a", "nan", "null", "none")


def number(row: TableRow, column: str) -> float:
    cell, where = row.cells[column], row.where
    # Files with semicolons come from places that write 1.234 for a thousand and 1,234 for a fraction.
    if re.fullmatch(r"[1-9],\d{3}", cell) or (row.delimiter == ";" and re.fullmatch(r"[1-9]\.\d{3}", cell)):
        raise UserError(f"{where}: {cell} could be thousands or a decimal. Write it like 1234 or 1.2340.")
    # Before a decimal mark, any other separator can only group thousands.
    digits = re.sub(r"[.,'\s](?=\d{3}[.,]\d+$)|['\s](?=\d{3}$)", "", cell)
    try:
        value = float(digits.replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise UserError(f'{where}: "{cell}" is not a number. Write it like 1234.5.')
    return value


def eye(row: TableRow) -> str:
    cell = row.cells.get("eye", "")
    for name, spellings in _EYES.items():
        if re.sub(r"\W", "", cell.casefold()) * (not is_blank(cell)) in spellings:
            return name
    raise UserError(f'{row.where}: "{cell}" is not an eye. Write OD or right, or OS or left.')


def visits(rows: Sequence[TableRow]) -> list[str]:
    """Dates become ISO dates, and other names stay. One date such as 25/03/2024 settles the order for all."""
    cells = [row.cells.get("visit", "") for row in rows]
    matches = [match for match in map(_NUMERIC_DATE.fullmatch, cells) if match]
    orders = {int(match[1]) > 12 for match in matches if max(int(match[1]), int(match[3])) > 12}
    found = []
    for row, cell in zip(rows, cells, strict=True):
        if match := _NUMERIC_DATE.fullmatch(cell):
            dotted = match[2] == "."  # written only where the day comes first
            if len(orders) > 1 or not (orders or dotted or int(match[1]) == int(match[3])):
                raise UserError(
                    f"{row.where}: in {cell}, the day could come first or second. Write dates like 2024-03-25."
                )
            cell = _iso(row, day_first=orders != {False})
        elif _YEAR_FIRST.match(cell) or (_MONTH.search(cell) and len(re.findall(r"\d+", cell)) > 1):
            cell = _iso(row, day_first=False)
        elif re.fullmatch(r"[345]\d{4}", cell):  # a spreadsheet's date that has lost its format
            cell = str(date(1899, 12, 30) + timedelta(int(cell)))
        found.append("" if is_blank(cell) else cell)
    return found


def _iso(row: TableRow, day_first: bool) -> str:
    from dateutil.parser import parse  # noqa: PLC0415 - few tables have dates

    cell = row.cells["visit"]
    try:
        return str(parse(cell, default=datetime(2000, 1, 1), dayfirst=day_first, ignoretz=True).date())
    except (ValueError, OverflowError) as error:
        raise UserError(f'{row.where}: "{cell}" is not a date. Write it like 2024-03-25.') from error
