"""Dates as people type them. One that could mean two days is refused, since it could turn a change around."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from avviewer.vessels.errors import UserError

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = re.compile(rf"(?<![a-z])({'|'.join(_MONTHS)})", re.IGNORECASE)
_NUMERIC_DATE = re.compile(r"(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{2}|\d{4})\b.*")
_NAMED_DATE = re.compile(rf"(\d\d)([-/ ]?){_MONTH.pattern}[a-z]*\2(\d\d)(?![\d:]).*", re.IGNORECASE)
_YEAR_FIRST = re.compile(r"\d{4}[./-]\d\d?[./-]\d|(19|20)\d{6}$")
_SERIAL = re.compile(r"[345]\d{4}")  # a spreadsheet's date that has lost its format
_TIME = re.compile(r"(?<![\d+])(\d\d?):(\d\d)(?::(\d\d))? ?([ap]\.?m)?", re.IGNORECASE)
_NAME_OR_NUMBER = rf"(?P<month>0?[1-9]|1[012]|(?:{'|'.join(_MONTHS)})[a-z]*)"
_MONTH_AND_YEAR = (
    re.compile(rf"{_NAME_OR_NUMBER}(?:\W+|(?<=[a-z]))(?P<year>(?:19|20)\d\d)"),
    re.compile(rf"(?P<year>(?:19|20)\d\d)\W+{_NAME_OR_NUMBER}"),
    re.compile(rf"(?=[a-z]){_NAME_OR_NUMBER}(?:-| ?['’])(?P<year>\d\d)"),  # as a spreadsheet shows a month
)
_MENTIONED_DATE = re.compile(
    rf"\d[./-]\d\d?[./-]\d\d|\d[./](19|20)\d\d\b|{_MONTH.pattern}[a-z]*\W*(\d\d?\w*\W+)?(19|20)\d\d"
    rf"|\d\W?({'|'.join(_MONTHS)})[a-z]*\W?\d\d",
    re.IGNORECASE,
)
_ORDERS = ("dmy", "mdy", "ymd")
_EARLIEST_YEAR = 1950  # older than any photo that a cohort is likely to hold
# How much older the year at the end may make the first visit than the year in front would. A judgment, not a measure.
_MOST_OLDER_YEARS = 15


class Typed(NamedTuple):
    where: str  # for messages
    text: str


def read_dates(column: Sequence[Typed]) -> list[str]:
    """Each cell as 2024-03-25 or 2024-03-25 09:30:00, or empty if it is no date.

    One date such as 25/03/2024 settles the order of day, month and year for all. Raises UserError where none does.
    """
    days: dict[Typed, date] = {}
    for form in (_NUMERIC_DATE, _NAMED_DATE):
        readings = {cell: _readings(match) for cell in column if (match := form.fullmatch(cell.text))}
        valid = list(filter(None, readings.values()))
        orders = set(_ORDERS).intersection(*valid)
        if form is _NAMED_DATE and orders >= {"dmy", "ymd"} and _year_is_last(valid):
            orders.remove("ymd")
        days |= {cell: _settled(cell, dates, orders) for cell, dates in readings.items()}
    for cell in column:
        if cell in days:
            continue
        if _YEAR_FIRST.match(cell.text) or (_MONTH.search(cell.text) and len(re.findall(r"\d+", cell.text)) > 1):
            try:
                days[cell] = _spelled_out(cell)
            except UserError:
                if looks_like_a_date(cell.text):  # and is no name such as "17 March 2024 Dr Okafor"
                    raise
        elif _SERIAL.fullmatch(cell.text):
            days[cell] = date(1899, 12, 30) + timedelta(int(cell.text))
    return [f"{days[cell]} {_time_in(cell.text)}".strip() if cell in days else "" for cell in column]


def looks_like_a_date(text: str) -> bool:
    """Stricter than `read_dates`, for a column that may hold anything: a plain number is none, and nor is a remark."""
    words = re.findall(r"[^\W\d_]{3,}", text)
    if words:
        return len(words) == 1 and bool(_MONTH.match(words[0])) and len(re.findall(r"\d+", text)) > 1
    return bool(_YEAR_FIRST.match(text) or ((match := _NUMERIC_DATE.fullmatch(text)) and _readings(match)))


def mentions_a_date(text: str) -> bool:
    """Anywhere in it, if only by month and year."""
    return bool(month_of(text) or _MENTIONED_DATE.search(text))


def day_of(moment: str) -> str:
    return moment.partition(" ")[0]


def month_of(text: str) -> str:
    """Such as 2024-09 for "September 2024", "9/2024" or "Sep-24". Empty for any other text."""
    for form in _MONTH_AND_YEAR:
        if (found := form.fullmatch(text.casefold())) and (year := _whole_year(int(found["year"]))) >= _EARLIEST_YEAR:
            month = int(found["month"]) if found["month"].isdigit() else _MONTHS.index(found["month"][:3]) + 1
            return f"{year}-{month:02}"
    return ""


def shifted(moment: str, days: int) -> str:
    """Of a date as `read_dates` gives it. A year alone stays."""
    day, _, clock = moment.partition(" ")
    with suppress(ValueError):
        return f"{date.fromisoformat(day) + timedelta(days)} {clock}".strip()
    return moment


def _year_is_last(readings: Sequence[dict[str, date]]) -> bool:
    """As is the custom beside a month's name, unless the dates would then be far older, or older and farther apart."""
    if not readings:
        return False
    last, first = (sorted(dates[order] for dates in readings) for order in ("dmy", "ymd"))
    older_years, farther_apart = first[0].year - last[0].year, last[-1] - last[0] > first[-1] - first[0]
    return older_years <= (0 if farther_apart else _MOST_OLDER_YEARS)


