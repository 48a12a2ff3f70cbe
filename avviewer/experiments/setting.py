"""What every experiment is given, and how it spreads its work over the cores."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
from sklearn.model_selection import GroupKFold
from sklearn.utils.parallel import Parallel, delayed

from avviewer.formats.data_set import Item
from avviewer.jobs.progress import Progress
from avviewer.jobs.workers import with_one_thread
from avviewer.vessels.arrays import Ints
from avviewer.vessels.errors import UserError

Given = TypeVar("Given")
Result = TypeVar("Result")
LEAST_PATIENTS = 3
_QUICK_PHOTOS = 4


@dataclass(frozen=True)
class Setting:
    data_set: Path
    quick: bool = False
    seed: int = 0
    jobs: int = 1
    training_set: Path | None = None  # for the perceptron; without it, folds of `data_set`

    def chosen(self, items: Sequence[Item]) -> list[Item]:
        """A quick run takes one photo each of a few patients."""
        return list({patient_of(item): item for item in items}.values())[:_QUICK_PHOTOS] if self.quick else list(items)

    def spread(self, work: Callable[[Given], Result], tasks: Sequence[Given], progress: Progress) -> list[Result]:
        results = []
        for result in Parallel(self.jobs, return_as="generator")(
            delayed(with_one_thread)(work, task) for task in tasks
        ):
            results.append(result)
            progress(len(results) / len(tasks))
        return results


def patient_of(item: Item) -> str:
    return item.patient or str(item.photo)


def require_patients(patients: Iterable[str], folder: Path) -> None:
    if (count := len(set(patients))) < LEAST_PATIENTS:
        raise UserError(
            f"Folds by patient need at least {LEAST_PATIENTS} patients with labels, and {folder} has {count}."
        )


def patient_folds(patients: Sequence[str], most: int, seed: int) -> list[tuple[Ints, Ints]]:
    """The rows to train on and to test on, for each fold."""
    folds = GroupKFold(min(most, len(set(patients))), shuffle=True, random_state=seed)
    return list(folds.split(np.zeros(len(patients)), groups=patients))


def patients_note(items: Sequence[Item]) -> str:
    patients = f"{len(items)} photos of {len(set(map(patient_of, items)))} patients."
    if all(item.patient for item in items):
        return patients
    return f"{patients} Each photo without a patient code counts as a patient."
