"""Each artery and vein as one smooth line in even steps, on which its shape is measured. Points are x + iy."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from avviewer.graph.courses import Course, vessel_courses
from avviewer.graph.graph import kept_with_map
from avviewer.photo.field import Field
from avviewer.vessels.arrays import Complexes, Floats
from avviewer.vessels.disc import Disc
from avviewer.vessels.segment import Label
from avviewer.vessels.strokes import as_complex, as_xy, lengths_along, smoothed
from avviewer.vessels.vessel_map import VesselMap

# Lengths are in disc diameters. The numbers were chosen on the repeats' tuning eyes (benchmarks.visits).
STEP = 0.02
SMOOTHING = 0.05  # the SD of a Gaussian along the vessel, which takes out the pixels' steps and the kinks at forks
_SHORTEST = 0.1
_DISCS_IN_FIELD = 7.5  # of a 45° photo, for one that shows no disc
SMOOTHING_STEPS = round(3 * SMOOTHING / STEP)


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
        return lengths_along(self.points)

    @property
    def length(self) -> float:
        """In disc diameters."""
        return float(self.along[-1] / self.disc_px)


@kept_with_map
def vessel_paths(vessels: VesselMap) -> list[VesselPath]:
    disc = disc_or_stand_in(vessels)
    courses = [each for each in vessel_courses(vessels, disc, np.inf) if each.label.decided]
    paths = (_path(course, part, disc) for course in courses for part in _parts(course))
    return [path for path in paths if path]


def _parts(course: Course) -> list[slice]:
    """A course is cut where it doubles back from one segment to the next: those are two vessels, not a bend."""
    joints = np.cumsum([len(piece.at) for piece in course.pieces[:-1]], dtype=int)[list(course.turns_back)]
    return [slice(*pair) for pair in pairwise([0, *joints.tolist(), len(course.points)])]


def disc_or_stand_in(vessels: VesselMap) -> Disc:
    if vessels.disc:
        return vessels.disc
    x, y = vessels.field_outline.mean(0).tolist()
    return Disc(x, y, Field(vessels.field_outline).diameter / _DISCS_IN_FIELD)


def _path(course: Course, part: slice, disc: Disc) -> VesselPath | None:
    points = as_complex(course.points[part])
    along = lengths_along(points)
    if along[-1] < _SHORTEST:
        return None
    steps = np.linspace(0, along[-1], round(along[-1] / STEP) + 1)
    line = as_complex(smoothed(as_xy(np.interp(steps, along, points)), SMOOTHING / STEP))
    line = line * disc.diameter + complex(disc.x, disc.y)
    walls, excluded, widths = course.wall_widths_px[part], course.excluded[part], np.full(len(steps), np.nan)
    if (walled := (walls > 0) & ~excluded).any():
        widths = np.interp(steps, along[walled], walls[walled])
        widths[np.interp(steps, along, excluded) > 0.5] = np.nan
    outline_widths = np.interp(steps, along, course.outline_widths_px[part])
    return VesselPath(course.label, line, widths, outline_widths, disc.diameter)
