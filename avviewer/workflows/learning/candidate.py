"""One training: a model learns from some patients, and that very model is judged on the others."""

from contextlib import nullcontext
from dataclasses import dataclass, replace
from threading import Lock

from avviewer.analysis.calibration import Sweep, best_thresholds, sweep
from avviewer.analysis.matching import match_photo
from avviewer.analysis.model import Model, shipped_model
from avviewer.analysis.propose import Proposer
from avviewer.classify.fitting import Samples, refit
from avviewer.classify.gate import Trial
from avviewer.classify.kinds import Kind
from avviewer.classify.matching import MatchedSegments
from avviewer.jobs.clock import Clock
from avviewer.jobs.progress import Progress, part
from avviewer.network.inputs import FINER_FIELD_PX
from avviewer.network.training.examples import reading_example
from avviewer.network.training.process import Tuner
from avviewer.network.weights import shipped_design
from avviewer.photo.field import find_field
from avviewer.vessels.errors import UserError
from avviewer.workflows.learning.outcome import Candidate, Outcome
from avviewer.workflows.learning.sources import Material, Source
from avviewer.workflows.learning.training import KeptError, Reader, judged, roles_of

_MOST_PHOTOS = 200
_PHOTOS_A_MINUTE, _FEWEST_TUNED, _MOST_TUNED = 6, 12, 60  # each takes about 20 MB
_UNREVIEWED_SHARE = 0.25  # model-labelled photos for each reviewed one
_MOST_SWEPT, _TRIED_FOR_SIZE = 6, 3  # photos that set the thresholds, and the size at which the network sees
_JUDGING_COST = 1.2  # of a photo that judges or sets the thresholds, against that of preparing one
_LEAST_TUNING_SHARE = 0.4  # of the time given; a slow computer takes longer rather than learn nothing


@dataclass(frozen=True)
class Plan:
    kind: Kind = Kind.RANDOM_FOREST
    minutes: float = 0  # with none, the network stays as it is
    threads: int = 1

    def sources(self, material: Material) -> list[Source]:
        tuned = min(max(round(_PHOTOS_A_MINUTE * self.minutes), _FEWEST_TUNED), _MOST_TUNED)
        return material.at_most(tuned if self.minutes else _MOST_PHOTOS)


def learn(material: Material, in_use: Proposer, plan: Plan, progress: Progress, start: Model | None = None) -> Outcome:
    """It goes on from `start`, or else from the model in use. The network of 0.1.0 cannot be trained any more."""
    start = start or in_use.model
    if plan.minutes and start.design.graph != shipped_design().graph:
        start = shipped_model()
    reader = Reader(plan.threads, dict(material.skipped))
    try:
        roles_of(plan.sources(material))
        with Tuner(plan.threads) if plan.minutes else nullcontext() as tuner:
            training = _Training(replace(in_use, model=start), plan, reader, tuner)
            candidate = training.run(material, in_use, progress)
    except KeptError as error:
        return Outcome(in_use.model, str(error), reader.skipped)
    caveat = material.caveat
    if not all(source.patient_code for source in material.sources):
        caveat = f"Each photo without a patient code counted as a patient of its own. {caveat}"
    return Outcome(in_use.model, caveat, reader.skipped, candidate)


class _Training:
    def __init__(self, start: Proposer, plan: Plan, reader: Reader, tuner: Tuner | None) -> None:
        self._start, self._plan, self._reader, self._tuner, self._turn = start, plan, reader, tuner, Lock()

    def run(self, material: Material, in_use: Proposer, progress: Progress) -> Candidate:
        reader, clock = self._reader, Clock(60 * self._plan.minutes, progress)
        if self._tuner:
            self._choose_size(roles_of(self._plan.sources(material)).teachers, clock.tick)
        model, began = self._start.model, clock.spent
        stages = [
            clock.tick if self._tuner else part(progress, *each)
            for each in ((0, 0.6), (0.6, 0.75), (0.75, 0.8), (0.8, 1))
        ]
        matches = reader.each(self._plan.sources(material), self._prepare, stages[0])
        fit = reader.fit_ones({source: each.disagreement(model.ensemble) for source, each in matches.items()})
        teachers, judges = roles_of(fit)
        samples = Samples.joined([matches[source].samples for source in teachers])
        if len(set(samples.is_artery)) < 2:
            raise KeptError("There are no confirmed arteries and veins to learn from. Confirm some, or accept a map.")
        # Only the network has thresholds, and only a finished reading tells of them.
        swept = [each for each in teachers if each.finished and self._start.method == "network"][:_MOST_SWEPT]
        if self._tuner:
            reserve = _JUDGING_COST * (clock.spent - began) / len(matches) * (len(swept) + len(judges))
            # Not of a patient who judges or was left out: a later photo takes its labels from an earlier reading.
            barred = {each.patient for each in material.sources} - {each.patient for each in teachers}
            unreviewed = [each for each in material.unreviewed if each.patient not in barred]
            unreviewed = list(
                reader.each(unreviewed[: round(_UNREVIEWED_SHARE * len(teachers))], self._prepare, clock.tick)
            )
            share_done = clock.until(max(clock.left - reserve, _LEAST_TUNING_SHARE * 60 * self._plan.minutes))
            weights = self._tuner.tune(
                model.network_weights, [each.hash for each in (*teachers, *unreviewed)], share_done
            )
            model = replace(model, weights=weights, released=None)
        sweeps = reader.each(swept, lambda source: _swept(model, source), stages[1])
        model = replace(
            model,
            thresholds=best_thresholds(list(sweeps.values()), model.thresholds),
            ensemble=refit(model.ensemble, samples, self._plan.kind, stages[2]),
        )
        looks = reader.each(judges, lambda source: judged(source, in_use, replace(in_use, model=model)), stages[3])
        trial = Trial({source.hash: look for source, look in looks.items()})
        origin = f"{self._plan.minutes:g} min of learning" if self._tuner else "Learning without the network"
        return Candidate(model, origin, trial, [each.hash for each in teachers], len(samples.is_artery))

    def _choose_size(self, teachers: list[Source], progress: Progress) -> None:
        """The network is tuned at the finer size if it draws better at that already. Thin outlines gain most."""
        usual = self._start
        finer = replace(usual, model=replace(usual.model, field_px=FINER_FIELD_PX))
        if usual.model.field_px != FINER_FIELD_PX:
            tried = [each for each in teachers if each.finished][:_TRIED_FOR_SIZE]
            looks = self._reader.each(tried, lambda source: judged(source, usual, finer), progress)
            self._start = finer if Trial({source.hash: look for source, look in looks.items()}).gain > 0 else usual

    def _prepare(self, source: Source) -> MatchedSegments:
        rgb, truth = source.load()
        field, model = find_field(rgb), self._start.model
        if self._tuner:
            evidence = model.network.respond_at_own_size(rgb, field).evidence(model.thresholds)
        else:
            evidence = self._start.segmenter(rgb, field)
        if (matched := match_photo(rgb, field, evidence, truth)) is None:
            raise UserError(f"{source.name} was left out: no vessels were found in it.")
        if self._tuner:
            example = reading_example(rgb, truth, evidence)
            with self._turn:
                self._tuner.add(source.hash, example)
        return matched


def _swept(model: Model, source: Source) -> Sweep:
    rgb, truth = source.load()
    return sweep(model.network.respond(rgb, find_field(rgb)), truth)
