"""Train the shipped networks on the public data. This needs the extra `train`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from avviewer.assets import asset
from avviewer.formats.data_set import Item
from avviewer.jobs.progress import Progress
from avviewer.network import overview
from avviewer.network.inference import OUTPUTS, NetworkSegmenter
from avviewer.network.inputs import FIELD_PX
from avviewer.network.overview_input import square_of
from avviewer.network.training.examples import Example, Sampling, make_example
from avviewer.network.training.model import VesselNet, loaded
from avviewer.network.weights import Weights, shipped_design, write_weights
from avviewer.photo.field import find_field, frame_field
from avviewer.photo.read import read_photo
from avviewer.vessels.arrays import Floats
from avviewer.vessels.label_image import ARTERY, VEIN
from avviewer.vessels.picture_kind import PictureKind
from training import public_data
from training.export import export_graph
from training.overview.examples import STORED_PX, OverviewExample
from training.overview.model import OverviewNet
from training.overview.train import train_overview
from training.public_data import LATE_SET, SETS, training_items
from training.vessels.train import Leg, train_network

_FIRST_LEG = Leg(steps=1600, crops=24, side=448, relabel_at=(0.3, 0.62))
_SECOND_LEG = Leg(steps=4600, crops=32, side=544, relabel_at=(0, 0.5), rate_factor=0.9, seed=1)
_OVERVIEW_STEPS = 1500
_TEMPORAL = {"OD": (-1, 0), "OS": (1, 0), "": (np.nan, np.nan)}


def rebuild_network(data: Path, work: Path, early_weights: Path, steps: int | None, progress: Progress) -> None:
    """Goes on from the checkpoints in `work`. The weights from before the late set joins go to `early_weights`."""
    examples: list[Example] = []

    def train(names: Sequence[str], leg: Leg, checkpoint: Path, earlier: Path | None) -> Weights:
        leg = replace(leg, steps=steps or leg.steps)
        for name in names:
            items, own = training_items(data, name), SETS[name]
            examples.extend(_example(item, Sampling(own.zooms, own.share / len(items), own.style)) for item in items)
        return train_network(examples, leg, checkpoint, earlier, lambda step: progress(step / leg.steps))

    first = work / "first-leg.pt"
    write_weights(train([name for name in SETS if name != LATE_SET], _FIRST_LEG, first, None), early_weights)
    weights, design = train([LATE_SET], _SECOND_LEG, work / "second-leg.pt", first), shipped_design()
    assert design.weights is not None
    write_weights(weights, asset(design.weights))
    asset(design.graph).write_bytes(export_graph(loaded(VesselNet(), weights), OUTPUTS, any_size=True))


def rebuild_overview(data: Path, resnet: Weights, segmenter: NetworkSegmenter, progress: Progress) -> None:
    """`segmenter` labels the discs that the sets lack."""
    others = public_data.other_pictures(data, validation=False)
    share = public_data.OTHER_PICTURES_SHARE / len(others)
    examples = [_overview_example(Item(path), kind, share, None, None) for path, kind in others.items()]
    for name, own in SETS.items():
        items, marks = training_items(data, name), public_data.landmarks_of(data / name)
        share = own.overview_share / len(items)
        examples += [
            _overview_example(item, PictureKind.FUNDUS, share, marks.get(item.photo.stem), segmenter) for item in items
        ]
    weights = train_overview(examples, resnet, _OVERVIEW_STEPS, lambda step: progress(step / _OVERVIEW_STEPS))
    write_weights(weights, asset(overview.WEIGHTS))
    asset(overview.GRAPH).write_bytes(export_graph(loaded(OverviewNet(), weights), overview.OUTPUTS, any_size=False))


def _example(item: Item, sampling: Sampling) -> Example:
    rgb = read_photo(item.photo).rgb
    flags = item.read_labels(rgb.shape) if item.labels else None
    classes = None if flags is None else (flags & ARTERY > 0, flags & VEIN > 0)
    vessel = public_data.vessel_mask(item, rgb.shape) if public_data.has_vessel_mask(item) else None
    return make_example(rgb, vessel, classes, item.disc, sampling)


def _overview_example(
    item: Item, kind: PictureKind, share: float, fovea_and_disc: Floats | None, segmenter: NetworkSegmenter | None
) -> OverviewExample:
    rgb = read_photo(item.photo).rgb
    field = find_field(rgb)
    frame = frame_field(rgb, field, FIELD_PX)
    square = square_of(frame, STORED_PX)
    circle, fovea, temporal = np.full(3, np.nan), np.full(2, np.nan), np.array(_TEMPORAL[public_data.side_of(item)])
    if disc := item.disc or (segmenter(rgb, field).disc if segmenter else None):
        center = square.from_frame(frame.from_photo(np.array([disc.x, disc.y])))
        circle = np.append(center, disc.diameter * frame.scale / square.reach)
    if fovea_and_disc is not None:
        fovea, circle[:2] = square.from_frame(frame.from_photo(fovea_and_disc))
        temporal = (fovea - circle[:2]) / np.hypot(*(fovea - circle[:2]))
    return OverviewExample(square, kind, share, circle, fovea, temporal)
