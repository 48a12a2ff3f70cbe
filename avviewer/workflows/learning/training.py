"""What both stages of learning share: the matched photos, the checks on them, and the cross-check of a candidate."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from avviewer.analysis.matching import match_photo
from avviewer.analysis.model import Model
from avviewer.analysis.propose import Proposer
from avviewer.classify.ensemble import Ensemble
from avviewer.classify.fitting import Samples, refit, relying
from avviewer.classify.gate import LEAST_PATIENTS, JudgedPhoto, Trial
from avviewer.classify.kinds import Kind
from avviewer.classify.matching import MatchedSegments
from avviewer.classify.mistakes import Mistakes
from avviewer.jobs.progress import Progress, counted, part
from avviewer.jobs.threads import in_threads
from avviewer.photo.field import find_field
from avviewer.vessels.errors import UserError
from avviewer.workflows.learning.outcome import Candidate, Outcome
from avviewer.workflows.learning.sources import Source

Result = TypeVar("Result")

# Even on an unfamiliar camera a model is right about most of a photo. A reading that denies it is the odd one.
SURELY_SWAPPED = 0.65  # of a photo's artery and vein pixels
_MOST_SWAPPED_PHOTOS = 0.2  # of all photos
_MOST_JUDGES = 24  # photos; each is read again for every candidate
_RELIANCES = (0.25, 0.5, 1.0)  # that are tried on a refitted forest
_FOUND_NOTHING = Mistakes(1000, 1, 1)


class KeptError(Exception):
    """No candidate is worth making. The message says why."""


class Fold(NamedTuple):
    judges: list[Source]
    teachers: list[Source]  # the photos of all other patients


@dataclass
class TrainingData:
    base: Model  # the one that training starts from, whose segments are matched
    skipped: dict[str, str]
    threads: int
    matches: dict[Source, MatchedSegments] = field(default_factory=dict)

    def prepare(
        self, sources: Sequence[Source], match: Callable[[Source], MatchedSegments | None], progress: Progress
    ) -> None:
        """Match each source. Raises KeptError if they are too few to train on, or to judge on."""
        _check_patients(sources)
        for source, matched in self.each(sources, match, progress).items():
            if matched:
                self.matches[source] = matched
            else:
                self.skipped[source.hash] = f"{source.name} was left out: no vessels were found in it."
        self._drop_swapped()
        _check_patients(self.matches)
        if len(set(self.samples(self.matches).is_artery)) < 2:
            raise KeptError("There are no confirmed arteries and veins to learn from. Confirm some, or accept a map.")

    def each(
        self, sources: Sequence[Source], work: Callable[[Source], Result], progress: Progress
    ) -> dict[Source, Result]:
        """Without the photos that cannot be read, or have been removed in the meantime."""
        results = {}
        with in_threads(work, sources, self.threads) as futures:
            for source, coming in zip(counted(sources, progress), futures, strict=True):
                try:
                    results[source] = coming.result()
                except UserError as error:
                    self.skipped[source.hash] = str(error)
        return results

    def folds(self, count: int) -> list[Fold]:
        """The patients that can judge, dealt out in turn."""
        firsts = {source.patient: source for source in reversed(self.matches) if source.can_judge}.values()
        judges = list(dict.fromkeys([*firsts, *(each for each in self.matches if each.can_judge)]))[:_MOST_JUDGES]
        patients = list(dict.fromkeys(source.patient for source in judges))
        return [
            Fold(
                [source for source in judges if source.patient in held],
                [source for source in self.matches if source.patient not in held],
            )
            for held in (patients[fold::count] for fold in range(count))
        ]

    def samples(self, sources: Iterable[Source]) -> Samples:
        return Samples.joined([self.matches[source].samples for source in sources])

    def best_ensemble(
        self, folds: Sequence[Fold], found: Mapping[Source, MatchedSegments | None], kind: Kind, progress: Progress
    ) -> tuple[Ensemble, dict[Source, Mistakes]]:
        """A refitted ensemble if that labels `found` better, or else the base's; and its mistakes on those photos.

        Each photo is judged by an ensemble that was fitted without its patient. The one returned has learned from all.
        """
        base, stages = self.base.ensemble, len(folds) + 1
        steps = [part(progress, at / stages, (at + 1) / stages) for at in range(stages)]
        kept = {source: mistakes_of(matched, base) for source, matched in found.items()}
        after: dict[float, dict[Source, Mistakes]] = {share: {} for share in _RELIANCES}
        for fold, step in zip(folds, steps, strict=False):
            ensemble = refit(base, self.samples(fold.teachers), kind, step)
            for share, mistakes in after.items():
                judged = (source for source in fold.judges if source in found)
                mistakes |= {source: mistakes_of(found[source], relying(ensemble, share)) for source in judged}
        share = min(after, key=lambda share: sum(mistakes.swapped for mistakes in after[share].values()))
        if not trial_of(kept, after[share]).labels_gain(tries=len(after)):
            return base, kept
        ensemble = refit(base, self.samples(self.matches), kind, steps[-1])
        # Only the network's labels are blended, so no other method has tested the share.
        blended = next(iter(self.matches.values())).features.evidence is not None
        return relying(ensemble, share) if blended else ensemble, after[share]

    def outcome(self, parent: Model, model: Model, origin: str, trial: Trial, caveat: str) -> Outcome:
        if not all(source.patient_code for source in self.matches):
            caveat = f"Each photo without a patient code counted as a patient of its own. {caveat}"
        learned, segments = [source.hash for source in self.matches], len(self.samples(self.matches).is_artery)
        return Outcome(parent, caveat, self.skipped, Candidate(model, origin, trial, trial.decision, learned, segments))

    def _drop_swapped(self) -> None:
        ensemble = self.base.ensemble
        swapped = [
            source for source, matched in self.matches.items() if matched.disagreement(ensemble) > SURELY_SWAPPED
        ]
        photos = len(self.matches)
        for source in swapped:
            del self.matches[source]
            self.skipped[source.hash] = f"{source.name} was left out: artery and vein seem to be swapped in it."
        if len(swapped) > _MOST_SWAPPED_PHOTOS * photos:
            raise KeptError(
                f"Artery and vein seem to be swapped in {len(swapped)} of {photos} photos."
                " Check their labels, or the palette of their maps."
            )


def matched_by(proposer: Proposer, source: Source) -> MatchedSegments | None:
    rgb, truth = source.load()
    return match_photo(rgb, field := find_field(rgb), proposer.segmenter(rgb, field), truth)


def mistakes_of(matched: MatchedSegments | None, ensemble: Ensemble) -> Mistakes:
    return matched.mistakes(ensemble) if matched else _FOUND_NOTHING


def trial_of(before: Mapping[Source, Mistakes], after: Mapping[Source, Mistakes]) -> Trial:
    check_judges(judges := [source for source in after if source in before])
    return Trial(
        {source.hash: JudgedPhoto(source.patient, before[source], after[source]) for source in judges}, first=True
    )


def check_judges(sources: Iterable[Source]) -> None:
    if patients_lacking(sources):
        raise UserError("The photos that were to judge the new model are gone, so the old one was kept.")


def patients_lacking(sources: Iterable[Source]) -> int:
    """How many more must be finished before a new model can be judged."""
    return max(LEAST_PATIENTS - len({source.patient for source in sources if source.can_judge}), 0)


def _check_patients(sources: Iterable[Source]) -> None:
    if more := patients_lacking(sources):
        raise KeptError(
            "There are too few new patients to tell whether a new model would be better."
            f" Finish the photos of {more} more {'patient' if more == 1 else 'patients'}."
        )
