"""Batches of random crops and their targets, made on the device that trains."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from avviewer.network.training.cameras import as_another_photo, as_infrared, blurred, mean_inside, with_hemorrhages
from avviewer.network.training.chance import Chance
from avviewer.network.training.examples import Example, Layer
from avviewer.network.training.model import memory_format
from avviewer.photo.contrast import BLOCK_PX, LIGHTING_SIGMA_PX, LOG_OFFSET
from avviewer.vessels.arrays import Floats

_BEND_PX = 7  # how far a crop's smooth distortion moves a pixel, typically
_INFRARED_SHARE = 0.12  # of the color crops that get another camera
_ROUGH_EDGE = 0.2  # of its radius: how far off a model's disc may be
_FACTS = (6, 2, 1, 1, 3, 1, 1, 1)  # how many numbers make each part of a view and of `_facts`


class Batch(NamedTuple):
    """Pictures are (crops, channels, height, width)."""

    picture: Tensor
    vessel: Tensor  # at twice the resolution
    known: Tensor  # likewise
    centerline: Tensor
    classes: Tensor  # artery only, vein only, crossing; all zero where the class is not known
    disc: Tensor  # at an eighth
    disc_weight: Tensor
    style: Tensor  # (crops,)


class Cropper:
    def __init__(self, examples: Sequence[Example], device: torch.device) -> None:
        self.examples, self.device = examples, device
        self.layers = [torch.from_numpy(example.layers).to(device) for example in examples]

    def batch(self, chosen: Sequence[int], side: int, random: Generator, foreign_share: float) -> Batch:
        """Only `foreign_share` of the crops get another camera's colors and faults."""
        chance = Chance(random, len(chosen), self.device)
        examples = [self.examples[index] for index in chosen]
        views = [_random_view(example, side, random) for example in examples]
        # All that differs between the crops goes to the device at once.
        facts = chance.tensor(
            [[*view.ravel(), *_facts(example)] for view, example in zip(views, examples, strict=True)]
        )
        matrix, center, diameter, rough, contrast, level, style, colored = facts[..., None, None].split(_FACTS, 1)
        places = _places(matrix.unflatten(1, (2, 3)), side, chance)
        layers = torch.cat(
            [_sampled(self.layers[index], *rest) for index, *rest in zip(chosen, places, views, strict=True)]
        )
        halved = functional.avg_pool2d(layers, 2)
        foreign = chance.happens(foreign_share)
        rim = (chance.distance(side, 0.35) < chance.uniform(0.5, 0.8)) | (chance.happens(0.15) * foreign == 0)
        inside = -functional.max_pool2d(-((halved[:, Layer.INSIDE, None] > 0.98) & rim).float(), 3, 1, 1)
        offsets = functional.avg_pool2d(places, 2) - center
        distance = torch.hypot(offsets[:, :1], offsets[:, 1:])
        from_disc = 2 * distance / diameter.clamp(min=1e-3)
        rgb = own = halved[:, : Layer.INSIDE] * 255
        if foreign.is_cuda or foreign.any():
            other = as_another_photo(with_hemorrhages(own, halved[:, Layer.VESSEL, None], chance), inside, chance)
            other = other.lerp(other.mean(1, keepdim=True), 1 - colored)
            infrared = colored * chance.happens(_INFRARED_SHARE)
            if infrared.is_cuda or infrared.any():
                other = other.lerp(as_infrared(own, inside, from_disc, chance), infrared)
            rgb = own.lerp(other, foreign)
        fine_inside = functional.interpolate(inside, scale_factor=2.0)
        cell = 8 * torch.hypot(matrix[:, :1], matrix[:, 1:2])  # of the disc's target, in the frame's pixels
        at_edge = (functional.avg_pool2d(from_disc, 8) - 1).abs() < _ROUGH_EDGE
        return Batch(
            picture=_network_input(rgb, own, inside, contrast, level, foreign, chance),
            vessel=layers[:, Layer.VESSEL, None] * fine_inside,
            known=layers[:, Layer.KNOWN, None] * fine_inside,
            centerline=halved[:, Layer.CENTERLINE, None] * inside,
            classes=halved[:, Layer.ARTERY_ONLY :] * inside,
            disc=((diameter / 2 - functional.avg_pool2d(distance, 8)) / cell + 0.5).clamp(0, 1),
            disc_weight=inside[..., 4::8, 4::8] * (diameter > 0) * (1 - rough * at_edge),
            style=style.flatten().long(),
        )


