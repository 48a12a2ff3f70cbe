"""On which photos the study's grader may not yet learn what the others think."""

from avviewer.study.photos import PhotoId
from avviewer.study.readings import FIRST, REPEAT
from avviewer.study.study import Study
from avviewer.workflows.rules.grading import study_rules, turns


def masked_photos(study: Study) -> set[PhotoId]:
    """During a round, those that they have yet to finish. With repeats, that is all of them until none is left."""
    rules, grader = study_rules(study), study.grader
    if not rules.in_round:
        return set()
    finished = {
        (each.key.photo, each.key.round): each.state.finished
        for each in study.readings.of_grader(grader)
        if each.key.round in (FIRST, REPEAT) and not each.key.variant
    }
    if coordinates(study, grader):
        return {photo for (photo, _), done in finished.items() if not done}
    photos = study.photos.all()
    listed = turns(photos, rules, grader, {photo for photo, round_ in finished if round_ == REPEAT})
    unfinished = {photo.id for photo, round_ in listed if not (photo.problem or finished.get((photo.id, round_)))}
    return {photo.id for photo in photos} if rules.coded and unfinished else unfinished


def coordinates(study: Study, grader: str) -> bool:
    """Whether they have said that they grade no more photos, and have not begun one since."""
    return study.settings.coordinators.get(grader) == _begun(study, grader)


def set_coordinating(study: Study, coordinating: bool) -> None:
    others = {name: begun for name, begun in study.settings.coordinators.items() if name != study.grader}
    study.settings.coordinators = others | ({study.grader: _begun(study, study.grader)} if coordinating else {})


def _begun(study: Study, grader: str) -> int:
    return study.readings.count(grader, FIRST)
