"""What both kinds of retraining share: the matched photos, the checks on them, and the outcome."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from avviewer.analysis.model import Model, write_model
from avviewer.classify.fitting import Samples
from avviewer.classify.gate import LEAST_PATIENTS, Trial
from avviewer.classify.matching import MatchedSegments
from avviewer.jobs.progress import Progress, counted
from avviewer.study.models import ModelRecord
from avviewer.vessels.errors import UserError
from avviewer.workflows.learning.sources import Source

# Even on an unfamiliar camera a model is right about most of a photo. A reading that denies it is the odd one.
_SURELY_SWAPPED = 0.65  # of a photo's artery and vein pixels
_MOST_SWAPPED_PHOTOS = 0.2  # of all photos


class KeptError(Exception):
    """No candidate is worth making. The message says why."""


@dataclass(frozen=True)
class Outcome:
    parent: Model
    verdict: str
    skipped: list[str]  # why photos were left out
    candidate: Model | None = None
    record: ModelRecord | None = None
    learned: Sequence[str] = ()  # hashes of photos

    @property
    def passed(self) -> bool:
        return self.record is not None and self.record.passed

    @property
    def model(self) -> Model:
        """The one to use from now on."""
        return self.candidate if self.candidate and self.passed else self.parent

    @property
    def sentence(self) -> str:
        if self.passed:
            return f"Model {self.model.name} takes over. {self.verdict}"
        return f"Kept the model it had, {self.parent.name}. {self.verdict}"

    def write(self, path: Path) -> str:
        """Write the model to use from now on, and say so. Only one that has just passed replaces an earlier file."""
        if not self.passed and path.exists() and path.stat().st_size:
            return f"{path} was left as it is."
        write_model(self.model, path)
        return f"Wrote model {self.model.name} to {path}."


@dataclass
class TrainingData:
    parent: Model  # the one in use, which a candidate has to beat
    base: Model  # the one that training starts from, whose segments are matched
    skipped: list[str]
    caveat: str
    least_patients: int = LEAST_PATIENTS
    matches: dict[Source, MatchedSegments] = field(default_factory=dict)

    def prepare(
        self,
        sources: Sequence[Source],
        match: Callable[[Source], MatchedSegments | None],
        threads: int,
        progress: Progress,
    ) -> None:
        """Match each source. Raises KeptError if they are too few to train on, or to judge on."""
        self._count_patients(sources)
        pool = ThreadPoolExecutor(threads)
        try:
            for source, coming in counted([(each, pool.submit(match, each)) for each in sources], progress):
                try:
                    if matched := coming.result():
                        self.matches[source] = matched
                    else:
                        self.skipped.append(f"{source.name} was left out: no vessels were found in it.")
                except UserError as error:
                    self.skipped.append(str(error))
        finally:
            pool.shutdown(cancel_futures=True)
        self._drop_swapped()
        self._count_patients(list(self.matches))
        if len(set(self.samples(self.matches).is_artery)) < 2:
            raise KeptError("There are no confirmed arteries and veins to learn from. Confirm some, or accept a map.")

    def judging_patients(self) -> list[str]:
        return list(dict.fromkeys(source.patient for source in self.matches if source.can_judge))

    def samples(self, sources: Iterable[Source]) -> Samples:
        return Samples.joined([self.matches[source].samples for source in sources])

    def outcome(self, candidate: Model, origin: str, trial: Trial, learned: Sequence[Source]) -> Outcome:
        verdict = trial.sentence if trial.passed else f"The candidate was not clearly better. {trial.sentence}"
        if not all(source.patient_code for source in self.matches):
            verdict += " Each photo without a patient code counted as a patient of its own."
        verdict = f"{verdict} {self.caveat}".strip()
        figures = tuple((old.segments, new.segments) for old, new in zip(trial.before, trial.after, strict=True))
        counts = (len(learned), len(self.samples(learned).is_artery))
        record = ModelRecord(candidate.name, origin, self.parent.name, *counts, verdict, figures, trial.passed)
        return Outcome(self.parent, verdict, self.skipped, candidate, record, [source.hash for source in learned])

    def _count_patients(self, sources: Sequence[Source]) -> None:
        judging = {source.patient for source in sources if source.can_judge}
        everyone = {source.patient for source in sources}
        if (more := max(LEAST_PATIENTS - len(judging), self.least_patients - len(everyone))) > 0:
            raise KeptError(
                "There are too few new patients to tell whether a new model would be better."
                f" Finish the photos of {more} more {'patient' if more == 1 else 'patients'}."
            )

    def _drop_swapped(self) -> None:
        ensemble = self.base.ensemble
        swapped = [
            source for source, matched in self.matches.items() if matched.disagreement(ensemble) > _SURELY_SWAPPED
        ]
        if len(swapped) > _MOST_SWAPPED_PHOTOS * len(self.matches):
            names = ", ".join(sorted(source.name for source in swapped)[:5]) + (", …" if len(swapped) > 5 else "")
            raise KeptError(
                f"Artery and vein seem to be swapped in {len(swapped)} of {len(self.matches)} photos: {names}."
                " Check their labels, or the palette of their maps."
            )
        for source in swapped:
            del self.matches[source]
            self.skipped.append(f"{source.name} was left out: artery and vein seem to be swapped in it.")
