"""The slow stage of learning, which fine-tunes the network.

Two copies learn, each without half of the new patients, who then judge it. The candidate is the mean of the two, so
every patient both teaches and judges.
"""

import time
from collections.abc import Mapping, Sequence
from threading import Lock

from avviewer.analysis.calibration import Sweep, best_thresholds, sweep
from avviewer.analysis.matching import match_photo
from avviewer.analysis.model import Model, shipped_model
from avviewer.analysis.propose import Proposer
from avviewer.classify.kinds import Kind
from avviewer.classify.matching import MatchedSegments
from avviewer.classify.mistakes import Mistakes
from avviewer.jobs.progress import Progress
from avviewer.network.thresholds import Thresholds
from avviewer.network.training.examples import reading_example
from avviewer.network.training.process import Tuner
from avviewer.network.weights import mean_weights, shipped_design
from avviewer.photo.field import find_field
from avviewer.workflows.learning.outcome import Outcome
from avviewer.workflows.learning.sources import Material, Source
from avviewer.workflows.learning.training import (
    KeptError,
    TrainingData,
    check_judges,
    matched_by,
    mistakes_of,
    trial_of,
)

_PHOTOS_A_MINUTE, _FEWEST_PHOTOS, _MOST_PHOTOS = 6, 12, 60  # each takes about 20 MB
_UNREVIEWED_SHARE = 0.25  # model-labelled photos for each reviewed one
_JUDGING_COST = 1.4  # of a photo, against that of preparing it
_LEAST_TUNING_SHARE = 0.4  # of the time given; a slow computer takes longer rather than learn nothing


def adapt(material: Material, parent: Model, kind: Kind, minutes: float, progress: Progress, threads: int) -> Outcome:
    """Only the shipped design can be trained. To beat a parent of an earlier one, the shipped model is adapted."""
    clock, turn = _Clock(60 * minutes, progress), Lock()
    sources = material.at_most(min(max(round(_PHOTOS_A_MINUTE * minutes), _FEWEST_PHOTOS), _MOST_PHOTOS))
    base = parent if parent.design == shipped_design() else shipped_model()
    data = TrainingData(base, dict(material.skipped), threads)

    def match(source: Source) -> MatchedSegments | None:
        rgb, truth = source.load()
        response = base.network.respond(rgb, field := find_field(rgb))
        example = reading_example(rgb, truth, response.evidence())
        with turn:
            tuner.add(source.hash, example)
        return match_photo(rgb, field, response.evidence(base.thresholds), truth)

    with Tuner(threads) as tuner:
        try:
            data.prepare(sources, match, clock.tick)
        except KeptError as error:
            return Outcome(parent, str(error), data.skipped, refused=True)
        folds, photo_seconds = data.folds(2), clock.spent / len(sources)
        judges = [source for fold in folds for source in fold.judges]
        before = _mistakes_before(parent, data, judges, clock)
        unreviewed = TrainingData(base, {}, threads).each(_unreviewed(material, data), match, clock.tick)
        groups = []
        for fold in folds:
            held = {source.patient for source in fold.judges}
            groups.append([each.hash for each in (*fold.teachers, *unreviewed) if each.patient not in held])
        seconds = max(clock.left - _JUDGING_COST * photo_seconds * len(judges), _LEAST_TUNING_SHARE * 60 * minutes)
        copies = [Model(base.ensemble, each) for each in tuner.tune(base.network_weights, groups, seconds, clock.tick)]
    copy_of = {source: copy for copy, fold in zip(copies, folds, strict=True) for source in fold.judges}
    found, thresholds = _judged(copy_of, data, clock)
    # The samples hold the base's evidence. On its own training photos the new network would seem never to err.
    ensemble, after = data.best_ensemble(folds, found, kind, clock.tick)
    trial, weights = trial_of(before, after), mean_weights([copy.network_weights for copy in copies])
    candidate = Model(ensemble, weights, thresholds=thresholds)
    origin = "The slow stage" if ensemble is base.ensemble else f"The slow stage, {kind.words}"
    return data.outcome(parent, candidate, origin, trial, material.caveat)


def _unreviewed(material: Material, data: TrainingData) -> list[Source]:
    """Not of a patient whose readings were left out: a later photo takes its labels from those."""
    left_out = {each.patient for each in material.sources} - {each.patient for each in data.matches}
    usable = [source for source in material.unreviewed if source.patient not in left_out]
    return usable[: round(_UNREVIEWED_SHARE * len(data.matches))]


def _mistakes_before(
    parent: Model, data: TrainingData, judges: Sequence[Source], clock: "_Clock"
) -> dict[Source, Mistakes]:
    if parent is data.base:
        return {source: data.matches[source].mistakes(parent.ensemble) for source in judges}
    return data.each(judges, lambda each: mistakes_of(matched_by(Proposer(parent), each), parent.ensemble), clock.tick)


def _judged(
    copy_of: Mapping[Source, Model], data: TrainingData, clock: "_Clock"
) -> tuple[dict[Source, MatchedSegments | None], Thresholds]:
    """Each photo by the copy that never saw it, at the thresholds that suit the other patients; and the best ones."""

    def swept(source: Source) -> Sweep:
        rgb, truth = source.load()
        return sweep(copy_of[source].network.respond(rgb, find_field(rgb)), truth)

    def matched(source: Source) -> MatchedSegments | None:
        thresholds = best_thresholds([own for other, own in sweeps.items() if other.patient != source.patient])
        rgb, truth = source.load()
        response = copy_of[source].network.respond(rgb, field := find_field(rgb))
        return match_photo(rgb, field, response.evidence(thresholds), truth)

    sweeps = data.each(list(copy_of), swept, clock.tick)
    check_judges(sweeps)
    return data.each(list(sweeps), matched, clock.tick), best_thresholds(list(sweeps.values()))


class _Clock:
    """Progress is the share of the time that has passed."""

    def __init__(self, seconds: float, progress: Progress) -> None:
        self._start, self._seconds, self._progress = time.monotonic(), seconds, progress

    @property
    def spent(self) -> float:
        return time.monotonic() - self._start

    @property
    def left(self) -> float:
        return self._seconds - self.spent

    def tick(self, _share_of_a_step: float = 0) -> None:
        self._progress(min(self.spent / self._seconds, 0.99))
