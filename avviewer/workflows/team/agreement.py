"""Agreement between graders, within one, and with the model."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np

from avviewer.analysis.model import shipped_model
from avviewer.analysis.propose import Proposer
from avviewer.jobs.progress import Progress, counted, part
from avviewer.measure.agreement import Estimate, estimate, icc, kappa, limit_of_agreement
from avviewer.study.photos import PhotoId, PhotoRecord
from avviewer.study.readings import FIRST, REFERENCE, REPEAT, ReadingRecord
from avviewer.study.study import Study
from avviewer.vessels.arrays import Floats
from avviewer.vessels.errors import UserError
from avviewer.vessels.reading import State
from avviewer.workflows.review.worklist import proposal_of
from avviewer.workflows.rules.masking import refuse_in_masked_packet
from avviewer.workflows.team.photo_agreement import (
    ComparedReading,
    PhotoPair,
    compare_sides,
    side_of_proposal,
    side_of_reading,
)

CALIBERS = ("CRAE (px)", "CRVE (px)", "AVR")
_LEAST_PHOTOS_FOR_CALIBERS = 3
LIMIT_SDS = 1.96  # Bland and Altman's 95% limits of agreement
_MOSTLY_UNCHANGED = 0.5  # of the vessel pixels; with fewer changed, the proposal makes up most of any Dice
_PHOTOS_SHARE = 0.7  # of the progress bar; resampling takes the rest
_BETWEEN, _WITHIN, _MODEL = "Between graders", "Within a grader", "Against the model"
_MASKED = (
    "Photos that you have yet to finish in this round are left out of this page."
    " If you do not grade them, say so in Graders › Progress."
)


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
    missing: dict[str, str]  # why, by the names of the figures
    calibers: Floats  # (photos, CALIBERS, 2)
    photos: list[PhotoPair]
    caveat: str


@dataclass(frozen=True)
class Agreement:
    pairings: list[Pairing]
    notes: list[str]
    problems: list[str]


def measure_agreement(study: Study, progress: Progress, masked: Collection[PhotoId] = ()) -> Agreement:
    """Maps are compared where both are accepted, and calibers where both are finished. `masked` photos are left out."""
    refuse_in_masked_packet(study)
    readings: dict[int, list[ReadingRecord]] = defaultdict(list)
    for reading in study.readings.all():
        if reading.key.round != REFERENCE and not reading.key.variant:
            readings[reading.key.photo].append(reading)
    finished = {photo for photo, own in readings.items() if any(each.state.finished for each in own)}
    if not finished:
        raise UserError("There are no finished readings to compare yet.")
    # A retrained model has learned these very readings, and would only agree with itself.
    proposer, problems = Proposer(shipped_model(), study.settings.method), list[str]()
    # Also of the figures: a point in a plot, or a mean over few photos, tells what a grader found.
    photos = [photo for photo in study.photos.all() if photo.id in finished and photo.id not in masked]
    graders = sorted({each.key.grader for own in readings.values() for each in own if each.key.round == FIRST})
    pairs: dict[tuple[str, str, str], list[PhotoPair]] = defaultdict(list)
    for photo in counted(photos, part(progress, 0, _PHOTOS_SHARE)):
        for kind, first, second in _pairs(study, photo, readings[photo.id], graders, proposer, problems):
            pairs[kind, first.name, second.name].append(compare_sides(photo, first, second, kind != _MODEL))
    notes = [_MASKED] if finished.intersection(masked) else []
    notes.append("Intervals are 95%, from resampling patients, and need three of them.")
    if uncoded := sum(not photo.patient for photo in photos):
        notes.append(f"{uncoded} of {len(photos)} photos have no patient code, so each counts as a patient of its own.")
    keys = sorted(pairs, key=lambda key: ((_BETWEEN, _WITHIN, _MODEL).index(key[0]), key))
    pairings = [_pairing(key, pairs[key]) for key in counted(keys, part(progress, _PHOTOS_SHARE, 1))]
    return Agreement(pairings, notes, problems)


def _pairs(
    study: Study,
    photo: PhotoRecord,
    readings: list[ReadingRecord],
    graders: list[str],
    proposer: Proposer,
    problems: list[str],
) -> Iterator[tuple[str, ComparedReading, ComparedReading]]:
    sides = {each.key[1:3]: side_of_reading(study, each) for each in readings}
    firsts = [sides.get((name, FIRST)) or ComparedReading(name, State.NEW) for name in graders]
    for first, second in combinations(firsts, 2):
        if first.state.finished or second.state.finished:
            yield _BETWEEN, first, second
    yield from ((_WITHIN, first, sides[first.name, REPEAT]) for first in firsts if (first.name, REPEAT) in sides)
    if not (finished := [side for side in firsts if side.state.finished]):
        return
    try:
        proposal = proposal_of(study, photo, proposer)
    except UserError as error:
        problems.append(str(error))
    else:
        model = side_of_proposal(study, photo.id, f"the shipped model ({proposer.name})", proposal)
        yield from ((_MODEL, side, model) for side in finished)


def _pairing(key: tuple[str, str, str], pairs: list[PhotoPair]) -> Pairing:
    figures, missing = list[Figure](), dict[str, str]()

    def values(source: str) -> Floats:
        return np.array([pair.values[source] for pair in pairs if source in pair.values])

    def add(name: str, source: str, statistic: Callable[[Floats], float], why: str, column: int | None = None) -> None:
        patients, rows = [pair.patient for pair in pairs if source in pair.values], values(source)
        if found := estimate(rows if column is None else rows[:, column], patients, statistic):
            figures.append(Figure(name, len(rows), len(set(patients)), found))
        else:
            missing[name] = why

    no_maps = "" if len(values("vessel_dice")) else "No photo has a map that both accepted whole."
    add("Vessel Dice", "vessel_dice", _mean, no_maps or "Neither has drawn a vessel.")
    for name, source in (("Artery Dice", "artery_dice"), ("Vein Dice", "vein_dice")):
        add(name, source, _mean, no_maps or "The accepted maps lack these labels.")
    no_kappa = no_maps or "It needs both arteries and veins among the vessels that both have labeled."
    add("Kappa on centerlines", "table", lambda tables: kappa(tables.sum(0)), no_kappa)
    count = len(values("calibers"))
    enough = count >= _LEAST_PHOTOS_FOR_CALIBERS
    if not enough:
        missing["CRAE, CRVE and AVR"] = f"They need three photos for which both have an AVR, and there are {count}."
    for column, caliber in enumerate(CALIBERS if enough else ()):
        add(f"{caliber}: ICC", "calibers", _icc_across_photos, "All the values are equal.", column)
        for name, deviations in (("mean difference", 0), ("lower limit", -LIMIT_SDS), ("upper limit", LIMIT_SDS)):
            add(f"{caliber}: {name}", "calibers", partial(limit_of_agreement, deviations=deviations), "", column)
    changed, on_changes = values("changed"), values("agreement_on_changes")
    if len(changed):
        add("Share of the shared proposal that was changed", "changed", _mean, "")
    if len(changed) and key[0] != _MODEL:
        add("Agreement on what was changed", "agreement_on_changes", _mean, "Neither has changed the proposal.")
    calibers = values("calibers") if enough else np.array([])
    return Pairing(*key, figures, missing, calibers, pairs, _caveat(changed, on_changes))


def _icc_across_photos(pairs: Floats) -> float:
    """Undefined for a resampling that drew one photo every time, which would put the interval far below -1."""
    return icc(pairs) if np.ptp(pairs, axis=0).any() else np.nan


def _mean(values: Floats) -> float:
    return float(np.nansum(values) / np.isfinite(values).sum())


def _caveat(changed: Floats, on_changes: Floats) -> str:
    if not len(changed) or changed.mean() > _MOSTLY_UNCHANGED:
        return ""
    photos = "1 photo" if len(changed) == 1 else f"{len(changed)} photos"
    text = f"These figures mostly reflect a shared proposal. On {photos}, both sides began with the same one"
    text += f", and {1 - changed.mean():.1%} of its vessel pixels were left as they were."
    return f"{text} Where either changed it, they agree on {on_changes.mean():.0%}." if len(on_changes) else text
