"""Random numbers for a batch of pictures: each picture gets its own."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import ArrayLike
from torch import Tensor
from torch.nn import functional


@dataclass(frozen=True)
class Chance:
    """Results are (pictures, channels, 1, 1). A picture keeps its number with probability `share`, or else gets 0.

    They are drawn on the device, so that a GPU waits for no upload.
    """

    random: Generator
    count: int
    device: torch.device

    @cached_property
    def _generator(self) -> torch.Generator:
        return torch.Generator(self.device).manual_seed(int(self.random.integers(2**62)))

    def tensor(self, values: ArrayLike) -> Tensor:
        return torch.from_numpy(np.asarray(values, np.float32)).to(self.device, non_blocking=True)

    def uniform(self, low: float, high: float, share: float = 1, channels: int = 1) -> Tensor:
        return self._some(self._empty(channels).uniform_(low, high, generator=self._generator), share)

    def normal(self, sigma: float, share: float = 1, channels: int = 1) -> Tensor:
        return self._some(sigma * self.noise(1, channels), share)

    def happens(self, share: float) -> Tensor:
        return self._empty(1).bernoulli_(share, generator=self._generator)

    def noise(self, side: int, channels: int = 1) -> Tensor:
        return self._empty(channels, side).normal_(generator=self._generator)

    def waves(self, knots: int, side: int, channels: int = 1) -> Tensor:
        """Smooth noise with a spread of about one, `knots` bumps across a square picture."""
        noise = self.noise(knots, channels)
        coarse = functional.interpolate(noise, min(side, 6 * knots), mode="bicubic", align_corners=True)
        return functional.interpolate(coarse, side, mode="bilinear")

    def distance(self, side: int, spread: float) -> Tensor:
        """Each pixel's distance from a point within `spread` of the picture's middle, both in picture sides."""
        ticks = torch.linspace(-0.5, 0.5, side, device=self.device)
        return torch.hypot(ticks - self.uniform(-spread, spread), ticks[:, None] - self.uniform(-spread, spread))

    def _empty(self, channels: int, side: int = 1) -> Tensor:
        return torch.empty(self.count, channels, side, side, device=self.device)

    def _some(self, values: Tensor, share: float) -> Tensor:
        return values if share == 1 else values * self.happens(share)
