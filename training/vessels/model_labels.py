"""What people have not labeled, the network labels itself, from several views of the unspoiled photo."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from avviewer.network.disc import fit_disc
from avviewer.network.inputs import as_batch, network_input
from avviewer.network.training.crops import Cropper
from avviewer.network.training.examples import Example, Layer
from avviewer.network.training.model import Logits, VesselNet, mixed_precision

# The views' mean is surer than it says. Logits are multiplied by this before they become targets.
_SHARPENING = {"vessel": 1.15, "artery": 1.5}
_LEAST_ARTERY_LOGIT = 1.0


def fill_in_labels(network: VesselNet, cropper: Cropper) -> None:
    # With a GPU, most of the time goes into preparing each photo.
    with ThreadPoolExecutor(6 if cropper.device.type == "cuda" else 1) as threads:
        list(threads.map(partial(_fill_in, network), cropper.examples, cropper.layers))


@torch.no_grad()
def _fill_in(network: VesselNet, example: Example, layers: Tensor) -> None:
    """Alters `example` and `layers`, its copy on the network's device."""
    if example.has_classes and example.has_disc:
        return
    inside = example.frame.inside
    height, width = inside.shape
    picture = torch.from_numpy(as_batch(network_input(example.frame.rgb, inside)[0])).to(layers.device)
    logits = mean_of_views(network, picture)
    if not example.has_disc:
        example.disc = fit_disc(logits.disc[0, 0, : round(height / 8), : round(width / 8)].cpu().numpy(), inside)
    if not example.has_vessels:
        layers[Layer.VESSEL] = 255 * (_SHARPENING["vessel"] * logits.vessel[0, 0, : 2 * height, : 2 * width]).sigmoid()
    if not example.has_classes:
        both = torch.cat([logits.artery, logits.crossing], 1)[..., :height, :width]
        artery, crossing = functional.interpolate(both, scale_factor=2.0, mode="bilinear")[0]
        leaning, crossing = (_SHARPENING["artery"] * artery).sigmoid(), crossing.sigmoid()
        sure = (3 * (artery.abs() - _LEAST_ARTERY_LOGIT)).sigmoid().maximum(crossing)
        classes = torch.stack([(1 - crossing) * leaning, (1 - crossing) * (1 - leaning), crossing])
        layers[Layer.ARTERY_ONLY :] = (classes * sure * layers[Layer.VESSEL]).round()


def mean_of_views(network: VesselNet, picture: Tensor) -> Logits:
    """The mean over all eight mirrorings and quarter turns."""
    flips = ((), (2,), (3,), (2, 3))
    side = max(picture.shape[2:])
    square = functional.pad(picture, (0, side - picture.shape[3], 0, side - picture.shape[2]))
    views = torch.cat([each.flip(axes) for each in (square, square.mT) for axes in flips])
    with mixed_precision(picture.device):
        outputs = network(views.contiguous(memory_format=torch.channels_last))
    means = []
    for output in outputs:
        back = [view.flip(axes) for view, axes in zip(output.split(1), flips * 2, strict=True)]
        means.append(torch.stack(back[:4] + [view.mT for view in back[4:]]).mean(0))
    return Logits(*means)
