"""Pictures for the overview network, and random views of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from avviewer.network.overview_input import CELL_PX, SIDE_PX, Square
from avviewer.network.training.cameras import as_another_photo, blurred, mean_inside
from avviewer.network.training.chance import Chance
from avviewer.vessels.arrays import Floats
from avviewer.vessels.picture_kind import PictureKind

STORED_PX = 448  # enough to magnify a view


@dataclass(eq=False)
class OverviewExample:
    """Positions and lengths are those of its square. NaN stands for what is not known."""

    square: Square
    kind: PictureKind
    share: float
    disc: Floats  # x, y and diameter
    fovea: Floats
    temporal: Floats  # of length one, from the disc toward the fovea


class Views(NamedTuple):
    layers: Tensor
    landmarks: Tensor  # probabilities, shaped as the network's logits; all zero where not known
    temporal: Tensor  # zero where not known
    kind: Tensor


def random_views(examples: Sequence[OverviewExample], layers: Tensor, random: Generator) -> Views:
    """`layers` holds the squares of `examples`."""
    chance = Chance(random, len(examples), layers.device)
    linear, center, at_disc = map(np.array, zip(*(_random_view(example, random) for example in examples), strict=True))
    shape = [len(examples), 4, 2 * SIDE_PX, 2 * SIDE_PX]
    grid = functional.affine_grid(chance.tensor(np.dstack([linear, center])), shape, align_corners=False)
    viewed = functional.avg_pool2d(functional.grid_sample(layers.float(), grid, align_corners=False), 2)
    inside = _random_outline(viewed[:, 3:] > 250, chance.tensor(at_disc).view(-1, 1, 1, 1) > 0, chance).float()

    kinds = np.array([example.kind for example in examples])
    dyed = (kinds == PictureKind.FUNDUS) & (random.random(len(kinds)) < 0.05)
    rgb = viewed[:, :3].lerp(as_another_photo(viewed[:, :3], inside, chance), chance.happens(0.75))
    rgb = rgb.lerp(rgb[:, 1:2], chance.happens(0.05))
    rgb = rgb.lerp(_as_angiogram(viewed[:, 1:2], inside, chance), chance.tensor(dyed).view(-1, 1, 1, 1))

    back = np.linalg.inv(linear)
    points = np.array([[example.disc[:2], example.fovea] for example in examples])
    positions = chance.tensor((points - center[:, None]) @ back.transpose(0, 2, 1))
    temporal = np.einsum("nij,nj->ni", back, [example.temporal for example in examples])
    return Views(
        torch.cat([rgb, inside * 255], 1),
        _landmark_targets(positions, inside),
        chance.tensor(np.nan_to_num(temporal / np.linalg.norm(temporal, axis=1, keepdims=True))),
        chance.tensor(np.where(dyed, PictureKind.ANGIOGRAM, kinds)).long(),
    )


def _random_view(example: OverviewExample, random: Generator) -> tuple[Floats, Floats, bool]:
    """The linear map and the center of the view in the square, and whether it is centered on the disc."""
    at_disc = bool(np.isfinite(example.disc).all() and random.random() < 0.25)
    if at_disc:
        reach = min(example.disc[2] * random.uniform(1.8, 3.2), 1)
        center = example.disc[:2] + random.normal(0, 0.06 * reach, 2)
    else:
        least = 0.75 if example.kind is PictureKind.WIDEFIELD else 0.55
        reach = random.uniform(least, 1) if random.random() < 0.55 else 1
        center = random.uniform(-1, 1, 2) * (1.03 - reach)
    angle = random.normal(0, 0.17) if random.random() < 0.85 else random.uniform(0, 2 * np.pi)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    return reach * turn @ np.diag(random.choice([-1, 1], 2) * np.exp(random.normal(0, 0.03, 2))), center, at_disc


def _random_outline(lit: Tensor, at_disc: Tensor, chance: Chance) -> Tensor:
    """Round, cut off or square, whatever the kind of picture, so that the outline tells nothing."""
    ticks = torch.linspace(-1, 1, SIDE_PX, device=lit.device)
    round_ = torch.hypot(ticks, ticks[:, None]) < 1 + chance.uniform(0, 0.6, 0.3)
    cut = ticks[:, None].abs() < 1.01 - chance.uniform(0.05, 0.35, 0.25)
    # Around a disc, the photo ends sooner on the nasal side, which would give the side away.
    return lit & round_ & cut & (lit.flip(2, 3) | ~at_disc)


def _as_angiogram(green: Tensor, inside: Tensor, chance: Chance) -> Tensor:
    """Bright vessels on a gray background, as the usual 30° to 60° angiogram has them."""
    around = blurred(green * inside, chance.uniform(4, 5), 10) / blurred(inside, chance.uniform(4, 5), 10).clamp(
        min=0.1
    )
    darker = (around - green) / (around + 5)
    vessels = (darker / (mean_inside(darker.abs(), inside) + 1e-4)).clamp(-0.5, 6)
    background = around / mean_inside(around, inside).clamp(min=1) * chance.uniform(30, 110)
    return (background * (1 + vessels * chance.uniform(0.15, 0.4))).clamp(0, 255)


def _landmark_targets(positions: Tensor, inside: Tensor) -> Tensor:
    known = positions[..., :1].isfinite()
    positions, cells = positions.nan_to_num(), SIDE_PX // CELL_PX
    in_view = functional.grid_sample(inside, positions[:, :, None], align_corners=False)[:, 0]
    ticks = (torch.arange(cells, device=inside.device) + 0.5) * 2 / cells - 1
    x, y = positions[..., None, None].unbind(2)
    bumps = (-(((ticks - x) ** 2 + (ticks[:, None] - y) ** 2) * (cells / 2) ** 2)).flatten(2).softmax(2)
    return torch.cat([bumps * in_view, 1 - in_view], 2) * known
