"""The state of a reading, and how much of it is ground truth."""

from enum import StrEnum

from avviewer.vessels.segment import Segment
from avviewer.vessels.vessel_map import VesselMap


class State(StrEnum):
    NEW = "new"
    IN_PROGRESS = "in progress"
    CHECKED = "checked"
    ACCEPTED = "accepted"

    @property
    def finished(self) -> bool:
        return self in (State.CHECKED, State.ACCEPTED)


def ground_truth(vessels: VesselMap, state: State) -> list[Segment]:
    """All of an accepted reading; of any other, only its confirmed and corrected segments."""
    return [segment for segment in vessels.segments.values() if segment.vouched or state is State.ACCEPTED]
