"""The centerline points of some segments, to be searched by place."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from avviewer.vessels.arrays import Floats, Ints
from avviewer.vessels.segment import Segment, Shape
from avviewer.vessels.strokes import as_complex


class SegmentPoints:
    """There must be at least one segment."""

    def __init__(self, segments: Sequence[Segment]) -> None:
        self.segments = segments
        self.points, self.owners, self.radii = points_of([each.shape for each in segments])
        self.starts = np.searchsorted(self.owners, np.arange(len(segments) + 1))
        self._tree = quick_tree(self.points)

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


def points_of(shapes: Sequence[Shape]) -> tuple[Floats, Ints, Floats]:
    """All centerline points, each with its shape's index and half its width."""
    owners = np.repeat(np.arange(len(shapes)), np.array([len(each.widths) for each in shapes], int))
    points = np.concatenate([np.zeros((0, 2)), *(each.centerline for each in shapes)])
    return points, owners, np.array([each.width / 2 for each in shapes])[owners]


def quick_tree(points: Floats) -> KDTree:
    """One that is quick to build, for points that are searched only a few times."""
    return KDTree(points, balanced_tree=False, compact_nodes=False)
