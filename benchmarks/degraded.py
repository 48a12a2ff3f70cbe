"""A photo made worse step by step, and pictures that are no color fundus photo."""

from collections.abc import Callable

import cv2
import numpy as np
from skimage import data

from avviewer.photo.field import find_field, frame_field
from avviewer.vessels.arrays import Bytes


def blurred(rgb: Bytes, share: float) -> Bytes:
    """By a Gaussian whose sigma is this many thousandths of the field."""
    return cv2.GaussianBlur(rgb, (0, 0), share * find_field(rgb).diameter / 1000)


def exposed(rgb: Bytes, factor: float) -> Bytes:
    """Less light leaves the sensor's noise as it was."""
    noise = np.random.default_rng(0).standard_normal(rgb.shape, np.float32) * (factor < 1)
    return np.rint(rgb * np.float32(factor) + noise).clip(0, 255).astype(np.uint8)


def hazy(rgb: Bytes, share: float) -> Bytes:
    inside = find_field(rgb).mask(rgb.shape)[..., None]
    return exposed(np.where(inside, rgb * (1 - share) + np.float32([215, 180, 150]) * share, rgb), 0.999)


def red_free(rgb: Bytes, _step: float = 0) -> Bytes:
    return np.dstack([rgb[..., 1]] * 3)


STEPS: dict[str, tuple[Callable[[Bytes, float], Bytes], tuple[float, ...]]] = {
    "blur": (blurred, (1, 1.5, 2, 3, 4, 6)),
    "less light": (exposed, (0.4, 0.2, 0.1, 0.05)),
    "more light": (exposed, (2, 3, 4, 6)),
    "haze": (hazy, (0.5, 0.75, 0.9)),
    "red-free": (red_free, (1,)),
}


def impostors(rgb: Bytes) -> dict[str, Bytes]:
    """`rgb` is a fundus photo, of which some are made."""
    frame, random = frame_field(rgb, find_field(rgb), 800), np.random.default_rng(0)
    page = np.full((1100, 800, 3), 250, np.uint8)
    for line in range(40, 1080, 28):
        cv2.putText(
            page, "".join(random.choice(list("the retina of an eye  "), 60)), (30, line), 0, 0.7, (20, 20, 20), 2
        )
    depth = np.arange(500)[:, None] - 180 - 60 * np.exp(-(((np.arange(900) - 450) / 80) ** 2))
    layers = (depth > 0) * (depth < 160) * (120 + 70 * np.cos(depth / 6.5)) + 15
    scan = (layers * random.rayleigh(0.8, layers.shape)).clip(0, 255).astype(np.uint8)
    # Twice the retina's width, made up by mirroring, around a disc that is a twentieth of it.
    height, width = frame.inside.shape
    middle = frame.rgb[height // 5 : -height // 5, width // 8 : -width // 8]
    wide = np.pad(middle, ((500, 500), (600, 600), (0, 0)), "reflect")
    oval = cv2.ellipse(
        np.zeros(wide.shape[:2], np.uint8), (np.array(wide.shape[1::-1]) / 2, wide.shape[1::-1], 0), 1, -1
    )
    return {
        "portrait": data.astronaut(),
        "cat": data.chelsea(),
        "cup": data.coffee(),
        "document": page,
        "OCT scan": np.dstack([scan] * 3),
        "angiogram": red_free(255 - frame.rgb) * frame.inside[..., None],
        "ultra-widefield": wide * oval[..., None],
        "blank": np.full((600, 800, 3), 12, np.uint8),
        "noise": random.integers(0, 256, (600, 800, 3), np.uint8),
    }
