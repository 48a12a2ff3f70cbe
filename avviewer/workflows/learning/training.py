"""The photos of one training: which of them teach, which judge, and which are unfit for either."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from avviewer.analysis.matching import mistakes_of
from avviewer.analysis.propose import Proposer
from avviewer.classify.gate import LEAST_JUDGES, JudgedPhoto
from avviewer.jobs.progress import Progress, counted
from avviewer.jobs.threads import in_threads
from avviewer.photo.field import find_field
from avviewer.vessels.errors import UserError
from avviewer.workflows.learning.sources import Source

Result = TypeVar("Result")

# Even on an unfamiliar camera a model is right about most of a photo. A reading that denies it is the odd one.
SURELY_SWAPPED = 0.65  # of a photo's artery and vein pixels
_MOST_SWAPPED_PHOTOS = 0.2  # of all photos
_JUDGING_SHARE, _MOST_JUDGES = 0.25, 8  # of the finished patients
_PHOTOS_A_JUDGE = 2


class KeptError(Exception):
    """No candidate is worth making. The message says why."""


class Roles(NamedTuple):
    teachers: list[Source]
    judges: list[Source]  # of other patients


def roles_of(sources: Sequence[Source]) -> Roles:
    """The first patients that no model at hand has learned from are set aside. Raises KeptError if they are too few."""
    if more := patients_lacking(sources):
        raise KeptError(
            "There are too few new patients to tell whether a new model would be better."
            f" Finish the photos of {more} more {'patient' if more == 1 else 'patients'}."
        )
    finished = len({each.patient for each in sources if each.finished})
    count = min(max(math.ceil(_JUDGING_SHARE * finished), LEAST_JUDGES), _MOST_JUDGES)
    held = list(dict.fromkeys(each.patient for each in sources if each.can_judge))[:count]
    own = ([each for each in sources if each.can_judge and each.patient == patient] for patient in held)
    return Roles(
        [each for each in sources if each.patient not in held],
        [each for photos in own for each in photos[:_PHOTOS_A_JUDGE]],
    )


def patients_lacking(sources: Iterable[Source]) -> int:
    """How many more must be finished, so that one can teach and enough can judge."""
    sources = list(sources)
    finished, new = (
        {each.patient for each in sources if wanted(each)}
        for wanted in (lambda each: each.finished, lambda each: each.can_judge)
    )
    return max(LEAST_JUDGES - len(new), LEAST_JUDGES + 1 - len(finished), 0)


@dataclass
class Reader:
    """Goes through photos on several threads, and keeps why any was left out."""

    threads: int
    skipped: dict[str, str]  # by the photos' hashes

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

    def fit_ones(self, disagreements: dict[Source, float]) -> list[Source]:
        """By the share of each reading that the model labels the other way. Raises KeptError if many are unfit."""
        swapped = [source for source, share in disagreements.items() if share > SURELY_SWAPPED]
        for source in swapped:
            self.skipped[source.hash] = f"{source.name} was left out: artery and vein seem to be swapped in it."
        if len(swapped) > _MOST_SWAPPED_PHOTOS * len(disagreements):
            raise KeptError(
                f"Artery and vein seem to be swapped in {len(swapped)} of {len(disagreements)} photos."
                " Check their labels, or the palette of their maps."
            )
        return [source for source in disagreements if source not in swapped]


def judged(source: Source, in_use: Proposer, candidate: Proposer) -> JudgedPhoto:
    rgb, truth = source.load()
    field = find_field(rgb)
    return JudgedPhoto(source.patient, *(mistakes_of(each, rgb, field, truth) for each in (in_use, candidate)))
