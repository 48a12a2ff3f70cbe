"""Random numbers for a batch of pictures: each picture gets its own."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import ArrayLike
from torch import Tensor
from torch.nn import functional


@dataclass(frozen=True)
class Chance:
    """Results are (pictures, channels, 1, 1). A picture keeps its number with probability `share`, or else gets 0."""

    random: Generator
    count: int
    device: torch.device

    def tensor(self, values: ArrayLike) -> Tensor:
        return torch.from_numpy(np.asarray(values, np.float32)).to(self.device, non_blocking=True)

    def uniform(self, low: float, high: float, share: float = 1, channels: int = 1) -> Tensor:
        return self._some(self.random.uniform(low, high, (self.count, channels, 1, 1)), share)

    def normal(self, sigma: float, share: float = 1, channels: int = 1) -> Tensor:
        return self._some(self.random.normal(0, sigma, (self.count, channels, 1, 1)), share)

    def happens(self, share: float) -> Tensor:
        return self.uniform(1, 1, share)

    def waves(self, knots: int, side: int, channels: int = 1) -> Tensor:
        """Smooth noise with a spread of about one, `knots` bumps across a square picture."""
        noise = self.tensor(self.random.normal(0, 1, (self.count, channels, knots, knots)))
        coarse = functional.interpolate(noise, min(side, 6 * knots), mode="bicubic", align_corners=True)
        return functional.interpolate(coarse, side, mode="bilinear")

    def distance(self, side: int, spread: float) -> Tensor:
        """Each pixel's distance from a point within `spread` of the picture's middle, both in picture sides."""
        ticks = torch.linspace(-0.5, 0.5, side, device=self.device)
        return torch.hypot(ticks - self.uniform(-spread, spread), ticks[:, None] - self.uniform(-spread, spread))

    def _some(self, values: ArrayLike, share: float) -> Tensor:
        return self.tensor(np.multiply(values, self.random.random((self.count, 1, 1, 1)) < share))
