"""Which reading of a photo stands for it, for training and export."""

from collections import defaultdict
from dataclasses import dataclass

from avviewer.study.photos import PhotoId
from avviewer.study.readings import FIRST, REFERENCE, ReadingRecord
from avviewer.study.study import Study
from avviewer.vessels.errors import UserError
from avviewer.vessels.reading import State
from avviewer.vessels.vessel_map import VesselMap

UNSETTLED = "Its readings are not settled: adjudicate them first, or have one of them accepted."


@dataclass(frozen=True)
class Standing:
    """A photo's readings that still compete. The reference, if there is one, comes first."""

    rivals: list[ReadingRecord]
    ready: list[ReadingRecord]  # those of them that can be adjudicated now

    @property
    def reading(self) -> ReadingRecord | None:
        return self.rivals[0] if len(self.rivals) == 1 else None


def version_of(reading: ReadingRecord) -> str:
    return f"{reading.id}.{reading.revision}"


def standings(study: Study) -> dict[PhotoId, Standing]:
    """Accepted readings outrank the rest. A reference stands for those that it took in, as they were then."""
    by_photo = defaultdict(list)
    for reading in study.readings.all():
        if reading.key.round in (REFERENCE, FIRST):
            by_photo[reading.key.photo].append(reading)
    found = {}
    for photo, readings in by_photo.items():
        references = [each for each in readings if each.key.round == REFERENCE]
        settled = study.notebook.verdict(photo).settled if references else []
        others = [each for each in readings if each not in references and version_of(each) not in settled]
        # A grader's later version may be a correction of the accepted one, so neither outranks the other.
        torn = {each.key.grader for each in others if each.key.variant}
        top = [each for each in others if each.state is State.ACCEPTED or each.key.grader in torn]
        if all(each.state is State.UNGRADABLE for each in readings):
            others = others[: not references]
        elif top or (references and references[0].state is State.ACCEPTED):
            others = top
        elif references:
            others = [each for each in others if each.state is State.CHECKED]
        ready = [each for each in others if each.state is State.CHECKED or each in top]
        found[photo] = Standing(references + others, references + ready)
    return found


def load_reading(study: Study, reading: ReadingRecord) -> tuple[VesselMap, State]:
    if (stored := study.readings.history(reading.id)) is None:
        raise UserError("A photo was removed in the meantime.")
    return stored[1].vessels, stored[0]
