"""The fractal dimension of vessels, in which a wide one counts for more: their information dimension."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import entr

from avviewer.vessels.arrays import Complexes, Floats, Mask
from avviewer.vessels.segment import Shape
from avviewer.vessels.strokes import as_complex, as_xy, lengths_along

BOXES_ACROSS = np.array([4, 8, 16, 32])  # finer boxes see single lines, and repeat no better (benchmarks.visits)
_POINTS_IN_A_BOX = 8  # along a line, in the smallest box
_SCATTERED = 0.9  # a smaller slope is that of specks, not of lines


class BoxGrid:
    """Grids that fit the vessels' extent. Ones that jutted out would add a box at each end, and flatten the slope.

    A point weighs by its vessel's squared width, so that the fine vessels, which come and go with the focus, hardly do.
    """

    def __init__(self, shapes: Sequence[Shape], within: Callable[[Complexes], Mask] | None = None) -> None:
        step = max(np.ptp(np.concatenate([each.centerline for each in shapes]), axis=0).max(), 1)
        step /= BOXES_ACROSS[-1] * _POINTS_IN_A_BOX
        lines = [_in_steps(each.centerline, step) for each in shapes]
        points = np.concatenate(lines)
        weights = [each.width**2 * each.length / len(line) for each, line in zip(shapes, lines, strict=True)]
        kept = within(points) if within else np.ones(len(points), bool)
        self._points, self._weights = as_xy(points[kept]), np.repeat(weights, list(map(len, lines)))[kept]
        self.extent = float(np.ptp(self._points, axis=0).max()) if kept.any() else 0.0

    def shares(self, across: int) -> Floats:
        """Of the vessels, in each box."""
        side, sides = self.extent / across, np.ptp(self._points, axis=0)
        counts = np.ceil(sides / side - 1e-6).clip(1).astype(int)
        origin = self._points.min(0) + (sides - counts * side) / 2
        columns, rows = np.clip((self._points - origin) / side, 0, counts - 1).astype(int).T
        held = np.bincount(columns * counts[1] + rows, self._weights, counts.prod())
        return held / held.sum()

    def dimension(self) -> float | None:
        """From 1 for a smooth line to 2 for lines that fill the plane. None for scattered specks."""
        entropies = [entr(self.shares(across)).sum() for across in BOXES_ACROSS]
        slope = float(np.polyfit(np.log(BOXES_ACROSS), entropies, 1)[0])
        # Lines have at least 1. What is missing to that comes from their loose ends.
        return None if slope < _SCATTERED else min(max(slope, 1.0), 2.0)


def _in_steps(line: Floats, step: float) -> Complexes:
    """The middles of equal steps."""
    points = as_complex(line)
    along = lengths_along(points)
    steps = int(along[-1] / step) + 1
    return np.interp((np.arange(steps) + 0.5) / steps * along[-1], along, points)
