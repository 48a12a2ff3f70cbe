"""The photos that a training can learn from or be judged on."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from avviewer.analysis.given_maps import given_truth
from avviewer.formats.data_set import Item
from avviewer.photo.read import UnreadablePhotoError, hash_file, read_photo
from avviewer.study.photos import PhotoRecord
from avviewer.study.readings import ReadingRecord
from avviewer.study.study import Study
from avviewer.vessels.arrays import Bytes
from avviewer.vessels.errors import UserError
from avviewer.vessels.reading import State
from avviewer.vessels.truth import Truth
from avviewer.workflows.review.worklist import load_photo
from avviewer.workflows.rules.fitting import within_field
from avviewer.workflows.rules.truth import load_reading, standings

FROM_A_FILE = "The older model came from a file, which does not tell whether it had seen these photos."


@dataclass(frozen=True)
class Source:
    name: str
    hash: str
    patient_code: str
    finished: bool
    # Called only when its turn comes: a study's photos do not fit in memory.
    load: Callable[[], tuple[Bytes, Truth]]
    familiar: bool = False  # the model in use has learned from this patient
    version: str = ""  # changes with the reading

    @property
    def patient(self) -> str:
        return self.patient_code or self.hash

    @property
    def can_judge(self) -> bool:
        return self.finished and not self.familiar


@dataclass(frozen=True)
class Material:
    sources: list[Source]
    skipped: list[str]  # why photos were left out
    caveat: str = ""

    def at_most(self, count: int) -> list[Source]:
        """Those that can judge come first, and then the other finished ones, in an order that favors no name."""
        shuffled = random.Random(0).sample(sorted(self.sources, key=lambda source: source.hash), len(self.sources))
        return sorted(shuffled, key=lambda source: (not source.can_judge, not source.finished))[:count]


def study_material(study: Study, model_name: str) -> Material:
    material = Material([], [], FROM_A_FILE if study.models.began_elsewhere(model_name) else "")
    standing = standings(study)
    familiar = study.models.familiar_photos(model_name)
    for photo in (photo for photo in study.photos.all() if photo.id in standing):
        if (reading := standing[photo.id].reading) is None:
            material.skipped.append(f"{photo.path.name} was left out. {standing[photo.id].problem}")
        elif standing[photo.id].gradable:
            load = partial(_load_reading, study, photo, reading)
            facts = (reading.state.finished, load, photo.id in familiar, reading.version)
            material.sources.append(Source(photo.path.name, photo.hash, photo.patient, *facts))
    return material


def data_set_material(items: Sequence[Item]) -> Material:
    """A photo that is there twice counts once, or it could be judged after it was learned."""
    sources, skipped = dict[str, Source](), []
    for item in (item for item in items if item.labels):
        try:
            source = Source(
                item.photo.name, hash_file(item.photo), item.patient, not item.partial, partial(_load, item)
            )
            sources.setdefault(source.hash, source)
        except UnreadablePhotoError as error:
            skipped.append(str(error))
    return Material(list(sources.values()), skipped)


def _load(item: Item) -> tuple[Bytes, Truth]:
    rgb = read_photo(item.photo).rgb
    return rgb, given_truth(item, rgb)


def _load_reading(study: Study, photo: PhotoRecord, reading: ReadingRecord) -> tuple[Bytes, Truth]:
    vessels, state = load_reading(study, reading)
    if state is State.UNGRADABLE:
        raise UserError(f"{photo.path.name} was marked as ungradable in the meantime.")
    return within_field(load_photo(photo), vessels), Truth.of_reading(vessels, state)
