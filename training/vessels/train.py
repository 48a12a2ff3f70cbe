"""The training loop: seeded, and resumable from its checkpoint."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from avviewer.network.training.crops import Batch, Cropper
from avviewer.network.training.examples import Example
from avviewer.network.training.loss import class_loss, total_loss
from avviewer.network.training.model import (
    FINE_WIDTH,
    WIDTHS,
    VesselNet,
    best_device,
    folded,
    mixed_precision,
    weights_of,
)
from avviewer.network.training.optimizer import Optimizer
from avviewer.network.weights import Weights
from training.vessels.model_labels import fill_in_labels

_RATES = (0.012, 0.003)  # Muon's and Adam's
_WEIGHT_DECAY = 0.04
_WARM_UP_STEPS = 80
_CHECKPOINT_STEPS = 1000
_AVERAGE_STEPS = 8  # between updates of the running average, which does the labeling
_STYLES = 8
_FOREIGN_SHARE = 0.85


@dataclass(frozen=True)
class Leg:
    """A run in which the learning rate rises and falls to zero."""

    steps: int
    crops: int  # in a batch
    side: int  # of a crop, in pixels
    relabel_at: tuple[float, ...]  # shares of the run
    rate_factor: float = 1
    seed: int = 0


class _Trainee(nn.Module):
    """The network, with two heads that only its training needs."""

    def __init__(self) -> None:
        super().__init__()
        self.network = VesselNet()
        # Each data set's habit of drawing is learned apart, as a correction of the vessel logit, and then dropped.
        self.style_head = nn.Parameter(torch.zeros(_STYLES, 16, FINE_WIDTH))
        self.first_head = nn.Conv2d(WIDTHS[0], 3 * 16, 1)

    def loss(self, batch: Batch) -> Tensor:
        with mixed_precision(batch.picture.device):
            logits, last, first = self.network.with_features(batch.picture)
            styles = self.style_head[batch.style] * (batch.style > 0)[:, None, None]
            habit = (styles @ last.flatten(2)).unflatten(2, last.shape[2:])
            early = self.first_head(first)
        logits = logits._replace(vessel=logits.vessel + functional.pixel_shuffle(habit, 4))
        vessel, artery, crossing = functional.pixel_shuffle(early.float().contiguous(), 4).split(1, 1)
        early_loss = functional.binary_cross_entropy_with_logits(vessel - 2, functional.avg_pool2d(batch.vessel, 2))
        return total_loss(logits, batch) + 0.3 * (early_loss + class_loss(artery, crossing - 3, batch))


def train_network(
    examples: Sequence[Example], leg: Leg, checkpoint: Path, earlier: Path | None, on_step: Callable[[int], None]
) -> Weights:
    """Go on from `checkpoint` if it exists. Otherwise start from that of an `earlier` leg, or from scratch."""
    torch.manual_seed(leg.seed)
    device = best_device()
    trainee = _Trainee().to(device, memory_format=torch.channels_last)
    if earlier is not None:
        trainee.load_state_dict(torch.load(earlier, device, weights_only=True)["states"][0])
    average = AveragedModel(trainee.network, multi_avg_fn=get_ema_multi_avg_fn(0.95), use_buffers=True).eval()
    labeler = copy.deepcopy(trainee.network).eval()
    optimizer = Optimizer(trainee, _WEIGHT_DECAY)
    parts: list[nn.Module | Optimizer] = [trainee, average, labeler, optimizer]
    first = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, device, weights_only=True)
        first = saved["step"]
        for part, state in zip(parts, saved["states"], strict=True):
            part.load_state_dict(state)

    cropper = Cropper(examples, device)
    relabel_steps = [int(share * leg.steps) for share in leg.relabel_at]
    for step in range(first, leg.steps):
        labeled = any(step >= each for each in relabel_steps)
        if step in relabel_steps:
            labeler.load_state_dict(average.module.state_dict())
        if step in relabel_steps or (step == first and labeled):
            fill_in_labels(labeler, cropper)
        random = np.random.default_rng([leg.seed, step])
        torch.manual_seed(int(random.integers(2**31)))
        shares = np.array([example.sampling.share * (labeled or example.has_vessels) for example in examples])
        chosen = random.choice(len(examples), leg.crops, p=shares / shares.sum()).tolist()
        factor = leg.rate_factor * min((step + 1) / _WARM_UP_STEPS, 1, 1.3 * (1 - step / leg.steps))
        loss = trainee.loss(cropper.batch(chosen, leg.side, random, _FOREIGN_SHARE))
        optimizer.descend(loss, *(factor * rate for rate in _RATES))
        if step % _AVERAGE_STEPS == 0:
            average.update_parameters(trainee.network)
        if (step + 1) % _CHECKPOINT_STEPS == 0 or step + 1 == leg.steps:
            partial = checkpoint.with_suffix(".partial")
            torch.save({"step": step + 1, "states": [part.state_dict() for part in parts]}, partial)
            partial.replace(checkpoint)
        on_step(step + 1)
    return weights_of(folded(trainee.network))
