"""Agreement between graders, within one, and with the model."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np

from avviewer.analysis.model import shipped_model
from avviewer.analysis.propose import Proposer
from avviewer.jobs.progress import Progress, counted
from avviewer.measure.agreement import Estimate, centerline_table, dice, estimate, icc, kappa, limit_of_agreement
from avviewer.measure.avr import measure_calibers
from avviewer.study.photos import PhotoRecord
from avviewer.study.readings import FIRST, REFERENCE, REPEAT, ReadingRecord
from avviewer.study.study import Study
from avviewer.vessels.arrays import Floats
from avviewer.vessels.errors import UserError
from avviewer.vessels.label_image import ARTERY, UNDECIDED, VEIN, label_image
from avviewer.vessels.reading import State
from avviewer.vessels.vessel_map import VesselMap
from avviewer.workflows.review.worklist import proposal_of
from avviewer.workflows.rules.misread import why_unmeasurable
from avviewer.workflows.rules.truth import load_reading

CALIBERS = ("CRAE (px)", "CRVE (px)", "AVR")
_LEAST_PHOTOS_FOR_CALIBERS = 3
LIMIT_SDS = 1.96  # Bland and Altman's 95% limits of agreement


@dataclass(frozen=True)
class Figure:
    name: str
    photos: int
    patients: int
    estimate: Estimate


@dataclass(frozen=True)
class Pairing:
    kind: str
    first: str
    second: str
    figures: list[Figure]
    calibers: Floats  # (photos, CALIBERS, 2)


@dataclass(frozen=True)
class Agreement:
    pairings: list[Pairing]
    notes: list[str]
    problems: list[str]


class _Side:
    """One map of a photo, ready to be compared."""

    def __init__(self, study: Study, photo: PhotoRecord, name: str, vessels: VesselMap, whole: bool) -> None:
        self.name, self.vessels = name, vessels
        self.flags = label_image(vessels.size, vessels.segments.values()) if whole else None
        ratio = None if why_unmeasurable(study, photo.id) else measure_calibers(vessels, study.settings.zone).ratio
        self.calibers = (ratio.crae_px, ratio.crve_px, ratio.avr) if ratio else None


def measure_agreement(study: Study, progress: Progress) -> Agreement:
    """Maps are compared where both are accepted, and calibers where both are finished."""
    finished: dict[int, list[ReadingRecord]] = defaultdict(list)
    for reading in study.readings.all():
        if (
            reading.state in (State.UNSETTLED, State.CHECKED, State.ACCEPTED)
            and reading.key.round != REFERENCE
            and not reading.key.variant
        ):
            finished[reading.key.photo].append(reading)
    if not finished:
        raise UserError("There are no finished readings to compare yet.")
    # A retrained model has learned these very readings, and would only agree with itself.
    proposer, problems = Proposer(shipped_model(), study.settings.method), list[str]()
    photos = [photo for photo in study.photos.all() if photo.id in finished]
    values: dict[tuple[str, str, str], dict[str, list[tuple[str, object]]]] = defaultdict(lambda: defaultdict(list))
    for photo in counted(photos, progress):
        patient = f"patient {photo.patient}" if photo.patient else f"photo {photo.id}"
        for kind, first, second in _pairs(study, photo, finished[photo.id], proposer, problems):
            for name, value in _compare(first, second).items():
                values[kind, first.name, second.name][name].append((patient, value))
    notes = ["Intervals are 95%, from resampling patients."]
    if uncoded := sum(not photo.patient for photo in photos):
        notes.append(f"{uncoded} of {len(photos)} photos have no patient code, so each counts as a patient of its own.")
    notes.append("A grader who started from the model's proposal agrees with it more than one who did not.")
    order = ("Between graders", "Within a grader", "Against the model")
    keys = sorted(values, key=lambda key: (order.index(key[0]), key))
    return Agreement([_pairing(key, values[key]) for key in keys], notes, problems)


def _pairs(
    study: Study, photo: PhotoRecord, readings: list[ReadingRecord], proposer: Proposer, problems: list[str]
) -> Iterator[tuple[str, _Side, _Side]]:
    rounds: dict[int, dict[str, _Side]] = {FIRST: {}, REPEAT: {}}
    for reading in sorted(readings, key=lambda reading: reading.key.grader):
        vessels, state = load_reading(study, reading)
        name = f"{reading.key.grader} again" if reading.key.round == REPEAT else reading.key.grader
        rounds[reading.key.round][reading.key.grader] = _Side(study, photo, name, vessels, state is State.ACCEPTED)
    yield from (("Between graders", first, second) for first, second in combinations(rounds[FIRST].values(), 2))
    both = rounds[FIRST].keys() & rounds[REPEAT].keys()
    yield from (("Within a grader", rounds[FIRST][grader], rounds[REPEAT][grader]) for grader in both)
    try:
        name = f"the shipped model ({proposer.name})"
        model = _Side(study, photo, name, proposal_of(study, photo, proposer), whole=True)
    except UserError as error:
        problems.append(str(error))
    else:
        yield from (("Against the model", side, model) for side in rounds[FIRST].values())


def _compare(first: _Side, second: _Side) -> dict[str, object]:
    values: dict[str, object] = {}
    if first.flags is not None and second.flags is not None:
        values["Vessel Dice"] = dice(first.flags > 0, second.flags > 0)
        decided = (first.flags != UNDECIDED) & (second.flags != UNDECIDED)
        if all(np.any(side & (ARTERY | VEIN)) for side in (first.flags, second.flags)):
            for name, flag in (("Artery Dice", ARTERY), ("Vein Dice", VEIN)):
                values[name] = dice(decided & (first.flags & flag > 0), decided & (second.flags & flag > 0))
            values["kappa"] = centerline_table((first.vessels, second.vessels), (first.flags, second.flags))
    if first.calibers and second.calibers:
        values["calibers"] = np.transpose([first.calibers, second.calibers])
    return values


def _pairing(key: tuple[str, str, str], values: dict[str, list[tuple[str, object]]]) -> Pairing:
    figures = []

    def add(name: str, source: str, statistic: Callable[[Floats], float], column: int | None = None) -> None:
        patients, rows = [patient for patient, _ in values[source]], np.array([row for _, row in values[source]])
        if found := estimate(rows if column is None else rows[:, column], patients, statistic):
            figures.append(Figure(name, len(rows), len(set(patients)), found))

    for name in ("Vessel Dice", "Artery Dice", "Vein Dice"):
        add(name, name, lambda rows: float(np.nansum(rows) / np.isfinite(rows).sum()))
    add("Kappa on centerlines", "kappa", lambda tables: kappa(tables.sum(0)))
    enough = len(values["calibers"]) >= _LEAST_PHOTOS_FOR_CALIBERS
    for column, caliber in enumerate(CALIBERS if enough else ()):
        add(f"{caliber}: ICC", "calibers", icc, column)
        for name, deviations in (("mean difference", 0), ("lower limit", -LIMIT_SDS), ("upper limit", LIMIT_SDS)):
            add(f"{caliber}: {name}", "calibers", partial(limit_of_agreement, deviations=deviations), column)
    return Pairing(*key, figures, np.array([row for _, row in values["calibers"]] if enough else []))
