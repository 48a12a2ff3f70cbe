"""Whether one reading of a photo can stand for another, or a person has to decide between them."""

from contextlib import suppress
from enum import StrEnum

import numpy as np
from scipy.spatial import KDTree

from avviewer.editing.merging.differences import Difference, compare
from avviewer.editing.merging.landmark_differences import answers_for_landmark, disputed_landmarks
from avviewer.measure.calibers.avr import TOLERANCE, measure_calibers
from avviewer.measure.calibers.zone import Zone
from avviewer.study.facts import Fact
from avviewer.study.file.database import StudyError
from avviewer.study.readings import History, ReadingRecord
from avviewer.study.study import Study
from avviewer.vessels.label_image import UNREVIEWED, flags_of
from avviewer.vessels.reading import State, as_judged, truth_image
from avviewer.vessels.vessel_map import VesselMap
from avviewer.workflows.migration.misread import migrated_history

# Comparing two maps takes a good part of a second, and the answer holds until one of them changes.
_RELATIONS: Fact[dict[str, str]] = Fact("relations of readings", {}, local=True)


class Relation(StrEnum):
    SAME = "same"  # both vouch for the very same map, or both find the photo ungradable
    COVERS = "covers"  # the first holds all that the second vouches for
    DIFFERS = "differs"


def finds_gradable(reading: ReadingRecord) -> bool:
    """False for a grader who marked the photo ungradable, or who let its refusal stand."""
    return reading.state is State.ACCEPTED or not (reading.state is State.UNGRADABLE or reading.summary.flawed)


def differing_avrs(first: VesselMap, second: VesselMap, zone: Zone) -> tuple[float | None, float | None] | None:
    """Both AVRs, if they are too far apart or only one map has any. Edges and exclusions do that with equal labels."""
    one, other = (ratio.avr if (ratio := measure_calibers(each, zone).ratio) else None for each in (first, second))
    alike = one is other if one is None or other is None else abs(one - other) <= TOLERANCE
    return None if alike else (one, other)


def relation(study: Study, first: ReadingRecord, second: ReadingRecord) -> Relation:
    if not (finds_gradable(first) and finds_gradable(second)):
        return Relation.SAME if finds_gradable(first) == finds_gradable(second) else Relation.DIFFERS
    photo, name = first.key.photo, f"{first.version} {second.version}"
    known = study.photo_facts.get(photo, _RELATIONS)
    if name in known:
        return Relation(known[name])
    found = Relation.DIFFERS
    # Adjudication reports a reading that cannot be read, and an answer that cannot be stored is still right.
    with suppress(StudyError):
        if (ours := migrated_history(study, first)) and (theirs := migrated_history(study, second)):
            found = _relation(*ours, *theirs, Zone(second.zone))
            study.photo_facts.set(photo, _RELATIONS, known | {name: found.value})
    return found


def _relation(state: State, history: History, other_state: State, other_history: History, zone: Zone) -> Relation:
    first, second = as_judged(history.vessels, state), as_judged(other_history.vessels, other_state)
    ours, theirs = truth_image(first, state), truth_image(second, other_state)
    vouched = theirs & ~np.uint8(UNREVIEWED)
    if state is not State.ACCEPTED and (other_state is State.ACCEPTED or (vouched & ~ours).any()):
        return Relation.DIFFERS
    if differing_avrs(first, second, zone):
        return Relation.DIFFERS
    landmarks = disputed_landmarks(first, second)
    if any(answers_for_landmark(second, each, other_state is State.ACCEPTED) for each in landmarks):
        return Relation.DIFFERS
    shown, other_shown = (flags_of(each) for each in (first, second))
    if first.disc == second.disc and np.array_equal(shown, other_shown):
        same = state is other_state and np.array_equal(ours, theirs) and not landmarks
        return Relation.SAME if same else Relation.COVERS
    differences = [each for each in compare(first, second).differences if each.landmark is None]
    if any(other_state is State.ACCEPTED or _answers_for(other_history, zone, each) for each in differences):
        return Relation.DIFFERS
    return Relation.COVERS


def _answers_for(history: History, zone: Zone, difference: Difference) -> bool:
    """A grader who did not accept the whole map answers for the disc, the zone, and wherever they had a hand."""
    vessels, disc = history.vessels, history.vessels.disc
    if difference.labels is None:
        return True
    if disc:
        inner, outer = zone.radii(disc)
        distances = np.hypot(*(difference.points - (disc.x, disc.y)).T)
        if ((distances >= inner) & (distances <= outer)).any():
            return True
    touched = {each.shape for each in vessels.segments.values() if each.vouched}
    touched |= {each.shape for change in history.changes[: history.position] for each in change.before}
    points = KDTree(difference.points)
    return any(points.query(shape.centerline)[0].min() <= shape.width / 2 for shape in touched)
