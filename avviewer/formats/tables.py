"""Tables read as people save them, and CSV written so that a spreadsheet keeps text as text."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from unicodedata import normalize

from avviewer.formats.grids import Grid, read_grids
from avviewer.vessels.errors import UserError

Cell = str | int | float | None
# For each column, patterns for its headings without case, spaces, signs and brackets. An earlier one outranks a later.
Columns = Mapping[str, Sequence[str]]

SUFFIXES = (".csv", ".xlsx", ".xls", ".ods", ".tsv", ".txt")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_INVISIBLE = re.compile("[\0\u200b\ufeff]")
_MOST_TITLE_ROWS = 20
_MOST_NAMED = 12  # columns in one message


@dataclass(frozen=True)
class TableRow:
    where: str  # for messages
    cells: dict[str, str]  # of the wanted columns that the table has
    delimiter: str  # empty for a workbook, whose numbers are never ambiguous
    others: dict[str, str] = field(default_factory=dict)  # the cells of the other columns, by their headings


@dataclass(frozen=True)
class Table:
    name: str  # its file's
    grid: Grid
    top: int  # the row of the headings
    headings: list[str]
    places: Mapping[str, int]  # where each wanted column is, if the table has it
    other_sheets: Sequence[str] = ()  # that hold such a table too
    also_copied: frozenset[str] = frozenset()  # wanted columns that count among the others as well

    @property
    def unused(self) -> list[str]:
        return [each for place, each in enumerate(self.headings) if each and place not in self.places.values()]

    @cached_property
    def other_places(self) -> dict[str, int]:
        """The unused columns by their headings as typed. One that comes again gets a number."""
        found, counts = {}, Counter[str]()
        consumed = [place for column, place in self.places.items() if column not in self.also_copied]
        for place, heading in enumerate(self.headings):
            if heading and place not in consumed:
                name = typed = _as_typed(self.grid.rows[self.top][place])
                while counts[name.casefold()]:
                    counts[typed.casefold()] += 1
                    name = f"{typed} ({counts[typed.casefold()]})"
                counts[name.casefold()] += 1
                found[name] = place
        return found

    def notes(self, others_kept: bool = False) -> list[str]:
        """Sentences on what is not read, or only copied."""
        notes = []
        if unused := self.unused:
            named = ", ".join(f'"{each[:60]}"' for each in unused[:_MOST_NAMED])
            more = f" and {len(unused) - _MOST_NAMED} more" if len(unused) > _MOST_NAMED else ""
            fate = "are only copied to the results" if others_kept else "were not understood or not needed"
            notes.append(f"Columns of {self.name} that {fate}: {named}{more}.")
        if encoding := self.grid.guessed_encoding:
            notes.append(
                f"{self.name} does not name its encoding, and was read as {encoding}."
                ' If any letters are wrong, save it as "CSV UTF-8".'
            )
        if self.other_sheets:
            notes.append(
                f"Only the sheet {self.grid.sheet} of {self.name} was read, not {', '.join(self.other_sheets)}."
            )
        return notes

    def heading(self, column: str) -> str:
        return self.headings[self.places[column]] if column in self.places else ""

    def has(self, required: Sequence[str]) -> bool:
        return set(required) <= self.places.keys() and len(self.places) > 1

    def can_be_read(self, required: Sequence[str]) -> bool:
        """Also where all that it adds to the required columns are others, such as an age."""
        return self.has(required) or (set(required) <= self.places.keys() and bool(self.unused))

    def rows(self, columns: Columns, required: Sequence[str]) -> list[TableRow]:
        """Those below the headings that have anything in a wanted column."""
        if (row_number := self.grid.open_quote) is not None:
            raise UserError(f"{self.name}, row {row_number + 1}: a quotation mark is never closed. Remove it.")
        if not self.can_be_read(required):
            optional = [column for column in columns if column not in required]
            more = f", and one or more of {', '.join(optional)}" if optional else ""
            need = f"{self.name} needs a header row with the columns {', '.join(required)}{more}."
            raise UserError(" ".join([need, *self.notes()]) if len(self.headings) > 1 else need)
        for column in self.places:
            if [each.casefold() for each in self.headings].count(self.heading(column).casefold()) > 1:
                raise UserError(f"{self.name} has two columns for {column}. Remove one.")
        rows, header = [], {column: self.heading(column) for column in self.places}
        for number, row in enumerate(self.grid.rows[self.top + 1 :], self.top + 2):
            where = f"{self.name}, row {number}"
            if self.grid.delimiter and any(map(tidy, row[len(self.headings) :])):
                raise UserError(f"{where}: there are more cells than the header has. Write decimals with a point.")
            cells = {column: _clean(row[place]) if place < len(row) else "" for column, place in self.places.items()}
            if any(cells.values()) and cells != header:
                others = {name: _as_typed(row[at]) if at < len(row) else "" for name, at in self.other_places.items()}
                rows.append(TableRow(where, cells, self.grid.delimiter, others))
        return rows


def read_table(path: Path, columns: Columns, required: Sequence[str]) -> Table:
    """The first table in the file that has the required columns, or else the one that comes closest."""
    found = []
    for grid in read_grids(path):
        headers = enumerate([_clean(cell) for cell in row] for row in grid.rows[:_MOST_TITLE_ROWS])
        tables = [Table(path.name, grid, top, headings, _places(headings, columns)) for top, headings in headers]
        whole = next((table for table in tables if table.has(required)), None)
        if whole and grid.delimiter:
            return whole
        found += [whole] if whole else tables
    if fitting := [table for table in found if table.has(required)]:
        return replace(fitting[0], other_sheets=[table.grid.sheet for table in fitting[1:]])
    empty = Table(path.name, Grid([]), 0, [], {})
    return max(found, key=lambda table: (len(table.unused) > 0, len(table.places), len(table.unused)), default=empty)


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Cell]]) -> None:
    partial, plain = path.with_name(path.name + ".partial"), True
    try:
        with partial.open("wb") as file:
            for row in itertools.chain([{column: column for column in columns}], rows):
                line = _line(columns, row)
                plain &= line.isascii()
                file.write(line)
        # Excel needs the mark to read accents, but it puzzles scripts, so plain ASCII goes without.
        if not plain:
            partial.write_bytes("\ufeff".encode() + partial.read_bytes())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def append_row(path: Path, columns: Sequence[str], row: Mapping[str, Cell]) -> None:
    with path.open("ab") as file:
        file.write(_line(columns, row))


def tidy(text: str) -> str:
    """Texts that look the same become the same."""
    return " ".join(_INVISIBLE.sub("", normalize("NFKC", text)).split())


def is_plain_number(text: str) -> bool:
    """Whether a spreadsheet takes it for a number, and loses nothing by that. It would lose the zeros of 007."""
    return re.fullmatch(r"[+-]?(0|[1-9][0-9]{0,10})(\.[0-9]{1,17})?", text) is not None


def find_heading(headings: Sequence[str], patterns: Sequence[str]) -> str:
    return next((headings[at] for at in _places(list(map(tidy, headings)), {"": patterns}).values()), "")


def _places(headings: Sequence[str], columns: Columns) -> dict[str, int]:
    # Brackets hold a unit or a hint, except in such as "Date (of birth)" and "Patient (name)".
    plain = [
        re.sub(r"[(\[](?![^)\]]*(birth|dob|\bname))[^)\]]*[)\]]|[\W_]", "", each[:200].casefold()) for each in headings
    ]
    places = {}
    for column, patterns in columns.items():
        fitting = (place for pattern in patterns for place, each in enumerate(plain) if re.fullmatch(pattern, each))
        if (place := next(fitting, None)) is not None:
            places[column] = place
    return places


def _line(columns: Sequence[str], row: Mapping[str, Cell]) -> bytes:
    text = io.StringIO()
    csv.DictWriter(text, columns).writerow({column: _as_text(cell) for column, cell in row.items()})
    return text.getvalue().encode(errors="replace")


def _as_text(cell: Cell) -> Cell:
    risky = isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) and not is_plain_number(cell)
    return f"'{cell}" if risky else cell


def _clean(cell: str) -> str:
    return _unquoted(tidy(cell))


def _as_typed(cell: str) -> str:
    """Unlike `_clean`, it leaves such signs as ² alone."""
    return _unquoted(" ".join(normalize("NFC", _INVISIBLE.sub("", cell)).split()))


def _unquoted(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_STARTS) else cell
