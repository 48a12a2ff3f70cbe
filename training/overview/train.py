"""Fine-tune a pretrained ResNet into the overview network."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from avviewer.network.overview_input import SIDE_PX, peak
from avviewer.network.training.model import best_device, folded, memory_format, mixed_precision, weights_of
from avviewer.network.weights import Weights
from avviewer.vessels.arrays import Floats
from avviewer.vessels.picture_kind import PictureKind
from training.overview.examples import OverviewExample, Views, random_views
from training.overview.model import OverviewLogits, OverviewNet

_VIEWS = 48
_RATES = (5e-4, 3e-3)  # of the pretrained layers, and of the new ones
_RELABEL_AT = (0.35, 0.65)  # shares of the run
_FOVEA_DISTANCES = (1.8, 3.8)  # disc diameters from the disc's center, between which a model's label is believed


def train_overview(
    examples: Sequence[OverviewExample], resnet: Mapping[str, Floats], steps: int, on_step: Callable[[int], None]
) -> Weights:
    """Foveas and sides that `examples` lack are model-labelled on the way."""
    torch.manual_seed(0)
    random, device, network = np.random.default_rng(0), best_device(), OverviewNet()
    network.backbone.load_pretrained(resnet)
    network.to(device, memory_format=memory_format(device))
    new = [value for name, value in network.named_parameters() if not name.startswith("backbone")]
    optimizer = torch.optim.AdamW([{"params": network.backbone.parameters()}, {"params": new}], weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, list(_RATES), steps, pct_start=0.1)
    layers = [torch.from_numpy(example.square.layers).to(device) for example in examples]
    given = [(example.fovea, example.temporal) for example in examples]
    shares = np.array([example.share for example in examples])
    for step in range(steps):
        if step in {int(share * steps) for share in _RELABEL_AT}:
            for example, own, labels in zip(examples, layers, given, strict=True):
                if example.kind is PictureKind.FUNDUS and np.isnan(labels[0]).any():
                    example.fovea, example.temporal = _model_labels(network.eval(), own, example.disc, labels[1])
        chosen = random.choice(len(examples), _VIEWS, p=shares / shares.sum())
        views = random_views([examples[i] for i in chosen], torch.stack([layers[i] for i in chosen]), random)
        with mixed_precision(device):
            said = network.train()(views.layers)
        _loss(said, views).backward()
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
        on_step(step + 1)
    return weights_of(folded(network))


def _loss(said: OverviewLogits, views: Views) -> Tensor:
    return (
        -(said.landmarks.log_softmax(2) * views.landmarks).sum(2).mean()
        + 2 * ((said.temporal - views.temporal) ** 2 * views.temporal.any(1, keepdim=True)).sum(1).mean()
        + functional.cross_entropy(said.kind, views.kind, label_smoothing=0.02)
    )


@torch.no_grad()
def _model_labels(network: OverviewNet, layers: Tensor, disc: Floats, given: Floats) -> tuple[Floats, Floats]:
    """The fovea and the temporal direction, where four mirrored views, the anatomy and the `given` side agree."""
    picture = functional.interpolate(layers[None].float(), SIDE_PX, mode="bilinear", antialias=True)
    said = network(torch.cat([picture.flip(axes) for axes in ((), (3,), (2,), (2, 3))]))
    signs = np.array([[1, 1], [-1, 1], [1, -1], [-1, -1]])
    positions, chances = map(np.array, zip(*map(peak, said.landmarks[:, 1].cpu().numpy()), strict=True))
    foveas, temporal = positions * signs, (said.temporal.cpu().numpy() * signs).mean(0)
    way = foveas.mean(0) - disc[:2]
    if (
        chances.mean() > 0.5
        and np.ptp(foveas, axis=0).max() < 0.5 * disc[2]
        and _FOVEA_DISTANCES[0] < np.hypot(*way) / disc[2] < _FOVEA_DISTANCES[1]
        and abs(way[1]) < 0.6 * abs(way[0])
        and not way[0] * given[0] < 0
    ):
        return foveas.mean(0), way / np.hypot(*way)
    unknown = np.full(2, np.nan)
    if np.isnan(given).any() and abs(temporal[0]) > 0.5:
        return unknown, np.array([np.sign(temporal[0]), 0])
    return unknown, given
