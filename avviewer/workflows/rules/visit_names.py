"""The order that two visits' names state, if they state one. docs/follow-up.md lists the names."""

import re
from functools import lru_cache
from typing import NamedTuple

_MINUTES = {
    "minutes?|mins?": 1,
    "hours?|hrs?|h": 60,
    "days?|d": 24 * 60,
    "weeks?|wks?|w": 7 * 24 * 60,
    "months?|mos?|mths?|m": 30.44 * 24 * 60,
    "years?|yrs?|y": 365.25 * 24 * 60,
}
_UNITS, _NUMBER = "|".join(_MINUTES), r"\d{1,3}(?:\.\d)?"
_VISIT = "visit[ae]?|v|t|time ?point|tp|session|exam(?:ination)?|round|wave|shot|besuch|termin|consulta"
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_EVENTS = {
    "operation": "op|operative(?:ly)?|operation|surgery|surgical",
    "treatment": "treatment|therapy|tx|intervention",
    "injection": "injection",
    "dose": "dose|dosing",
    "laser": "laser",
    "test": "test",
}
_ANY_EVENT = "|".join(_EVENTS.values())


class _Stage(NamedTuple):
    """The earliest and the latest that a name may mean, on a scale of its own."""

    first: int
    last: int


_SCREENING, _RUN_IN, _BASELINE = _Stage(0, 0), _Stage(0, 1), _Stage(2, 2)
_BEFORE = _Stage(1, 3)  # an operation may come before or after the baseline
_FIRST_VISIT, _LATER_VISIT, _AFTER, _FINAL = _Stage(3, 3), _Stage(3, 4), _Stage(4, 4), _Stage(5, 5)
# The first that a name holds counts: "post baseline" is after.
_STAGES = {
    "final|last|end|exit": _FINAL,
    "post|after|follow ?up|fu": _AFTER,
    "screening": _SCREENING,
    "pre|before|prior to": _BEFORE,
    "baseline|bl|initial|enroll?ment|inclusion|entry|randomi[sz]ation": _BASELINE,
}


class _Name(NamedTuple):
    stage: _Stage | None
    minutes: float | None  # from the baseline or the event
    counter: tuple[bool, float] | None  # whether it counts follow-ups or all visits, and its number
    event: str  # that it is before or after
    months_by_m: bool


def order_of_names(first: str, second: str) -> int:
    """1 if they say that `first` is the earlier, -1 if `second`, and 0 if they do not say."""
    one, other = _parsed(first), _parsed(second)
    if one is None or other is None or (one.event and other.event and one.event != other.event):
        return 0
    says = set()
    if one.stage and other.stage:
        says.add((one.stage.last < other.stage.first) - (other.stage.last < one.stage.first))
    if one.minutes is not None and other.minutes is not None:
        # Beside hours, "30 m" may be minutes.
        if (one.months_by_m or other.months_by_m) and 0 < min(abs(one.minutes), abs(other.minutes)) < 24 * 60:
            return 0
        says.add((one.minutes < other.minutes) - (other.minutes < one.minutes))
    if one.counter and other.counter and one.counter[0] == other.counter[0]:
        says.add((one.counter < other.counter) - (other.counter < one.counter))
    return sum(says)


@lru_cache(maxsize=4096)
def _parsed(visit: str) -> _Name | None:
    """None unless every word and sign of it is understood, since any other could turn the order around."""
    text = re.sub("[−–]", "-", visit.casefold())
    if re.search(rf"\b({_UNITS}|v|t|tp)-\d", text):  # "D-7" may be the seventh day, or a week before
        return None
    negative = re.search(r"(^|[\s(])-\d", text) is not None
    words = " ".join(re.findall(r"\d*\.?\d+|[^\W\d_]+", text))
    words = re.sub(rf"\b(pre|post)({_ANY_EVENT})\b", r"\1 \2", words)
    counts_back = re.search(rf"^\d\S* ({_UNITS}) (pre|before|prior)\b", words) is not None

    def take(pattern: str) -> list[re.Match[str]]:
        nonlocal words
        found = list(re.finditer(rf"(?<!\S)(?:{pattern})(?!\S)", words))
        words = " ".join(re.sub(rf"(?<!\S)(?:{pattern})(?!\S)", " ", words).split())
        return found

    numbered = take(rf"(?:{_VISIT}) (?:no )?(\d{{1,3}})(?! (?:{_UNITS})(?! \d)\b)")
    # In "1 year 6 months", the 6 does not count years.
    number_first = re.search(rf"\b(?:{_UNITS})$|\d (?:{_UNITS}) \D", words) is not None
    times = take(rf"(?P<n>{_NUMBER}) (?P<unit>{_UNITS})") if number_first else []
    times += take(rf"(?P<unit>{_UNITS}) (?P<n>{_NUMBER})")
    follows_up = re.search(r"\b(follow ?up|fu)\b", words) is not None
    stage = next(iter([stage for pattern, stage in _STAGES.items() if take(pattern)]), None)
    event = " ".join(name for name, pattern in _EVENTS.items() if take(pattern))
    numbers = [float(each[1]) for each in numbered + take(r"(\d{1,3}) (?:st|nd|rd|th)")]
    numbers += [place for place, word in enumerate(_ORDINALS, 1) if take(word)]
    take(rf"{_VISIT}|of|the|study")
    if not (numbers or times) and re.fullmatch(rf"{_NUMBER}|(19|20)\d\d", words):
        numbers, words = [float(words)], ""
    if words or len(numbers) > 1 or (numbers and event and (stage or times)):  # as in "before the second injection"
        return None
    if stage is _BEFORE and times and not counts_back:  # "day 8 pre-dose" counts forward, and "pre-op day 8" back
        return None
    if stage is _FINAL and (event or times):  # a follow-up may come after the end of a treatment
        stage = _LATER_VISIT
    if negative and numbers and not times:
        numbers = [-numbers[0]]
    minutes = None
    if times:
        minutes = sum(float(each["n"]) * _minutes_in(each["unit"]) for each in times)
        minutes = -minutes if negative or counts_back else minutes
    counter = (follows_up, numbers[0]) if numbers else None
    months_by_m = any(each["unit"] == "m" for each in times)
    return _Name(stage or _implied_stage(minutes, numbers), minutes, counter, event, months_by_m)


def _minutes_in(unit: str) -> float:
    return next(minutes for pattern, minutes in _MINUTES.items() if re.fullmatch(pattern, unit))


def _implied_stage(minutes: float | None, numbers: list[float]) -> _Stage | None:
    if minutes is not None:
        return _AFTER if minutes > 0 else _RUN_IN if minutes < 0 else _BASELINE
    if not numbers or numbers[0] < 0 or numbers[0] > 1900:  # a year is no stage
        return None
    return _BASELINE if numbers[0] == 0 else _FIRST_VISIT if numbers[0] == 1 else _LATER_VISIT
