"""How well a fundus photo can be measured, judged around the disc, and what the photographer should change.

Lengths are pixels of the network's frame. The limits were set on clinic photos of the public data, and on good
photos that were made worse step by step (benchmarks.quality).
"""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from skimage.morphology import skeletonize

from avviewer.photo.contrast import blur_inside, grow, is_monochrome, shrink, split_lighting, tints
from avviewer.photo.decoding.pixels import MOST_BLUE
from avviewer.photo.evidence import Evidence
from avviewer.photo.field import SEVERAL, Frame, resize
from avviewer.vessels.arrays import Bytes, Floats, Mask

LEAST_QUALITY = 0.3
# For each sign of quality, the values that count as 0, as LEAST_QUALITY and as 1.
_VESSELS = (0, 0.4, 1.2)  # the scarcer class's sure centerline in the zone: disc diameters in a square disc diameter
_CONTRAST = (0, 3.4, 12)  # gray levels between the vessels and their background
_SHARPNESS = (1.2, 1.52, 2.0)  # the walls' steepness at a fine scale, against a coarse one
_UNSATURATED = (0.5, 0.8, 1)  # share of the zone, in green
_DISC = (0.05, 0.08, 0.1)  # of the field; a 60° photo has a tenth, and the network has seen none under 0.08

# With a smaller disc, the arteries are hardly two pixels wide. benchmarks.visits has copies just above this limit.
LEAST_DISC_PX = 50  # of the photo itself
# A field is too wide if the disc spans less of it, and the vessels reach over less of its area. In the public photos
# with so small a disc they reach over 0.9, unless most of the photo is dark.
_WIDE_DISC, _WIDE_VESSELS = 0.105, 0.65
_FLAT_GRAY, _FLAT_WITHIN = 128, 16  # levels, for nine tenths of the smoothed field; public photos need over 35
# Shares of the field. One scan line or circle covers less, and leaves the measures as they are.
_LEAST_DRAWN, _MOST_DRAWN, _INK = 0.015, 0.5, 25  # the last in levels of tint

_ZONE = (0.75, 2.0)  # disc diameters from the disc's center
_USUAL_DISC_PX = 110
_SURE_VESSEL, _SURE_CLASS_LOGIT = 200, 1.5
_SPECK_PX = 60
_PURE, _MOST_SHADED = 5, 0.01  # levels from black or white, and the share of a mask's pixels that are further
_SATURATED, _BRIGHT = 250, 225  # levels
_DARK = 40  # median gray level of the zone's green
_FINEST = 3.0  # as _SHARPNESS; above it all vessels are hairlines, which without a disc tells of a very wide field
_SHORTFALL = 0.75  # a sign below this can explain why few vessels show

OVEREXPOSED = "The photo is overexposed. Take it again with less light."
NOT_HUMAN = "The photo shines green, as an animal's tapetum does. Only human eyes can be measured."
TOO_DARK = "The photo is too dark where the vessels are measured. Take it again with more light or a wider pupil."
TOO_HAZY = "The photo is too hazy: its vessels barely show. Check the lens and the eye's media."
TOO_BLURRED = "The photo is too blurred to measure. Focus on the vessels beside the disc."
TOO_SMALL = "The vessels are too fine in this photo to be measured. Take one with a narrower field."
TOO_WIDE = "The vessels fill only the middle of a wide field, as with a camera for infants. Use a photo of 30° to 60°."
TOO_COARSE = "The photo has too few pixels to measure widths. Use the camera's original, and not a small copy."
PROCESSED = "The photo's contrast has been enhanced on a flat gray, which changes its widths. Use the original."
DRAWN_ON = "Scan lines or a map are drawn over the photo, and hide its vessels. Export the photo without them."
IN_BGR = "The photo is blue, as if its red and blue were swapped. Use the camera's original, or an array in RGB order."
A_MASK = "This is a mask or a label map, and no photo. Label maps are imported, and not opened."
TOO_FEW = "Too few arteries or veins can be made out to measure them."


class Quality(NamedTuple):
    score: float  # from 0 to 1: that of the weakest sign
    flaw: str  # why the photo is ungradable, if the score is under LEAST_QUALITY


@dataclass(frozen=True)
class _Signs:
    """Each from 0 to 1."""

    vessels: float
    contrast: float
    sharpness: float
    unsaturated: float
    size: float


