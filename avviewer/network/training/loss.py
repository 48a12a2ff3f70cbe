"""What the network is asked to get right."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from avviewer.network.training.augment import Crop
from avviewer.network.training.model import VesselNet


def crop_loss(network: VesselNet, crops: Sequence[Crop], device: torch.device) -> Tensor:
    parts = (torch.from_numpy(np.stack(part)).float().to(device) for part in zip(*crops, strict=True))
    batch = dict(zip(Crop._fields, parts, strict=True))
    vessel, artery, crossing, disc = network(batch["picture"].contiguous(memory_format=torch.channels_last))
    is_artery, is_vein, is_crossing = batch["classes"].split(1, 1)
    found, wanted = vessel.sigmoid() * batch["vessel_weight"], batch["vessel"] * batch["vessel_weight"]
    dice = 2 * (found * batch["vessel"]).sum() / (found.sum() + wanted.sum() + 1)
    # Artery against vein is judged on vessel pixels alone, where the background cannot drown it.
    decided = is_artery + is_vein
    return (
        2 * cross_entropy(vessel, batch["vessel"])
        + 0.5 * (1 - dice)
        + 12 * cross_entropy(artery, is_artery / decided.clamp(min=1e-3), decided)
        + 6 * cross_entropy(crossing, is_crossing, batch["crossing_weight"])
        + cross_entropy(disc, batch["disc"], batch["disc_weight"])
    )
