"""What the network sees. Training and inference share this, so that they cannot drift apart."""

from dataclasses import dataclass

import cv2
import numpy as np

from avviewer.photo.contrast import shrink, split_lighting, typical_contrast
from avviewer.vessels.arrays import Bytes, Floats, Mask

FIELD_PX = 768
FINER_FIELD_PX = 1088  # at which a clinic's model may see its photos instead. It has twice the pixels
STRIDE = 32
_RIM_PX = 2


@dataclass(frozen=True, eq=False)
class Levels:
    """A whole photo's contrast and brightness, against which any part of it is judged."""

    contrast: Floats
    brightness: float


def network_input(rgb: Bytes, inside: Mask, levels: Levels | None = None) -> tuple[Floats, Levels]:
    """Return (height, width, 4): red, green and blue detail, and the background's brightness.

    Exposure, gamma and color balance cancel. Pass the photo's `levels` when `rgb` is a crop.
    """
    inside = shrink(inside, _RIM_PX)
    detail, background = split_lighting(rgb, inside)
    brightness = (background[..., 0] + background[..., 1]) / 2
    if levels is None:
        levels = Levels(typical_contrast(detail, inside), float(brightness[inside].mean()))
    planes = [
        np.clip(plane * (0.5 / contrast), -6, 6)
        for plane, contrast in zip(cv2.split(detail), levels.contrast, strict=True)
    ]
    return cv2.merge([*planes, 2 * (brightness - levels.brightness) * inside]), levels


def as_batch(picture: Floats) -> Floats:
    """Pad to the network's stride, and reorder to (1, channels, height, width)."""
    height, width = picture.shape[:2]
    padded = np.pad(picture, ((0, -height % STRIDE), (0, -width % STRIDE), (0, 0)))
    return np.ascontiguousarray(padded.transpose(2, 0, 1)[None], np.float32)
