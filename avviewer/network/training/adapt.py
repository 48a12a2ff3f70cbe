"""Fine-tune copies of the network on a clinic's own photos, for a given time."""

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch

from avviewer.network.training.crops import Cropper
from avviewer.network.training.examples import Example
from avviewer.network.training.loss import total_loss
from avviewer.network.training.model import VesselNet, best_device, loaded, memory_format, weights_of
from avviewer.network.training.optimizer import Optimizer
from avviewer.network.weights import Weights

_RATES = (0.003, 0.0007)  # Muon's and Adam's. With a third of these, outlines fit less well
# On the rates of the two U-Nets. They carry a label along its vessel, which so few crops a step would spoil.
_INNER_PACE = 0.25
_FOREIGN_SHARE = 0.15
# More than in training from scratch, or maps with thinly drawn vessels teach it to drop them (benchmarks.clinic).
_CONNECTIVITY_WEIGHT = 0.3
_WARM_UP_STEPS = 10
_CROPS, _CROP_PX = 3, 224
# On a GPU the time would allow so many steps that a few photos were learned by heart.
_MOST_STEPS_A_PHOTO = 300


def adapt_copies(
    weights: Weights, groups: Sequence[Sequence[Example]], seconds: float, threads: int, on_step: Callable[[], None]
) -> list[Weights]:
    """One copy for each group of examples. Side by side they use the cores better than one after the other."""
    at_once = min(threads, len(groups))
    torch.set_num_threads(threads // at_once)
    turn_seconds = seconds / math.ceil(len(groups) / at_once)

    def copy(seed: int) -> Weights:
        start = time.monotonic()
        most_steps = _MOST_STEPS_A_PHOTO * len(groups[seed])

        def share_done(steps: int) -> float:
            on_step()
            return max((time.monotonic() - start) / turn_seconds, steps / most_steps)

        return adapt_weights(weights, groups[seed], share_done, seed)

    with ThreadPoolExecutor(at_once) as pool:
        return list(pool.map(copy, range(len(groups))))


def _pace(name: str) -> float:
    return _INNER_PACE if name.startswith(("first.", "second.")) else 1


def adapt_weights(
    weights: Weights, examples: Sequence[Example], share_done: Callable[[int], float], seed: int
) -> Weights:
    """`share_done` is asked after each step. The learning rate falls to zero as it nears one."""
    device = best_device()
    network = loaded(VesselNet(), weights).requires_grad_().to(device, memory_format=memory_format(device))
    optimizer, cropper, random = Optimizer(network, 0, _pace), Cropper(examples, device), np.random.default_rng(seed)
    step, done = 0, 0.0
    while done < 1:
        step += 1
        chosen = random.integers(len(examples), size=_CROPS).tolist()
        batch = cropper.batch(chosen, _CROP_PX, random, _FOREIGN_SHARE)
        factor = min(step / _WARM_UP_STEPS, 1, 1.3 * (1 - done))
        total_loss(network(batch.picture), batch, _CONNECTIVITY_WEIGHT).backward()
        optimizer.step(*(factor * rate for rate in _RATES))
        done = share_done(step)
    return weights_of(network)
