"""The first three stages of ResNet-18 (He et al. 2016), and heads for the landmarks."""

from collections.abc import Mapping
from typing import NamedTuple

import torch
from torch import Tensor, nn

from avviewer.network.training.cameras import mean_inside
from avviewer.network.training.model import Residual, convolution, doubled
from avviewer.vessels.arrays import Floats
from avviewer.vessels.picture_kind import PictureKind

_WIDTHS = (64, 128, 256)


class OverviewLogits(NamedTuple):
    landmarks: Tensor  # (pictures, 2, cells + 1): logits for the disc and the fovea; the last is "not in view"
    temporal: Tensor  # (pictures, 2): x and y from the disc toward the fovea, of length one when sure
    kind: Tensor  # (pictures, PictureKind): logits


def _normalized(inputs: int, outputs: int, size: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False), nn.BatchNorm2d(outputs))


class _Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv1, self.conv2 = _normalized(inputs, outputs, 3, outputs // inputs), _normalized(outputs, outputs, 3)
        self.downsample = nn.Identity() if inputs == outputs else _normalized(inputs, outputs, 1, 2)

    def forward(self, features: Tensor) -> Tensor:
        return (self.downsample(features) + self.conv2(self.conv1(features).relu())).relu()


class _Backbone(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.pool = _normalized(3, 64, 7, 2), nn.MaxPool2d(3, 2, 1)
        self.layer1, self.layer2, self.layer3 = (
            nn.Sequential(_Block(max(width // 2, 64), width), _Block(width, width)) for width in _WIDTHS
        )

    def forward(self, picture: Tensor) -> tuple[Tensor, Tensor]:
        eighth = self.layer2(self.layer1(self.pool(self.conv1(picture).relu())))
        return eighth, self.layer3(eighth)

    def load_pretrained(self, resnet: Mapping[str, Floats]) -> None:
        """`resnet` has the usual names, in which a convolution and its normalization are conv1 and bn1."""

        def usual(name: str) -> str:
            for number in "12":
                name = name.replace(f"conv{number}.0", f"conv{number}").replace(f"conv{number}.1", f"bn{number}")
            return name

        self.load_state_dict({name: torch.tensor(resnet[usual(name)]) for name in self.state_dict()})


class OverviewNet(nn.Module):
    """Takes the layers of a `Square`, from 0 to 255."""

    def __init__(self) -> None:
        super().__init__()
        self.backbone = _Backbone()
        self.sixteenth, self.eighth = convolution(_WIDTHS[2], 64, 1), convolution(_WIDTHS[1], 64, 1)
        self.context = nn.Sequential(convolution(64, 64, 2, 2), Residual(64, 2), Residual(64, 2))
        self.up = nn.ModuleList([Residual(64, 1), Residual(64, 1)])
        self.cell_head = nn.Conv2d(64, 2, 1)
        self.whole_head = nn.Linear(2 * 64, 2 + 2)
        self.kind_head = nn.Linear(_WIDTHS[2], len(PictureKind))

    def forward(self, layers: Tensor) -> OverviewLogits:
        rgb, inside = layers[:, :3], (layers[:, 3:] > 250).float()
        # Dividing by the brightness lets a nearly black photo look like any other.
        relative = rgb / (mean_inside(rgb, inside).mean(1, keepdim=True) + 2)
        eighth, sixteenth = self.backbone(2 * (relative.clamp(max=3) - 1) * inside)
        middle = self.sixteenth(sixteenth)
        context = self.context(middle)
        cells = self.up[1](self.eighth(eighth) + doubled(self.up[0](middle + doubled(context))))
        absent, temporal = self.whole_head(torch.cat([context.mean((2, 3)), context.amax((2, 3))], 1)).split(2, 1)
        landmarks = torch.cat([self.cell_head(cells).flatten(2), absent[..., None] + 5], 2)
        return OverviewLogits(landmarks.float(), temporal.float(), self.kind_head(sixteenth.mean((2, 3))).float())
