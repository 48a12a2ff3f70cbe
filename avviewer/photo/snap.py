"""The way along a vessel between two points of a photo."""

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from avviewer.photo.sample import sample
from avviewer.vessels.arrays import Bytes, Floats, Ints

_FINEST_STEP = 1 / 1100  # of the field's diameter
_MOST_STEPS = 150
_MARGIN = 14  # steps around the way, for the filters to see
_SIGMAS = (1.0, 2.0, 3.6)  # steps; one for thin, middling and wide vessels
_SLOPES = np.arange(-2, 3)  # steps sideways for each step forward
_MOST_SWING = 0.4  # of the way's length, to either side
_WIDTH_IN_SIGMAS = 2.6
_SMOOTHING_STEPS = 1.5  # a sigma
_HALF_COST_RIDGE = 1.5  # in median ridge strengths: a line this dark halves the cost of a step
_LEAST_COST = 0.05  # of a step where there is no line


def snap_path(rgb: Bytes, start: Floats, end: Floats, field_px: float) -> tuple[Floats, float]:
    """Return the vessel's centerline and its rough width, in the photo's pixels.

    The way may swing widely but always advances from start to end, so a hairpin takes two traces.
    """
    length = max(float(np.hypot(*(end - start))), 1e-3)
    steps = int(np.clip(length / (_FINEST_STEP * field_px), 2, _MOST_STEPS))
    step, forward = max(length / steps, _FINEST_STEP * field_px), (end - start) / length
    half = int(_MOST_SWING * steps) + _MARGIN
    sideways = forward[::-1] * (-1, 1)

    def place(along: Floats, across: Floats) -> Floats:
        return start + along[..., None] * forward * length / steps + across[..., None] * sideways * step

    grid = place(np.arange(-_MARGIN, steps + _MARGIN + 1)[:, None], np.arange(-half, half + 1)[None])
    green = np.log(sample(rgb, grid)[..., 1].astype(np.float32) + 10)
    ridges = np.stack([_darkness(green, sigma) for sigma in _SIGMAS])[:, _MARGIN:-_MARGIN]
    ridge = ridges.max(0)
    # The score levels off, or a wide vessel nearby would lure the way from a faint one.
    costs = (
        1 / (1 + (np.maximum(ridge, 0) / (_HALF_COST_RIDGE * np.median(np.abs(ridges[1])) + 1e-4)) ** 1.5) + _LEAST_COST
    )
    columns = _cheapest_way(costs, half)
    rows = np.arange(steps + 1)
    sigma = _SIGMAS[int(ridges[:, rows, columns].mean(1).argmax())]
    across = gaussian_filter1d(columns - float(half), _SMOOTHING_STEPS, mode="nearest")
    return place(rows, across), _WIDTH_IN_SIGMAS * sigma * step


def _darkness(picture: Floats, sigma: float) -> Floats:
    """How much of a dark line each pixel is: the Hessian's larger eigenvalue, less any blob."""
    smooth = cv2.GaussianBlur(picture, (0, 0), sigma)
    xx, yy, xy = (cv2.Sobel(smooth, -1, dx, dy) for dx, dy in ((2, 0), (0, 2), (1, 1)))
    mean, spread = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
    return (mean + spread - 0.5 * np.abs(mean - spread)) * sigma**1.5


def _cheapest_way(costs: Floats, middle: int) -> Ints:
    """One column for each row, starting and ending near the middle one."""
    count = costs.shape[1]
    astray = ((np.arange(count) - middle) / 4) ** 2
    sources = np.clip(np.arange(count) + _SLOPES[:, None], 0, count - 1)
    lengths = np.hypot(1, _SLOPES)[:, None]
    total, choices = astray + 3 * costs[0], []
    for row in costs[1:]:
        options = total[sources] + lengths * row
        choices.append(options.argmin(0))
        total = options.min(0)
    columns = [int((total + astray + 3 * costs[-1]).argmin())]
    for choice in reversed(choices):
        columns.append(sources[choice[columns[-1]], columns[-1]])
    return np.array(columns[::-1])
