"""Muon for the hidden convolutions, and Adam for the rest. Muon is momentum, orthogonalized for each convolution.

torch's own Muon takes only matrices and computes in bfloat16, which most CPUs emulate slowly. And any of torch's
optimizers imports its compiler, which the packaged app leaves out.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

_MOMENTUM, _SQUARES_MOMENTUM = 0.9, 0.999


class Optimizer:
    def __init__(self, network: nn.Module, weight_decay: float, pace: Callable[[str], float] = lambda _: 1) -> None:
        """`pace` gives each parameter's factor on the learning rate, by its name."""
        self._network, self._weight_decay, self._steps = network, weight_decay, 0
        # Kernels of one shape take their step together, which spares a GPU many small calls.
        self._kernels, self._others = defaultdict[tuple[float, torch.Size], list[Any]](list), list[tuple[float, Any]]()
        for name, value in network.named_parameters():
            if value.ndim == 4 and "head" not in name:
                self._kernels[pace(name), value.shape].append(value)
            else:
                self._others.append((pace(name), value))
        self._momenta = [torch.zeros_like(torch.stack(alike).flatten(2)) for alike in self._kernels.values()]
        self._means, self._squares = ([torch.zeros_like(each) for _, each in self._others] for _ in range(2))

    def step(self, muon_rate: float, adam_rate: float) -> None:
        self._steps += 1
        with torch.no_grad():
            self._muon_step(muon_rate)
            self._adam_step(adam_rate)
        self._network.zero_grad()

    def state_dict(self) -> dict[str, Any]:
        return {"steps": self._steps, "moments": [*self._momenta, *self._means, *self._squares]}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._steps = state["steps"]
        for own, saved in zip(self.state_dict()["moments"], state["moments"], strict=True):
            own.copy_(saved)

    def _muon_step(self, rate: float) -> None:
        for ((pace, _), kernels), momentum in zip(self._kernels.items(), self._momenta, strict=True):
            gradients = torch.stack([kernel.grad for kernel in kernels]).flatten(2)
            directions = _orthogonalize(gradients.lerp(momentum.lerp_(gradients, 1 - _MOMENTUM), _MOMENTUM))
            torch._foreach_mul_(kernels, 1 - pace * rate * self._weight_decay)
            torch._foreach_sub_(kernels, directions.unflatten(2, kernels[0].shape[1:]).unbind(), alpha=pace * rate)

    def _adam_step(self, rate: float) -> None:
        paces, values = zip(*self._others, strict=True)
        gradients = [value.grad for value in values]
        torch._foreach_lerp_(self._means, gradients, 1 - _MOMENTUM)
        torch._foreach_lerp_(self._squares, torch._foreach_mul(gradients, gradients), 1 - _SQUARES_MOMENTUM)
        spreads = torch._foreach_sqrt(torch._foreach_div(self._squares, 1 - _SQUARES_MOMENTUM**self._steps))
        torch._foreach_add_(spreads, 1e-8)
        rates = [-pace * rate / (1 - _MOMENTUM**self._steps) for pace in paces]
        torch._foreach_addcdiv_(values, self._means, spreads, rates)


def _orthogonalize(matrices: Tensor) -> Tensor:
    """Push all singular values toward one, by Newton-Schulz iteration."""
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-9)
    for _ in range(4):
        gram = matrices @ matrices.mT
        matrices = matrices.baddbmm(gram.baddbmm(gram, gram, beta=-4.775, alpha=2.0315), matrices, beta=3.4445)
    return matrices
