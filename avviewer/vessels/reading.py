"""The state of a reading, and how much of it is ground truth."""

from enum import StrEnum

from avviewer.vessels.arrays import Bytes
from avviewer.vessels.label_image import UNREVIEWED, label_image
from avviewer.vessels.segment import Segment
from avviewer.vessels.vessel_map import VesselMap


class State(StrEnum):
    NEW = "new"
    IN_PROGRESS = "in progress"
    CHECKED = "checked"
    ACCEPTED = "accepted"
    UNGRADABLE = "ungradable"

    @property
    def finished(self) -> bool:
        return self not in ("new", "in progress")


def ground_truth(vessels: VesselMap, state: State) -> list[Segment]:
    """All of an accepted reading; of any other, only its confirmed and corrected segments."""
    if state is State.UNGRADABLE:
        return []
    return [segment for segment in vessels.segments.values() if segment.vouched or state is State.ACCEPTED]


def truth_image(vessels: VesselMap, state: State) -> Bytes:
    """Label flags of the ground truth, with all other vessels as unreviewed."""
    truth = label_image(vessels.size, ground_truth(vessels, state))
    truth[(truth == 0) & (label_image(vessels.size, vessels.segments.values()) > 0)] = UNREVIEWED
    return truth
