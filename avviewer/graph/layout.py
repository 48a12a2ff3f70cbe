"""What lies near what, whatever the labels. A click changes none of it, so it is kept from one map to the next."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from avviewer.graph.ends import IN_LINE, Ends, misfit
from avviewer.graph.points import points_of, quick_tree
from avviewer.vessels.arrays import Complexes, Floats, Ints, Mask
from avviewer.vessels.segment import Shape
from avviewer.vessels.strokes import as_complex, as_xy

# Pixels of the tracing grid, tuned on the validation photos and the repeats (benchmarks.accuracy, benchmarks.avr).
SLACK_PX = 3  # between two vessels that still touch
LONGEST_GAP_PX = 60  # between two ends of one vessel


class EndPairs(NamedTuple):
    """Ends of two shapes that touch, or that lie in line across a gap."""

    first: Ints
    second: Ints
    distance_px: Floats
    misfit: Floats
    touching: Mask


class SideTouches(NamedTuple):
    """Ends that touch another shape away from its ends."""

    end: Ints
    point: Ints  # the nearest of that shape
    distance_px: Floats


class Layout:
    """Shapes go by their places in the sequence, and ends by their numbers in `Ends`."""

    def __init__(self, shapes: Sequence[Shape], unit_px: float) -> None:
        self.shapes, self.unit_px = shapes, unit_px
        self.ends = Ends.of([each.centerline for each in shapes], [each.width for each in shapes])
        points, self.owners, self.radii = points_of(shapes)
        self.points, self.point_tree = as_complex(points), quick_tree(points)
        self.starts = np.searchsorted(self.owners, np.arange(len(shapes)))
        self._tip_tree = quick_tree(as_xy(self.ends.tip))
        self.pairs = self._end_pairs()
        self.sides = self._side_touches()

    @cached_property
    def marks(self) -> Complexes:
        """For each end, a point just inside it. Unlike the tip, it is not shared at a fork."""
        tips = np.column_stack([self.starts, np.append(self.starts[1:], len(self.points)) - 1]).ravel()
        return 0.75 * self.points[tips] + 0.25 * self.points[tips + np.tile([1, -1], len(self.shapes))]

    def distances_from(self, place: complex) -> Floats:
        """Of each shape's nearest point."""
        return np.minimum.reduceat(np.abs(self.points - place), self.starts)

    def ends_touching(self, end: int) -> list[int]:
        first, second = self.pairs.first[self.pairs.touching], self.pairs.second[self.pairs.touching]
        return np.where(first == end, second, first)[(first == end) | (second == end)].tolist()

    def _end_pairs(self) -> EndPairs:
        found = self._tip_tree.query_pairs(LONGEST_GAP_PX * self.unit_px, output_type="ndarray")
        first, second = found[np.lexsort(found.T)].T
        one, other = self.ends[first], self.ends[second]
        distance, fit = np.abs(one.tip - other.tip), misfit(one, other, self.unit_px)
        touching = distance < (one.width + other.width) / 2 + SLACK_PX * self.unit_px
        kept = (first // 2 != second // 2) & (touching | (fit < IN_LINE))
        return EndPairs(first[kept], second[kept], distance[kept], fit[kept], touching[kept])

    def _side_touches(self) -> SideTouches:
        slack_px = SLACK_PX * self.unit_px
        farthest = 2 * self.radii.max(initial=0) + slack_px
        near = self._tip_tree.sparse_distance_matrix(self.point_tree, farthest, output_type="ndarray")
        end, point, distance = near["i"], near["j"], near["v"]
        reach, owner = self.ends.width[end] / 2 + self.radii[point] + slack_px, self.owners[point]
        from_tips = np.minimum(*(np.abs(self.ends.tip[2 * owner + side] - self.ends.tip[end]) for side in (0, 1)))
        kept = np.flatnonzero((distance < reach) & (from_tips >= reach))
        kept = kept[np.lexsort((point[kept], distance[kept]))]
        kept = kept[np.unique(end[kept] * len(self.shapes) + owner[kept], return_index=True)[1]]
        return SideTouches(end[kept], point[kept], distance[kept])


def layout_of(shapes: Sequence[Shape], unit_px: float) -> Layout:
    return _known_layout(_Lines(shapes), unit_px)


class _Lines:
    """Equal for shapes that differ only in their pixels or walls. It holds them, so no other array gets their ids."""

    def __init__(self, shapes: Sequence[Shape]) -> None:
        self.shapes, self._ids = shapes, tuple((id(each.centerline), id(each.widths)) for each in shapes)

    def __hash__(self) -> int:
        return hash(self._ids)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Lines) and self._ids == other._ids


@lru_cache(maxsize=4)
def _known_layout(lines: _Lines, unit_px: float) -> Layout:
    return Layout(lines.shapes, unit_px)
