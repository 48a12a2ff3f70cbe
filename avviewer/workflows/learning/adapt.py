"""Adapt to a camera: fine-tune the network on its readings, and then refit the ensemble."""

import time
from collections.abc import Sequence
from contextlib import suppress
from threading import Lock

from avviewer.analysis.matching import match_photo
from avviewer.analysis.model import Model, shipped_model
from avviewer.classify.fitting import refit, relying
from avviewer.classify.gate import LEAST_PATIENTS, Trial
from avviewer.classify.kinds import Kind
from avviewer.classify.matching import MatchedSegments
from avviewer.classify.mistakes import Mistakes
from avviewer.jobs.progress import Progress
from avviewer.network.training.examples import vouched_example
from avviewer.network.training.process import Tuner
from avviewer.network.weights import shipped_design
from avviewer.vessels.errors import UserError
from avviewer.workflows.learning.sources import Material, Source
from avviewer.workflows.learning.training import KeptError, Outcome, TrainingData

DEFAULT_MINUTES = 5
_PHOTOS_A_MINUTE, _FEWEST_PHOTOS, _MOST_PHOTOS = 6, 12, 60  # each takes about 20 MB
_HELD_SHARE = 0.25  # of the patients that can judge
_FIRST_STAGE_SHARE = 0.65  # of the time that is left after reading the photos
_SECOND_STAGE_RATE_FACTOR = 0.5  # on the learning rate
_RELIANCE = 0.25  # the refitted ensemble's share of the say
_FAILED = Mistakes(1000, 1, 1)  # for a model that finds no vessel


def adapt(material: Material, parent: Model, kind: Kind, minutes: float, progress: Progress, threads: int) -> Outcome:
    """The candidate is judged on patients that were held back. Only if it passes does it learn from them too.

    Only the shipped design can be trained. To beat a parent of an earlier one, the shipped model is adapted.
    """
    clock = _Clock(60 * minutes, progress)
    sources = material.at_most(min(max(round(_PHOTOS_A_MINUTE * minutes), _FEWEST_PHOTOS), _MOST_PHOTOS))
    base = parent if parent.design == shipped_design() else shipped_model()
    data, turn = TrainingData(parent, base, list(material.skipped), material.caveat, LEAST_PATIENTS + 2), Lock()

    def match(source: Source) -> MatchedSegments | None:
        rgb, truth = source.load()
        matched, evidence = match_photo(rgb, truth, base.network)
        example = vouched_example(rgb, truth, evidence)
        with turn:
            tuner.add(source.hash, example)
        return matched

    def trained(start: Model, photos: Sequence[Source], time_share: float, learning_rate_factor: float) -> Model:
        # The matches hold the base's evidence. On its own training photos the new network would seem never to err.
        ensemble = relying(refit(base.ensemble, data.samples(photos), kind, clock.tick), _RELIANCE)
        keys = [source.hash for source in photos if len(data.matches[source].samples.is_artery)]
        seconds = max(time_share * clock.left - judging_seconds, 1)
        return Model(ensemble, tuner.tune(start.network_weights, keys, seconds, learning_rate_factor, clock.tick))

    def trial_of(model: Model) -> Trial:
        after = _mistakes(model, list(before), clock)
        if not after:
            raise UserError("The photos that were held back to judge the new model are gone, so the old one was kept.")
        return Trial([source.patient for source in after], [before[source] for source in after], list(after.values()))

    with Tuner(threads) as tuner:
        try:
            data.prepare(sources, match, threads, clock.tick)
            held = _held_patients(data)
        except KeptError as error:
            return Outcome(parent, str(error), data.skipped)
        judged = [source for source in data.matches if source.patient in held and source.can_judge]
        judging_seconds = clock.spent * threads * len(judged) / len(sources) + 2
        if base is parent:
            before = {source: data.matches[source].mistakes(parent.ensemble) for source in judged}
        else:
            before = _mistakes(parent, judged, clock)
        learned = [source for source in data.matches if source.patient not in held]
        candidate = trained(base, learned, _FIRST_STAGE_SHARE, 1)
        if (trial := trial_of(candidate)).passed:
            further = trained(candidate, list(data.matches), 1, _SECOND_STAGE_RATE_FACTOR)
            # It has now seen these photos, so doing worse on them would mean that its training went wrong.
            if (again := trial_of(further)).passed and again.means[1].area <= trial.means[1].area:
                candidate, learned = further, list(data.matches)
    return data.outcome(candidate, f"Adapted network, {kind.words}", trial, learned)


def _mistakes(model: Model, sources: Sequence[Source], clock: "_Clock") -> dict[Source, Mistakes]:
    found = {}
    for source in sources:
        clock.tick()
        with suppress(UserError):  # the photo has been removed or moved in the meantime
            matched = match_photo(*source.load(), model.network)[0]
            found[source] = matched.mistakes(model.ensemble) if matched else _FAILED
    return found


def _held_patients(data: TrainingData) -> list[str]:
    patients = data.judging_patients()
    held = patients[: max(LEAST_PATIENTS, round(_HELD_SHARE * len(patients)))]
    if not any(
        len(matched.samples.is_artery) for source, matched in data.matches.items() if source.patient not in held
    ):
        raise KeptError("There is too little to learn from. Accept the whole maps of 2 more patients.")
    return held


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
