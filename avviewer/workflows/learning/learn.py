"""Learn from corrections: the quick stage, then the slow one, and whichever helps is kept."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

from avviewer.analysis.propose import Proposer
from avviewer.classify.gate import Decision
from avviewer.classify.kinds import Kind
from avviewer.jobs.progress import Progress, part
from avviewer.jobs.workers import usable_cores
from avviewer.study.facts import Fact
from avviewer.study.study import Study
from avviewer.workflows.learning.adapt import adapt
from avviewer.workflows.learning.outcome import Outcome
from avviewer.workflows.learning.retrain import Lessons, retrain
from avviewer.workflows.learning.sources import Material, study_material
from avviewer.workflows.learning.trials import begin_trial, running_trial
from avviewer.workflows.rules.masking import refuse_in_masked_packet
from avviewer.workflows.rules.models import proposer_in_use, use_model

LEFT_OUT = Fact("left out of learning", "", local=True)  # why, the last time
_MOST_THREADS = 8
_QUICK_SHARE = 0.12  # of the progress bar
_LEAST_SLOW_SHARE = 0.5  # of the time given


@dataclass(frozen=True)
class Plan:
    kind: Kind = Kind.RANDOM_FOREST
    minutes: float = 0  # for both stages; with none, only the quick one is run
    threads: int = 1


def threads_beside_a_window() -> int:
    return min(max(usable_cores() - 1, 1), _MOST_THREADS)


def learn(
    material: Material, proposer: Proposer, plan: Plan, progress: Progress, known: Lessons | None = None
) -> Iterator[Outcome]:
    """The outcome so far, after each stage."""
    start, share = time.monotonic(), _QUICK_SHARE if plan.minutes else 1
    quick = retrain(material, proposer, plan.kind, part(progress, 0, share), plan.threads, known)
    goes_on = bool(plan.minutes) and not quick.refused
    yield replace(quick, provisional=goes_on)
    if goes_on:
        minutes = max(plan.minutes - (time.monotonic() - start) / 60, _LEAST_SLOW_SHARE * plan.minutes)
        slow = adapt(material, proposer.model, plan.kind, minutes, part(progress, share, 1), plan.threads)
        yield _after_both(quick, slow)


def learn_in_study(study: Study, plan: Plan, progress: Progress, known: Lessons | None = None) -> Iterator[Outcome]:
    """Each outcome is stored as it comes, whole or not at all. No reading is changed."""
    refuse_in_masked_packet(study)
    proposer = proposer_in_use(study)
    material = study_material(study, proposer)
    for outcome in learn(material, proposer, plan, progress, known):
        _store(study, material, outcome)
        yield outcome


def last_word(outcomes: list[Outcome]) -> Outcome:
    """The one that tells which model is in use."""
    return next((each for each in reversed(outcomes) if each.passed), outcomes[-1])


def _after_both(quick: Outcome, slow: Outcome) -> Outcome:
    first, second = quick.candidate, slow.candidate
    if first is None or second is None:
        return slow
    between = second.trial.against(first.trial)
    if quick.passed:
        # Having proved itself against the model that both began from, it need only do no worse than the quick one.
        if slow.passed and between.looks and between.gain > 0 and between.harmless_on_average:
            return slow
        second = replace(second, trial=between, decision=between.decision)
        return replace(slow, parent=quick.model, candidate=second)
    rather_first = first.decision is Decision.ON_TRIAL and not slow.passed and first.trial.gain > second.trial.gain
    return quick if rather_first else slow


def _store(study: Study, material: Material, outcome: Outcome) -> None:
    new, record = outcome.candidate, outcome.record
    content, photos = new.model.to_bytes() if new else b"", {photo.hash: photo.id for photo in study.photos.all()}
    with study.database.transaction():
        for photo in study.photo_facts.all(LEFT_OUT):
            study.photo_facts.set(photo, LEFT_OUT, "")
        for photo_hash in (outcome.skipped.keys() - material.skipped.keys()) & photos.keys():
            study.photo_facts.set(photos[photo_hash], LEFT_OUT, outcome.skipped[photo_hash])
        if new is None or record is None:
            return
        running = running_trial(study) if new.decision is Decision.TURNED_DOWN else None
        study.models.add(record, content, new.learned, spare=running.candidate if running else "")
        if outcome.passed:
            use_model(study, record.name)
        elif new.decision is Decision.ON_TRIAL:
            begin_trial(study, record.name, new.trial)
