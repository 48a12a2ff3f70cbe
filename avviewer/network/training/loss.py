"""What the network is asked to get right."""

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from avviewer.network.training.crops import Batch
from avviewer.network.training.model import Logits

# A stretch is judged by its worst pixel in a square this wide, so that a short gap costs as much as a long one.
_STRETCH_PX = 16
_CONNECTIVITY_WEIGHT = 0.12


def total_loss(logits: Logits, batch: Batch, connectivity: float = _CONNECTIVITY_WEIGHT) -> Tensor:
    found = logits.vessel.sigmoid()
    return (
        2 * cross_entropy(logits.vessel, batch.vessel)
        + 0.5 * _dice_loss(found, batch.vessel, batch.known)
        + class_loss(logits.artery, logits.crossing, batch)
        + connectivity * _connectivity_loss(found, logits, batch)
        + 3 * cross_entropy(logits.disc, batch.disc, batch.disc_weight)
    )


def class_loss(artery: Tensor, crossing: Tensor, batch: Batch) -> Tensor:
    """Judged on vessel pixels alone, where the background cannot drown it. A centerline counts triple."""
    is_artery, is_vein, is_crossing = batch.classes.split(1, 1)
    decided, emphasis = is_artery + is_vein, 1 + 2 * batch.centerline
    labeled = decided + is_crossing
    return 9 * cross_entropy(artery, is_artery / decided.clamp(min=1e-3), decided * emphasis) + 9 * cross_entropy(
        crossing, is_crossing / labeled.clamp(min=1e-3), labeled * emphasis
    )


def _dice_loss(found: Tensor, wanted: Tensor, weight: Tensor) -> Tensor:
    found = found * weight
    return 1 - (2 * (found * wanted).sum() + 1) / (found.sum() + (wanted * weight).sum() + 1)


def _connectivity_loss(found: Tensor, logits: Logits, batch: Batch) -> Tensor:
    """The share of the centerline's stretches that a grader would mend: broken, or of the wrong class.

    No tolerance is given for a vessel found nearby, which the network would meet with a dotted line.
    """
    line = batch.centerline * batch.known[..., ::2, ::2]
    is_artery, is_vein, is_crossing = (batch.classes / batch.classes.sum(1, keepdim=True).clamp(min=0.1)).split(1, 1)
    artery, alone = logits.artery.sigmoid(), (-logits.crossing).sigmoid()
    broken = 1 - functional.avg_pool2d(found, 2)
    swapped = alone * (is_artery * (1 - artery) + is_vein * artery + is_crossing)
    worst = functional.max_pool2d(line * torch.cat([broken, swapped], 1), _STRETCH_PX)
    return worst.sum() / (functional.max_pool2d(line, _STRETCH_PX).sum() + 1)
