"""The training loop: seeded, validated as it goes, and resumable."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from avviewer.network.training.crops import Batch, Cropper
from avviewer.network.training.examples import Example
from avviewer.network.training.loss import class_loss, total_loss
from avviewer.network.training.model import (
    FINE_WIDTH,
    WIDTHS,
    VesselNet,
    best_device,
    folded,
    loaded,
    memory_format,
    mixed_precision,
    weights_of,
)
from avviewer.network.training.optimizer import Optimizer
from avviewer.network.weights import Weights, design_named, released_weights
from training.vessels.examples import fingerprint
from training.vessels.recipes import Recipe
from training.vessels.validation import overall, validate

CHECKPOINT, RECORD = "checkpoint.pt", "record.json"
_WARM_UP_STEPS = 80
_CHECKPOINT_STEPS, _GPU_CHECKPOINT_STEPS = 50, 300  # a stop loses a few minutes at most
_STYLES = 8
_STYLE_PACE = 4  # a released network comes without its sets' habits, which must be learned before they rub off on it


class _Trainee(nn.Module):
    """The network, with two heads that only its training needs."""

    def __init__(self, start: str | None) -> None:
        super().__init__()
        self.network = VesselNet()
        if start:
            loaded(self.network, released_weights(design_named(start))).requires_grad_()
        # Each data set's habit of drawing is learned apart, as a correction of the vessel logit, and then dropped.
        self.style_head = nn.Parameter(torch.zeros(_STYLES, 16, FINE_WIDTH))
        # It sets the first U-Net to work, which a trained one does not need.
        self.first_head = None if start else nn.Conv2d(WIDTHS[0], 3 * 16, 1)

    def forward(self, batch: Batch) -> Tensor:
        """The loss."""
        with mixed_precision(batch.picture.device):
            logits, last, first = self.network.with_features(batch.picture)
            styles = self.style_head[batch.style] * (batch.style > 0)[:, None, None]
            habit = (styles @ last.flatten(2)).unflatten(2, last.shape[2:])
        loss = total_loss(logits._replace(vessel=logits.vessel + functional.pixel_shuffle(habit, 4)), batch)
        if self.first_head is None:
            return loss
        vessel, artery, crossing = functional.pixel_shuffle(self.first_head(first.float()).contiguous(), 4).split(1, 1)
        early = functional.binary_cross_entropy_with_logits(vessel - 2, functional.avg_pool2d(batch.vessel, 2))
        return loss + 0.3 * (early + class_loss(artery, crossing - 3, batch))


def train_network(
    examples: Sequence[Example],
    validation: Mapping[str, Sequence[Example]],
    recipe: Recipe,
    work: Path,
    on_step: Callable[[int], None],
) -> Weights:
    """Goes on from the checkpoint in `work`, if there is one, and returns the weights that did best in validation.

    The checkpoint holds them as they were trained. The record has the recipe, the data's fingerprint and the curves.
    """
    torch.manual_seed(recipe.seed)
    device = best_device()
    trainee = _Trainee(recipe.start).to(device, memory_format=memory_format(device)).train()
    optimizer = Optimizer(trainee, recipe.weight_decay, lambda name: _STYLE_PACE if name == "style_head" else 1)
    basis = {"recipe": asdict(recipe), "data": fingerprint(examples)}
    state: dict[str, Any] = {"basis": basis, "step": 0, "losses": [], "curves": []}
    if (work / CHECKPOINT).exists():
        state = torch.load(work / CHECKPOINT, device, weights_only=True)
        if state["basis"] != basis:
            raise ValueError(f"{work} holds a training with another recipe or other data")
        trainee.load_state_dict(state["trainee"])
        optimizer.load_state_dict(state["optimizer"])

    cropper = Cropper(examples, device)
    loss_of = torch.compile(trainee) if device.type == "cuda" else trainee  # a CPU gains nothing by it
    shares = np.array([example.sampling.share for example in examples])
    validated = set(np.linspace(0, recipe.steps, recipe.validations + 1).round().tolist())
    checkpoint_steps = _GPU_CHECKPOINT_STEPS if device.type == "cuda" else _CHECKPOINT_STEPS
    losses = []  # on the device: reading each at once would make a GPU wait
    if recipe.start and not state["step"]:
        _validate(trainee, validation, state)
    for step in range(state["step"] + 1, recipe.steps + 1):
        random = np.random.default_rng([recipe.seed, step])
        for _ in range(recipe.batches):
            chosen = random.choice(len(examples), recipe.crops, p=shares / shares.sum()).tolist()
            loss = loss_of(cropper.batch(chosen, recipe.side, random, recipe.foreign_share))
            loss.backward()
            losses.append(loss.detach())
        factor = min(step / _WARM_UP_STEPS, 1, 1.3 * (1 - (step - 1) / recipe.steps))
        optimizer.step(*(factor * rate for rate in recipe.rates))
        if step % checkpoint_steps == 0 or step in validated:
            mean, losses = torch.stack(losses).mean().item(), []
            if not np.isfinite(mean) or not all(each.isfinite().all() for each in trainee.parameters()):
                raise FloatingPointError(f"the training broke down after step {state['step']}, whose checkpoint stays")
            state |= {"step": step, "trainee": trainee.state_dict(), "optimizer": optimizer.state_dict()}
            state["losses"].append([step, round(mean, 4)])
            if step in validated:
                _validate(trainee, validation, state)
            _save(state, work)
        on_step(step)
    trainee.load_state_dict(state["best"])
    return weights_of(folded(trainee.network))


def _validate(trainee: _Trainee, validation: Mapping[str, Sequence[Example]], state: dict[str, Any]) -> None:
    errors = validate(trainee.network.eval(), validation)
    trainee.train()
    if all(overall(errors) < each["overall"] for each in state["curves"]):
        state |= {"best": {name: value.clone() for name, value in trainee.state_dict().items()}}
    state["curves"].append({"step": state["step"], "overall": overall(errors), **errors})


def _save(state: dict[str, Any], work: Path) -> None:
    torch.save(state, unfinished := work / "checkpoint.partial")
    unfinished.replace(work / CHECKPOINT)
    (work / RECORD).write_text(json.dumps({**state["basis"], "curves": state["curves"], "losses": state["losses"]}))
