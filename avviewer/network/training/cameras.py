"""Photos as other cameras would take them, of other eyes. Pictures are (count, 3, side, side), from 0 to 255.

The ranges were set by eye, to span the clinic photos of the public data.
"""

from functools import cache

import numpy as np
import torch
from scipy.fft import dct
from torch import Tensor
from torch.nn import functional

from avviewer.network.training.chance import Chance

_BLOCK = 8  # pixels across a JPEG block


def as_another_photo(rgb: Tensor, inside: Tensor, chance: Chance) -> Tensor:
    rgb = _through_optics(_with_lesions(rgb, chance), inside, chance)
    return _as_jpeg(_on_sensor(rgb, inside, chance), chance)


def as_infrared(rgb: Tensor, inside: Tensor, from_disc: Tensor, chance: Chance) -> Tensor:
    """As a scanning laser shows the eye: gray and speckled, with a dark disc around a cup that may gleam.

    `from_disc` is each pixel's distance from the disc's center, in its radii.
    """
    side = rgb.shape[3]
    relative = rgb / mean_inside(rgb, inside).clamp(min=1)
    gray = relative[:, 1:2].lerp(relative[:, :1], chance.uniform(0, 0.6))
    from_disc = from_disc * (1 + 0.025 * chance.waves(side // 32, side))
    disc = ((1 - from_disc) / chance.uniform(0.02, 0.1)).sigmoid()
    ragged = from_disc + 0.1 * chance.waves(side // 16, side)
    cup = ((chance.uniform(0.1, 0.6) - ragged) / chance.uniform(0.03, 0.15)).sigmoid() * chance.uniform(0.4, 1.3, 0.55)
    # The disc's own brightness goes first.
    glow = (mean_inside(gray, inside * disc) / mean_inside(gray, inside * (1 - disc)).clamp(min=0.1)).clamp(1, 3)
    shade = disc * (cup - chance.uniform(0.25, 1.1) - glow.log())
    mottle = chance.waves(side // 12, side) * chance.uniform(0, 0.04) + chance.waves(4, side) * chance.uniform(0, 0.2)
    speckle = blurred(chance.noise(side), chance.uniform(0.3, 0.9), 2) * chance.uniform(0.01, 0.09)
    gray = gray ** chance.uniform(0.9, 1.8) * (shade + mottle + speckle).exp()
    return (gray * chance.uniform(70, 150)).clamp(0, 255).expand_as(rgb)


def with_hemorrhages(rgb: Tensor, vessel: Tensor, chance: Chance) -> Tensor:
    """Blots that lean on a vessel, and could pass for a wide stretch of vein."""
    side = rgb.shape[3]
    beside = (3 * blurred(vessel, chance.uniform(3, 5), 10)).clamp(max=1)
    spots = chance.waves(side // 8, side) * 0.35 + chance.waves(side // 26, side) * 0.9 + beside
    blood = ((spots - chance.uniform(2.3, 2.9)) * 4).clamp(0, 1) * chance.uniform(0.15, 0.45, 0.15)
    return rgb * (blood * (1 - 0.7 * vessel) * _lesion_colors(rgb.device)[0]).exp()


def blurred(picture: Tensor, sigma_px: Tensor, reach_px: int) -> Tensor:
    """A Gaussian blur with one sigma for each picture."""
    count, channels, height, width = picture.shape
    ticks = torch.arange(-reach_px, reach_px + 1, device=picture.device)
    kernel = (-0.5 * (ticks / sigma_px.clamp(min=0.05)) ** 2).softmax(3).repeat_interleave(channels, 0)
    planes = functional.pad(picture.reshape(1, -1, height, width), (reach_px,) * 4, "replicate")
    for each in (kernel, kernel.transpose(2, 3)):
        planes = functional.conv2d(planes, each, groups=count * channels)
    return planes.view(picture.shape)


def mean_inside(picture: Tensor, inside: Tensor) -> Tensor:
    return (picture * inside).sum((2, 3), keepdim=True) / inside.sum((2, 3), keepdim=True).clamp(min=1)


@cache
def _lesion_colors(device: torch.device) -> Tensor:
    """What blood, fat and the choroid add to the logarithms of red, green and blue."""
    return torch.tensor([[-0.4, -1, -0.7], [0.5, 1, 0.4], [1, 0.7, 0.3]], device=device)[..., None, None]


def _with_lesions(rgb: Tensor, chance: Chance) -> Tensor:
    """Hemorrhages, exudates, the bands of a tessellated fundus, and a glare spot that could pass for a disc."""
    side = rgb.shape[3]
    spots = chance.waves(side // 7, side) * 0.45 + chance.waves(side // 24, side) * 0.8 + chance.waves(4, side) * 0.3
    blood = ((spots - chance.uniform(1.6, 2.4)) * 3).clamp(0, 1) * chance.uniform(0.15, 0.5, 0.2)
    fat = ((-spots - chance.uniform(1.5, 2.4)) * 4).clamp(0, 1) * chance.uniform(0.15, 0.7, 0.2)
    bands = (-8 * chance.waves(side // 22, side) ** 2).exp() * (chance.waves(3, side) + 0.5).clamp(0, 1)
    bands = bands * chance.uniform(-0.08, 0.2, 0.2)
    glare = ((chance.uniform(0.02, 0.1) - chance.distance(side, 0.4)) / chance.uniform(0.004, 0.04)).sigmoid()
    colors = _lesion_colors(rgb.device)
    rgb = rgb * (blood * colors[0] + fat * colors[1] + bands * colors[2]).exp()
    return rgb + glare * chance.uniform(20, 110, 0.12) * chance.normal(0.25, channels=3).exp()


def _through_optics(rgb: Tensor, inside: Tensor, chance: Chance) -> Tensor:
    """Defocus that varies over the field, haze and uneven lighting."""
    side = rgb.shape[3]
    soft = blurred(rgb, chance.uniform(0.5, 2.1, 0.4), 6)
    rgb = rgb.lerp(soft, (chance.waves(3, side) * 0.4 + 0.8).clamp(0, 1))
    veil = mean_inside(rgb, inside)
    veil = veil.lerp(veil.mean(1, keepdim=True), chance.uniform(0, 0.9))
    rgb = rgb.lerp(veil, (chance.uniform(0.1, 0.6, 0.35) * (1 + 0.4 * chance.waves(3, side))).clamp(0, 0.8))
    return (
        rgb * (chance.waves(3, side) * chance.uniform(0, 0.27) + chance.waves(7, side) * chance.uniform(0, 0.07)).exp()
    )


def _on_sensor(rgb: Tensor, inside: Tensor, chance: Chance) -> Tensor:
    """Color filters, exposure, gamma, noise and sharpening. A few photos are red-free."""
    level = mean_inside(rgb, inside).clamp(min=1)
    relative = (rgb / level).clamp(min=1e-3)
    relative = relative.lerp(relative.mean(1, keepdim=True), chance.uniform(-0.25, 0.35, 0.5)).clamp(min=1e-3)
    relative = relative ** (chance.normal(0.2) + chance.normal(0.1, channels=3)).exp()
    exposure = chance.normal(0.2) + chance.normal(0.15, channels=3) - chance.uniform(0, 1.1, 0.15)
    rgb = relative * level * exposure.exp()
    rgb = rgb.lerp(rgb[:, 1:2], chance.happens(0.04))
    noise = chance.noise(rgb.shape[3], channels=3)
    rgb = rgb + noise.lerp(noise[:, :1], chance.uniform(0, 1)) * chance.uniform(0.3, 3, 0.35)
    sharpening = (rgb - blurred(rgb, chance.uniform(0.8, 2), 4)) * chance.uniform(0.2, 1.3, 0.2)
    return (rgb + sharpening).clamp(0, 255)


@cache
def _jpeg_tables(device: torch.device) -> tuple[Tensor, ...]:
    """From a block's pixels to its cosine coefficients, the way back, and each coefficient's step."""
    to_luma_chroma = np.array([[0.299, 0.587, 0.114], [-0.169, -0.331, 0.5], [0.5, -0.419, -0.081]])
    cosines = dct(np.eye(_BLOCK), axis=0, norm="ortho")
    forward = np.kron(to_luma_chroma, np.kron(cosines, cosines))
    fineness = np.add.outer(range(_BLOCK), range(_BLOCK)).ravel()
    steps = np.concatenate([11 + 7 * fineness, *[17 + 20 * fineness] * 2])[:, None]
    return tuple(torch.tensor(each, device=device).float() for each in (forward, np.linalg.inv(forward), steps))


def _as_jpeg(rgb: Tensor, chance: Chance) -> Tensor:
    """Round each block's cosine coefficients: the finer ones, and those of color, more coarsely."""
    count, _, side, _ = rgb.shape
    forward, back, table = _jpeg_tables(rgb.device)
    steps = table * (chance.uniform(0.05, 0.5, 0.25)[:, 0] + 1e-3)
    blocks = back @ ((forward @ functional.pixel_unshuffle(rgb, _BLOCK).flatten(2) / steps).round() * steps)
    return (
        functional.pixel_shuffle(blocks.view(count, -1, side // _BLOCK, side // _BLOCK), _BLOCK).round().clamp(0, 255)
    )
