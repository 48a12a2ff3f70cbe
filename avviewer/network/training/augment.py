"""Random crops of an example, as other cameras would have taken them."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from avviewer.network.inputs import network_input
from avviewer.network.training.examples import Example
from avviewer.vessels.arrays import Bytes, Floats


class Crop(NamedTuple):
    """Input and targets, each (channels, height, width). A weight of zero means "not known"."""

    picture: Floats
    vessel: Floats
    vessel_weight: Floats
    classes: Floats
    crossing_weight: Floats
    disc: Floats
    disc_weight: Floats


def random_crop(example: Example, side: int, random: Generator, foreign_share: float = 1) -> Crop:
    """Only `foreign_share` of the crops get another camera's colors and faults."""
    zoom = float(np.exp(random.uniform(*np.log(example.zooms))))
    angle = random.uniform(0, 2 * np.pi)
    stretch = np.exp(random.normal(0, 0.05))
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear = zoom * turn @ np.diag([stretch * random.choice([-1, 1]), 1 / stretch])
    center = _random_center(example, side / zoom, random)

    def warp(picture: Bytes, source_zoom: int, target_zoom: int) -> Bytes:
        matrix = linear * target_zoom / source_zoom
        offset = (side * target_zoom - 1) / 2 - matrix @ ((center + 0.5) * source_zoom - 0.5)
        return cv2.warpAffine(picture, np.column_stack([matrix, offset]), (side * target_zoom,) * 2)

    def halve(picture: Bytes) -> Bytes:
        return cv2.resize(picture, (side, side), interpolation=cv2.INTER_AREA)

    inside = warp(example.frame.inside.view(np.uint8) * 255, 1, 1) > 250
    rgb, foreign = halve(warp(example.sharp, 2, 2)), random.random() < foreign_share
    picture = network_input(_degrade(rgb, random) if foreign else rgb, inside, example.levels)[0]
    picture = (_recolor(picture, random) if foreign else picture) * inside[..., None]
    vessel = warp(example.vessel, 2, 2)[None] / np.float32(255)
    classes = warp(example.classes, 2, 1).transpose(2, 0, 1) / np.float32(255)
    disc = np.zeros((1, side // 8, side // 8), np.float32)
    if example.disc is not None:
        cells = np.stack(np.meshgrid(*[np.arange(side // 8) * 8 + 3.5 - (side - 1) / 2] * 2), -1)
        distance = np.linalg.norm(cells @ np.linalg.inv(linear).T + center - example.disc[:2], axis=-1)
        disc[0] = np.clip((example.disc[2] / 2 - distance) * zoom / 8 + 0.5, 0, 1)
    return Crop(
        picture=picture.transpose(2, 0, 1),
        vessel=vessel,
        vessel_weight=np.ones_like(vessel)
        if example.known is None
        else warp(example.known, 2, 2)[None] / np.float32(255),
        classes=classes,
        crossing_weight=classes.sum(0, keepdims=True) * (not example.model_labelled),
        disc=disc,
        disc_weight=(inside[None, 4::8, 4::8] & (example.disc is not None)).astype(np.float32),
    )


def _random_center(example: Example, reach: float, random: Generator) -> Floats:
    if example.spots is not None and random.random() < 0.5:
        return random.choice(example.spots) + random.normal(0, reach / 6, 2)
    if example.disc is not None and random.random() < 0.2:
        return example.disc[:2] + random.normal(0, reach / 4, 2)
    size = np.array(example.frame.inside.shape[::-1])
    margin = np.minimum(0.35 * reach, size / 2)
    return random.uniform(margin, size - margin)


def _degrade(rgb: Bytes, random: Generator) -> Bytes:
    """Defocus or sharpening, overexposure, sensor noise and JPEG loss."""
    if random.random() < 0.25:
        rgb = cv2.GaussianBlur(rgb, (0, 0), random.uniform(0.4, 1.4))
    elif random.random() < 0.2:
        amount = random.uniform(0.3, 1.2)
        rgb = cv2.addWeighted(rgb, 1 + amount, cv2.GaussianBlur(rgb, (0, 0), 1.2), -amount, 0)
    if random.random() < 0.1:
        rgb = rgb.copy()
        rgb[..., 0] = np.minimum(rgb[..., 0], int(np.percentile(rgb[::8, ::8, 0], random.uniform(50, 95))))
    if random.random() < 0.25:
        noise = random.standard_normal(rgb.shape, np.float32) * random.uniform(0.3, 2.5)
        rgb = np.clip(rgb + noise + 0.5, 0, 255).astype(np.uint8)
    if random.random() < 0.15:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(60, 96))]
        decoded = cv2.imdecode(cv2.imencode(".jpg", rgb[..., ::-1], quality)[1], cv2.IMREAD_COLOR_RGB)
        assert decoded is not None
        rgb = decoded
    return rgb


def _recolor(picture: Floats, random: Generator) -> Floats:
    """Pigmentation, the sensor's color filters, haze, uneven lighting and red-free photos."""
    mixing = np.eye(4)
    mixing[:3, :3] += random.normal(0, 0.08, (3, 3))
    mixing *= np.exp(random.normal(0, [0.2, 0.08, 0.3, 0.3]))[:, None]
    kind = random.random()
    if kind < 0.06:
        mixing[:3] = [0, 1, 0, 0]
    elif kind < 0.2:
        mixing[2] = 0
    picture = cv2.transform(picture, mixing)

    def smooth_noise(sigma: float) -> Floats:
        knots = random.normal(0, sigma, (3, 3)).astype(np.float32)
        return cv2.resize(knots, picture.shape[1::-1], interpolation=cv2.INTER_CUBIC)

    picture[..., :3] *= np.exp(smooth_noise(0.13) + random.normal(0, 0.12))[..., None]
    picture[..., 3] += smooth_noise(0.2)
    return picture
