"""The quick retrain, which refits the ensemble, and either kind of training on a study."""

from collections.abc import Callable
from dataclasses import replace

from avviewer.analysis.matching import match_photo
from avviewer.analysis.propose import Proposer
from avviewer.classify.fitting import refit, relying
from avviewer.classify.gate import Trial
from avviewer.classify.kinds import Kind
from avviewer.classify.matching import MatchedSegments
from avviewer.classify.mistakes import Mistakes
from avviewer.jobs.progress import Progress, part
from avviewer.study.study import Study
from avviewer.workflows.learning.sources import Material, Source, study_material
from avviewer.workflows.learning.training import KeptError, Outcome, TrainingData
from avviewer.workflows.rules.models import model_in_use, model_problem, use_model

MOST_PHOTOS = 200
_FOLDS = 3
_RELIANCES = (0.25, 0.5, 1.0)  # the shares of the say that are tried for the refitted ensemble
_MATCHING_SHARE = 0.7  # of the progress bar

# Matched photos, by all that they depend on. A window keeps them, so that the next retrain reads only the new photos.
MatchCache = dict[tuple[str, ...], MatchedSegments | None]


def retrain(
    material: Material,
    proposer: Proposer,
    kind: Kind,
    progress: Progress,
    threads: int = 1,
    known: MatchCache | None = None,
) -> Outcome:
    """Each new patient is judged by a candidate that was fitted without them. The last one then learns from all."""
    parent, sources = proposer.model, material.at_most(MOST_PHOTOS)
    data = TrainingData(parent, parent, list(material.skipped), material.caveat)
    try:
        match = _remembering(proposer, sources, {} if known is None else known)
        data.prepare(sources, match, threads, part(progress, 0, _MATCHING_SHARE))
    except KeptError as error:
        return Outcome(parent, str(error), data.skipped)
    fitting = part(progress, _MATCHING_SHARE, 1)
    steps = [part(fitting, at / (_FOLDS + 1), (at + 1) / (_FOLDS + 1)) for at in range(_FOLDS + 1)]
    patients, judged = data.judging_patients(), list[Source]()
    after: dict[float, list[Mistakes]] = {share: [] for share in _RELIANCES}
    for fold in range(_FOLDS):
        held = patients[fold::_FOLDS]
        samples = data.samples(source for source in data.matches if source.patient not in held)
        ensemble = refit(parent.ensemble, samples, kind, steps[fold])
        own = [source for source in data.matches if source.patient in held and source.can_judge]
        judged += own
        for share, mistakes in after.items():
            mistakes += [data.matches[source].mistakes(relying(ensemble, share)) for source in own]
    share = min(after, key=lambda share: sum(mistakes.area for mistakes in after[share]))
    before = [data.matches[source].mistakes(parent.ensemble) for source in judged]
    trial = Trial([source.patient for source in judged], before, after[share], len(after))
    ensemble = refit(parent.ensemble, data.samples(data.matches), kind, steps[-1])
    if proposer.method == "network":  # only its labels are blended, so no other method has tested the share
        ensemble = relying(ensemble, share)
    return data.outcome(replace(parent, ensemble=ensemble), f"Quick retrain, {kind.words}", trial, list(data.matches))


def train_study(study: Study, train: Callable[[Material, Proposer], Outcome]) -> Outcome:
    """Put the candidate in the history, and in use if it passed. Nothing else is written, and nothing sooner."""
    proposer = Proposer(model_in_use(study), study.settings.method)
    problem, outcome = model_problem(study), train(study_material(study, proposer.model.name), proposer)
    if problem and not outcome.passed:
        outcome.skipped.insert(0, problem)
    if outcome.candidate and outcome.record:
        content = outcome.candidate.to_bytes()
        with study.database.transaction():
            study.models.add(outcome.record, content, outcome.learned)
            if outcome.passed:
                use_model(study, outcome.record.name)
    return outcome


def _remembering(
    proposer: Proposer, sources: list[Source], known: MatchCache
) -> Callable[[Source], MatchedSegments | None]:
    keys = {source: (source.hash, source.version, proposer.method, *proposer.model.basis) for source in sources}
    for outdated in known.keys() - set(keys.values()):
        del known[outdated]

    def match(source: Source) -> MatchedSegments | None:
        if keys[source] not in known:
            known[keys[source]] = match_photo(*source.load(), proposer.segmenter)[0]
        return known[keys[source]]

    return match
