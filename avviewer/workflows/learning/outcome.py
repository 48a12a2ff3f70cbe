"""What a training comes to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from avviewer.analysis.model import Model, write_model
from avviewer.classify.gate import Decision, Trial
from avviewer.study.models import ModelRecord

_VERDICTS = {
    Decision.TAKES_OVER: "",
    Decision.ON_TRIAL: "It takes more patients to tell whether the new model is better.",
    Decision.TURNED_DOWN: "The new model was not better.",
}


@dataclass(frozen=True)
class Candidate:
    model: Model
    origin: str  # how it was made, in words
    trial: Trial
    learned: Sequence[str]  # hashes of photos
    segments: int  # that its ensemble could learn from


@dataclass(frozen=True)
class Outcome:
    parent: Model  # the one that was in use
    remark: str = ""  # without a candidate, why there is none
    skipped: Mapping[str, str] = field(default_factory=dict)  # why photos were left out, by their hashes
    candidate: Candidate | None = None

    @property
    def passed(self) -> bool:
        return self.candidate is not None and self.candidate.trial.decision is Decision.TAKES_OVER

    @property
    def model(self) -> Model:
        """The one to use from now on."""
        return self.candidate.model if self.candidate and self.passed else self.parent

    @property
    def verdict(self) -> str:
        judged = verdict(self.candidate.trial) if self.candidate else ""
        return f"{judged} {self.remark}".strip()

    @property
    def record(self) -> ModelRecord | None:
        if (new := self.candidate) is None:
            return None
        counts = (len(new.learned), new.segments)
        return ModelRecord(new.model.name, new.origin, self.parent.name, *counts, self.verdict, self.passed)

    @property
    def sentence(self) -> str:
        """For the command line, whose tables know a model by its hash."""
        if self.passed:
            return f"Model {self.model.name} takes over. {self.verdict}"
        return f"Kept the model it had, {self.parent.name}. {self.verdict}"

    def write(self, path: Path) -> str:
        """Write the model to use from now on, and say so. Only one that has just passed replaces an earlier file."""
        if not self.passed and path.exists() and path.stat().st_size:
            return f"{path} was left as it is."
        write_model(self.model, path)
        return f"Wrote model {self.model.name} to {path}."


def verdict(trial: Trial) -> str:
    return f"{_VERDICTS[trial.decision]} {trial.sentence}".strip()
