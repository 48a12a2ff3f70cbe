"""What a reviewer should look at next."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from avviewer.graph.trees import trees_of
from avviewer.measure.calibers.avr import Calibers
from avviewer.measure.calibers.zone_vessels import Omission, ZoneVessel
from avviewer.vessels.arrays import Floats
from avviewer.vessels.segment import Concern, Label, SegmentId
from avviewer.vessels.strokes import Stroke
from avviewer.vessels.vessel_map import VesselMap


@dataclass(frozen=True, eq=False)
class Question:
    label: Label
    shown: tuple[SegmentId, ...]  # what the reviewer looks at, and a confirmation vouches for; nothing for the disc
    flipped: tuple[SegmentId, ...]  # what changes with it if its label is wrong
    weight: float  # the expected effect on the AVR, or the expected wrong length in pixels
    concern: Concern = Concern.LABEL
    vessel: ZoneVessel | None = None
    place: Floats | None = None  # in the photo, where the trouble is at one spot
    offered: tuple[Stroke, ...] = ()  # what the map lacks, and the answer "yes" would add

    @property
    def identity(self) -> Hashable:
        """The same for this question when it is found again after an edit elsewhere."""
        return self.concern, self.shown, tuple(each.path.tobytes() for each in self.offered[:1])

    def points(self, vessels: VesselMap) -> Floats:
        """Along all that it is about, which must be more than the disc."""
        lines = [vessels.segments[key].shape.centerline for key in self.shown]
        return np.concatenate([*lines, *(each.path for each in self.offered)])


def questions_for_avr(vessels: VesselMap, calibers: Calibers) -> list[Question]:
    """By their expected effect on the AVR. Without an AVR, they are about the labels that may bring one."""
    if calibers.ratio is None:
        usable = (each for each in calibers.vessels if each.omission in (None, Omission.NARROW, Omission.NO_LABEL))
        weighted = [(each.width * (each.doubt if each.label.decided else 0.5), each) for each in usable]
        questions = [_about(vessels, each, weight) for weight, each in weighted if weight and not each.vouched]
        return sorted(questions, key=lambda question: -question.weight)
    return [
        _about(vessels, doubt.vessel, doubt.weight, doubt.concern, doubt.place)
        if doubt.vessel
        else Question(Label.UNDECIDED, (), (), doubt.weight, doubt.concern, place=doubt.place)
        for doubt in calibers.doubts
        if doubt.open
    ]


def _about(
    vessels: VesselMap, vessel: ZoneVessel, weight: float, concern: Concern = Concern.LABEL, place: Floats | None = None
) -> Question:
    shown = tuple(segment.id for segment in vessel.segments)
    return Question(vessel.label, shown, followers(vessels, shown), weight, concern, vessel, place)


def followers(vessels: VesselMap, shown: tuple[SegmentId, ...]) -> tuple[SegmentId, ...]:
    """A vessel, its stem back to the last fork, and its branches as far as nobody has vouched for them."""
    label, trees = vessels.segments[shown[0]].label, trees_of(vessels)

    def follows(key: SegmentId) -> bool:
        return key in shown or (vessels.segments[key].label is label and not vessels.segments[key].vouched)

    top = shown[0]
    while (parent := trees.parents[top]) is not None and follows(parent) and len(trees.children[parent]) == 1:
        top = parent
    found = [top, *shown]
    for key in found:
        found.extend(child for child in trees.children[key] if follows(child) and child not in found)
    return tuple(dict.fromkeys(found))
