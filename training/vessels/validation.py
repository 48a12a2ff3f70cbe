"""How well a network does on the photos that were set aside. This is the network alone, on one view of each."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np
import torch
from torch.nn import functional

from avviewer.network.disc import fit_disc
from avviewer.network.inputs import as_batch, network_input
from avviewer.network.training.examples import Example, Layer
from avviewer.network.training.model import VesselNet
from avviewer.network.weights import shipped_design
from avviewer.photo.field import resize

Errors = dict[str, dict[str, float]]  # by kind, and then by set

# What each kind of error counts for. Much of the other two is the experts' own scatter.
_WEIGHTS = {"class": 1, "vessel": 0.25, "disc": 0.25}
_NO_DISC = 0.25  # counts as one that is this far off


def validate(network: VesselNet, sets: Mapping[str, Sequence[Example]]) -> Errors:
    """One minus the A/V accuracy, one minus the vessel Dice, and the share by which the disc's diameter is off."""
    errors: Errors = {kind: {} for kind in _WEIGHTS}
    for name, examples in sets.items():
        own = [_errors(network, example) for example in examples]
        for kind in own[0]:
            errors[kind][name] = round(float(np.mean([each[kind] for each in own])), 4)
    return errors


def overall(errors: Errors) -> float:
    return round(sum(_WEIGHTS[kind] * float(np.mean([*own.values()])) for kind, own in errors.items() if own), 5)


@torch.no_grad()
def _errors(network: VesselNet, example: Example) -> dict[str, float]:
    layers, errors = example.layers, {}
    height, width = layers.shape[1:]
    halved = resize(cv2.merge(list(layers[: Layer.VESSEL])), (width // 2, height // 2))
    inside = halved[..., Layer.INSIDE] > 127
    picture = as_batch(network_input(np.ascontiguousarray(halved[..., : Layer.INSIDE]), inside)[0])
    logits = network(torch.from_numpy(picture).to(next(network.parameters()).device))
    found = logits.vessel[0, 0, :height, :width].cpu().numpy() > shipped_design().vessel_logit
    vessel, _, _, artery, vein, _ = layers[Layer.VESSEL :] > 127
    if vessel.any():
        errors["vessel"] = 1 - 2 * (found & vessel).sum() / (found.sum() + vessel.sum())
    if artery.any():
        doubled = functional.interpolate(logits.artery, scale_factor=2.0, mode="bilinear")
        said = doubled[0, 0, :height, :width].cpu().numpy() > 0
        shares = [
            wrong[own & found].mean() if (own & found).any() else 1 for wrong, own in ((~said, artery), (said, vein))
        ]
        errors["class"] = np.mean(shares)
    if example.disc is not None:
        circle = fit_disc(logits.disc[0, 0, : round(height / 16), : round(width / 16)].cpu().numpy(), inside)
        errors["disc"] = _NO_DISC if circle is None else min(abs(circle[2] / example.disc[2] - 1), _NO_DISC)
    return errors
