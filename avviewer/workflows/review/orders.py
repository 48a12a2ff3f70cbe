"""The orders and filters of a worklist."""

from collections import Counter, defaultdict
from collections.abc import Callable

from avviewer.measure.calibers.avr import SETTLED_RISK
from avviewer.study.readings import ReadingKey
from avviewer.study.settings import Order
from avviewer.vessels.reading import State
from avviewer.workflows.review.worklist import Entry
from avviewer.workflows.rules.visits import in_order


def by_training_value(entries: list[Entry]) -> list[Entry]:
    """One photo of each patient before a second of any, and among those, the one that the model doubts most."""
    read = Counter(entry.photo.patient for entry in entries if entry.state.finished)
    turns: dict[ReadingKey, tuple[bool, int, int]] = {}
    for entry in sorted(
        entries, key=lambda entry: -entry.summary.doubt if entry.summary and not entry.summary.flawed else 0
    ):
        turns[entry.key] = (entry.state.finished, read[entry.photo.patient] if entry.photo.patient else 0, len(turns))
        read[entry.photo.patient] += not entry.state.finished
    return sorted(entries, key=lambda entry: turns[entry.key])


def _by_patient(entries: list[Entry]) -> list[Entry]:
    patients = defaultdict(list)
    for entry in entries:
        patients[entry.patient].append(entry.photo)
    places = {
        (patient, when): place
        for patient, photos in patients.items()
        if patient
        for place, when in enumerate(dict.fromkeys(photo.when for photo in in_order(photos)))
    }
    return sorted(
        entries,
        key=lambda each: (each.patient.casefold(), places.get((each.patient, each.photo.when), 0), each.photo.eye),
    )


def _by_need(entries: list[Entry]) -> list[Entry]:
    def place(entry: Entry) -> tuple[bool, float]:
        return entry.state.finished, -entry.summary.risk if entry.summary and not entry.summary.flawed else 1

    return sorted(entries, key=place)


ORDERS: dict[Order, Callable[[list[Entry]], list[Entry]]] = {
    Order.STUDY: list,
    Order.NAME: lambda entries: sorted(entries, key=lambda entry: entry.name.casefold()),
    Order.PATIENT: _by_patient,
    Order.NEED: _by_need,
    Order.TRAINING_VALUE: by_training_value,
}

FILTERS: dict[str, Callable[[Entry], bool]] = {
    "All photos": lambda entry: True,
    "Not finished": lambda entry: not entry.state.finished,
    "Finished": lambda entry: entry.state.finished,
    "AVR in doubt": lambda entry: (
        entry.avr is not None and entry.summary is not None and entry.summary.risk >= SETTLED_RISK
    ),
    "No AVR": lambda entry: entry.avr is None,
    "Ungradable": lambda entry: entry.state is State.UNGRADABLE or bool(entry.summary and entry.summary.flawed),
    "Unreadable": lambda entry: bool(entry.photo.problem),
}
