"""The angle that the temporal arcades enclose, as seen from the disc."""

from typing import NamedTuple

import numpy as np

from avviewer.measure.more.regional import class_points
from avviewer.measure.more.regions import Region, disc_to_fovea
from avviewer.vessels.segment import Label
from avviewer.vessels.vessel_map import VesselMap

# Both were chosen on the repeats' tuning eyes (benchmarks.visits).
_BAND = (0.5, 0.9)  # from the disc's center, in distances from disc to fovea
_WIDTH_POWER = 4  # a stretch counts by the flow that it carries; picking the one widest vessel would jump
_LEAST_STEPS = 20  # on either side, which is less than one vessel that runs through the band


class Arcades(NamedTuple):
    band: Region
    sides: tuple[float, float]  # radians from the line to the fovea, the first positive and the second negative

    @property
    def degrees(self) -> float:
        return float(np.degrees(self.sides[0] - self.sides[1]))


def temporal_arcades(vessels: VesselMap, label: Label) -> Arcades | None:
    """None without disc and fovea, if the band is not in view, or if it has no such vessel on one side."""
    if vessels.disc is None or (axis := disc_to_fovea(vessels)) is None:
        return None
    center = complex(vessels.disc.x, vessels.disc.y)
    band = Region(center, _BAND[0] * abs(axis), _BAND[1] * abs(axis), axis / abs(axis))
    if band.area_in_view(vessels.field_outline) is None:
        return None
    own = class_points(vessels, label)
    used = band.contains(own.points) & (own.widths > 0)
    angles, weights = np.angle((own.points[used] - center) / axis), own.widths[used] ** _WIDTH_POWER
    sides = (angles > 0, angles < 0)
    if min(map(np.count_nonzero, sides)) < _LEAST_STEPS:
        return None
    first, second = (float(np.average(angles[side], weights=weights[side])) for side in sides)
    return Arcades(band, (first, second))
