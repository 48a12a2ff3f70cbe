"""Make the shipped models from the public data."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from avviewer.classify.model import Lesson, Model, fit_model
from avviewer.photo.evidence import Segmenter
from avviewer.photo.field import find_field
from avviewer.photo.read import read_photo
from avviewer.segment.lbp_mlp import LbpMlpSegmenter
from avviewer.study.data_set import Item
from avviewer.vessels.label_image import ARTERY, VEIN
from avviewer.workflows.progress import Progress, counted, part
from avviewer.workflows.propose import describe, trace
from avviewer.workflows.public_data import SETS, training_items, vessel_mask


def build_network(data: Path, without: str | None, legs: Sequence[int], out: Path, progress: Progress) -> None:
    """Train up to each step of `legs` in turn. Goes on from the checkpoint beside `out`, if there is one."""
    from avviewer.network.training.examples import make_example  # noqa: PLC0415
    from avviewer.network.training.train import export_onnx, train_network  # noqa: PLC0415 - torch is optional

    examples = []
    for name in (name for name in SETS if name != without):
        for item in training_items(data, name):
            rgb = read_photo(item.photo).rgb
            flags = item.read_labels(rgb.shape) if item.labels else None
            classes = None if flags is None else (flags & ARTERY > 0, flags & VEIN > 0)
            vessel = vessel_mask(item, rgb.shape)
            examples.append(make_example(rgb, vessel, classes, item.disc, SETS[name].zooms, SETS[name].share))
    for steps in legs:
        network = train_network(examples, steps, out.with_suffix(".pt"), 0, lambda step: progress(step / legs[-1]))
    export_onnx(network, out)


def build_lbp_mlp(data: Path, progress: Progress) -> LbpMlpSegmenter:
    photos = ((item, read_photo(item.photo).rgb) for item in counted(training_items(data, "drive-training"), progress))
    return LbpMlpSegmenter.fit((rgb, vessel_mask(item, rgb.shape)) for item, rgb in photos)


def build_ensemble(data: Path, networks: Mapping[str, Segmenter], progress: Progress) -> Model:
    """`networks` holds, for each set to learn from, a network that never saw it.

    On its own training photos a network is nearly always right, and the ensemble would learn to trust it blindly.
    """
    items = [(item, network) for name, network in networks.items() for item in training_items(data, name)]
    lessons = [_lesson(item, network) for item, network in counted(items, part(progress, 0, 0.7))]
    return fit_model(lessons, part(progress, 0.7, 1))


def _lesson(item: Item, network: Segmenter) -> Lesson:
    """The segments that the network finds, labeled where the experts' map is clear about them."""
    photo = read_photo(item.photo)
    field = find_field(photo.rgb)
    evidence = network(photo.rgb, field)
    shapes = trace(photo.rgb, field, evidence).shapes
    features = describe(photo.rgb, field, evidence, shapes)
    truth = item.read_labels(photo.rgb.shape).ravel()
    counts = np.array([np.bincount(truth[shape.pixels], minlength=8) for shape in shapes])
    clear = np.abs(counts[:, ARTERY] - counts[:, VEIN]) > 0.3 * counts.sum(1)
    return Lesson(photo.hash, item.patient, features.take(clear), (counts[:, ARTERY] > counts[:, VEIN])[clear])
