"""Pictures that the wall finder is trained on: drawn vessels of known width, and spoiled copies of real photos."""

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from avviewer.vessels.arrays import Bytes, Floats
from avviewer.vessels.segment import Shape

_LENGTH_PX = 140
_VESSELS = 8
_GRAY_SHARE = 0.08
_WIDTHS_PX = (2.2, 48)


def drawn_vessels(texture: Bytes, random: np.random.Generator) -> tuple[Bytes, list[Shape]]:
    """A picture of vessels that run downward, and their shapes with the true walls.

    A true width is that at half depth, before the reflex and the blur. `texture` is a real photo.
    """
    typical, flat_bars, plain = np.exp(random.uniform(np.log(5), np.log(24))), *(random.random(2) < (0.5, 0.4))
    widths = np.clip(typical * np.exp(random.uniform(-1.1, 0.8, _VESSELS)), *_WIDTHS_PX)
    gaps = np.where(random.random(_VESSELS) < 0.25, random.uniform(0.15, 1, _VESSELS), 2.5) * (
        np.maximum(widths, np.roll(widths, 1)) + 2
    )
    y = np.arange(_LENGTH_PX, dtype=np.float32)
    course = random.uniform(0, 0.8) * y + random.uniform(0, 8) * np.sin(y / random.uniform(25, 80))
    slope = np.gradient(course)
    slant = np.hypot(1, slope)
    middles = np.cumsum(gaps + widths) - widths / 2 + 2 * typical
    x = np.arange(int((middles[-1] + 3 * widths.max()) * slant.max() + course.max()), dtype=np.float32)
    light, shapes = np.ones((len(y), len(x)), np.float32), []
    contrast, power = np.exp(random.uniform(np.log(0.1), np.log(0.5))), random.uniform(1.5, 6)
    at = np.arange(6, _LENGTH_PX - 6, random.integers(2, 5))
    for middle, mean_width in zip(middles, widths, strict=True):
        width = mean_width * np.exp(random.uniform(0, 0.1) * _wobble(random, 10))
        center = middle * slant.mean() + course + 0.03 * mean_width * _wobble(random, 15)
        distance = (np.abs(x - center[:, None]) / slant[:, None]).astype(np.float32)
        near = np.nonzero(distance < 1.5 * mean_width + 2)
        darkness = _darkness(distance[near], width[near[0]], np.inf if flat_bars else power, random)
        light[near] *= 1 - min(contrast * random.uniform(0.6, 1.4), 0.7) * darkness
        pixels = np.flatnonzero(distance < width[:, None] / 2).astype(np.int32)
        line = np.column_stack([center[at], y[at]]).astype(np.float32)
        shapes.append(Shape(line, width[at], pixels, width[at, None] * (-0.5, 0.5)))
    strength = np.array([random.uniform(0.1, 0.7), 1, random.uniform(0.3, 1)], np.float32)
    rgb = 1 - (1 - light[..., None]) * strength
    if not plain:
        rgb *= _background(texture, light.shape, random)
    blur = random.uniform(0.4, 2) * max(typical / 10, 1) ** random.random()
    color = random.uniform(60, 170) * np.array([random.uniform(1.2, 2), 1, random.uniform(0.2, 0.8)], np.float32)
    rgb = np.asarray(cv2.GaussianBlur(rgb, (0, 0), blur) * color, np.float32)
    return _recorded(rgb, random.uniform(0, 3.5), not plain and random.random() < 0.5, random), shapes


def spoiled(rgb: Bytes, field_px: float, random: np.random.Generator) -> Bytes:
    """The photo as a worse shot or a careless copy would have it."""
    light, unit = rgb.astype(np.float32), field_px / 1000
    if random.random() < 0.7:
        sigmas = unit * (0.4 + 2.2 * random.random() ** 1.5) * random.uniform(0.75, 1.25, 2)
        light = cv2.GaussianBlur(light, (0, 0), sigmaX=sigmas[0], sigmaY=sigmas[1])
    if random.random() < 0.5:  # stray light if positive, a camera's sharpening if negative
        share, box = random.uniform(-0.3, 0.45), (2 * round(unit * random.uniform(2, 10)) + 1,) * 2
        light = cv2.addWeighted(light, 1 - share, cv2.blur(cv2.blur(light, box), box), share, 0)
    usual, gain = np.quantile(rgb[::8, ::8, 1], 0.8) + 1, np.exp(random.uniform(np.log(0.5), np.log(1.9)))
    toned: Floats = (np.maximum(light, 1e-3) / np.float32(usual)) ** np.float32(np.exp(random.normal(0, 0.2)))
    return _recorded(toned * np.float32(min(usual * gain, 220)), random.uniform(0, 2), random.random() < 0.5, random)


def _darkness(distance: Floats, width: Floats, power: float, random: np.random.Generator) -> Floats:
    """A flat bar for an infinite power; otherwise a cylinder, or a bell whose sides are the steeper for the power."""
    if np.isinf(power):
        darkness = np.clip(width / 2 + 0.5 - distance, 0, 1)
    elif power > 4.5:
        darkness = np.sqrt(np.clip(1 - 3 * (distance / width) ** 2, 0, 1))
    else:
        darkness = 0.5 ** ((2 * distance / width) ** max(power, 2))
    reflex = max(random.uniform(-0.4, 0.6), 0) * np.exp(-0.5 * (distance / (random.uniform(0.08, 0.17) * width)) ** 2)
    result: Floats = darkness * (1 - reflex)
    return result


def _background(texture: Bytes, size: tuple[int, ...], random: np.random.Generator) -> Floats:
    """Around 1: a piece from the middle of a real photo, with its vessels weakened."""
    center = np.array(texture.shape[1::-1]) / 2 + random.uniform(-0.15, 0.15, 2) * min(texture.shape[:2])
    side = min(texture.shape[:2]) // 2
    piece = cv2.getRectSubPix(texture, (side, side), center.tolist()).astype(np.float32) + 10
    piece = np.pad(piece, [(0, max(length - side, 0)) for length in (*size, 0)], "reflect")[: size[0], : size[1]]
    smooth = cv2.blur(piece, (31, 31))
    result: Floats = (np.maximum(piece, 0.95 * smooth) / piece.mean((0, 1))) ** random.uniform(0.2, 1)
    return result


def _wobble(random: np.random.Generator, sigma_px: float) -> Floats:
    values = gaussian_filter1d(random.normal(size=_LENGTH_PX), sigma_px)
    result: Floats = (values - values.mean()) / values.std()
    return result


def _recorded(light: Floats, noise: float, as_jpeg: bool, random: np.random.Generator) -> Bytes:
    """Now and then in gray, as a red-free photo is."""
    cv2.setRNGSeed(int(random.integers(2**31)))
    grain = cv2.randn(np.empty_like(light), np.zeros(3), np.full(3, noise))
    rgb = np.rint(light + grain).clip(0, 255).astype(np.uint8)
    if random.random() < _GRAY_SHARE:
        rgb = np.dstack([rgb[..., 1]] * 3)
    if not as_jpeg:
        return rgb
    saved = cv2.imencode(".jpg", rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(45, 95))])[1]
    return np.asarray(cv2.imdecode(saved, cv2.IMREAD_COLOR_RGB))
