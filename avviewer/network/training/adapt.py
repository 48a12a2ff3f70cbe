"""Fine-tune the network on a clinic's own photos, for a given time."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import torch

from avviewer.network.training.augment import Crop, random_crop
from avviewer.network.training.examples import Example
from avviewer.network.training.loss import crop_loss
from avviewer.network.training.model import network_from, weights_of
from avviewer.network.training.optimizer import optimizers_for
from avviewer.network.weights import Weights

_RATES = (0.0045, 0.001)  # Muon's and Adam's
_FOREIGN_SHARE = 0.15
_WARM_UP_STEPS = 10
_CROPS, _CROP_PX = 3, 224
# On a GPU the time would allow so many steps that a few photos were learned by heart.
_MOST_STEPS_A_PHOTO = 300


def adapt_weights(
    weights: Weights,
    examples: Sequence[Example],
    seconds: float,
    vigor: float,
    threads: int,
    on_step: Callable[[float], None],
) -> Weights:
    """`vigor` scales the learning rate, which falls to zero as the time runs out. `on_step` hears the share done."""
    start = time.monotonic()
    torch.set_num_threads(threads)
    cv2.setNumThreads(1)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    network = network_from(weights).to(device, memory_format=torch.channels_last)
    optimizers = optimizers_for(network, weight_decay=0)
    random = np.random.default_rng(len(examples))

    def draw() -> list[Crop]:
        chosen = random.integers(len(examples), size=_CROPS)
        return [random_crop(examples[index], _CROP_PX, random, _FOREIGN_SHARE) for index in chosen]

    with ThreadPoolExecutor(1) as cropper:
        coming, step, done = cropper.submit(draw), 0, 0.0
        while done < 1:
            crops, coming, step = coming.result(), cropper.submit(draw), step + 1
            network.zero_grad()
            crop_loss(network, crops, device).backward()
            for optimizer, rate in zip(optimizers, _RATES, strict=True):
                optimizer.param_groups[0]["lr"] = vigor * rate * min(step / _WARM_UP_STEPS, 1, 1.3 * (1 - done))
                optimizer.step()
            done = max((time.monotonic() - start) / seconds, step / (_MOST_STEPS_A_PHOTO * len(examples)))
            on_step(min(done, 1.0))
    return weights_of(network)
