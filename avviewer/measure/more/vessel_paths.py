"""Each artery and vein as one smooth line in even steps, on which its shape is measured. Points are x + iy."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np

from avviewer.measure.courses import Course, vessel_courses
from avviewer.photo.field import Field
from avviewer.vessels.arrays import Complexes, Floats
from avviewer.vessels.disc import Disc
from avviewer.vessels.segment import Label
from avviewer.vessels.vessel_map import VesselMap

# Lengths are in disc diameters. The numbers were chosen on the repeats' tuning eyes (benchmarks.measures).
STEP = 0.02
SMOOTHING = 0.05  # the SD of a Gaussian along the vessel, which takes out the pixels' steps and the kinks at forks
_SHORTEST = 0.1
_SHARPEST_JOINT = 0.3  # the cosine of a turn of about 70°
_DISCS_IN_FIELD = 7.5  # of a 45° photo, for one that shows no disc
SMOOTHING_STEPS = round(3 * SMOOTHING / STEP)
_KERNEL = np.exp(-0.5 * (np.arange(-SMOOTHING_STEPS, SMOOTHING_STEPS + 1) * STEP / SMOOTHING) ** 2)
_KERNEL /= _KERNEL.sum()


@dataclass(frozen=True, eq=False)
class VesselPath:
    """The arrays have an entry for each step, from the disc outward, and are in pixels."""

    label: Label
    points: Complexes
    widths: Floats  # between the walls, carried over where those were not found; NaN if they never were, or excluded
    outline_widths: Floats
    disc_px: float

    @cached_property
    def along(self) -> Floats:
        return np.append(0, np.cumsum(np.abs(np.diff(self.points))))

    @property
    def length(self) -> float:
        """In disc diameters."""
        return float(self.along[-1] / self.disc_px)


@lru_cache(maxsize=1)
def vessel_paths(vessels: VesselMap) -> list[VesselPath]:
    disc = vessels.disc or _stand_in(vessels)
    courses = [each for each in vessel_courses(vessels, disc, np.inf) if each.label.decided]
    paths = (_path(course, part, disc) for course in courses for part in _parts(course))
    return [path for path in paths if path]


def _parts(course: Course) -> list[slice]:
    """A course is cut where it doubles back from one segment to the next: those are two vessels, not a bend."""
    cuts, place = [0], 0
    for upper, lower in pairwise(course.pieces):
        place += len(upper.at)
        if upper.ends[6:8] @ lower.ends[4:6] < _SHARPEST_JOINT:
            cuts.append(place)
    return [slice(*pair) for pair in pairwise([*cuts, len(course.points)])]


def _stand_in(vessels: VesselMap) -> Disc:
    x, y = vessels.field_outline.mean(0).tolist()
    return Disc(x, y, Field(vessels.field_outline).diameter / _DISCS_IN_FIELD)


def _path(course: Course, part: slice, disc: Disc) -> VesselPath | None:
    points = course.points[part] @ np.array([1, 1j])
    along = np.append(0, np.cumsum(np.abs(np.diff(points))))
    if along[-1] < _SHORTEST:
        return None
    steps = np.linspace(0, along[-1], round(along[-1] / STEP) + 1)
    line = _smoothed(np.interp(steps, along, points)) * disc.diameter + complex(disc.x, disc.y)
    walls, excluded, widths = course.wall_widths_px[part], course.excluded[part], np.full(len(steps), np.nan)
    if (walled := (walls > 0) & ~excluded).any():
        widths = np.interp(steps, along[walled], walls[walled])
        widths[np.interp(steps, along, excluded) > 0.5] = np.nan
    outline_widths = np.interp(steps, along, course.outline_widths_px[part])
    return VesselPath(course.label, line, widths, outline_widths, disc.diameter)


def _smoothed(line: Complexes) -> Complexes:
    """Continued point-symmetrically at both ends, which therefore stay where they are."""
    reach = np.minimum(np.arange(1, SMOOTHING_STEPS + 1), len(line) - 1)
    continued = np.concatenate([2 * line[0] - line[reach[::-1]], line, 2 * line[-1] - line[-1 - reach]])
    return np.convolve(continued, _KERNEL, "valid")
