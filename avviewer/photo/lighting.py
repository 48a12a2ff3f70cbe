"""Even out a photo's lighting for the eye, so that a dark periphery shows its vessels like the middle."""

import cv2
import numpy as np

from avviewer.photo.field import Field
from avviewer.vessels.arrays import Bytes, Ints

GAIN_STEPS = 256  # to a gain of 1. Coarser steps would show as bands
_MOST_GAIN = 12
_FIELD_PX = 200  # the lighting is found at this size, to which the next lengths refer
_RIM_PX = 2
_MEDIAN_PX = 21  # wider than any vessel. A median follows a shadow's edge, where a mean would leave a halo
_DISC_PX = 51  # wider than the disc and than exudates, which stay as bright as they are against their surroundings
_SMOOTH_PX = 3
_CUP_PX = 7
_BRIGHTNESS = (170, 95, 55)  # of the evened background in red, green and blue: a fundus's, with room for the disc
_HIGHLIGHTS = ((210, 290), (125, 230))  # evened red and green at which a spot begins to be one, and is one
_BRIGHTEST = 235
_LEAST_REDNESS = 1.4  # red over green
_NOISE_LEVEL = 4  # of 255. It keeps a black channel's noise from being raised without limit
_MOST_TINT = 1.8  # by which one channel may be raised more than green


def lighting_gain(rgb: Bytes, field: Field) -> Ints:
    """A small picture that spans the photo: what each channel is to be multiplied by, in GAIN_STEPS."""
    scale = _FIELD_PX / field.diameter
    small = cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    inside = Field((field.outline + 0.5) * scale - 0.5).mask(small.shape).view(np.uint8)
    core = cv2.erode(inside, np.ones((2 * _RIM_PX + 1,) * 2, np.uint8))
    if not core.any():
        return np.full(small.shape, GAIN_STEPS, np.uint16)
    # The retina is continued over the surround, or the rim would be raised to a bright ring.
    _, nearest = cv2.distanceTransformWithLabels(1 - core, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)
    continued = small[core > 0][nearest - 1]
    disk = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (_DISC_PX,) * 2)
    padded = cv2.copyMakeBorder(continued, *[_DISC_PX] * 4, cv2.BORDER_REPLICATE)
    ground = cv2.morphologyEx(cv2.medianBlur(padded, _MEDIAN_PX), cv2.MORPH_OPEN, disk)
    ground = cv2.GaussianBlur(ground.astype(np.float32), (0, 0), _SMOOTH_PX)[_DISC_PX:-_DISC_PX, _DISC_PX:-_DISC_PX]
    gain = np.array(_BRIGHTNESS) / (ground + _NOISE_LEVEL)
    gain = np.minimum(gain, _MOST_TINT * gain[..., 1:2])
    # The disc would be raised past white, or turn green. It keeps its own hue, as bright as there is room for.
    local = cv2.medianBlur(continued, _CUP_PX).astype(np.float32)
    red, green = (np.interp((local * gain)[..., each], _HIGHLIGHTS[each], (0, 1)) for each in (0, 1))
    highlight = np.maximum(red, green)[..., None]
    gain += highlight * (_BRIGHTEST / (local.max(2, keepdims=True) + _NOISE_LEVEL) - gain)
    # Where red was overexposed it is no brighter on the disc than around it, and has to keep up with green.
    least_red = np.minimum(_LEAST_REDNESS * (local * gain)[..., 1], _BRIGHTEST) / np.maximum(local.max(2), 1)
    gain[..., 0] = np.maximum(gain[..., 0], least_red)
    if (continued == continued[..., 1:2]).all():  # an infrared or red-free photo stays gray
        gain[:] = gain[..., 1:2]
    gain = cv2.blur(gain, (3, 3))
    gain[cv2.dilate(inside, np.ones((5, 5), np.uint8)) == 0] = 1
    return np.rint(GAIN_STEPS * np.minimum(gain, _MOST_GAIN)).astype(np.uint16)


def evenly_lit(rgb: Bytes, gain: Ints) -> Bytes:
    """`gain` spans the same view, at any size."""
    return cv2.multiply(rgb, cv2.resize(gain, rgb.shape[1::-1]), scale=1 / GAIN_STEPS, dtype=cv2.CV_8U)
