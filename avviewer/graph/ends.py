"""The ends of segments: where they point, how well two fit together, and the curve between them.

Points are x + iy, in pixels of the photo.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from avviewer.vessels.arrays import Complexes, Floats, Ints
from avviewer.vessels.segment import Segment
from avviewer.vessels.strokes import as_complex, as_xy

# In widths of the vessel. A tip bends where another vessel cuts it off, so the heading is taken behind the bend.
_BEND, _HEADING = 0.8, 3.0
_LEAST_BEND_POINTS, _LEAST_HEADING_POINTS = 2, 5
# Misfits: up to which two ends are taken for one vessel, and up to which they may be if a grader points at them.
IN_LINE, FACING = 0.6, 1.0


class End(NamedTuple):
    segment: Segment
    at: int  # the tip's index in the centerline
    tip: complex
    anchor: complex  # just behind the tip, where it still runs straight
    heading: complex  # a unit vector out of the segment

    @property
    def width(self) -> float:
        return self.segment.shape.width


@dataclass(frozen=True, eq=False)
class Ends:
    """Many at once. Line n has the ends 2n, at its first point, and 2n + 1."""

    tip: Complexes
    anchor: Complexes
    heading: Complexes
    width: Floats

    @classmethod
    def of(cls, lines: Sequence[Floats], widths_px: Sequence[float]) -> "Ends":
        counts, width = np.array([len(line) for line in lines], int), np.repeat(widths_px, 2)
        points = as_complex(np.concatenate([np.zeros((0, 2)), *lines]))
        last = np.cumsum(counts) - 1
        first = last - counts + 1
        along = np.cumsum(np.abs(np.diff(points, prepend=0)))
        step = np.repeat((along[last] - along[first]) / (counts - 1), 2).clip(1e-3)
        counts, tips, inward = np.repeat(counts, 2), np.column_stack([first, last]).ravel(), np.tile([1, -1], len(last))
        bend = np.minimum(np.rint(_BEND * width / step).clip(_LEAST_BEND_POINTS), counts // 4).astype(int)
        behind = np.minimum(bend + np.rint(_HEADING * width / step).clip(_LEAST_HEADING_POINTS), counts - 1).astype(int)
        anchor, far = points[tips + inward * bend], points[tips + inward * behind]
        return cls(points[tips], anchor, np.exp(1j * np.angle(anchor - far)), width)

    def __getitem__(self, chosen: Ints) -> "Ends":
        return Ends(self.tip[chosen], self.anchor[chosen], self.heading[chosen], self.width[chosen])

    def one(self, number: int, segment: Segment) -> End:
        at = len(segment.shape.widths) - 1 if number % 2 else 0
        return End(segment, at, complex(self.tip[number]), complex(self.anchor[number]), complex(self.heading[number]))


def ends_of(segments: Iterable[Segment]) -> list[End]:
    segments = list(segments)
    ends = Ends.of([each.shape.centerline for each in segments], [each.shape.width for each in segments])
    return [ends.one(number, segments[number // 2]) for number in range(2 * len(segments))]


def misfit(first: End | Ends, second: End | Ends, unit_px: float) -> Floats:
    """Zero along a straight vessel: the mean of the turn between two ends, in radians, and their widths' log ratio."""
    # From a pixel farther back, since the anchors of two very short segments may coincide.
    chord = second.anchor - first.anchor + unit_px * (first.heading - second.heading)
    turn = np.abs(np.angle(chord / first.heading)) + np.abs(np.angle(-chord / second.heading))
    return (turn + np.abs(np.log((first.width + unit_px) / (second.width + unit_px)))) / 2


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
