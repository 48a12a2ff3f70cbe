"""The cross-sections of many segments in one row, and the photo's profiles along them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.sparse import csr_array

from avviewer.photo.sample import sample
from avviewer.vessels.arrays import Bytes, Floats, Ints, Mask
from avviewer.vessels.segment import Shape

GREEN = np.array([[0, 1, 0]], np.float32)
# The one mix that JPEG keeps at full resolution. It blurs the green channel, and so widens arteries by 1 to 2%.
LUMA = np.array([[0.299, 0.587, 0.114]], np.float32)
_MEDIAN_POINTS = 9  # of the centerline, over which the mask's widths are smoothed
# Where another segment is looked for, in vessel widths and pixels to add: beside a point, and ahead of or behind it.
_BESIDE, _BESIDE_PX = np.linspace(0.4, 1, 4), 3
_AHEAD, _AHEAD_PX = 0.7, 1


@dataclass(frozen=True, eq=False)
class Sections:
    """One row for each centerline point, segment after segment."""

    points: Floats
    normals: Floats
    widths: Floats  # as far as they are known: at first the mask's
    spacing: Floats  # pixels of the vessel's length that a section stands for
    owners: Ints  # the segment's place among the shapes

    @classmethod
    def of(cls, shapes: Sequence[Shape]) -> "Sections":
        counts = np.array([len(shape.widths) for shape in shapes])
        return cls(
            np.concatenate([shape.centerline for shape in shapes]),
            np.concatenate([shape.normals for shape in shapes]),
            _running_medians(np.concatenate([shape.widths for shape in shapes]), counts),
            np.repeat([shape.length for shape in shapes] / (counts - 1), counts),
            np.repeat(np.arange(len(shapes)), counts),
        )

    def __getitem__(self, rows: Ints | Mask) -> "Sections":
        return Sections(*(getattr(self, field.name)[rows] for field in fields(self)))

    def averaging(self, sigma: float) -> csr_array:
        """The matrix of a Gaussian mean along each segment, with its sigma in sections."""
        count = len(self.owners)
        reach = min(round(2.5 * sigma), count - 1)
        steps = np.arange(-reach, reach + 1, dtype=np.int32)
        within = sliding_window_view(np.pad(self.owners, reach, constant_values=-1), len(steps)) == self.owners[:, None]
        bell = np.broadcast_to(np.exp(-0.5 * (steps / sigma) ** 2).astype(np.float32), within.shape)
        columns, starts = np.arange(count, dtype=np.int32)[:, None] + steps, np.append(0, within.sum(1).cumsum())
        weights = csr_array((bell[within], columns[within], starts.astype(np.int32)), (count, count))
        weights.data /= np.repeat(weights.sum(1), np.diff(weights.indptr))
        return weights

    def profiles(self, rgb: Bytes, offsets: Floats, colors: Floats) -> Floats:
        """(sections, colors, samples) at `offsets` pixels along each normal, averaged over the section's length."""
        along = self.normals[:, ::-1] * (1, -1) * self.spacing[:, None] / 3
        across = offsets.astype(np.float32) * _as_complex(self.normals)
        total = np.zeros((*offsets.shape, 3), np.uint16)
        for shift in (-1, 0, 1):
            total += sample(rgb, (across + _as_complex(self.points + shift * along))[..., None].view(np.float32))
        mixed = (colors / 3) @ total.reshape(-1, 3).astype(np.float32).T
        return np.ascontiguousarray(mixed.reshape(-1, *offsets.shape).swapaxes(0, 1))

    def surroundings(self, shapes: Sequence[Shape], size: tuple[int, ...]) -> tuple[Mask, Mask]:
        """Whether another segment lies in each side of each profile, and whether one touches the point.

        `shapes` starts with those of these sections, and may go on with their neighbors.
        """
        # Only the rows that are looked at, since a stroke spans few of a photo's.
        reach = self.widths.max() + _BESIDE_PX + 1
        rows = np.clip([self.points[:, 1].min() - reach, self.points[:, 1].max() + reach + 1], 0, size[0]).astype(int)
        first, last = (rows * size[1]).tolist()
        owners = np.zeros(last - first + 1, np.int16)
        for owner, shape in enumerate(shapes, 1):
            pixels = shape.pixels[(shape.pixels >= first) & (shape.pixels < last)] - np.intp(first)
            owners[pixels] = np.where(owners[pixels], -1, owner)

        def taken(directions: Floats, offsets: Floats) -> Mask:
            x, y = (np.rint(self.points[:, [k]] + offsets * directions[:, [k]]).astype(int) for k in (0, 1))
            in_photo = (x >= 0) & (x < size[1]) & (y >= 0) & (y < size[0])
            met = owners[np.where(in_photo, y * size[1] + x - first, 0)]
            return (~in_photo | ((met != 0) & (met != self.owners[:, None] + 1))).any(1)

        across = _BESIDE * (self.widths[:, None] + _BESIDE_PX)
        along = np.linspace(-1, 1, 7) * (_AHEAD * self.widths[:, None] + _AHEAD_PX)
        beside = np.stack([taken(self.normals, -across), taken(self.normals, across)])
        return beside, taken(self.normals[:, ::-1] * (1, -1), along)


def with_walls(shapes: Sequence[Shape], walls: Floats) -> list[Shape]:
    parts = np.split(walls.astype(np.float32), np.cumsum([len(shape.widths) for shape in shapes])[:-1])
    return [replace(shape, walls=part) for shape, part in zip(shapes, parts, strict=True)]


def _running_medians(values: Floats, counts: Ints) -> Floats:
    """Within each segment, mirrored at its ends. One call for all is many times quicker than a filter for each."""
    lengths, starts = (np.repeat(each, counts)[:, None] for each in (counts, counts.cumsum() - counts))
    half = _MEDIAN_POINTS // 2
    places = (np.arange(len(values))[:, None] - starts + np.arange(-half, half + 1)) % (2 * lengths)
    return np.sort(values[starts + np.minimum(places, 2 * lengths - 1 - places)], axis=1)[:, half]


def _as_complex(points: Floats) -> Floats:
    """(points, 1). NumPy is several times slower over a last axis of two."""
    return np.ascontiguousarray(points, np.float32).view(np.complex64)
