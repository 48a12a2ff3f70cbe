"""Measure a vessel that forks in the zone by its trunk, by its branches, or by each where it runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from avviewer.editing.zone.steering import Count, MeasureAt, Points, points_of
from avviewer.measure.calibers.zone_vessels import ZoneVessel
from avviewer.vessels.arrays import Mask
from avviewer.vessels.change import Change
from avviewer.vessels.edits import Edit, Exclude
from avviewer.vessels.segment import Counting
from avviewer.vessels.vessel_map import VesselMap

_SECTIONS_BESIDE_ZONE = 15  # that stand in for a trunk or a branch which has none inside it


class Part(StrEnum):
    BOTH = "both"  # each on the rings that it crosses
    TRUNK = "trunk"
    BRANCHES = "branches"


@dataclass(frozen=True)
class Fork:
    vessel: ZoneVessel  # the trunk, which goes on as the main branch
    place: int  # of the trunk's last segment, in its course
    sides: tuple[ZoneVessel, ...]  # the other branches of this fork
    offshoots: tuple[ZoneVessel, ...]  # all else that branches off beyond it

    @property
    def trunk(self) -> Points:
        return points_of(self.vessel.course, self.vessel.course.owners <= self.place)

    @property
    def beyond(self) -> Points:
        others = {key: at for each in (*self.sides, *self.offshoots) for key, at in points_of(each.course).items()}
        return {**points_of(self.vessel.course, self.vessel.course.owners > self.place), **others}

    @property
    def measured(self) -> Part:
        excluded, in_trunk = self.vessel.course.excluded, self.vessel.course.owners <= self.place
        trunk = excluded[in_trunk].all()
        beyond = excluded[~in_trunk].all() and all(each.course.excluded.all() for each in self.sides)
        return Part.BOTH if trunk == beyond else Part.BRANCHES if trunk else Part.TRUNK


def fork_of(vessel: ZoneVessel, found: Sequence[ZoneVessel]) -> Fork | None:
    """Its chief fork in the zone, or the one that it is a side branch of. One that a grader has decided comes first."""
    sources = [each for each in found if any(part.id == vessel.course.source for part in each.course.segments)]
    forks = _forks(vessel, found) + [fork for each in sources for fork in _forks(each, found) if vessel in fork.sides]

    def rank(fork: Fork) -> tuple[bool, float]:
        return fork.measured is not Part.BOTH, max(side.course.segments[0].shape.width for side in fork.sides)

    return max(forks, key=rank, default=None)


@dataclass(frozen=True)
class MeasureFork:
    fork: Fork
    part: Part

    def change(self, vessels: VesselMap) -> Change:
        fork, part, course = self.fork, self.part, self.fork.vessel.course
        if part is fork.measured:
            return Change("")
        left_out: dict[Part, Points] = {Part.BOTH: {}, Part.TRUNK: fork.beyond, Part.BRANCHES: fork.trunk}
        pinned = {} if part is Part.BOTH else self._stand_ins((course.owners <= fork.place) == (part is Part.TRUNK))
        edits: list[Edit] = [
            Exclude(left_out[fork.measured], False),
            Exclude(left_out[part]),
            MeasureAt(fork.vessel, pinned),
        ]
        if Part.BRANCHES in (part, fork.measured):
            counting = Counting.WHOLE_ZONE if part is Part.BRANCHES else Counting.USUAL
            edits += [Count(side, counting) for side in fork.sides if side.counting is not Counting.ALWAYS]
        result = vessels
        for edit in edits:
            result = edit.change(result).applied_to(result)
        title = "measure trunk and branches" if part is Part.BOTH else f"measure the {part}"
        return Change.between(title, vessels, result)

    def _stand_ins(self, kept: Mask) -> Points:
        """Where a fork lies so near a ring that the chosen part has no section in the zone, its nearest ones."""
        course, (inner, outer) = self.fork.vessel.course, self.fork.vessel.zone.bounds
        outside, walled = np.maximum(inner - course.radii, course.radii - outer), kept & (course.wall_widths_px > 0)
        if (outside[walled] <= 0).any():
            return {}
        usable = walled if walled.any() else kept
        nearest = usable & (outside <= np.sort(outside[usable])[:_SECTIONS_BESIDE_ZONE][-1])
        return points_of(course, nearest)


def _forks(vessel: ZoneVessel, found: Sequence[ZoneVessel]) -> list[Fork]:
    course, (inner, outer) = vessel.course, vessel.zone.bounds
    by_first = {each.course.segments[0].id: each for each in found if each is not vessel}
    forks = []
    for place, branches in enumerate(course.branches[:-1]):
        sides = [by_first[key] for key in branches if key in by_first]
        if not (sides and inner < course.pieces[place].radii[-1] < outer):
            continue
        later = [by_first[key] for keys in course.branches[place + 1 :] for key in keys if key in by_first]
        family = sides + later
        for member in family:
            keys = (key for keys in member.course.branches for key in keys)
            family.extend(by_first[key] for key in keys if key in by_first and by_first[key] not in family)
        forks.append(Fork(vessel, place, tuple(sides), tuple(family[len(sides) :])))
    return forks
