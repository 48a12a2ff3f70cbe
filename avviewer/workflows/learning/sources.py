"""The photos that a training can learn from or be judged on."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from avviewer.analysis.given_maps import given_truth
from avviewer.analysis.propose import Proposer
from avviewer.formats.data_set import Item
from avviewer.photo.read import UnreadablePhotoError, hash_file, read_photo
from avviewer.study.photos import PhotoRecord
from avviewer.study.readings import ReadingRecord
from avviewer.study.study import Study
from avviewer.vessels.arrays import Bytes
from avviewer.vessels.errors import UserError
from avviewer.vessels.reading import State
from avviewer.vessels.truth import Truth
from avviewer.workflows.migration.fitting import within_field
from avviewer.workflows.review.worklist import load_photo, proposal_of
from avviewer.workflows.rules.earlier import EarlierReadings
from avviewer.workflows.rules.truth import load_history, standings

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
    skipped: dict[str, str] = field(default_factory=dict)  # why photos were left out, by their hashes
    caveat: str = ""
    unreviewed: Sequence[Source] = ()  # model-labelled; further photos of reviewed eyes come first

    def at_most(self, count: int) -> list[Source]:
        """Those that can judge come first, and then the other finished ones, in an order that favors no name."""
        shuffled = random.Random(0).sample(sorted(self.sources, key=lambda source: source.hash), len(self.sources))
        return sorted(shuffled, key=lambda source: (not source.can_judge, not source.finished))[:count]


def study_material(study: Study, proposer: Proposer, candidate: str = "") -> Material:
    """What `candidate`, a model's name, has learned from cannot judge either."""
    name, standing, photos = proposer.model.name, standings(study), study.photos.all()
    sources, skipped, familiar = [], {}, study.models.familiar_photos(name) | study.models.familiar_photos(candidate)
    for photo in (photo for photo in photos if photo.id in standing):
        if (reading := standing[photo.id].reading) is None:
            skipped[photo.hash] = f"{photo.path.name} was left out. {standing[photo.id].problem}"
        elif standing[photo.id].gradable:
            load = partial(_load_reading, study, photo, reading)
            facts = (reading.state.finished, load, photo.id in familiar, reading.version)
            sources.append(Source(photo.path.name, photo.hash, photo.patient, *facts))
    earlier, proposed = EarlierReadings(study, proposer.maker), study.photos.proposal_summaries(proposer.maker)
    fresh = [
        each for each in photos if each.id in proposed and not proposed[each.id].flawed and each.id not in standing
    ]
    unreviewed = [
        Source(each.path.name, each.hash, each.patient, False, partial(_load_proposal, study, each, proposer, earlier))
        for each in sorted(fresh, key=lambda photo: (not earlier.version(photo.id), photo.hash))
    ]
    return Material(sources, skipped, FROM_A_FILE if study.models.began_elsewhere(name) else "", unreviewed)


def data_set_material(items: Sequence[Item]) -> Material:
    """A photo that is there twice counts once, or it could be judged after it was learned."""
    sources, skipped = dict[str, Source](), {}
    for item in (item for item in items if item.labels):
        try:
            source = Source(item.photo.name, hash_file(item.photo), item.patient, not item.partial, _Given(item).load)
            sources.setdefault(source.hash, source)
        except UnreadablePhotoError as error:
            skipped[str(item.photo)] = str(error)
    return Material(list(sources.values()), skipped)


@dataclass
class _Given:
    item: Item
    checked: bool = False  # that takes longer than all else, and a photo is read several times

    def load(self) -> tuple[Bytes, Truth]:
        rgb = read_photo(self.item.photo).rgb
        truth, self.checked = given_truth(self.item, rgb, self.checked), True
        return rgb, truth


def _load_reading(study: Study, photo: PhotoRecord, reading: ReadingRecord) -> tuple[Bytes, Truth]:
    state, history = load_history(study, reading)
    if state is State.UNGRADABLE:
        raise UserError(f"{photo.path.name} was marked as ungradable in the meantime.")
    truth = Truth.of_reading(history.vessels, state, history.changes[: history.position])
    return within_field(load_photo(photo), history.vessels), truth


def _load_proposal(
    study: Study, photo: PhotoRecord, proposer: Proposer, earlier: EarlierReadings
) -> tuple[Bytes, Truth]:
    proposal = earlier.proposal(photo.id, proposal_of(study, photo, proposer))
    return load_photo(photo), Truth.of_reading(proposal, State.NEW)
