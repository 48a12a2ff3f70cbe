"""The mean intensity profile across a measured vessel."""

from dataclasses import dataclass

import numpy as np

from avviewer.measure.calibers.zone_vessels import ZoneVessel
from avviewer.photo.sample import sample
from avviewer.vessels.arrays import Bytes, Floats
from avviewer.vessels.edits import MoveWall
from avviewer.vessels.segment import SegmentId
from avviewer.vessels.vessel_map import VesselMap


@dataclass(frozen=True, eq=False)
class Profile:
    """As seen when looking along the vessel, away from the disc."""

    offsets_px: Floats
    green: Floats
    walls_px: tuple[float, float]
    backward: dict[SegmentId, bool]  # whether each segment's centerline runs toward the disc
    points: dict[SegmentId, frozenset[int]]  # the vessel's own, since two can share a segment

    def moving(self, wall: int, to_px: float) -> MoveWall:
        sides = {key: 1 - wall if backward else wall for key, backward in self.backward.items()}
        return MoveWall(sides, (to_px - self.walls_px[wall]) * (2 * wall - 1), self.points)


def vessel_profile(rgb: Bytes, vessels: VesselMap, vessel: ZoneVessel) -> Profile | None:
    """None for a vessel that is excluded all along, or whose walls were not found."""
    if vessel.course.excluded[vessel.used].all() or vessel.by_outline:
        return None
    offsets = np.linspace(-1, 1, 81) * (1.2 * vessels.segments[vessel.first].shape.width + 5)
    own = {each.id: piece.at for each, piece in zip(vessel.course.segments, vessel.course.pieces, strict=True)}
    points, middles, backward = [], [], {}
    for key, sections in vessel.sections.items():
        segment = vessels.segments[key]
        shape, used = segment.shape, [at for at in sections.tolist() if at not in segment.excluded]
        backward[key] = bool(own[key][-1] < own[key][0])
        sign = -1 if backward[key] else 1
        points.append(shape.centerline[used, None] + sign * offsets[:, None] * shape.normals[used, None])
        middles.append(sign * shape.walls[used].mean(1))
    middle = float(np.median(np.concatenate(middles)))
    green = sample(rgb, np.concatenate(points))[..., 1].mean(0)
    walls = (middle - vessel.width / 2, middle + vessel.width / 2)
    return Profile(offsets, green, walls, backward, {key: frozenset(at.tolist()) for key, at in own.items()})
