"""The training loop: seeded, and resumable from its checkpoint."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from avviewer.network.disc import fit_disc
from avviewer.network.inputs import as_batch, network_input
from avviewer.network.training.augment import random_crop
from avviewer.network.training.examples import Example, adopt_model_labels
from avviewer.network.training.loss import crop_loss
from avviewer.network.training.model import VesselNet, folded, weights_of
from avviewer.network.training.optimizer import optimizers_for
from avviewer.network.weights import Weights

_RATES = (0.012, 0.003)  # Muon's and Adam's
_CHECKPOINT_STEPS = 200
_RELABEL_AT = (0.35, 0.55, 0.75)  # shares of the run


def train_network(
    examples: Sequence[Example], steps: int, checkpoint: Path, seed: int, on_step: Callable[[int], None]
) -> Weights:
    """Train from scratch, or go on from `checkpoint` if it exists."""
    torch.manual_seed(seed)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    network = VesselNet().to(device, memory_format=torch.channels_last)
    optimizers = optimizers_for(network, weight_decay=0.03)
    first = 0
    model_labels: dict[int, tuple[Tensor, Tensor | None]] = {}
    if checkpoint.exists():
        saved = torch.load(checkpoint, device, weights_only=True)
        first, model_labels = saved["step"], saved["model_labels"]
        for part, state in zip([network, *optimizers], saved["states"], strict=True):
            part.load_state_dict(state)
        _adopt(examples, model_labels)

    shares = np.array([example.share for example in examples])
    for step in range(first, steps):
        if step in {int(share * steps) for share in _RELABEL_AT}:
            model_labels = {
                index: _label(network, example, device)
                for index, example in enumerate(examples)
                if example.model_labelled
            }
            _adopt(examples, model_labels)
        random = np.random.default_rng([seed, step])
        # Small crops learn fastest; large ones, later, teach the network to look far along a vessel.
        count, side = (6, 192) if step < 0.3 * steps else (4, 256) if step % 2 else (3, 352)
        chosen = random.choice(len(examples), count, p=shares / shares.sum())
        crops = [random_crop(examples[index], side, random) for index in chosen]
        network.train().zero_grad()
        crop_loss(network, crops, device).backward()
        for optimizer, rate in zip(optimizers, _RATES, strict=True):
            optimizer.param_groups[0]["lr"] = rate * min((step + 1) / 50, 1, 1.3 * (1 - step / steps))
            optimizer.step()
        if (step + 1) % _CHECKPOINT_STEPS == 0 or step + 1 == steps:
            states = [part.state_dict() for part in (network, *optimizers)]
            partial = checkpoint.with_suffix(".partial")
            torch.save({"step": step + 1, "states": states, "model_labels": model_labels}, partial)
            partial.replace(checkpoint)
        on_step(step + 1)
    return weights_of(folded(network))


@torch.no_grad()
def _label(network: VesselNet, example: Example, device: torch.device) -> tuple[Tensor, Tensor | None]:
    """The network's own artery logit and disc for an example, averaged over two views."""
    inside = example.frame.inside
    height, width = inside.shape
    picture = torch.from_numpy(as_batch(network_input(example.frame.rgb, inside)[0])).to(device)
    plain, mirrored = network.eval()(picture), network(picture.flip(3))
    artery, disc = ((plain[output] + mirrored[output].flip(3))[0, 0].cpu() / 2 for output in (1, 3))
    circle = fit_disc(disc[: round(height / 8), : round(width / 8)].numpy(), inside)
    return artery[:height, :width].half(), None if circle is None else torch.from_numpy(circle)


def _adopt(examples: Sequence[Example], model_labels: dict[int, tuple[Tensor, Tensor | None]]) -> None:
    for index, (artery, disc) in model_labels.items():
        circle = None if disc is None else disc.cpu().numpy()
        adopt_model_labels(examples[index], artery.cpu().float().numpy(), circle)
