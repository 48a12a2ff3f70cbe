"""Muon: momentum, orthogonalized for each convolution.

torch's own takes only matrices and computes in bfloat16, which most CPUs emulate slowly.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn


class Muon(torch.optim.Optimizer):
    def __init__(self, kernels: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(kernels, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:
        for group in self.param_groups:
            for kernel in group["params"]:
                momentum = self.state[kernel].setdefault("momentum", torch.zeros_like(kernel))
                momentum.lerp_(kernel.grad, 0.1)
                direction = _orthogonalize(kernel.grad.lerp(momentum, 0.9).flatten(1))
                kernel.mul_(1 - group["lr"] * group["weight_decay"])
                kernel.sub_(direction.view(kernel.shape), alpha=group["lr"])


def optimizers_for(network: nn.Module, weight_decay: float) -> list[torch.optim.Optimizer]:
    """Muon for the hidden convolutions, and Adam for the rest. The caller sets their rates at each step."""
    hidden = {name for name, value in network.named_parameters() if value.ndim == 4 and "head" not in name}
    return [
        Muon([value for name, value in network.named_parameters() if name in hidden], 0, weight_decay),
        torch.optim.Adam([value for name, value in network.named_parameters() if name not in hidden]),
    ]


def _orthogonalize(matrix: Tensor) -> Tensor:
    """Push all singular values toward one, by Newton-Schulz iteration."""
    matrix = matrix / (matrix.norm() + 1e-9)
    for _ in range(4):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * gram @ gram - 4.775 * gram) @ matrix
    return matrix
