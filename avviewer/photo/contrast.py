"""Separate vessel contrast from lighting, exposure and color balance."""

import cv2
import numpy as np

from avviewer.vessels.arrays import Bytes, Floats, Mask

# The offset keeps sensor noise in a nearly black channel from dominating its logarithm.
LOG_OFFSET = 10
_LOG = np.log(np.arange(256, dtype=np.float32) + LOG_OFFSET)
LIGHTING_SIGMA_PX = 20
BLOCK_PX = 8
_OFF_HUE = 3  # levels; tinted JPEGs have up to 2.3, and public color photos that are not red over 4


def blur_inside(picture: Floats, inside: Mask, sigma_px: float) -> Floats:
    """A wide Gaussian blur of a (height, width, channels) picture that ignores the surround."""
    height, width = inside.shape
    coarse = (max(width // BLOCK_PX, 1), max(height // BLOCK_PX, 1))

    def blur(values: Floats) -> Floats:
        small = cv2.resize(values, coarse, interpolation=cv2.INTER_AREA)
        return np.atleast_3d(cv2.GaussianBlur(small, (0, 0), sigma_px / BLOCK_PX))

    mean = blur(cv2.copyTo(picture, inside.view(np.uint8))) / np.maximum(blur(inside.astype(np.float32)), 1e-4)
    return np.atleast_3d(cv2.resize(mean, (width, height), interpolation=cv2.INTER_LINEAR))


def split_lighting(rgb: Bytes, inside: Mask, sigma_px: float = LIGHTING_SIGMA_PX) -> tuple[Floats, Floats]:
    """Return log color as detail and blurred background. Detail is zero outside the field."""
    log = np.atleast_3d(cv2.LUT(rgb, _LOG))
    background = blur_inside(log, inside, sigma_px)
    return np.atleast_3d(cv2.subtract(log, background, mask=inside.view(np.uint8))), background


def typical_contrast(detail: Floats, inside: Mask) -> Floats:
    """Mean absolute detail of each channel. A flat channel gets a floor, to spare its noise."""
    contrast = np.array(cv2.mean(np.abs(detail), inside.view(np.uint8))[:3], np.float32)
    return np.maximum(contrast, max(0.25 * contrast[1], 0.004))


def tints(rgb: Bytes, least_levels: float = 2) -> Mask:
    """The pixels that are not gray. A gray photo that was saved with loss keeps within two levels."""
    return np.maximum(*(np.abs(rgb[..., other] - rgb[..., 1].astype(np.int16)) for other in (0, 2))) > least_levels


def is_monochrome(pixels: Bytes) -> bool:
    """Gray, or shown in one tint. A dark color photo has nearly one hue too, but that is red."""
    usual = np.median(pixels, 0)
    hue = usual / max(usual[1], 1)
    return bool(hue[0] < 1.1 and np.median(np.abs(pixels - pixels[:, 1:2] * hue).max(1)) < _OFF_HUE)


def shrink(inside: Mask, margin_px: int) -> Mask:
    """Drop the rim of the field, whose edge looks like a vessel to every filter."""
    disk = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * margin_px + 1,) * 2)
    return cv2.erode(inside.view(np.uint8), disk).view(bool)


def grow(mask: Mask, by_px: int) -> Mask:
    """Add the square of pixels within `by_px` of each."""
    return cv2.dilate(mask.view(np.uint8), np.ones((2 * by_px + 1,) * 2, np.uint8)).view(bool)
