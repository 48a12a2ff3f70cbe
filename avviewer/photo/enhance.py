"""Hue-preserving multiscale top-hat and bottom-hat enhancement (Zabihi et al., section 2.1)."""

import cv2
import numpy as np

from avviewer.photo.contrast import blur_inside, shrink
from avviewer.photo.field import Field, frame_field
from avviewer.photo.lighting import evenly_lit, lighting_gain
from avviewer.vessels.arrays import Bytes, Floats, Mask

PAPER_FIELD_PX = 540  # DRIVE's, for which the paper gives its sizes
_RADIUS_PX = 3  # in a field of that size
_SCALES = 5


def enhancement_gain(rgb: Bytes, inside: Mask, radius_px: int = _RADIUS_PX) -> Floats:
    """The factor by which equation 14 stretches each pixel's color vector."""
    inside = shrink(inside, 2)
    magnitude = cv2.blur(np.sqrt(cv2.transform(np.square(rgb, dtype=np.float32), np.ones((1, 3)))), (3, 3))
    # Continuing the retina over the surround keeps the field's rim from being enhanced as an edge.
    magnitude = np.where(inside, magnitude, blur_inside(magnitude[..., None], inside, 8)[..., 0])
    disk = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius_px + 1,) * 2)
    enhanced, eroded, dilated = magnitude.copy(), magnitude, magnitude
    for scale in range(1, _SCALES + 1):
        eroded, dilated = cv2.erode(eroded, disk), cv2.dilate(dilated, disk)
        top_hat = magnitude - cv2.dilate(eroded, disk, iterations=scale)
        bottom_hat = cv2.erode(dilated, disk, iterations=scale) - magnitude
        enhanced += (top_hat - bottom_hat) / 2
    return np.where(inside, np.maximum(enhanced, 0) / np.maximum(magnitude, 1), np.float32(1))


def stretch_colors(rgb: Bytes, gain: Floats) -> Bytes:
    """Scale all three channels alike (equation 15), stopping where one of them would overflow."""
    channels = cv2.split(rgb)
    brightest = np.maximum(np.maximum(channels[0], channels[1]), np.maximum(channels[2], 1))
    gain = np.clip(gain, 0, np.float32(255) / brightest)
    return cv2.merge([cv2.multiply(channel, gain, dtype=cv2.CV_8U) for channel in channels])


def enhance(rgb: Bytes, field: Field) -> Bytes:
    """Enhance a photo of any size for display. Its lighting is evened first, or a dark part would stay dark."""
    rgb = evenly_lit(rgb, lighting_gain(rgb, field))
    zoom = 2 if field.diameter > 1.5 * PAPER_FIELD_PX else 1
    frame = frame_field(rgb, field, zoom * PAPER_FIELD_PX)
    gain = enhancement_gain(frame.rgb, frame.inside, zoom * _RADIUS_PX)
    return stretch_colors(rgb, frame.paste(gain - 1, rgb.shape) + 1)
