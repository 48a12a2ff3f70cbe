"""Fine-tune the network on a clinic's own photos, for a given time."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch

from avviewer.network.training.crops import Batch, Cropper
from avviewer.network.training.examples import Example
from avviewer.network.training.loss import total_loss
from avviewer.network.training.model import VesselNet, best_device, loaded, memory_format, mixed_precision, weights_of
from avviewer.network.training.optimizer import Optimizer
from avviewer.network.weights import Weights, moved_toward

# These were chosen on CHASE_DB1 and RAVIR (benchmarks.learning).
_RATES = (0.003, 0.0007)  # Muon's and Adam's
# On the rates of the two U-Nets. They carry a label along its vessel, which so few crops a step would spoil.
_INNER_PACE = 0.15
_FOREIGN_SHARE = 0.4
# Of the way to the tuned weights. With all of it, a few photos undo what many taught of the labels.
_KEPT_SHARE = 0.7
# More than in training from scratch, or maps with thinly drawn vessels teach it to drop them.
_CONNECTIVITY_WEIGHT = 0.3
_WARM_UP_STEPS = 10
_CROPS, _CROP_PX = 3, 224
# On a GPU the time would allow so many steps that a few photos were learned by heart.
_MOST_STEPS_A_PHOTO = 1500


def adapt_weights(
    weights: Weights, examples: Sequence[Example], share_done: Callable[[], float], threads: int
) -> Weights:
    """`share_done` is asked after each step. The learning rate falls to zero as it nears one."""
    device, random = best_device(), np.random.default_rng(0)
    # With a core to spare, the next crops are cut meanwhile. That is a third of the work.
    torch.set_num_threads(max(threads - 1, 1))
    network = loaded(VesselNet(), weights).requires_grad_().to(device, memory_format=memory_format(device))
    optimizer, cropper = Optimizer(network, 0, _pace), Cropper(examples, device)

    def crops() -> Batch:
        return cropper.batch(random.integers(len(examples), size=_CROPS).tolist(), _CROP_PX, random, _FOREIGN_SHARE)

    step, done = 0, 0.0
    with ThreadPoolExecutor(1) as cutter:
        coming = cutter.submit(crops)
        while done < 1:
            step, batch, coming = step + 1, coming.result(), cutter.submit(crops)
            if threads == 1:
                coming.result()
            factor = min(step / _WARM_UP_STEPS, 1, 1.3 * (1 - done))
            with mixed_precision(device):
                logits = network(batch.picture)
            total_loss(logits, batch, _CONNECTIVITY_WEIGHT).backward()
            with mixed_precision(device):
                optimizer.step(*(factor * rate for rate in _RATES))
            done = max(share_done(), step / (_MOST_STEPS_A_PHOTO * len(examples)))
    return moved_toward(weights, weights_of(network), _KEPT_SHARE)


def _pace(name: str) -> float:
    return _INNER_PACE if name.startswith(("first.", "second.")) else 1
