"""Numbers, eyes and scales, as people type them into a table."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

from avviewer.formats.tables import TableRow, tidy
from avviewer.vessels.errors import UserError

_EYES = {
    "OD": ("od", "r", "re", "right", "righteye"),
    "OS": ("os", "l", "le", "left", "lefteye", "oi", "og", "oe"),  # the last three are Spanish, French and Portuguese
}
_SPOILED = re.compile(r"#[A-Z/0]+[!?]|\d[.,]\d+E\+\d+")  # such as #REF!, or a long number cut to 1.23457E+11
_LENGTHS_UM = {r"(?<![a-z])mm|millimet": 1000, r"(?<![a-z])[uμ]m|micro(n|met)": 1}
_AXIAL_LENGTH_MM = (15, 40)  # from a newborn's eye to the highest myopia
_UM_PER_PX = (0.5, 100)  # from adaptive optics to a thumbnail


def is_blank(cell: str) -> bool:
    return cell.casefold() in ("", "-", "na", "n/a", "#n/a", "nan", "null", "none")


def number(row: TableRow, column: str) -> float:
    cell, where = row.cells[column], row.where
    if not cell:
        raise UserError(f"{where}: the {column} is missing.")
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


def patient(row: TableRow) -> str:
    cell = row.cells.get("patient", "")
    if not is_blank(cell) and _SPOILED.fullmatch(cell):  # all such rows would become one patient
        raise UserError(f"{row.where}: the spreadsheet has turned this patient's code into {cell}. Type it as text.")
    return "" if is_blank(cell) else cell


def eye_named(text: str) -> str:
    """OD or OS, or empty if the text is neither."""
    return next((name for name, spellings in _EYES.items() if re.sub(r"\W", "", text.casefold()) in spellings), "")


def eye(row: TableRow) -> str:
    cell = row.cells.get("eye", "")
    if is_blank(cell) or not re.search(r"\w", cell):
        return ""
    if named := eye_named(cell):
        return named
    raise UserError(f'{row.where}: "{cell}" is not an eye. Write OD or right, or OS or left.')


def scale(row: TableRow, heading: str) -> float | None:
    """Micrometers to a pixel, from the unit that the column's heading names."""
    if is_blank(row.cells.get("scale", "")):
        return None
    value, heading = number(row, "scale"), heading.casefold()
    lengths = [(found.start(), size) for unit, size in _LENGTHS_UM.items() if (found := re.search(unit, heading))]
    if len(lengths) > 1 or (not lengths and re.search(r"[(\[/]|dpi|ppi", heading)):
        raise UserError(f'{row.where}: the unit of "{heading}" is unclear. Name it like "scale (µm/px)" or "px/mm".')
    start, size_um = lengths[0] if lengths else (0, 1)
    pixels_first = re.search(r"(px|pix(els?)?)(_|[\W_]*(/|per)[\W_]*)$", heading[:start])
    um_per_px = size_um / value if pixels_first and value else size_um * value
    if not _UM_PER_PX[0] <= um_per_px <= _UM_PER_PX[1]:
        raise UserError(
            f"{row.where}: the scale comes to {um_per_px:g} micrometers to a pixel, and must be from {_UM_PER_PX[0]}"
            f' to {_UM_PER_PX[1]}. Name any other unit in the heading, like "scale (px/mm)".'
        )
    return float(f"{um_per_px:.12g}")


def other_cells(rows: Sequence[TableRow]) -> list[dict[str, str]]:
    """Each row's other cells as typed, except that a column of numbers gets decimal points and plain minus signs."""
    found = [dict(row.others) for row in rows]
    for heading in rows[0].others if rows else ():
        column = [cell for each in found if not is_blank(cell := each[heading])]
        if not all(re.fullmatch(r"[+−-]?\d+([.,]\d+)?", cell) for cell in column):
            continue
        # Among other numbers, 1,234 may well be a thousand.
        commas = not any("." in cell for cell in column) and (
            rows[0].delimiter == ";" or any(re.search(r",(?!\d{3}$)", cell) for cell in column)
        )
        for each in found:
            each[heading] = each[heading].replace("−", "-").replace(",", "." if commas else ",")
    return found


def axial_length(row: TableRow, cell: str) -> float | None:
    if is_blank(cell):
        return None
    length_mm = number(replace(row, cells={"axial length": tidy(cell).removesuffix("mm").strip()}), "axial length")
    least, most = _AXIAL_LENGTH_MM
    if not least <= length_mm <= most:
        raise UserError(f"{row.where}: the axial length is {cell}, and must be from {least} to {most} mm.")
    return length_mm
