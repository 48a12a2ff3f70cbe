"""The training loop: seeded, and resumable from its checkpoint."""

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from avviewer.network.disc import fit_disc
from avviewer.network.inputs import as_batch, network_input
from avviewer.network.training.augment import Crop, random_crop
from avviewer.network.training.examples import Example, adopt_model_labels
from avviewer.network.training.model import VesselNet
from avviewer.network.training.optimizer import Muon

_RATES = (0.012, 0.003)  # Muon's and Adam's
_CHECKPOINT_STEPS = 200
_RELABEL_AT = (0.35, 0.55, 0.75)  # shares of the run


def train_network(
    examples: Sequence[Example], steps: int, checkpoint: Path, seed: int, on_step: Callable[[int], None]
) -> VesselNet:
    """Train from scratch, or go on from `checkpoint` if it exists."""
    torch.manual_seed(seed)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    network = VesselNet().to(device, memory_format=torch.channels_last)
    hidden = {name for name, value in network.named_parameters() if value.ndim == 4 and "head" not in name}
    optimizers = [
        Muon([value for name, value in network.named_parameters() if name in hidden], _RATES[0], 0.03),
        torch.optim.Adam([value for name, value in network.named_parameters() if name not in hidden]),
    ]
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
        batch = [torch.from_numpy(np.stack(part)).float().to(device) for part in zip(*crops, strict=True)]
        network.train().zero_grad()
        _loss(network, dict(zip(Crop._fields, batch, strict=True))).backward()
        for optimizer, rate in zip(optimizers, _RATES, strict=True):
            optimizer.param_groups[0]["lr"] = rate * min((step + 1) / 50, 1, 1.3 * (1 - step / steps))
            optimizer.step()
        if (step + 1) % _CHECKPOINT_STEPS == 0 or step + 1 == steps:
            states = [part.state_dict() for part in (network, *optimizers)]
            partial = checkpoint.with_suffix(".partial")
            torch.save({"step": step + 1, "states": states, "model_labels": model_labels}, partial)
            partial.replace(checkpoint)
        on_step(step + 1)
    trained: VesselNet = network.cpu().eval()
    return trained


def export_onnx(network: VesselNet, path: Path) -> None:
    outputs = ["vessel", "artery", "crossing", "disc"]
    axes = {name: {2: f"{name}_height", 3: f"{name}_width"} for name in ["picture", *outputs]}
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.onnx.export(
            network.eval(),
            (torch.zeros(1, 4, 64, 64),),
            str(path),
            input_names=["picture"],
            output_names=outputs,
            dynamic_axes=axes,
            dynamo=False,
        )


def _loss(network: VesselNet, batch: dict[str, Tensor]) -> Tensor:
    vessel, artery, crossing, disc = network(batch["picture"].contiguous(memory_format=torch.channels_last))
    is_artery, is_vein, is_crossing = batch["classes"].split(1, 1)
    probability = vessel.sigmoid()
    dice = 2 * (probability * batch["vessel"]).sum() / (probability.sum() + batch["vessel"].sum() + 1)
    # Artery against vein is judged on vessel pixels alone, where the background cannot drown it.
    decided = is_artery + is_vein
    return (
        2 * cross_entropy(vessel, batch["vessel"])
        + 0.5 * (1 - dice)
        + 12 * cross_entropy(artery, is_artery / decided.clamp(min=1e-3), decided)
        + 6 * cross_entropy(crossing, is_crossing, batch["crossing_weight"])
        + cross_entropy(disc, batch["disc"], batch["disc_weight"])
    )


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
