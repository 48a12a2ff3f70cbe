"""Label maps into a study, as readings."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from avviewer.photo.read import read_photo
from avviewer.study.codec import encode_map
from avviewer.study.data_set import Item
from avviewer.study.readings import ReadingKey
from avviewer.study.study import Study
from avviewer.vessels.errors import UserError
from avviewer.vessels.reading import State, truth_image
from avviewer.workflows.grading import enroll
from avviewer.workflows.progress import Progress, counted
from avviewer.workflows.propose import map_from_labels
from avviewer.workflows.review import summarize
from avviewer.workflows.truth import load_reading
from avviewer.workflows.upkeep import give_details
from avviewer.workflows.worklist import add_photo


@dataclass
class Imported:
    photos: int
    readings: int = 0
    failures: list[tuple[Item, UserError]] = field(default_factory=list)

    @property
    def sentence(self) -> str:
        return f"Photos: {self.photos}. Label maps imported as readings: {self.readings}."


def import_items(study: Study, items: Sequence[Item], grader: str, progress: Progress) -> Imported:
    """Whole maps become accepted readings. A reading that the grader already has is never replaced."""
    outcome, grader = Imported(len(items)), enroll(study, grader)
    for item in counted(items, progress):
        try:
            outcome.readings += _import_item(study, item, grader)
        except UserError as error:
            outcome.failures.append((item, error))
    return outcome


def _import_item(study: Study, item: Item, grader: str) -> bool:
    key = ReadingKey(add_photo(study, item.photo), grader)
    record = study.photos.get(key.photo)
    if record and record.problem:
        raise UserError(record.problem)
    give_details(study, key.photo, item.details)
    if item.labels is None:
        return False
    rgb, state = read_photo(item.photo).rgb, State.IN_PROGRESS if item.partial else State.ACCEPTED
    vessels = map_from_labels(rgb, item.read_labels(rgb.shape), item.disc)
    if (existing := study.readings.find(key)) is None:
        study.readings.start(key, encode_map(vessels), state, summarize(vessels))
    elif not np.array_equal(truth_image(*load_reading(study, existing)), truth_image(vessels, state)):
        raise UserError(
            f"{grader} already has another reading of {item.photo.name}, which was kept."
            " Import under another grader's name to have both."
        )
    return existing is None
