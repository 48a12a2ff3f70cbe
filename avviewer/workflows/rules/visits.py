"""Which photos show one eye, and in which order they were taken. No order is ever guessed."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Protocol, TypeVar

from avviewer.formats.dates import day_of, month_of
from avviewer.photo.details import When
from avviewer.workflows.rules.visit_names import order_of_names


class Visited(Protocol):
    """Such as a study's `PhotoRecord`."""

    @property
    def name(self) -> str: ...
    @property
    def patient(self) -> str: ...
    @property
    def eye(self) -> str: ...
    @property
    def when(self) -> When: ...


Photo = TypeVar("Photo", bound=Visited)


def is_before(first: When, second: When) -> bool:
    """Whether it is stated that `first` came before `second`. Of two photos, neither may be before the other."""
    return _order(first, second) > 0


def why_unordered(first: When, second: When) -> str:
    """What is missing, without a word of the user's. Empty if one of the two is before the other."""
    if _order(first, second):
        return ""
    if not (first.title and second.title):
        cause = "One of the two photos has" if first.title or second.title else "The two photos have"
        cause += " no date and no visit"
    elif first.title == second.title:
        cause = "The two photos are of the same visit"
    else:
        cause = "The names of the two visits state no order, and no dates tell it"
    return f"{cause}, so it is not known which came first."


def contradiction(earlier: When, later: When) -> str:
    """A sentence if the visits' names state the other order than the dates do, as after a mistyped year."""
    if earlier.turn is None and is_before(earlier, later) and order_of_names(earlier.visit, later.visit) < 0:
        return "The order is that of the dates, but the visits' names state the opposite. Check the dates."
    return ""


def in_order(photos: Iterable[Photo]) -> list[Photo]:
    """One patient's photos, for a list. Only `is_before` tells whether two of them really came in this order."""
    photos = list(photos)
    counts = Counter(photo.when for photo in photos)
    earlier = {when: sum(count for other, count in counts.items() if is_before(other, when)) for when in counts}
    later = {when: sum(count for other, count in counts.items() if is_before(when, other)) for when in counts}

    def place(photo: Photo) -> tuple[object, ...]:
        when = photo.when
        unplaced = not (earlier[when] or later[when])
        return unplaced, earlier[when], -later[when], not when.title, _counting(when.title), _counting(photo.name)

    return sorted(photos, key=place)


def eye_series(
    photos: Iterable[Photo], eye_found: Callable[[Photo], str] = lambda _: ""
) -> dict[tuple[str, str], list[Photo]]:
    """The photos of each patient and eye, as `in_order` lists them. None without a patient is in it.

    Where no eye is given, `eye_found` is asked for the one that the photo shows: OD, OS or nothing. A photo that is
    still without an eye joins the patient's only eye, or else those like it under the eye "". Whoever compares two
    photos of a series must therefore check that their vessels match.
    """
    patients: dict[str, list[tuple[Photo, str]]] = defaultdict(list)
    for photo in photos:
        if photo.patient:
            patients[photo.patient].append((photo, photo.eye or eye_found(photo)))
    series = defaultdict(list)
    for patient, own in patients.items():
        eyes = {eye for _, eye in own if eye}
        only = eyes.pop() if len(eyes) == 1 else ""
        for photo, eye in own:
            series[patient, eye or only].append(photo)
    return {eye: in_order(own) for eye, own in series.items()}


@lru_cache(maxsize=4096)
def _order(first: When, second: When) -> int:
    """1, -1 or 0, by the first of these that tells: the days, a person's word, the names, the times of day."""
    best = [each.given or each.taken or month_of(each.visit) for each in (first, second)]
    # Like with like comes first: a table's dates may have been shifted, and the files' not.
    dates = [(first.given, second.given), (first.taken, second.taken), (best[0], best[1])]
    says = [_order_of_dates(day_of(one), day_of(other)) for one, other in dates]
    if first.turn is not None and second.turn is not None:
        says.append((first.turn < second.turn) - (second.turn < first.turn))
    says.append(order_of_names(first.visit, second.visit))
    says += [_order_of_dates(*pair) for pair in dates]
    return next(filter(None, says), 0)


def _order_of_dates(first: str, second: str) -> int:
    """As far as both go: a month is neither before nor after its own days."""
    first, second = first[: len(second)], second[: len(first)]
    return (first < second) - (second < first)


def _counting(text: str) -> list[str]:
    """10 comes after 9."""
    return [part.zfill(20) if place % 2 else part for place, part in enumerate(re.split(r"(\d+)", text.casefold()))]
