"""Train the overview network on the public data, and put it in the package."""

from pathlib import Path

import numpy as np

from avviewer.assets import asset
from avviewer.formats.data_set import Item
from avviewer.jobs.progress import Progress
from avviewer.network import overview
from avviewer.network.inference import NetworkSegmenter
from avviewer.network.inputs import FIELD_PX
from avviewer.network.overview_input import square_of
from avviewer.network.training.model import loaded
from avviewer.network.weights import Weights, read_weights, write_weights
from avviewer.photo.field import find_field, frame_field
from avviewer.photo.read import read_photo
from avviewer.vessels.arrays import Floats
from avviewer.vessels.picture_kind import PictureKind
from training import public_data
from training.export import export_graph
from training.overview.examples import STORED_PX, OverviewExample
from training.overview.model import OverviewNet
from training.overview.train import train_overview
from training.public_data import SETS, training_items

_OVERVIEW_STEPS = 1500
_TEMPORAL = {"OD": (-1, 0), "OS": (1, 0), "": (np.nan, np.nan)}


def rebuild_overview(data: Path, resnet: Weights, progress: Progress) -> None:
    segmenter = NetworkSegmenter(read_weights(public_data.BEFORE_LATE_SET))  # labels the discs that the sets lack
    others = public_data.other_pictures(data, validation=False)
    share = public_data.OTHER_PICTURES_SHARE / len(others)
    examples = [_overview_example(Item(path), kind, share, None, None) for path, kind in others.items()]
    for name, own in SETS.items():
        if not own.overview_share:
            continue
        items, marks = training_items(data, name), public_data.landmarks_of(data / name)
        share = own.overview_share / len(items)
        examples += [
            _overview_example(item, PictureKind.FUNDUS, share, marks.get(item.photo.stem), segmenter) for item in items
        ]
    weights = train_overview(examples, resnet, _OVERVIEW_STEPS, lambda step: progress(step / _OVERVIEW_STEPS))
    write_weights(weights, asset(overview.WEIGHTS))
    asset(overview.GRAPH).write_bytes(export_graph(loaded(OverviewNet(), weights), overview.OUTPUTS, any_size=False))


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
