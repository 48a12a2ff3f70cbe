"""Muon: momentum, orthogonalized for each convolution.

torch's own takes only matrices and computes in bfloat16, which most CPUs emulate slowly.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor, nn


class Muon(torch.optim.Optimizer):
    def __init__(self, kernels: Iterable[Tensor], weight_decay: float) -> None:
        # Kernels of one shape take their step together, which spares a GPU many small calls.
        by_shape = defaultdict(list)
        for kernel in kernels:
            by_shape[kernel.shape].append(kernel)
        super().__init__([{"params": alike} for alike in by_shape.values()], {"lr": 0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:
        for group in self.param_groups:
            kernels = group["params"]
            gradients = torch.stack([kernel.grad for kernel in kernels]).flatten(2)
            momentum = self.state[kernels[0]].setdefault("momentum", torch.zeros_like(gradients))
            directions = _orthogonalize(gradients.lerp(momentum.lerp_(gradients, 0.1), 0.9))
            for kernel, direction in zip(kernels, directions * group["lr"], strict=True):
                kernel.mul_(1 - group["lr"] * group["weight_decay"]).sub_(direction.view(kernel.shape))


def optimizers_for(network: nn.Module, weight_decay: float) -> list[torch.optim.Optimizer]:
    """Muon for the hidden convolutions, and Adam for the rest."""
    hidden = {name for name, value in network.named_parameters() if value.ndim == 4 and "head" not in name}
    return [
        Muon([value for name, value in network.named_parameters() if name in hidden], weight_decay),
        torch.optim.Adam([value for name, value in network.named_parameters() if name not in hidden]),
    ]


def descend(loss: Tensor, optimizers: Sequence[torch.optim.Optimizer], rates: Iterable[float]) -> None:
    """One step, with a learning rate for each optimizer."""
    loss.backward()
    for optimizer, rate in zip(optimizers, rates, strict=True):
        for group in optimizer.param_groups:
            group["lr"] = rate
        optimizer.step()
        optimizer.zero_grad()


def _orthogonalize(matrices: Tensor) -> Tensor:
    """Push all singular values toward one, by Newton-Schulz iteration."""
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-9)
    for _ in range(4):
        gram = matrices @ matrices.mT
        matrices = matrices.baddbmm(gram.baddbmm(gram, gram, beta=-4.775, alpha=2.0315), matrices, beta=3.4445)
    return matrices
