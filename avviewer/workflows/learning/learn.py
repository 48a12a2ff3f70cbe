"""Learning in a study: where it goes on from, and what is kept of it."""

from collections.abc import Callable
from dataclasses import replace

from avviewer.classify.gate import Decision
from avviewer.jobs.progress import Progress
from avviewer.jobs.workers import usable_cores
from avviewer.study.facts import Fact
from avviewer.study.study import Study
from avviewer.workflows.learning.candidate import Plan, learn
from avviewer.workflows.learning.outcome import Outcome
from avviewer.workflows.learning.sources import Material, study_material
from avviewer.workflows.learning.training import KeptError, roles_of
from avviewer.workflows.learning.trials import begin_trial, evidence, running_trial
from avviewer.workflows.rules.masking import refuse_in_masked_packet
from avviewer.workflows.rules.models import proposer_in_use, stored_model, use_model

LEFT_OUT = Fact("left out of learning", "", local=True)  # why, the last time
_MOST_THREADS = 8
_BEHIND = "The new model did no better than the one on trial, so that trial goes on."


def threads_beside_a_window() -> int:
    return min(max(usable_cores() - 1, 1), _MOST_THREADS)


def learn_in_study(
    study: Study, plan: Plan, progress: Progress, tell: Callable[[str], None] = lambda _: None
) -> Outcome:
    """`tell` hears at the start which photos it uses. The outcome is stored whole or not at all. No reading changes."""
    refuse_in_masked_packet(study)
    plan = plan if study.settings.method == "network" else replace(plan, minutes=0)
    proposer, promising = proposer_in_use(study), _promising(study)
    material = study_material(study, proposer, promising)
    if words := _in_words(material, plan):
        tell(words)
    outcome = learn(material, proposer, plan, progress, stored_model(study, promising) if promising else None)
    if _is_behind_the_one_on_trial(study, outcome):
        outcome = replace(outcome, candidate=None, remark=_BEHIND)
    _store(study, material, outcome, promising)
    return outcome


def _promising(study: Study) -> str:
    """The name of the study's own model on trial, if it is ahead so far. Learning then goes on from that."""
    running = running_trial(study)
    own = running and any(each.name == running.candidate and each.parent for each in study.models.all())
    return running.candidate if running and own and evidence(study).ahead else ""


def _is_behind_the_one_on_trial(study: Study, outcome: Outcome) -> bool:
    """Only one candidate can be on trial."""
    if (new := outcome.candidate) is None or outcome.passed or not running_trial(study):
        return False
    earlier = evidence(study)
    return earlier.ahead and not (new.trial.ahead and new.trial.gain >= earlier.gain)


def _in_words(material: Material, plan: Plan) -> str:
    try:
        teachers, judges = roles_of(plan.sources(material))
    except KeptError:
        return ""
    finished = sum(each.finished for each in teachers)
    edits = f", and from your edits in {_photos(len(teachers) - finished, 'other')}" if len(teachers) > finished else ""
    time = f"about {plan.minutes:g} minutes" if plan.minutes > 1 else "a minute or so"
    return (
        f"Learning from {_photos(finished, 'finished')}{edits}. It is then tested on {_photos(len(judges), 'more')}."
        f" This takes {time}, and you can go on working."
    )


def _photos(count: int, kind: str) -> str:
    return f"{count} {kind} {'photo' if count == 1 else 'photos'}"


def _store(study: Study, material: Material, outcome: Outcome, went_on_from: str) -> None:
    new, record = outcome.candidate, outcome.record
    content, photos = new.model.to_bytes() if new else b"", {photo.hash: photo.id for photo in study.photos.all()}
    with study.database.transaction():
        for photo in study.photo_facts.all(LEFT_OUT):
            study.photo_facts.set(photo, LEFT_OUT, "")
        for photo_hash in (outcome.skipped.keys() - material.skipped.keys()) & photos.keys():
            study.photo_facts.set(photos[photo_hash], LEFT_OUT, outcome.skipped[photo_hash])
        if new is None or record is None:
            return
        inherited, decision = study.models.familiar_photos(went_on_from), new.trial.decision
        learned = [*new.learned, *(key for key, photo in photos.items() if photo in inherited)]
        running = running_trial(study) if decision is Decision.TURNED_DOWN else None
        study.models.add(record, content, learned, spare=running.candidate if running else "")
        if outcome.passed:
            use_model(study, record.name)
        elif decision is Decision.ON_TRIAL:
            begin_trial(study, record.name, new.trial)