def _whole_year(year: int) -> int:
    """No photo is from the future."""
    return year if year >= 100 else year + (2000 if year <= date.today().year % 100 + 1 else 1900)


def _readings(match: re.Match[str]) -> dict[str, date]:
    """The date under each order of day, month and year that gives one."""
    parts, dates = [match[1], match[3], match[4]], {}
    orders: Sequence[str] = _ORDERS
    if parts[1].isalpha():
        parts[1], orders = str(_MONTHS.index(parts[1].casefold()) + 1), ("dmy", "ymd")
    elif match[2] == "." or len(parts[0]) != 2 or len(parts[2]) != 2:
        # Those who put a short year first write no dots.
        orders = ("dmy", "mdy")
    for order in orders:
        day, month, year = (int(parts[order.index(letter)]) for letter in "dmy")
        with suppress(ValueError):
            if _whole_year(year) >= _EARLIEST_YEAR:
                dates[order] = date(_whole_year(year), month, day)
    return dates


def _settled(cell: Typed, dates: dict[str, date], orders: set[str]) -> date:
    if not dates:
        raise _no_date(cell)
    if "dmy" in orders and re.match(r"\d+\.", cell.text):  # dots are written where the day comes first
        return dates["dmy"]
    if len(possible := {dates[order] for order in orders}) == 1:
        return possible.pop()
    if not orders:
        doubt = "day, month and year are not in the same order in all rows"
    elif "ymd" in orders:
        doubt = f"in {cell.text}, the year could come first or last"
    else:
        doubt = f"in {cell.text}, the day could come first or second"
    raise UserError(f"{cell.where}: {doubt}. Write dates like 2024-03-25.")


def _spelled_out(cell: Typed) -> date:
    from dateutil.parser import parse  # noqa: PLC0415 - few tables have dates

    # dateutil takes what a text lacks from the default, so a whole date is the same under any.
    defaults = datetime(2000, 1, 1), datetime(2004, 3, 2)
    try:
        (day,) = {parse(cell.text, default=default, ignoretz=True).date() for default in defaults}
    except (ValueError, OverflowError) as error:
        raise _no_date(cell) from error
    return day


def _time_in(text: str) -> str:
    """Empty at midnight, which is how programs write a date that has no time."""
    if found := _TIME.search(text):
        hour, minute, second = (int(part or 0) for part in found.groups()[:3])
        if found[4]:
            hour = hour % 12 + 12 * found[4].lower().startswith("p")
        with suppress(ValueError):
            return str(time(hour, minute, second)) if hour or minute or second else ""
    return ""


def _no_date(cell: Typed) -> UserError:
    return UserError(f'{cell.where}: "{cell.text}" is not a date. Write it like 2024-03-25.')
