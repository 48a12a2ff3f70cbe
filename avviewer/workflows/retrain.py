"""Fit the ensemble on ground truth."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from avviewer.classify.model import Lesson, Model, extend_model
from avviewer.photo.evidence import Segmenter
from avviewer.photo.field import find_field
from avviewer.photo.read import Photo
from avviewer.study.data_set import Item
from avviewer.study.photos import PhotoRecord
from avviewer.study.readings import ReadingRecord
from avviewer.study.study import Study
from avviewer.vessels.errors import UserError
from avviewer.vessels.reading import ground_truth
from avviewer.vessels.segment import Label
from avviewer.workflows.progress import Progress, counted, part
from avviewer.workflows.propose import describe, shipped_model, shipped_network
from avviewer.workflows.truth import UNSETTLED, Labeled, load_item, load_reading, standings
from avviewer.workflows.worklist import load_photo

# Loads one photo with its reading, only when its turn comes: a study's photos do not fit in memory.
Source = Callable[[], Labeled]


@dataclass(frozen=True)
class Training:
    model: Model
    segments: int
    skipped: list[str]  # why photos were left out

    @property
    def sentence(self) -> str:
        photos = len(self.model.trained_on)
        return f"Trained model {self.model.name} on {self.segments:,} segments of {photos} photo{'s' * (photos != 1)}."


def study_sources(study: Study) -> list[Source]:
    references = standings(study)
    photos = [photo for photo in study.photos.all() if photo.id in references]
    return [partial(_load_reading, study, photo, references[photo.id].reading) for photo in photos]


def data_set_sources(items: Sequence[Item]) -> list[Source]:
    return [partial(load_item, item) for item in items]


def train(sources: Sequence[Source], progress: Progress) -> Training:
    """Extend the shipped model. Raises UserError, saying what is missing, if there is too little to learn."""
    lessons, skipped = [], []
    for source in counted(sources, part(progress, 0, 0.7)):
        try:
            lessons.append(make_lesson(source(), shipped_network()))
        except UserError as error:
            skipped.append(str(error))
    taught = [lesson for lesson in lessons if lesson is not None]
    labels = {bool(is_artery) for lesson in taught for is_artery in lesson.is_artery}
    if len(labels) < 2:
        missing = "arteries or veins" if not labels else "veins" if True in labels else "arteries"
        advice = f"There are no confirmed {missing} to learn from. Confirm or correct some, or accept a whole map."
        raise UserError(" ".join([advice, *skipped[:3]]))
    model = extend_model(shipped_model(), taught, part(progress, 0.7, 1))
    return Training(model, sum(len(lesson.is_artery) for lesson in taught), skipped)


def retrain_study(study: Study, progress: Progress) -> Training:
    """Train on the study's ground truth, and put the model in use. No reading changes."""
    training = train(study_sources(study), progress)
    # The study keeps the list of photos apart from the trees, so that removing a patient clears it.
    study.add_model(replace(training.model, trained_on=()).to_bytes(), training.model.trained_on)
    return training


def make_lesson(labeled: Labeled, network: Segmenter) -> Lesson | None:
    """The features of a reading's ground truth, or None if that holds no artery or vein."""
    known = {segment.id for segment in ground_truth(labeled.vessels, labeled.state) if segment.label.decided}
    if not known:
        return None
    # Colors are judged against all vessels of the photo, vouched for or not.
    segments = [segment for segment in labeled.vessels.segments.values() if segment.label is not Label.NOT_VESSEL]
    rgb = labeled.photo.rgb
    field = find_field(rgb)
    features = describe(rgb, field, network(rgb, field), [segment.shape for segment in segments])
    rows = np.array([segment.id in known for segment in segments])
    is_artery = np.array([segment.label is Label.ARTERY for segment in segments])[rows]
    return Lesson(labeled.photo.hash, labeled.patient, features.take(rows), is_artery)


def _load_reading(study: Study, photo: PhotoRecord, reading: ReadingRecord | None) -> Labeled:
    if reading is None:
        raise UserError(f"{photo.path.name} was left out. {UNSETTLED}")
    return Labeled(Photo(photo.hash, load_photo(photo)), photo.patient, *load_reading(study, reading))