def judge_quality(evidence: Evidence) -> Quality:
    """`evidence` is the network's. Without a disc, the whole field is judged."""
    assert evidence.probability is not None
    assert evidence.artery_logit is not None
    frame = evidence.frame
    inside = shrink(frame.inside, 8)
    zone, disc_px = _zone(evidence, inside)
    if not zone.any():
        return Quality(0, TOO_FEW)
    green, probability = frame.rgb[..., 1].astype(np.float32), resize(evidence.probability, inside.shape[::-1])
    vessel = (probability > _SURE_VESSEL) & zone
    left, top, width, height = cv2.boundingRect(grow(zone, _USUAL_DISC_PX // 8).view(np.uint8))
    box = np.s_[top : top + height, left : left + width]
    logits = evidence.artery_logit[box][skeletonize(probability[box] > _SURE_VESSEL) & zone[box]]
    unit = disc_px / np.count_nonzero(zone)
    scarcer = min((logits > _SURE_CLASS_LOGIT).sum(), (logits < -_SURE_CLASS_LOGIT).sum())
    contrast, sharpness = 0.0, np.inf
    if vessel.any():
        background = blur_inside(green[..., None], inside & ~grow(probability > 127, 4), 10)[..., 0]
        contrast = float(np.percentile((background - green)[vessel], 75))
        sharpness = _sharpness(split_lighting(frame.rgb[..., 1], inside)[0][..., 0], vessel, disc_px)
    too_fine = evidence.disc is None and vessel.any() and sharpness > _FINEST
    signs = _Signs(
        vessels=_scored(scarcer * unit, _VESSELS),
        contrast=_scored(contrast, _CONTRAST),
        sharpness=_scored(sharpness, _SHARPNESS),
        unsaturated=_scored(float(np.mean(green[zone] < _SATURATED)), _UNSATURATED),
        size=0 if too_fine else _scored(disc_px / max(inside.shape), _DISC),
    )
    score = round(min(vars(signs).values()), 2)
    flaw = "" if score >= LEAST_QUALITY else _reason(signs, float(np.median(green[zone])) < _DARK)
    if other := _of_another_kind(evidence, (probability > _SURE_VESSEL) & inside, flaw):
        return Quality(0, other)
    return Quality(score, flaw)


def _of_another_kind(evidence: Evidence, vessel: Mask, flaw: str) -> str:
    """Why the picture is not the one ordinary photo that the measures are made for. Empty if it is."""
    frame, disc = evidence.frame, evidence.disc
    if evidence.two_discs:
        return SEVERAL
    if _is_on_flat_gray(frame):
        return PROCESSED
    if _is_drawn_on(frame):
        return DRAWN_ON
    if _is_blue(frame):
        return IN_BGR
    if flaw == OVEREXPOSED and _is_tapetal(frame):
        return NOT_HUMAN
    if disc is None or flaw in (TOO_DARK, TOO_HAZY, OVEREXPOSED):
        return ""
    if disc.diameter * frame.scale < _WIDE_DISC * max(vessel.shape):
        _, pieces, stats, _ = cv2.connectedComponentsWithStats(vessel.view(np.uint8))
        points = np.argwhere(vessel & (stats[:, cv2.CC_STAT_AREA] > _SPECK_PX)[pieces])
        if len(points) and cv2.contourArea(cv2.convexHull(points)) < _WIDE_VESSELS * frame.inside.sum():
            return TOO_WIDE
    return TOO_COARSE if disc.diameter < LEAST_DISC_PX else ""


def is_mask(rgb: Bytes) -> bool:
    """Each of its channels is off or fully on. Even a burnt-out photo has some shades."""
    sample = rgb[::4, ::4]
    return bool(((sample > _PURE) & (sample < 255 - _PURE)).any(2).mean() < _MOST_SHADED)


def _is_on_flat_gray(frame: Frame) -> bool:
    """As photos are often prepared for networks: their detail alone, made stronger, on mid gray."""
    smooth = cv2.medianBlur(np.ascontiguousarray(frame.rgb[::8, ::8]), 15)[frame.inside[::8, ::8]]
    return bool(np.percentile(np.abs(smooth - np.int16(_FLAT_GRAY)), 90) < _FLAT_WITHIN)


def _is_drawn_on(frame: Frame) -> bool:
    """As an OCT device marks its scans on its gray photo."""
    pixels = frame.rgb[::3, ::3][frame.inside[::3, ::3]]
    return bool(tints(pixels).mean() < _MOST_DRAWN and tints(pixels, _INK).mean() > _LEAST_DRAWN)


def _is_blue(frame: Frame) -> bool:
    pixels = frame.rgb[::8, ::8][frame.inside[::8, ::8]]
    red, green, blue = np.median(pixels, 0)
    return bool(blue > MOST_BLUE * max(red, green)) and not is_monochrome(pixels)


def _is_tapetal(frame: Frame) -> bool:
    """A human fundus burns out in red before it does in green."""
    red = frame.rgb[..., 0][frame.inside & (frame.rgb[..., 1] >= _SATURATED)]
    return bool(np.median(red) < _BRIGHT)


def _reason(signs: _Signs, dark: bool) -> str:
    """Any of the other faults also hides vessels, so it is the cause if it is there."""
    if signs.unsaturated < LEAST_QUALITY:
        return OVEREXPOSED
    faint = TOO_DARK if dark else TOO_HAZY
    least, reason = min((signs.contrast, faint), (signs.sharpness, TOO_BLURRED), (signs.size, TOO_SMALL))
    if dark and least >= LEAST_QUALITY:
        return TOO_DARK
    return reason if least < _SHORTFALL else TOO_FEW


def _zone(evidence: Evidence, inside: Mask) -> tuple[Mask, float]:
    """Where the measures are taken, and the disc's diameter."""
    frame, disc = evidence.frame, evidence.disc
    if disc is None:
        return inside, _USUAL_DISC_PX
    (x, y), disc_px = frame.from_photo(np.array([disc.x, disc.y])), disc.diameter * frame.scale
    rows, columns = np.ogrid[: inside.shape[0], : inside.shape[1]]
    squares = np.float32((columns - x) / disc_px) ** 2 + np.float32((rows - y) / disc_px) ** 2
    return inside & (squares > _ZONE[0] ** 2) & (squares < _ZONE[1] ** 2), disc_px


def _scored(value: float, limits: tuple[float, float, float]) -> float:
    return float(np.interp(value, limits, (0, LEAST_QUALITY, 1)))


def _sharpness(detail: Floats, vessel: Mask, disc_px: float) -> float:
    """The scales grow with the disc, so that neither a narrow field nor the photo's size in pixels matters."""
    detail, walls = np.ascontiguousarray(detail), grow(vessel, 1).view(np.uint8)

    def steepness(sigma_px: float) -> float:
        smooth = cv2.GaussianBlur(detail, (0, 0), sigma_px * max(disc_px / _USUAL_DISC_PX, 1))
        return float(cv2.mean(cv2.magnitude(cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1)), walls)[0])

    return steepness(1) / max(steepness(2.5), 1e-9)
