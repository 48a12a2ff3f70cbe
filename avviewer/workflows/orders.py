"""The orders in which a worklist can be shown."""

from collections import Counter
from collections.abc import Callable

from avviewer.study.readings import ReadingKey
from avviewer.workflows.worklist import Entry


def by_what_they_teach(entries: list[Entry]) -> list[Entry]:
    """One photo of each patient before a second of any, and among those, the one that the model doubts most."""
    read = Counter(entry.photo.patient for entry in entries if entry.state.finished)
    turns: dict[ReadingKey, tuple[bool, int, int]] = {}
    for entry in sorted(entries, key=lambda entry: -entry.summary.doubt if entry.summary else 0):
        turns[entry.key] = (entry.state.finished, read[entry.photo.patient] if entry.photo.patient else 0, len(turns))
        read[entry.photo.patient] += not entry.state.finished
    return sorted(entries, key=lambda entry: turns[entry.key])


def _by_need(entries: list[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: (entry.state.finished, -entry.summary.risk if entry.summary else 0))


ORDERS: dict[str, Callable[[list[Entry]], list[Entry]]] = {
    "In the study's order": list,
    "By name": lambda entries: sorted(entries, key=lambda entry: entry.name.casefold()),
    "By patient": lambda entries: sorted(entries, key=lambda entry: entry.patient.casefold()),
    "Most in need of review first": _by_need,
    "Most to teach first": by_what_they_teach,
}
