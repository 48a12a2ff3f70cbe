"""From the network's disc evidence to one circle, or to none."""

import cv2
import numpy as np
from scipy.special import expit

from avviewer.photo.masks import as_mask, pieces_of
from avviewer.vessels.arrays import Floats, Mask

_LEAST_CERTAINTY = 0.8  # the median probability within the disc
_LEAST_DIAMETER = 0.05  # of the field; a disc spans a tenth of a 60° photo
_LEAST_IN_VIEW = 0.35  # of its area
_LEAST_FREE_SHARE, _LEAST_FREE_PX = 0.4, 12  # of its edge, clear of the field's rim
_LEAST_SECOND_DISC = 0.5  # of the first; glare in the public photos reaches 0.1, and the halves of a pair over 0.9
_LEAST_DISC_AREA = 0.004  # of the frame
_MOST_UNROUND = 0.1  # of the diameter; an exudate is bright too, but ragged


def shows_two_discs(logit: Floats) -> bool:
    """As a stereo pair does. `logit` may have any resolution."""
    _, blobs = cv2.connectedComponents((logit > 0).view(np.uint8))
    *_, second, first = np.sort([0, 0, *np.bincount(blobs.ravel(), (expit(logit) ** 4).ravel())[1:]])
    return bool(second > _LEAST_SECOND_DISC * first and second > _LEAST_DISC_AREA * logit.size)


def fit_disc(logit: Floats, inside: Mask) -> Floats | None:
    """Return x, y and diameter in the pixels of `inside`, or None where no disc is in view."""
    logit = cv2.resize(logit, inside.shape[::-1], interpolation=cv2.INTER_CUBIC)
    pixels, blobs = pieces_of((logit > 0) & inside)
    if not len(pixels):
        return None
    probability = expit(logit.take(pixels))
    surest = blobs == np.bincount(blobs, probability**4).argmax()
    if np.median(probability[surest]) < _LEAST_CERTAINTY:
        return None
    blob = as_mask(pixels[surest], inside.shape)
    contours, _ = cv2.findContours(blob.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    edge = contours[0][:, 0]
    well_inside = cv2.erode(inside.view(np.uint8), np.ones((9, 9), np.uint8), borderValue=0)
    free = edge[well_inside[edge[:, 1], edge[:, 0]] > 0]
    if len(free) < _LEAST_FREE_SHARE * len(edge) or len(free) < _LEAST_FREE_PX:
        return None
    # A circle through the free edge alone stays true where the field cuts the disc off.
    x, y, rest = np.linalg.lstsq(np.column_stack([2 * free, np.ones(len(free))]), (free**2).sum(1))[0]
    diameter = 2 * np.sqrt(rest + x**2 + y**2) + 1
    if np.hypot(*(free - (x, y)).T).std() > _MOST_UNROUND * diameter:
        return None
    in_view = surest.sum() / (np.pi * diameter**2 / 4)
    if diameter < _LEAST_DIAMETER * max(inside.shape) or in_view < _LEAST_IN_VIEW:
        return None
    return np.array([x, y, diameter])
