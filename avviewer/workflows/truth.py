"""Photos with their readings, from a study or a data set, for training and export."""

from collections import defaultdict
from dataclasses import dataclass

from avviewer.photo.read import Photo, read_photo
from avviewer.study.data_set import Item
from avviewer.study.palettes import read_label_map
from avviewer.study.photos import PhotoId
from avviewer.study.readings import ReadingRecord
from avviewer.study.study import Study
from avviewer.vessels.errors import UserError
from avviewer.vessels.reading import State
from avviewer.vessels.vessel_map import VesselMap
from avviewer.workflows.propose import map_from_labels

UNSETTLED = "It has several readings, and none of them is the only accepted one."


@dataclass(frozen=True, eq=False)
class Labeled:
    photo: Photo
    patient: str
    vessels: VesselMap
    state: State


def reference_readings(study: Study) -> dict[PhotoId, ReadingRecord | None]:
    """Each read photo's only accepted reading, or else its only reading. None where that leaves a choice."""
    by_photo = defaultdict(list)
    for reading in study.readings.all():
        by_photo[reading.key.photo].append(reading)
    references = {}
    for photo, readings in by_photo.items():
        best = [reading for reading in readings if reading.state is State.ACCEPTED] or readings
        references[photo] = best[0] if len(best) == 1 else None
    return references


def load_item(item: Item, palette: str | None = None) -> Labeled:
    if item.labels is None:
        raise UserError(f"{item.photo.name} has no label map.")
    photo = read_photo(item.photo)
    flags = read_label_map(item.labels, photo.rgb.shape, palette, item.partial)
    state = State.IN_PROGRESS if item.partial else State.ACCEPTED
    return Labeled(photo, item.patient, map_from_labels(photo.rgb, flags, item.disc), state)
