"""The ends of segments: where they point, how well two fit together, and the curve between them.

Points are x + iy, in pixels of the photo.
"""

import cmath
import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from avviewer.photo.field import Field
from avviewer.tracing.strokes import as_complex
from avviewer.tracing.trace import GRID_PX
from avviewer.vessels.arrays import Complexes, Floats, Ints
from avviewer.vessels.segment import Segment, Shape
from avviewer.vessels.vessel_map import VesselMap

# In widths of the vessel. A tip bends where another vessel cuts it off, so the heading is taken behind the bend.
_BEND, _HEADING = 0.8, 3.0
_LEAST_BEND_POINTS, _LEAST_HEADING_POINTS = 2, 5
_MOST_TURN = math.radians(55)  # of each end, toward the other


class End(NamedTuple):
    segment: Segment
    at: int  # the tip's index in the centerline
    tip: complex
    anchor: complex  # just behind the tip, where it still runs straight
    heading: complex  # a unit vector out of the segment

    @property
    def width(self) -> float:
        return self.segment.shape.width


class SegmentPoints:
    """The points of some segments, to be searched by place. There must be at least one segment."""

    def __init__(self, segments: Sequence[Segment]) -> None:
        self.segments = segments
        self.points, self.owners, self.radii = points_of(segments)
        self.starts = np.searchsorted(self.owners, np.arange(len(segments) + 1))
        self._tree = KDTree(self.points, balanced_tree=False, compact_nodes=False)

    def clearance(self, points: Floats, limit_px: float) -> tuple[Floats, Ints]:
        """How far outside the nearest vessel each point lies, or infinity past the limit, and that vessel's point."""
        distances, nearest = self._tree.query(points, distance_upper_bound=limit_px + self.radii.max())
        nearest = np.minimum(nearest, len(self.radii) - 1)
        return distances - self.radii[nearest], nearest

    def touched(self, points: Floats, reach_px: float) -> list[Segment]:
        """Every segment whose edge comes within reach of a point."""
        margin, (x, y) = reach_px + self.radii.max(), self.points.T
        (left, top), (right, bottom) = points.min(0) - margin, points.max(0) + margin
        near = np.flatnonzero((x >= left) & (x <= right) & (y >= top) & (y <= bottom))
        distances = np.abs(as_complex(self.points[near])[:, None] - as_complex(points)).min(1)
        owners = self.owners[near[distances <= reach_px + self.radii[near]]]
        return [self.segments[index] for index in sorted(set(owners.tolist()))]


def points_of(segments: Sequence[Segment]) -> tuple[Floats, Ints, Floats]:
    """All centerline points, each with its segment's index and half its width."""
    owners = np.repeat(np.arange(len(segments)), [len(each.shape.widths) for each in segments])
    points = np.concatenate([each.shape.centerline for each in segments], dtype=float)
    return points, owners, np.array([each.shape.width / 2 for each in segments])[owners]


def as_xy(points: Complexes | Sequence[complex]) -> Floats:
    return np.array(points, complex).view(float).reshape(-1, 2)


def grid_unit_px(vessels: VesselMap) -> float:
    """A pixel of the tracing grid, in pixels of the photo."""
    return Field(vessels.field_outline).diameter / GRID_PX


def end_of(segment: Segment, last: bool) -> End:
    return End(segment, len(segment.shape.widths) - 1 if last else 0, *_approach(segment.shape, last))


def ends_of(segments: Iterable[Segment]) -> list[End]:
    return [end_of(each, last) for each in segments for last in (False, True)]


def misfit(first: End, second: End) -> float:
    """Zero for two ends of one straight vessel, about one for a poor match, and infinite if they do not face."""
    # From a pixel farther back, since the anchors of two very short segments may coincide.
    chord = (second.anchor - second.heading) - (first.anchor - first.heading)
    turns = abs(cmath.phase(chord / first.heading)), abs(cmath.phase(-chord / second.heading))
    if first.segment is second.segment or max(turns) > _MOST_TURN:
        return math.inf
    return (sum(turns) + abs(math.log(max(first.width, 1) / max(second.width, 1)))) / 2


def curve(start: complex, heading: complex, stop: complex, arriving: complex, spacing_px: float) -> Floats:
    """A cubic that leaves `start` and reaches `stop` in the given directions, as (points, 2)."""
    length = abs(stop - start)
    along = np.linspace(0, 1, max(round(length / spacing_px), 1) + 1)
    rest, pull = 1 - along, length / 3
    return as_xy(
        rest**3 * start
        + 3 * rest**2 * along * (start + pull * heading)
        + 3 * rest * along**2 * (stop - pull * arriving)
        + along**3 * stop
    )


def offsets_from(line: Floats, points: Floats) -> tuple[Floats, Ints]:
    """Each point's distance across a line, positive along its normals, and the line's nearest point."""
    course = as_complex(line)
    nearest = KDTree(line).query(points)[1]
    along = course[np.minimum(nearest + 2, len(line) - 1)] - course[np.maximum(nearest - 2, 0)]
    return ((as_complex(points) - course[nearest]) * np.exp(-1j * np.angle(along))).imag, nearest


@lru_cache(maxsize=1024)
def _approach(shape: Shape, last: bool) -> tuple[complex, complex, complex]:
    line = shape.centerline[::-1] if last else shape.centerline
    step = max(shape.length / (len(line) - 1), 1e-3)
    bend = min(max(round(_BEND * shape.width / step), _LEAST_BEND_POINTS), len(line) // 4)
    behind = min(bend + max(round(_HEADING * shape.width / step), _LEAST_HEADING_POINTS), len(line) - 1)
    tip, anchor, far = (complex(*line[at].tolist()) for at in (0, bend, behind))
    return tip, anchor, cmath.exp(1j * cmath.phase(anchor - far))
