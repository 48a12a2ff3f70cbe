"""Batches of random crops and their targets, made on the device that trains."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from avviewer.network.training.cameras import as_another_photo, blurred, mean_inside
from avviewer.network.training.chance import Chance
from avviewer.network.training.examples import Example, Layer
from avviewer.photo.contrast import BLOCK_PX, LIGHTING_SIGMA_PX, LOG_OFFSET
from avviewer.vessels.arrays import Floats

_BEND_PX = 7  # how far a crop's smooth distortion moves a pixel, typically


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
        places, zooms = _random_places(examples, side, chance)
        layers = torch.cat([_sampled(self.layers[index], at) for index, at in zip(chosen, places, strict=True)])
        halved = functional.avg_pool2d(layers, 2)
        foreign = chance.happens(foreign_share)
        rim = (chance.distance(side, 0.35) < chance.uniform(0.5, 0.8)) | (chance.happens(0.15) * foreign == 0)
        inside = -functional.max_pool2d(-((halved[:, Layer.INSIDE, None] > 0.98) & rim).float(), 3, 1, 1)
        own = halved[:, : Layer.INSIDE] * 255
        rgb = own.lerp(as_another_photo(own, inside, chance), foreign) if foreign.is_cuda or foreign.any() else own
        fine_inside = functional.interpolate(inside, scale_factor=2.0)
        circles = chance.tensor([np.zeros(3) if each.disc is None else each.disc for each in examples])[..., None, None]
        distance = (functional.avg_pool2d(places, 16) - circles[:, :2]).norm(dim=1, keepdim=True)
        return Batch(
            picture=_network_input(rgb, own, inside, examples, foreign, chance),
            vessel=layers[:, Layer.VESSEL, None] * fine_inside,
            known=layers[:, Layer.KNOWN, None] * fine_inside,
            centerline=halved[:, Layer.CENTERLINE, None] * inside,
            classes=halved[:, Layer.ARTERY_ONLY :] * inside,
            disc=((circles[:, 2:] / 2 - distance) * zooms / 8 + 0.5).clamp(0, 1),
            disc_weight=inside[..., 4::8, 4::8] * (circles[:, 2:] > 0),
            style=chance.tensor([example.sampling.style for example in examples]).long(),
        )


def _random_places(examples: Sequence[Example], side: int, chance: Chance) -> tuple[Tensor, Tensor]:
    """The x and y in its frame of each crop's pixels, at twice the resolution, and each crop's magnification."""
    random, matrices, zooms = chance.random, [], []
    for example in examples:
        zooms.append(float(np.exp(random.uniform(*np.log(example.sampling.zooms)))))
        angle, stretch = random.uniform(0, 2 * np.pi), np.exp(random.normal(0, 0.05))
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        linear = np.diag([stretch * random.choice([-1, 1]), 1 / stretch]) @ turn / zooms[-1]
        matrices.append(np.column_stack([linear, _random_center(example, side / zooms[-1], random)]))
    matrix = chance.tensor(matrices)[..., None, None]
    ticks = (torch.arange(2 * side, device=chance.device) + 0.5 - side) / 2
    bend = chance.waves(side // 128 + 2, 2 * side, channels=2) * chance.uniform(0, _BEND_PX, 0.6)
    places = matrix[:, :, 0] * ticks + (matrix[:, :, 1] * ticks[:, None] + matrix[:, :, 2]) + bend
    return places, chance.tensor(zooms).view(-1, 1, 1, 1)


def _random_center(example: Example, reach: float, random: Generator) -> Floats:
    if example.spots is not None and random.random() < 0.5:
        return random.choice(example.spots) + random.normal(0, reach / 6, 2)
    if example.disc is not None and random.random() < 0.2:
        return example.disc[:2] + random.normal(0, reach / 6, 2)
    size = np.array(example.frame.inside.shape[::-1])
    margin = np.minimum(0.4 * reach, 0.45 * size)
    return random.uniform(margin, size - margin)


def _sampled(layers: Tensor, places: Tensor) -> Tensor:
    places = 2 * places + 0.5
    if not layers.is_cuda:
        # Converting only what is needed is much quicker. A GPU would have to wait for the bounds.
        last = np.array(layers.shape[:0:-1]) - 1
        left, top = np.clip(places.amin((1, 2)).numpy(), 0, last).astype(int)
        right, bottom = np.clip(places.amax((1, 2)).numpy() + 1, 0, last).astype(int)
        layers, places = layers[:, top : bottom + 1, left : right + 1], torch.stack([places[0] - left, places[1] - top])
    height, width = layers.shape[1:]
    grid = torch.stack([(places[0] + 0.5) * (2 / width) - 1, (places[1] + 0.5) * (2 / height) - 1], -1)
    return functional.grid_sample(layers[None].float(), grid[None], align_corners=False).div_(255)


def _split_lighting(rgb: Tensor, inside: Tensor) -> tuple[Tensor, Tensor]:
    """The detail and the background's brightness, as `photo.contrast.split_lighting` has them."""
    log = (rgb + LOG_OFFSET).log()
    coarse = functional.avg_pool2d(torch.cat([log * inside, inside], 1), BLOCK_PX)
    coarse = blurred(coarse, torch.full_like(coarse[:, :1, :1, :1], LIGHTING_SIGMA_PX / BLOCK_PX), 10)
    background = functional.interpolate(coarse[:, :3] / coarse[:, 3:].clamp(min=1e-4), rgb.shape[2:], mode="bilinear")
    return (log - background) * inside, background[:, :2].mean(1, keepdim=True)


def _network_input(
    rgb: Tensor, own: Tensor, inside: Tensor, examples: Sequence[Example], foreign: Tensor, chance: Chance
) -> Tensor:
    """What `network_input` would give of the whole photo, had it been changed as `rgb` was from `own`."""
    (detail, brightness), (own_detail, own_brightness) = _split_lighting(rgb, inside), _split_lighting(own, inside)
    gain = (mean_inside(detail.abs(), inside) + 1e-4) / (mean_inside(own_detail.abs(), inside) + 1e-4)
    contrast = chance.tensor([example.levels.contrast for example in examples])[..., None, None] * gain
    contrast = contrast.maximum(0.25 * contrast[:, 1:2]).clamp(min=0.004)
    contrast = contrast * ((chance.normal(0.12) + chance.normal(0.12, channels=3)) * foreign).exp()
    level = chance.tensor([example.levels.brightness for example in examples]).view(-1, 1, 1, 1)
    level = level + mean_inside(brightness - own_brightness, inside)
    picture = torch.cat([(detail * (0.5 / contrast)).clamp(-6, 6), 2 * (brightness - level) * inside], 1)
    return picture.contiguous(memory_format=torch.channels_last)
