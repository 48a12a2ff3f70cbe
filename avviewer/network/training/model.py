"""A small residual U-Net, shaped for CPUs: no layer works at the input's full resolution."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval

from avviewer.network.weights import Weights

_WIDTHS = (24, 48, 64, 96, 128)  # at 1/2, 1/4, … 1/32 of the input


def _convolution(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    # Even kernels with stride 2 keep the grid centered, so that a mirrored photo mirrors the result.
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, (size - stride) // 2, bias=False),
        nn.BatchNorm2d(outputs, momentum=0.03),
        nn.ReLU(inplace=True),
    )


class _Residual(nn.Module):
    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        self.body = nn.Sequential(*(_convolution(width, width) for _ in range(depth)))

    def forward(self, features: Tensor) -> Tensor:
        result: Tensor = features + self.body(features)
        return result


class VesselNet(nn.Module):
    """Maps `network_input` to four logits.

    vessel at twice the input's resolution; artery against vein, and crossing, at the input's;
    the optic disc at an eighth.
    """

    def __init__(self) -> None:
        super().__init__()
        steps = list(pairwise(_WIDTHS))
        self.stem = nn.Sequential(_convolution(4, _WIDTHS[0], 6, 2), _Residual(_WIDTHS[0], 1))
        self.down = nn.ModuleList(
            nn.Sequential(_convolution(fine, coarse, 2, 2), _Residual(coarse, 2)) for fine, coarse in steps
        )
        self.narrow = nn.ModuleList(_convolution(coarse, fine, 1) for fine, coarse in steps[::-1])
        self.up = nn.ModuleList(_Residual(fine, 2) for fine, _ in steps[::-1])
        self.head = nn.Conv2d(_WIDTHS[0], 16 + 4 + 4, 3, padding=1)
        self.disc_head = nn.Conv2d(_WIDTHS[2], 1, 1)
        for head in (self.head, self.disc_head):
            nn.init.normal_(head.weight, std=0.01)

    def forward(self, picture: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        skips = [self.stem(picture)]
        for down in self.down:
            skips.append(down(skips[-1]))
        decoded = [skips.pop()]
        for narrow, up in zip(self.narrow, self.up, strict=True):
            context = functional.interpolate(narrow(decoded[-1]), scale_factor=2.0, mode="nearest")
            decoded.append(up(skips.pop() + context))
        vessel, artery, crossing = self.head(decoded[-1]).contiguous().split([16, 4, 4], 1)
        return (
            functional.pixel_shuffle(vessel, 4) - 2,
            functional.pixel_shuffle(artery, 2),
            functional.pixel_shuffle(crossing, 2) - 3,
            self.disc_head(decoded[2]) - 3,
        )


def folded(network: VesselNet) -> VesselNet:
    """Merge each normalization into its convolution, in place. Weights are stored and adapted in this form."""
    for module in network.eval().modules():
        if isinstance(module, nn.Sequential) and isinstance(module[0], nn.Conv2d):
            module[0], module[1] = fuse_conv_bn_eval(module[0], module[1]), nn.Identity()
    return network


def weights_of(network: VesselNet) -> Weights:
    return {name: value.detach().cpu().contiguous().numpy().copy() for name, value in network.state_dict().items()}


def network_from(weights: Weights) -> VesselNet:
    network = folded(VesselNet())
    network.load_state_dict({name: torch.from_numpy(value.copy()) for name, value in weights.items()})
    return network
