"""A candidate on trial: it is judged in silence on each photo that is finished, until the evidence suffices."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from avviewer.analysis.model import read_model
from avviewer.classify.gate import Decision, JudgedPhoto, Trial
from avviewer.classify.mistakes import Mistakes
from avviewer.study.facts import Fact
from avviewer.study.models import ModelRecord
from avviewer.study.study import Study
from avviewer.vessels.errors import UserError
from avviewer.workflows.learning.outcome import verdict
from avviewer.workflows.learning.sources import Source, study_material
from avviewer.workflows.learning.training import SURELY_SWAPPED, judged
from avviewer.workflows.rules.models import (
    adopt_model,
    chosen_name,
    history,
    proposer_in_use,
    stored_model,
    use_model,
)

# The version of the photo's reading, and then the mistakes of the model in use and of the candidate, if it could judge.
_LOOK: Fact[list[Any]] = Fact("mistakes in the trial", [], local=True)


class Running(NamedTuple):
    candidate: str
    in_use: str
    method: str


class Finding(NamedTuple):
    """The mistakes of both models of a trial on one further photo."""

    running: Running
    source: Source
    mistakes: tuple[Mistakes, ...]  # none if the photo cannot judge


def running_trial(study: Study) -> Running | None:
    """A trial lapses when another model or method is put in use."""
    if not (stored := study.settings.trial):
        return None
    running = Running(*stored.split())
    waiting = {record.name for record in study.models.all() if not record.passed}
    valid = running.candidate in waiting and running[1:] == (chosen_name(study), study.settings.method)
    return running if valid else None


def begin_trial(study: Study, name: str, trial: Trial) -> None:
    """`trial` is the evidence so far."""
    with study.database.transaction():
        _end_trial(study)
        study.settings.trial = " ".join(Running(name, chosen_name(study), study.settings.method))
        for photo in study.photos.all():
            if look := trial.looks.get(photo.hash):
                study.photo_facts.set(photo.id, _LOOK, ["", look.before, look.after])


def evidence(study: Study) -> Trial:
    looks = study.photo_facts.all(_LOOK)
    return Trial(
        {
            photo.hash: JudgedPhoto(photo.patient or photo.hash, *map(Mistakes._make, looks[photo.id][1:]))
            for photo in study.photos.all()
            if looks.get(photo.id, [])[1:]
        }
    )


def judge_next(study: Study) -> Finding | None:
    """Both models on one photo that has not had its say, if there is one. This takes seconds, and writes nothing."""
    if (running := running_trial(study)) is None:
        return None
    proposer, looks = proposer_in_use(study), study.photo_facts.all(_LOOK)
    learned = study.models.familiar_photos(running.candidate)
    said = {photo.hash: looks.get(photo.id, [""])[0] for photo in study.photos.all() if photo.id not in learned}
    for source in (material := study_material(study, proposer)).at_most(len(material.sources)):
        if source.can_judge and said.get(source.hash, source.version) != source.version:
            candidate = replace(proposer, model=stored_model(study, running.candidate))
            try:
                look = judged(source, proposer, candidate)
            except UserError:
                return Finding(running, source, ())
            return Finding(running, source, () if look.before.swapped > SURELY_SWAPPED else (look.before, look.after))
    return None


def weigh(study: Study, finding: Finding) -> Decision | None:
    """Add it to the evidence, and put the candidate in use if that now suffices. None if the trial has lapsed."""
    with study.database.transaction():
        if running_trial(study) != finding.running:
            return None
        for photo in study.photos.all():
            if photo.hash == finding.source.hash:
                study.photo_facts.set(photo.id, _LOOK, [finding.source.version, *finding.mistakes])
        trial, name = evidence(study), finding.running.candidate
        decision = trial.decision
        study.models.set_verdict(name, verdict(trial))
        if decision is not Decision.ON_TRIAL:
            _end_trial(study)
        if decision is Decision.TAKES_OVER:
            use_model(study, name)
    return decision


def import_model(study: Study, path: Path) -> str:
    """It goes on trial, or straight into use if the study has no finished reading. Returns its name."""
    model, origin = read_model(path), f"Imported from {path.name}"
    trusted = any(record.name == model.name and record.passed for record in history(study))
    if trusted or not any(reading.state.finished for reading in study.readings.all()):
        adopt_model(study, model, origin)
        return model.name
    trial, content = Trial({}), model.to_bytes()
    with study.database.transaction():
        study.models.add(ModelRecord(model.name, origin, verdict=verdict(trial), passed=False), content)
        begin_trial(study, model.name, trial)
    return model.name


def _end_trial(study: Study) -> None:
    study.settings.trial = ""
    for photo in study.photo_facts.all(_LOOK):
        study.photo_facts.set(photo, _LOOK, [])
