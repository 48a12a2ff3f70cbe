"""The geometry of drawing: strokes as pixels, and pixels shared out among centerlines."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import cv2
import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from avviewer.vessels.arrays import Complexes, Floats, Ints, Mask
from avviewer.vessels.segment import Label, Segment, Shape

_SUBPIXEL_BITS = 4
_DABS_A_RADIUS, _LEAST_DAB_SPACING_PX = 3, 0.4
_MANY_PIXELS, _SQUARE_PX = 400, 6  # for each line; with fewer, looking up every pixel is as quick
_LONG_LINE_POINTS = 200  # with fewer, trying every point is quicker than a tree
_CIRCLE_EXCESS_PX = 0.35  # OpenCV's circles come out about this much larger than they are asked to


@dataclass(frozen=True, eq=False)
class Stroke:
    path: Floats  # (points, 2) in the photo
    radii: Floats

    @cached_property
    def along(self) -> Floats:
        return lengths_along(as_complex(self.path))

    def resampled(self, spacing_px: float) -> "Stroke":
        steps = max(round(self.along[-1] / spacing_px), 1)
        stops = np.arange(steps + 1) / steps * self.along[-1]
        x, y, radii = (np.interp(stops, self.along, values) for values in (*self.path.T, self.radii))
        return Stroke(np.column_stack([x, y]), radii)

    def dabs(self) -> "Stroke":
        """The same stroke as circles that lie close enough to leave a smooth edge."""
        return self.resampled(max(self.radii.min() / _DABS_A_RADIUS, _LEAST_DAB_SPACING_PX))

    def pixels(self, size: tuple[int, int]) -> Ints:
        """Ascending flat indices of the pixels that it covers."""
        reach = self.radii.max() + 2
        corner = np.clip(np.floor(self.path.min(0) - reach), 0, size[::-1]).astype(int)
        width, height = np.clip(np.ceil(self.path.max(0) + reach), 0, size[::-1]).astype(int) - corner
        canvas = np.zeros((height, width), np.uint8)
        if canvas.size:
            dabs = self.dabs()
            table = (
                np.column_stack([dabs.path - corner, np.maximum(dabs.radii - _CIRCLE_EXCESS_PX, 0)]) * 2**_SUBPIXEL_BITS
            )
            for x, y, radius in np.rint(table).astype(int).tolist():
                cv2.circle(canvas, (x, y), radius, 1, -1, shift=_SUBPIXEL_BITS)
        return from_patch(canvas.view(bool), corner, size)


def smoothed(points: Floats, sigma: float) -> Floats:
    """Reflecting through the end points smooths a line without pulling its ends in. `sigma` is in points."""
    kernel, line = _bell(sigma), as_complex(points)
    reach = np.minimum(np.arange(1, len(kernel) // 2 + 1), len(line) - 1)
    continued = np.concatenate([2 * line[0] - line[reach[::-1]], line, 2 * line[-1] - line[-1 - reach]])
    return as_xy(np.convolve(continued, kernel, "valid"))


@cache
def _bell(sigma: float) -> Floats:
    kernel = np.exp(-0.5 * (np.arange(-round(3 * sigma), round(3 * sigma) + 1) / sigma) ** 2)
    return kernel / kernel.sum()


def lengths_along(line: Complexes) -> Floats:
    """From its first point to each."""
    along = np.zeros(len(line))
    np.abs(line[1:] - line[:-1]).cumsum(out=along[1:])
    return along


def as_xy(points: Complexes | Sequence[complex]) -> Floats:
    return np.array(points, complex).view(float).reshape(-1, 2)


def offsets_from(line: Floats, points: Floats) -> tuple[Floats, Ints]:
    """Each point's distance across a line, positive along its normals, and the line's nearest point."""
    course = as_complex(line)
    nearest = KDTree(line).query(points)[1]
    along = course[np.minimum(nearest + 2, len(line) - 1)] - course[np.maximum(nearest - 2, 0)]
    return ((as_complex(points) - course[nearest]) * np.exp(-1j * np.angle(along))).imag, nearest


def as_complex(points: Floats) -> Complexes:
    return points[..., 0] + 1j * points[..., 1]


def as_points(pixels: Ints, size: tuple[int, int]) -> Ints:
    return np.column_stack(np.divmod(pixels, size[1])[::-1])


def from_patch(patch: Mask, corner: Ints, size: tuple[int, int]) -> Ints:
    rows, columns = np.divmod(np.flatnonzero(patch), max(patch.shape[1], 1))
    return ((rows + corner[1]) * size[1] + columns + corner[0]).astype(np.int32)


def holds(pixels: Ints, wanted: Ints) -> Mask:
    """Which of `wanted` are among the ascending `pixels`."""
    if not len(pixels):
        return np.zeros(len(wanted), bool)
    return pixels[np.minimum(np.searchsorted(pixels, wanted), len(pixels) - 1)] == wanted


def without(pixels: Ints, others: Ints) -> Ints:
    """Both are ascending. Only the rows that they have in common are searched, and for the fewer of the two."""
    if not (len(pixels) and len(others)):
        return pixels
    others = others[slice(*np.searchsorted(others, pixels[[0, -1]] + np.array([0, 1], pixels.dtype)))]
    if len(others) > len(pixels):
        return pixels[~holds(others, pixels)]
    places = np.searchsorted(pixels, others)
    shared = places[pixels[places] == others]
    return np.delete(pixels, shared) if len(shared) else pixels


def union(*pixels: Ints) -> Ints:
    """Of ascending pixels, which a stable sort only has to merge. `np.union1d` takes ten times as long."""
    merged = np.sort(np.concatenate(pixels), kind="stable")
    return merged[np.diff(merged, prepend=-1) != 0]


def segments_near(segments: Iterable[Segment], points: Floats, reach_px: float) -> list[Segment]:
    """Those that may come within reach of the points, judged by bounding boxes."""
    (left, top), (right, bottom) = (points.min(0) - reach_px).tolist(), (points.max(0) + reach_px).tolist()
    boxes = ((segment, segment.shape.box) for segment in segments)
    return [each for each, box in boxes if box[0] <= right and box[2] >= left and box[1] <= bottom and box[3] >= top]


def share_out(pixels: Ints, lines: Sequence[Floats], size: tuple[int, int]) -> list[Ints]:
    """Each line's pixels: those that are nearer to it than to any other."""
    if len(lines) == 1 or not len(pixels):
        return [pixels for _ in lines]
    points, owners = as_points(pixels, size), np.repeat(np.arange(len(lines)), [len(line) for line in lines])
    nearest, close = np.zeros(len(pixels), int), np.ones(len(pixels), bool)
    if len(pixels) > _MANY_PIXELS * len(lines):
        # Most pixels lie in a square that is plainly nearer to one line than to any other.
        squares, square = np.unique(points // _SQUARE_PX @ (1, size[1]), return_inverse=True)
        middles = as_points(squares, size) * _SQUARE_PX + (_SQUARE_PX - 1) / 2
        distances = np.array([_distances(middles, line) for line in lines])
        first, second = np.sort(distances, axis=0)[:2]
        nearest, close = distances.argmin(0)[square], (second - first <= np.sqrt(2) * _SQUARE_PX)[square]
    nearest[close] = owners[KDTree(np.concatenate(lines)).query(points[close])[1]]
    return [pixels[nearest == index] for index in range(len(lines))]


def _distances(points: Floats, line: Floats) -> Floats:
    """From each point to the nearest of the line. A tree is slow to rule out the points of a line that is far off."""
    if len(line) > _LONG_LINE_POINTS:
        return KDTree(line).query(points)[0]
    return np.sqrt(cdist(line, points, "sqeuclidean").min(0))


def runs(marked: Mask) -> list[slice]:
    edges = np.flatnonzero(np.diff(marked, prepend=False, append=False)).tolist()
    return [slice(start, stop) for start, stop in zip(edges[::2], edges[1::2], strict=True)]


def gap(first: Floats, second: Floats) -> float:
    """The least distance between two sets of points."""
    return float(np.linalg.norm(first[:, None] - second, axis=2).min())


def unclaimed_pixels(segments: Iterable[Segment], shape: Shape, label: Label) -> Ints:
    """Those of the shape that no segment of this label has."""
    pixels = shape.pixels
    for other in segments_near(segments, shape.centerline, shape.width):
        if other.label is label:
            pixels = without(pixels, other.shape.pixels)
    return pixels
