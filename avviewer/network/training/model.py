"""Two residual U-Nets in a row, shaped for CPUs: no layer works at the input's full resolution.

The second sees the first one's answer at every scale, which carries a label far along its vessel.
"""

from itertools import pairwise
from typing import NamedTuple, TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval

from avviewer.network.weights import Weights

FINE_WIDTH = 32  # channels at 1/2 of the input
WIDTHS = (48, 80, 112, 160)  # at 1/4 to 1/32

Network = TypeVar("Network", bound=nn.Module)


class Logits(NamedTuple):
    vessel: Tensor  # at twice the input's resolution
    artery: Tensor  # against vein, at the input's
    crossing: Tensor  # that a vessel pixel belongs to both, at the input's
    disc: Tensor  # at an eighth


def convolution(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    # Even kernels with stride 2 keep the grid centered, so that a mirrored photo mirrors the result.
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, (size - stride) // 2, bias=False),
        nn.BatchNorm2d(outputs, momentum=0.03),
        nn.ReLU(inplace=True),
    )


def doubled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2.0, mode="nearest")


class Residual(nn.Module):
    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        self.body = nn.Sequential(*(convolution(width, width) for _ in range(depth)))

    def forward(self, features: Tensor) -> Tensor:
        return features + self.body(features)


class _UNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        steps = list(pairwise(WIDTHS))
        self.down = nn.ModuleList(convolution(fine, coarse, 2, 2) for fine, coarse in steps)
        self.encode = nn.ModuleList(Residual(coarse, 2) for _, coarse in steps)
        self.narrow = nn.ModuleList(convolution(coarse, fine, 1) for fine, coarse in steps[::-1])
        self.decode = nn.ModuleList(Residual(fine, 2) for fine, _ in steps[::-1])

    def forward(self, earlier: list[Tensor]) -> list[Tensor]:
        """Features at each of WIDTHS, the finest first. `earlier` may have the finest alone."""
        skips = earlier[:1]
        for level, (down, encode) in enumerate(zip(self.down, self.encode, strict=True), 1):
            features = down(skips[-1])
            skips.append(encode(features + earlier[level] if level < len(earlier) else features))
        decoded = [skips.pop()]
        for narrow, decode in zip(self.narrow, self.decode, strict=True):
            decoded.insert(0, decode(skips.pop() + doubled(narrow(decoded[0]))))
        return decoded


class VesselNet(nn.Module):
    """Maps `network_input` to `Logits`."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(convolution(4, FINE_WIDTH, 6, 2), Residual(FINE_WIDTH, 1))
        self.down = nn.Sequential(convolution(FINE_WIDTH, WIDTHS[0], 2, 2), Residual(WIDTHS[0], 2))
        self.first, self.second = _UNet(), _UNet()
        self.narrow = convolution(WIDTHS[0], FINE_WIDTH, 1)
        self.up = Residual(FINE_WIDTH, 2)
        self.head = nn.Conv2d(FINE_WIDTH, 16 + 4 + 4, 3, padding=1)
        self.disc_head = nn.Conv2d(WIDTHS[1], 1, 3, padding=1)
        for head in (self.head, self.disc_head):
            nn.init.normal_(head.weight, std=0.005)

    def forward(self, picture: Tensor) -> Logits:
        return self.with_features(picture)[0]

    def with_features(self, picture: Tensor) -> tuple[Logits, Tensor, Tensor]:
        """Also the last features, at 1/2, and the first U-Net's, at 1/4."""
        stem = self.stem(picture)
        first = self.first([self.down(stem)])
        second = self.second(first)
        last = self.up(stem + doubled(self.narrow(second[0])))
        vessel, artery, crossing = self.head(last).float().contiguous().split([16, 4, 4], 1)
        logits = Logits(
            functional.pixel_shuffle(vessel, 4) - 2,
            functional.pixel_shuffle(artery, 2),
            functional.pixel_shuffle(crossing, 2) - 3,
            self.disc_head(second[1]).float() - 3,
        )
        return logits, last, first[0]


def folded(network: Network) -> Network:
    """Merge each normalization into its convolution, in place. Weights are stored and adapted in this form."""
    for module in network.eval().modules():
        if isinstance(module, nn.Sequential) and len(module) > 1 and isinstance(module[1], nn.BatchNorm2d):
            module[0], module[1] = fuse_conv_bn_eval(module[0], module[1]), nn.Identity()
    return network


def weights_of(network: nn.Module) -> Weights:
    return {name: value.detach().cpu().contiguous().numpy().copy() for name, value in network.state_dict().items()}


def loaded(network: Network, weights: Weights) -> Network:
    folded(network).load_state_dict({name: torch.from_numpy(value.copy()) for name, value in weights.items()})
    return network


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu")


def memory_format(device: torch.device) -> torch.memory_format:
    """With AVX2 alone, a step takes 0.7 of the time if the channels come first."""
    plain = device.type == "cpu" and torch.backends.cpu.get_cpu_capability() == "AVX2"
    return torch.contiguous_format if plain else torch.channels_last


def mixed_precision(device: torch.device) -> torch.autocast:
    """Most CPUs only emulate bfloat16, and slowly."""
    native = device.type == "cuda" or torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=native)
