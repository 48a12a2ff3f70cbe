"""Fine-tune the network on a clinic's own photos, for a given time."""

import time
from collections.abc import Callable, Sequence

import numpy as np
import torch

from avviewer.network.training.crops import Cropper
from avviewer.network.training.examples import Example
from avviewer.network.training.loss import total_loss
from avviewer.network.training.model import VesselNet, best_device, loaded, weights_of
from avviewer.network.training.optimizer import descend, optimizers_for
from avviewer.network.weights import Weights

_RATES = (0.003, 0.0007)  # Muon's and Adam's
_FOREIGN_SHARE = 0.15
# More than in training from scratch, or maps with thinly drawn vessels teach it to drop them (benchmarks.learning).
_CONNECTIVITY_WEIGHT = 0.45
_WARM_UP_STEPS = 10
_CROPS, _CROP_PX = 3, 224
# On a GPU the time would allow so many steps that a few photos were learned by heart.
_MOST_STEPS_A_PHOTO = 300


def adapt_weights(
    weights: Weights,
    examples: Sequence[Example],
    seconds: float,
    learning_rate_factor: float,
    threads: int,
    on_step: Callable[[float], None],
) -> Weights:
    """The learning rate falls to zero as the time runs out. `on_step` hears the share done."""
    start = time.monotonic()
    torch.set_num_threads(threads)
    device = best_device()
    network = loaded(VesselNet(), weights).to(device, memory_format=torch.channels_last)
    optimizers, cropper = optimizers_for(network, weight_decay=0), Cropper(examples, device)
    random = np.random.default_rng(len(examples))
    step, done = 0, 0.0
    while done < 1:
        step += 1
        chosen = random.integers(len(examples), size=_CROPS).tolist()
        batch = cropper.batch(chosen, _CROP_PX, random, _FOREIGN_SHARE)
        factor = learning_rate_factor * min(step / _WARM_UP_STEPS, 1, 1.3 * (1 - done))
        loss = total_loss(network(batch.picture), batch, _CONNECTIVITY_WEIGHT)
        descend(loss, optimizers, (factor * rate for rate in _RATES))
        done = max((time.monotonic() - start) / seconds, step / (_MOST_STEPS_A_PHOTO * len(examples)))
        on_step(min(done, 1.0))
    return weights_of(network)
