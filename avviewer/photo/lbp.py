"""Local binary patterns: per pixel (Zabihi et al., 2.2) and per window (Hatami and Goldbaum, 3.3)."""

import numpy as np
from skimage.feature import local_binary_pattern

from avviewer.vessels.arrays import Bytes, Floats, Ints

_POINTS = 8
_CODES = _POINTS + 2


def pixel_features(gray: Bytes) -> Floats:
    """(height, width, 6): the plain code, the riu2 code and the variance, at radii 1 and 2."""
    features = []
    for points, radius in ((8, 1), (16, 2)):
        with np.errstate(all="ignore"):
            plain, riu2, variance = (
                local_binary_pattern(gray, points, radius, method) for method in ("default", "uniform", "var")
            )
        features += [plain / 2**points, riu2 / points, np.log1p(np.nan_to_num(variance).clip(0))]
    return np.dstack(features).astype(np.float32)


def window_codes(windows: Ints) -> Ints:
    """Rotation-invariant uniform codes of (count, side, side) windows, less their one-pixel border."""
    count, side, _ = windows.shape
    codes = local_binary_pattern(windows.reshape(count * side, side), _POINTS, 1, "uniform")
    return np.asarray(codes, np.intp).reshape(count, side, side)[:, 1:-1, 1:-1]


def cell_histograms(codes: Ints, cells: int) -> Floats:
    """One level of a spatial pyramid: (count, cells, cells, codes), each cell's shares summing to one."""
    count, side, _ = codes.shape
    band = np.arange(side) * cells // side
    cell = (np.arange(count)[:, None, None] * cells + band[:, None]) * cells + band
    counts = np.bincount((cell * _CODES + codes).ravel(), minlength=count * cells**2 * _CODES)
    return counts.reshape(count, cells, cells, _CODES) / (side / cells) ** 2


def plain_histograms(windows: Ints) -> Floats:
    """The original LBP, which turns with the picture: each window's shares of the 59 uniform patterns."""
    count, side, _ = windows.shape
    codes = local_binary_pattern(windows.reshape(count * side, side), _POINTS, 1, "nri_uniform").astype(np.intp)
    inner = codes.reshape(count, side, side)[:, 1:-1, 1:-1].reshape(count, -1)
    return np.array([np.bincount(row, minlength=59) for row in inner]) / inner.shape[1]
