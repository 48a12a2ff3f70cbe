"""The state of a reading, and how much of it is ground truth."""

from dataclasses import replace
from enum import StrEnum

from avviewer.vessels.arrays import Bytes
from avviewer.vessels.label_image import UNREVIEWED, flags_of, label_image
from avviewer.vessels.segment import Segment
from avviewer.vessels.vessel_map import VesselMap


class State(StrEnum):
    NEW = "new"
    IN_PROGRESS = "in progress"
    UNSETTLED = "unsettled"  # finished while open questions could still move the AVR
    CHECKED = "checked"
    ACCEPTED = "accepted"
    UNGRADABLE = "ungradable"

    @property
    def finished(self) -> bool:
        return self not in ("new", "in progress")


def state_in_zone(state: State, finished_in: str, zone: str) -> str:
    """What to call a reading beside the values of `zone`. Whoever checked another zone never saw those."""
    return f"{state} in zone {finished_in}" if state is State.CHECKED and finished_in != zone else state


def as_judged(vessels: VesselMap, state: State) -> VesselMap:
    """To accept the whole map of a photo that was refused is to overrule the refusal."""
    return replace(vessels, flaw="", overruled=vessels.flaw) if vessels.flaw and state is State.ACCEPTED else vessels


def ground_truth(vessels: VesselMap, state: State) -> list[Segment]:
    """All of an accepted reading; of any other, only its confirmed and corrected segments.

    An ungradable photo has none, whether a grader said so or let its refusal stand.
    """
    if state is State.UNGRADABLE or as_judged(vessels, state).flaw:
        return []
    return [segment for segment in vessels.segments.values() if segment.vouched or state is State.ACCEPTED]


def truth_image(vessels: VesselMap, state: State) -> Bytes:
    """Label flags of the ground truth, with all other vessels as unreviewed."""
    truth = label_image(vessels.size, ground_truth(vessels, state))
    unreviewed = flags_of(vessels) > 0
    for segment in vessels.segments.values():  # a rejection that is only proposed says nothing of the background
        if not (segment.vouched or state is State.ACCEPTED):
            unreviewed.reshape(-1)[segment.shape.pixels] = True
    truth[(truth == 0) & unreviewed] = UNREVIEWED
    return truth