def _facts(example: Example) -> list[float]:
    circle, levels = np.zeros(3) if example.disc is None else example.disc, example.levels
    colored = np.ptp(levels.contrast) > 0
    return [*circle, example.rough_disc, *levels.contrast, levels.brightness, example.sampling.style, colored]


def _random_view(example: Example, side: int, random: Generator) -> Floats:
    """The affine map from a crop's pixels, counted from its middle, to the frame's."""
    zoom = np.exp(random.uniform(*np.log(example.sampling.zooms)))
    angle, stretch = random.uniform(0, 2 * np.pi), np.exp(random.normal(0, 0.05))
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear = np.diag([stretch * random.choice([-1, 1]), 1 / stretch]) @ turn / zoom
    return np.column_stack([linear, _random_center(example, side / zoom, random)])


def _places(matrix: Tensor, side: int, chance: Chance) -> Tensor:
    """The x and y in its frame of each crop's pixels, at twice the resolution."""
    ticks = (torch.arange(2 * side, device=chance.device) + 0.5 - side) / 2
    bend = chance.waves(side // 128 + 2, 2 * side, channels=2) * chance.uniform(0, _BEND_PX, 0.6)
    return matrix[:, :, 0] * ticks + (matrix[:, :, 1] * ticks[:, None] + matrix[:, :, 2]) + bend


def _random_center(example: Example, reach: float, random: Generator) -> Floats:
    if example.spots is not None and random.random() < 0.5:
        return random.choice(example.spots) + random.normal(0, reach / 6, 2)
    if example.disc is not None and random.random() < 0.2:
        return example.disc[:2] + random.normal(0, reach / 6, 2)
    size = np.array(example.layers.shape[:0:-1]) / 2
    margin = np.minimum(0.4 * reach, 0.45 * size)
    return random.uniform(margin, size - margin)


def _sampled(layers: Tensor, places: Tensor, view: Floats) -> Tensor:
    """Only the part in view is converted. Its bounds come from `view`, since a GPU would have to wait for `places`."""
    reach = np.abs(view[:, :2]).sum(1) * places.shape[1] / 4 + 5 * _BEND_PX
    last = np.array(layers.shape[:0:-1]) - 1
    (left, top), (right, bottom) = np.clip(2 * (view[:, 2] + [-reach, reach]), 0, last).astype(int).tolist()
    layers = layers[:, top : bottom + 1, left : right + 1]
    height, width = layers.shape[1:]
    grid = torch.stack([(2 * places[0] + 1 - left) * (2 / width) - 1, (2 * places[1] + 1 - top) * (2 / height) - 1], -1)
    return functional.grid_sample(layers[None].float(), grid[None], align_corners=False).div_(255)


def _split_lighting(rgb: Tensor, inside: Tensor) -> tuple[Tensor, Tensor]:
    """The detail and the background's brightness, as `photo.contrast.split_lighting` has them."""
    log = (rgb + LOG_OFFSET).log()
    coarse = functional.avg_pool2d(torch.cat([log * inside, inside], 1), BLOCK_PX)
    coarse = blurred(coarse, torch.full_like(coarse[:, :1, :1, :1], LIGHTING_SIGMA_PX / BLOCK_PX), 10)
    background = functional.interpolate(coarse[:, :3] / coarse[:, 3:].clamp(min=1e-4), rgb.shape[2:], mode="bilinear")
    return (log - background) * inside, background[:, :2].mean(1, keepdim=True)


def _network_input(
    rgb: Tensor, own: Tensor, inside: Tensor, contrast: Tensor, level: Tensor, foreign: Tensor, chance: Chance
) -> Tensor:
    """What `network_input` would give of the whole photo, had it been changed as `rgb` was from `own`."""
    (detail, brightness), (own_detail, own_brightness) = _split_lighting(rgb, inside), _split_lighting(own, inside)
    gain = (mean_inside(detail.abs(), inside) + 1e-4) / (mean_inside(own_detail.abs(), inside) + 1e-4)
    contrast = contrast * gain
    contrast = contrast.maximum(0.25 * contrast[:, 1:2]).clamp(min=0.004)
    tinted = (rgb[:, :1] != rgb[:, 1:2]).flatten(1).any(1).view(-1, 1, 1, 1)
    contrast = torch.where(tinted, contrast * (chance.normal(0.12, channels=3) * foreign).exp(), contrast[:, 1:2])
    contrast = contrast * (chance.normal(0.12) * foreign).exp()
    level = level + mean_inside(brightness - own_brightness, inside)
    picture = torch.cat([(detail * (0.5 / contrast)).clamp(-6, 6), 2 * (brightness - level) * inside], 1)
    return picture.contiguous(memory_format=memory_format(picture.device))
