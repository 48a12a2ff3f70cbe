"""Points on the middle of a picture's bright lines, each with the line's direction and width."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import cv2
import numpy as np

from avviewer.vessels.arrays import Floats, Ints, Mask

_SIGMAS_PX = (1.2, 2.2, 4.0)  # one for thin, middling and wide vessels, in a field of 1,024 pixels
_WIDTH_IN_SIGMAS = 2.4
_SPACING_PX = 4
_FARTHEST_CREST_PX = 0.7  # from a pixel that lies on it
_BLOB_WEIGHT = 0.5


@dataclass(frozen=True, eq=False)
class Ridges:
    points: Floats  # (count, 2) as x, y
    angles: Floats  # along the line, in radians
    widths: Floats
    strengths: Floats

    def __getitem__(self, chosen: Mask | Ints) -> "Ridges":
        return Ridges(*(getattr(self, each.name)[chosen] for each in fields(self)))

    @classmethod
    def joined(cls, parts: Sequence["Ridges"]) -> "Ridges":
        return cls(*(np.concatenate([getattr(part, each.name) for part in parts]) for each in fields(cls)))


def find_ridges(picture: Floats, least_strength: float) -> tuple[Ridges, Floats]:
    """Also returns how much of a line each pixel is. A line's strength is about a third of its height."""
    found, strongest = [], np.zeros_like(picture)
    for sigma in _SIGMAS_PX:
        ridges, strength = _at_scale(picture, sigma, least_strength)
        found.append(ridges)
        np.maximum(strongest, strength, out=strongest)
    ridges = Ridges.joined(found)
    ridges = ridges[np.argsort(-ridges.strengths)]
    x, y = np.rint(ridges.points).astype(int).clip(0, np.array(picture.shape[::-1]) - 1).T
    # The flanks of a wide vessel with a reflex are thin lines too.
    best = np.flatnonzero(ridges.strengths > 0.8 * strongest[y, x])
    cells = (y // _SPACING_PX * picture.shape[1] + x // _SPACING_PX)[best]
    return ridges[best[np.unique(cells, return_index=True)[1]]], strongest


def _at_scale(picture: Floats, sigma: float, least_strength: float) -> tuple[Ridges, Floats]:
    """A crest is where the slope across the line, which the Hessian points out, is zero."""
    smooth = cv2.GaussianBlur(picture, (0, 0), sigma)
    xx, yy, xy = (cv2.Sobel(smooth, -1, dx, dy, scale=-1 / 4) for dx, dy in ((2, 0), (0, 2), (1, 1)))
    mean, skew = (xx + yy) / 2, (xx - yy) / 2
    spread = cv2.magnitude(skew, xy)
    strength = (mean + spread - _BLOB_WEIGHT * np.abs(mean - spread)) * sigma**1.7
    y, x = np.nonzero(strength[1:-1, 1:-1] > least_strength)
    y, x = y + 1, x + 1
    across = np.arctan2(xy[y, x], skew[y, x]) / 2
    normals = np.column_stack([np.cos(across), np.sin(across)])
    slopes = np.column_stack([smooth[y, x + 1] - smooth[y, x - 1], smooth[y + 1, x] - smooth[y - 1, x]]) / 2
    offsets = (slopes * normals).sum(1) / (mean[y, x] + spread[y, x])
    points = np.column_stack([x, y]) + offsets[:, None] * normals
    ridges = Ridges(points, across + np.pi / 2, np.full(len(x), _WIDTH_IN_SIGMAS * sigma), strength[y, x])
    return ridges[np.abs(offsets) < _FARTHEST_CREST_PX], strength
