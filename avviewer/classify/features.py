"""What the ensemble knows of a segment: its texture, color and profile, and the network's evidence."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from avviewer.photo.contrast import shrink, split_lighting, typical_contrast
from avviewer.photo.field import Frame, resize
from avviewer.photo.lbp import cell_histograms, window_codes
from avviewer.photo.sample import sample
from avviewer.vessels.arrays import Floats, Ints
from avviewer.vessels.segment import Shape

# Every model names the features that it was fitted on. Rename these with any change to what they mean.
FEATURE_SET = "lbp-1"
FIELD_PX = 768
# The rest define that set, and were fixed with the first shipped ensemble. Pixels are those of a field of FIELD_PX.
_POINTS_PER_WINDOW = 12  # of the centerline, from one LBP window to the next
_WINDOW_SIDE = 8  # in LBP codes
_WINDOW_STEPS_PX = (1.0, 2.0, 3.5)  # between samples, at each scale
_GRAY_LEVELS = 100  # to the photo's typical contrast; LBP takes closer values as equal
_ACROSS = np.array([-1.3, -0.5, -0.25, 0, 0.25, 0.5, 1.3])  # in vessel widths
_NEIGHBORHOOD_PX = 80  # the SD of the distance within which vessels are compared
_ALIKE_LOG_WIDTH = 0.25  # the same for the logarithm of their widths
_LEAST_DEPTH = 0.3  # of the typical contrast; ratios to a fainter vessel's depth would be noise
_MOST_LOGIT = 8  # of the network's evidence
_TEXTURE_COUNT = 90
APPEARANCE_COUNT = 137
EVIDENCE_COUNT = 4


@dataclass(frozen=True, eq=False)
class Features:
    """One row for each segment."""

    appearance: Floats
    evidence: Floats | None  # the network's artery logit: mean, spread, least, greatest
    lengths: Floats  # in pixels at FIELD_PX

    @property
    def colors(self) -> Floats:
        return self.appearance[:, _TEXTURE_COUNT:-2]

    @property
    def rows(self) -> Floats:
        return self.appearance if self.evidence is None else np.hstack([self.appearance, self.evidence])


def segment_features(shapes: Sequence[Shape], frame: Frame, artery_logit: Floats | None) -> Features:
    """`frame` shows the field at FIELD_PX. Colors are relative to the other vessels in `shapes`."""
    inside = shrink(frame.inside, 2)
    detail = split_lighting(frame.rgb, inside)[0]
    detail /= typical_contrast(detail, inside)
    counts = np.array([len(shape.centerline) for shape in shapes])
    points = frame.from_photo(np.concatenate([shape.centerline for shape in shapes]))
    normals = np.concatenate([shape.normals for shape in shapes])
    widths = np.array([shape.width for shape in shapes]) * frame.scale
    lengths = np.array([shape.length for shape in shapes]) * frame.scale + 1

    offsets = _ACROSS * np.repeat(widths + 1, counts)[:, None]
    profiles = _means(sample(detail, points[:, None] + offsets[..., None] * normals[:, None]), counts)
    colors = _color_features(profiles, widths)
    centers = _means(points, counts)
    radial = np.hypot(*(centers - np.array(inside.shape[::-1]) / 2).T) / FIELD_PX
    appearance = np.column_stack(
        [
            _texture_features(np.ascontiguousarray(detail[..., 1]), points, normals, counts),
            colors,
            *_against_neighbors(colors, centers, lengths, widths),
            np.log(lengths),
            radial,
        ]
    )
    if artery_logit is None:
        return Features(appearance.astype(np.float32), None, lengths)
    along = sample(resize(artery_logit, inside.shape[::-1]), points).clip(-_MOST_LOGIT, _MOST_LOGIT)
    starts = np.cumsum(counts) - counts
    mean = _means(along, counts)
    spread = np.sqrt(np.maximum(_means(along**2, counts) - mean**2, 0))
    evidence = [mean, spread, np.minimum.reduceat(along, starts), np.maximum.reduceat(along, starts)]
    return Features(appearance.astype(np.float32), np.column_stack(evidence).astype(np.float32), lengths)


def _means(values: Floats, counts: Ints) -> Floats:
    """The mean of each consecutive run of `counts` rows."""
    return (np.add.reduceat(values, np.cumsum(counts) - counts).T / counts).T


def _texture_features(green: Floats, points: Floats, normals: Floats, counts: Ints) -> Floats:
    """Multiscale rotation-invariant LBP of windows that lie along the centerline, in both pyramids."""
    windows = -(-counts // _POINTS_PER_WINDOW)
    rank = np.arange(windows.sum()) - np.repeat(np.cumsum(windows) - windows, windows)
    chosen = np.repeat(np.cumsum(counts) - counts, windows) + (rank + 0.5) * np.repeat(counts / windows, windows)
    centers, across = (values[chosen.astype(int), None, None] for values in (points, normals))
    ticks = np.arange(_WINDOW_SIDE + 2) - (_WINDOW_SIDE + 1) / 2
    lattice = ticks[:, None, None] * across + ticks[:, None] * across[..., ::-1] * (1, -1)
    levels = (sample(green, centers + step * lattice) * _GRAY_LEVELS for step in _WINDOW_STEPS_PX)
    codes = [window_codes(each.astype(int)) for each in levels]
    # The multiscale pyramid: one histogram for each of three nested windows.
    histograms = [cell_histograms(scale, 1)[:, 0] for scale in codes]
    # The spatial pyramid: 2×2 and 4×4 cells. A vessel has no front or left, so mirror cells are pooled.
    for scale in codes[:2]:
        for cells in (2, 4):
            bands = cell_histograms(scale, cells).mean(2)
            near, far = bands[:, : cells // 2], bands[:, : cells // 2 - 1 : -1]
            histograms.append(np.abs(near - far) if cells == 2 else (near + far) / 2)
    return _means(np.concatenate(histograms, 1).reshape(len(chosen), -1), windows)


def _color_features(profiles: Floats, widths: Floats) -> Floats:
    """Contrast in each channel at the center, flank and wall; the central reflex; hue; width."""
    folded = (profiles + profiles[:, ::-1]) / 2
    wall, flank, center = (folded[:, 0] - folded[:, step] for step in (1, 2, 3))
    depth = np.maximum(flank[:, 1], _LEAST_DEPTH)
    shape = [(flank - center)[:, 1] / depth, wall[:, 1] / depth, flank[:, 0] / depth, flank[:, 2] / depth]
    return np.column_stack([wall, flank, center, *shape, depth / np.sqrt(widths + 1), np.log(widths + 1)])


def _against_neighbors(colors: Floats, centers: Floats, lengths: Floats, widths: Floats) -> list[Floats]:
    """Color tells artery from vein only by comparison: with vessels nearby, and of like width."""
    spread = colors.std(0) + 1e-3
    distance = np.abs(np.subtract.outer(*[centers @ (1, 1j)] * 2))
    alike = np.exp(-0.5 * (np.subtract.outer(*[np.log(widths + 1)] * 2) / _ALIKE_LOG_WIDTH) ** 2) * lengths
    nearby = alike * np.exp(-0.5 * (distance / _NEIGHBORHOOD_PX) ** 2)
    return [(colors - weights @ colors / weights.sum(1)[:, None]) / spread for weights in (alike, nearby)]
