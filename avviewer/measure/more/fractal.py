"""The box-counting dimension of lines."""

from collections.abc import Sequence

import numpy as np

from avviewer.vessels.arrays import Floats
from avviewer.vessels.strokes import as_complex, as_xy, lengths_along

BOXES_ACROSS = np.array([8, 16, 32, 64, 128])
_POINTS_IN_A_BOX = 4  # along a line, in the smallest box, so that none that it cuts well is missed
_SCATTERED = 0.9  # a smaller slope is that of specks, not of lines


class BoxGrid:
    """Grids that fit the lines' extent. Ones that jutted out would add a box at each end, and flatten the slope."""

    def __init__(self, lines: Sequence[Floats]) -> None:
        corners = np.concatenate(lines).astype(float)
        self._middle, self._sides = (corners.min(0) + corners.max(0)) / 2, np.ptp(corners, axis=0)
        self.extent = float(self._sides.max())
        step = max(self.extent, 1) / BOXES_ACROSS[-1] / _POINTS_IN_A_BOX
        self._points = np.concatenate([_in_steps(line, step) for line in lines])

    def touched(self, across: int) -> Floats:
        """The top left corners of the boxes that a line runs through."""
        side = self.extent / across
        counts = np.ceil(self._sides / side - 1e-6).clip(1).astype(int)
        origin = self._middle - counts * side / 2
        columns, rows = np.clip((self._points - origin) / side, 0, counts - 1).astype(int).T
        touched = np.zeros(counts, bool)
        touched[columns, rows] = True
        return origin + np.argwhere(touched) * side

    def dimension(self) -> float | None:
        """From 1 for a smooth line to 2 for lines that fill the plane. None for scattered specks."""
        counts = [len(self.touched(across)) for across in BOXES_ACROSS]
        slope = float(np.polyfit(np.log(BOXES_ACROSS), np.log(counts), 1)[0])
        # Lines have at least 1. What is missing to that comes from their loose ends, which each cost a whole box.
        return None if slope < _SCATTERED else min(max(slope, 1.0), 2.0)


def _in_steps(line: Floats, step: float) -> Floats:
    points = as_complex(line)
    along = lengths_along(points)
    steps = int(along[-1] / step) + 1
    return as_xy(np.interp(np.arange(steps + 1) / steps * along[-1], along, points))
