"""Whether a picture is a fundus photo that can be measured."""

import cv2
import numpy as np

from avviewer.photo.contrast import blur_inside, shrink, split_lighting
from avviewer.photo.evidence import Evidence
from avviewer.photo.field import resize
from avviewer.vessels.arrays import Floats, Mask

# Lengths are in pixels of the network's frame. docs/benchmarks.md shows where each limit lies.
_MOST_SATURATED = 0.08  # of the field, in green
_LEAST_CONTRAST = 3.4  # gray levels between vessels and their background
_DARK = 25
_LEAST_DISC, _MOST_DISC = 0.085, 0.35  # of the field; a 60° photo has a tenth
_TREE_AREA_PX = 1500

NOT_FUNDUS = "This does not look like a fundus photo of 30° to 60°: it shows no clear tree of vessels."


def find_flaw(evidence: Evidence, blur_px: float) -> str:
    """Why the photo is ungradable, or nothing. `evidence` is the network's, and `blur_px` is in the photo's pixels."""
    assert evidence.probability is not None
    frame = evidence.frame
    inside, green = shrink(frame.inside, 8), frame.rgb[..., 1].astype(np.float32)
    probability = resize(evidence.probability, inside.shape[::-1])
    vessel = (probability > 127) & inside
    if not inside.any():
        return NOT_FUNDUS
    if np.mean(green[inside] >= 250) > _MOST_SATURATED:
        return "The picture is overexposed, or is no fundus photo."
    dark = np.median(green[inside]) < _DARK
    if not vessel.any():
        return "The photo is too dark." if dark else NOT_FUNDUS
    background = inside & ~_grown(vessel, 4)
    if np.percentile((blur_inside(green[..., None], background, 10)[..., 0] - green)[vessel], 75) < _LEAST_CONTRAST:
        return "The photo is too dark." if dark else "The photo is too hazy: its vessels barely show."

    detail = np.ascontiguousarray(split_lighting(frame.rgb, inside)[0][..., 1])
    disc = evidence.disc.diameter * frame.scale if evidence.disc else 0
    if _is_blurred(detail, vessel, blur_px * frame.scale, disc):
        return "The photo is too blurred to measure."
    if 0 < disc < _LEAST_DISC * max(inside.shape):
        return "The field is too wide, as in an ultra-widefield photo: the vessels are too fine to measure."
    # Without a disc, more is asked of the vessels.
    least_certainty, least_in_trees = (0.79, 0.5) if 0 < disc < _MOST_DISC * max(inside.shape) else (0.815, 0.7)
    areas = cv2.connectedComponentsWithStats(vessel.view(np.uint8))[2][1:, cv2.CC_STAT_AREA]
    if (
        probability[vessel].mean() < 255 * least_certainty
        or areas[areas > _TREE_AREA_PX].sum() < least_in_trees * areas.sum()
    ):
        return NOT_FUNDUS + " Bright lines outweigh dark ones, as in an angiogram." * _lines_are_bright(detail, inside)
    return ""


def _grown(mask: Mask, by_px: int) -> Mask:
    return cv2.dilate(mask.view(np.uint8), np.ones((2 * by_px + 1,) * 2, np.uint8)) > 0


def _is_blurred(detail: Floats, vessel: Mask, blur_px: float, disc_px: float) -> bool:
    """The walls must be soft by two measures, since wide vessels alone lower the first."""
    walls = _grown(vessel, 1).view(np.uint8)

    def steepness(sigma_px: float) -> float:
        return float(cv2.mean(cv2.magnitude(*_derivatives(detail, sigma_px, (1, 0), (0, 1))), walls)[0])

    sharpness = steepness(0.7) / max(steepness(2.5), 1e-9)
    return (sharpness < 1.68 and blur_px > 1.2) or (sharpness < 1.9 and 0 < 0.0145 * disc_px < blur_px)


def _lines_are_bright(detail: Floats, inside: Mask) -> bool:
    xx, yy, xy = (each[inside] for each in _derivatives(detail, 2, (2, 0), (0, 2), (1, 1)))
    mean, spread = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
    dark, bright = (np.percentile(sign * mean + spread - np.abs(sign * mean - spread), 98) for sign in (1, -1))
    return bool(bright > 1.03 * dark)


def _derivatives(picture: Floats, sigma_px: float, *orders: tuple[int, int]) -> list[Floats]:
    smooth = cv2.GaussianBlur(picture, (0, 0), sigma_px)
    return [cv2.Sobel(smooth, -1, *order) for order in orders]
