"""Tables with a row for each photo: discs, and patients with their eyes, visits and scales."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath
from typing import Generic, TypeVar

from avviewer.formats import cells
from avviewer.formats.dates import Typed, day_of, month_of, read_dates
from avviewer.formats.tables import Table, TableRow, find_heading, read_table, tidy
from avviewer.photo.details import Details
from avviewer.photo.find import SUFFIXES, advice_for_container
from avviewer.vessels.disc import Disc
from avviewer.vessels.errors import UserError

Value = TypeVar("Value")

_ID = "(id|identifier|code|no|nr|num|number)"
_LENGTH, _PIXEL = "(mm|millimet(er|re)s?|[uμ]m|microns?|micromet(er|re)s?)", "(px|pix|pixels?)"
_PICTURE = "(image|img|photo|picture|fundus(image|photo)?)"
_OCCASION = "(visit|exam|examination|photo|image|study|acquisition|capture|scan)"
EXPORTED_DATE = "photo_date"  # its heading in our own patients.csv
DATE_HEADINGS = (f"{_OCCASION}?date(and)?(time)?", f"dateof{_OCCASION}", "datetaken|takenon|timestamp|datum|fecha")
_IMAGE = {"image": ("image", f"({_PICTURE}(file)?|file)(name|path)?", f"{_PICTURE}{_ID}")}
_DISCS = _IMAGE | {
    "x": ("x", "(disc|disk|od)?(center|centre)?x(px)?"),
    "y": ("y", "(disc|disk|od)?(center|centre)?y(px)?"),
    "diameter": ("diameter", "(disc|disk|od)?diam(eter)?(px)?"),
}
DETAILS = _IMAGE | {
    # A study's own code outranks the hospital's number, which identifies the person.
    "patient": (
        *("patient", f"(patient|pat|pt){_ID}", f"(subject|subj|participant|person){_ID}?", f"pid|case{_ID}"),
        "mrn|(medicalrecord|hospital)(no|nr|number)",
    ),
    "eye": ("eye", "(eye|image)?(laterality|side)|odos"),
    "visit": (
        *("visit", f"visit(name|{_ID})|timepoint"),
        "(visit|exam|examination|photo|image|study|acquisition)?date|dateof(visit|exam|examination)",
    ),
    "date": DATE_HEADINGS,
    "scale": (
        *("scale", f"(scale)?({_LENGTH}(per)?{_PIXEL}|{_PIXEL}per{_LENGTH})", f"(scale)?{_PIXEL}{_LENGTH}"),
        f"(scale|pixelsize|pixelspacing){_LENGTH}?",
    ),
}
_AXIAL_LENGTH = ("(ocular|eye)?axial(length|len)(in)?(mm)?", "(al|axl)(mm)?")


@dataclass(frozen=True)
class Matched(Generic[Value]):
    values: dict[Path, Value]
    problems: list[str]  # a sentence for each row that was dropped
    notes: list[str]  # on the columns and sheets that were not read


def read_discs(path: Path, photos: Sequence[Path]) -> Matched[Disc]:
    table, columns, discs = read_table(path, _DISCS, tuple(_DISCS)), ("x", "y", "diameter"), []
    rows = table.rows(_DISCS, tuple(_DISCS))
    for heading in map(table.heading, columns):
        if re.search(rf"\b{_LENGTH}\b|%", heading.casefold()):
            raise UserError(f'{path.name} has the column "{heading}", but discs are given in pixels.')
    for row in rows:
        if row.cells["image"] and not all(cells.is_blank(row.cells[column]) for column in columns):
            x, y, diameter = (cells.number(row, column) for column in columns)
            if diameter <= 0:
                raise UserError(f"{row.where}: the diameter must be above zero.")
            discs.append((row, Disc(x, y, diameter, vouched=True)))
    values, strangers = _match(discs, photos, {})
    return Matched(values, _nameless(rows) + strangers, table.notes())


def details_table(path: Path) -> Table:
    """A table of patients, with the columns that its headings suggest."""
    return read_table(path, DETAILS, ("image",))


def read_details(
    source: Path | Table, photos: Sequence[Path], same_photo: Mapping[Path, object] | None = None
) -> Matched[Details]:
    """`same_photo` gives files of the same content the same value, so that one row may name them all."""
    table = details_table(source) if isinstance(source, Path) else source
    dated = table.heading("date") if table.places.get("date") != table.places.get("visit") else ""
    if dated != EXPORTED_DATE:
        table = replace(table, also_copied=frozenset({"date"}))
    rows, details, notes = table.rows(DETAILS, ("image",)), [], table.notes(others_kept=True)
    named = [row for row in rows if row.cells["image"]]
    visits = [Typed(row.where, "" if cells.is_blank(cell := row.cells.get("visit", "")) else cell) for row in named]
    as_visits, beside = read_dates(visits), [""] * len(named)
    if dated:
        try:
            typed = [Typed(row.where, row.cells["date"]) for row in named]
            beside = [date or month_of(cell.text) for date, cell in zip(read_dates(typed), typed, strict=True)]
        except UserError as error:
            notes.append(f'{error} Until then, the column "{dated}" does not put the visits in order.')
    axial, unusable = find_heading(list(table.other_places), _AXIAL_LENGTH), []
    for row, visit, as_visit, date, others in zip(
        named, visits, as_visits, beside, cells.other_cells(named), strict=True
    ):
        try:
            length_mm = cells.axial_length(row, others.get(axial, ""))
        except UserError as error:
            length_mm = None
            unusable.append(str(error))
        scale = cells.scale(row, table.heading("scale"))
        known = Details(cells.patient(row), cells.eye(row), day_of(as_visit) or visit.text, scale)
        known = known._replace(date=date or (as_visit if as_visit != known.visit else ""))
        details.append((row, known._replace(axial_length_mm=length_mm, others=tuple(others.items()))))
    if axial:
        notes.append(f'"{axial}" is also taken as the axial length, which corrects a camera\'s scale.')
    if unusable:
        notes.append(f"{unusable[0]} Rows that get no such correction for that reason: {len(unusable)}.")
    if any(column == table.places.get("patient") for _, column in table.grid.bare_numbers):
        notes.append(f"If {table.name} shows zeros before its patients' numbers, save it as xlsx to keep them.")
    values, strangers = _match(details, photos, same_photo or {})
    return Matched(values, _nameless(rows) + strangers, notes)


def _nameless(rows: Iterable[TableRow]) -> list[str]:
    return [f"{row.where} was left out: it names no photo." for row in rows if not row.cells["image"]]


def _match(
    rows: Iterable[tuple[TableRow, Value]], photos: Sequence[Path], same_photo: Mapping[Path, object]
) -> tuple[dict[Path, Value], list[str]]:
    """Each photo's value, and why the other rows were dropped. A row may leave out folders and the extension."""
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
    named, unpadded = defaultdict(list), Counter(_unpadded(photo) for photo in photos)
    for photo in photos:
        # A spreadsheet takes 007 for a number, and saves it as 7.
        numbers = [_unpadded(photo)] if unpadded[_unpadded(photo)] == 1 else []
        if key := next((name for name in _names(photo) + numbers if name in listed), ""):
            named[key].append(photo)
    for key, own in named.items():
        if len({photo.parent for photo in own}) > 1 and len({same_photo.get(photo, photo) for photo in own}) > 1:
            row = listed[key][0]
            raise UserError(
                f"{row.where}: {row.cells['image']} could be the photo in {own[0].parent} or in {own[-1].parent}."
                f" Write it with its folder, like {own[0].parent.name}/{own[0].name}."
            )
    values = {photo: listed[key][1] for key, own in named.items() for photo in own}
    dropped = {key: row for key, (row, _) in listed.items() if key not in named}
    known = {name for photo in photos for name in _names(photo)} if dropped else set()
    return values, [
        f"{row.where} was left out: "
        + (
            f"another row is for {row.cells['image']} too."
            if key in known
            else f"there is no photo {row.cells['image']}."
        )
        for key, row in dropped.items()
    ]


def _unpadded(photo: Path) -> str:
    return re.sub(r"^0+(?=\d+$)", "", _key(photo.name if advice_for_container(photo) else photo.stem))


def _names(photo: Path) -> list[str]:
    parts = PureWindowsPath(_key(str(photo.absolute()))).parts
    names = [_key("/".join(parts[start:])).replace("//", "/") for start in range(len(parts))]
    if advice_for_container(photo):  # a.pdf, the report on a.png, is no other form of it
        return names
    names += [name.removesuffix(photo.suffix.casefold()) for name in names]
    # The table may have been written for the same photos in another file format.
    return names + [_key(photo.stem) + suffix for suffix in SUFFIXES]


def _key(name: str) -> str:
    return tidy(name).replace("\\", "/").casefold().removeprefix("./")
