"""The quick stage of learning, which sets the network's thresholds and refits the ensemble."""

from dataclasses import replace
from statistics import median
from typing import NamedTuple

from avviewer.analysis.calibration import Sweep, best_thresholds, sweep
from avviewer.analysis.matching import match_photo
from avviewer.analysis.propose import Proposer
from avviewer.classify.kinds import Kind
from avviewer.classify.matching import MatchedSegments
from avviewer.jobs.progress import Progress, part
from avviewer.network.thresholds import Thresholds
from avviewer.photo.field import find_field
from avviewer.workflows.learning.outcome import Outcome
from avviewer.workflows.learning.sources import Material, Source
from avviewer.workflows.learning.training import KeptError, TrainingData, matched_by, trial_of

MOST_PHOTOS = 200
_FOLDS = 3
_NOTHING_BETTER = "No other way of labeling or drawing did better on photos that it had not seen."


class _Lesson(NamedTuple):
    matched: MatchedSegments | None
    sweep: Sweep | None  # only the network has thresholds, and only a finished reading tells of them


# By all that they depend on. A window keeps them, so that its next training reads only the new photos.
Lessons = dict[tuple[object, ...], _Lesson]


def retrain(
    material: Material,
    proposer: Proposer,
    kind: Kind,
    progress: Progress,
    threads: int = 1,
    known: Lessons | None = None,
) -> Outcome:
    """Each new patient is judged by a candidate that was fitted without them. The last one then learns from all."""
    parent, sources = proposer.model, material.at_most(MOST_PHOTOS)
    data, lessons = TrainingData(parent, dict(material.skipped), threads), {} if known is None else known
    keys = {each: (each.hash, each.version, proposer.method, parent.basis, parent.thresholds) for each in sources}
    for outdated in lessons.keys() - set(keys.values()):
        del lessons[outdated]

    def match(source: Source) -> MatchedSegments | None:
        if keys[source] not in lessons:
            lessons[keys[source]] = _lesson(source, proposer)
        return lessons[keys[source]].matched

    def thresholds_from(teachers: list[Source]) -> Thresholds:
        sweeps = [found for source in teachers if (found := lessons[keys[source]].sweep)]
        return best_thresholds(sweeps) if sweeps else parent.thresholds

    def match_anew(source: Source) -> MatchedSegments | None:
        if own[source] == parent.thresholds:
            return data.matches[source]
        return matched_by(Proposer(replace(parent, thresholds=own[source])), source)

    try:
        data.prepare(sources, match, part(progress, 0, 0.55))
    except KeptError as error:
        return Outcome(parent, str(error), data.skipped, refused=True)
    folds = data.folds(_FOLDS)
    choices = [thresholds_from(fold.teachers) for fold in folds]
    own = {source: choice for fold, choice in zip(folds, choices, strict=True) for source in fold.judges}
    thresholds = Thresholds(*map(median, zip(*choices, strict=True)))
    if thresholds == parent.thresholds:
        own = dict.fromkeys(own, thresholds)
    found = data.each(list(own), match_anew, part(progress, 0.55, 0.85))
    ensemble, after = data.best_ensemble(folds, found, kind, part(progress, 0.85, 1))
    if ensemble is parent.ensemble and thresholds == parent.thresholds:
        return Outcome(parent, _NOTHING_BETTER, data.skipped)
    trial = trial_of({source: data.matches[source].mistakes(parent.ensemble) for source in after}, after)
    origin = "The quick stage" if ensemble is parent.ensemble else f"The quick stage, {kind.words}"
    candidate = replace(parent, ensemble=ensemble, thresholds=thresholds)
    return data.outcome(parent, candidate, origin, trial, material.caveat)


def _lesson(source: Source, proposer: Proposer) -> _Lesson:
    if proposer.method != "network" or not source.finished:
        return _Lesson(matched_by(proposer, source), None)
    rgb, truth = source.load()
    response = proposer.model.network.respond(rgb, field := find_field(rgb))
    return _Lesson(match_photo(rgb, field, response.evidence(proposer.model.thresholds), truth), sweep(response, truth))
