"""Make the shipped models from the public data."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from avviewer.analysis.matching import match_photo
from avviewer.classify.ensemble import Ensemble
from avviewer.classify.fitting import Samples, fit_base
from avviewer.classify.matching import MatchedSegments
from avviewer.formats.data_set import Item
from avviewer.jobs.progress import Progress, counted, quietly
from avviewer.network.inference import NetworkSegmenter
from avviewer.network.weights import Weights
from avviewer.photo.read import read_photo
from avviewer.segmenters.lbp_mlp import LbpMlpSegmenter, Recipe
from avviewer.vessels.label_image import ARTERY, VEIN
from avviewer.vessels.truth import Truth
from avviewer.workflows.learning.public_data import SETS, training_items, vessel_mask


def build_network(data: Path, without: str | None, legs: Sequence[int], out: Path, progress: Progress) -> None:
    """Train up to each step of `legs` in turn. Goes on from the checkpoint beside `out`, if there is one."""
    from avviewer.network.training.examples import make_example  # noqa: PLC0415
    from avviewer.network.training.train import train_network  # noqa: PLC0415 - torch is optional

    examples = []
    for name in (name for name in SETS if name != without):
        for item in training_items(data, name):
            rgb = read_photo(item.photo).rgb
            flags = item.read_labels(rgb.shape) if item.labels else None
            classes = None if flags is None else (flags & ARTERY > 0, flags & VEIN > 0)
            vessel = vessel_mask(item, rgb.shape)
            examples.append(make_example(rgb, vessel, classes, item.disc, SETS[name].zooms, SETS[name].share))
    for steps in legs:
        weights = train_network(examples, steps, out.with_suffix(".pt"), 0, lambda step: progress(step / legs[-1]))
    np.savez(out, allow_pickle=False, **weights)


def build_lbp_mlp(data: Path, recipe: Recipe, progress: Progress) -> LbpMlpSegmenter:
    photos = ((item, read_photo(item.photo).rgb) for item in counted(training_items(data, "drive-training"), progress))
    return LbpMlpSegmenter.fit(((rgb, vessel_mask(item, rgb.shape)) for item, rgb in photos), recipe)


def build_ensemble(data: Path, networks: Mapping[str, Weights], progress: Progress) -> Ensemble:
    """`networks` holds, for each set to learn from, a network that never saw it.

    On its own training photos a network is nearly always right, and the ensemble would learn to trust it blindly.
    """
    segmenters = {name: NetworkSegmenter(weights) for name, weights in networks.items()}
    items = [(item, name) for name in networks for item in training_items(data, name) if item.labels]

    def match(item: Item, name: str) -> MatchedSegments | None:
        # Unlike a user's maps, these are not checked: that takes the shipped model, which is being replaced.
        rgb = read_photo(item.photo).rgb
        truth = Truth.of_label_map(item.read_labels(rgb.shape), item.partial, item.disc)
        return match_photo(rgb, truth, segmenters[name])[0]

    matches = (match(item, name) for item, name in counted(items, progress))
    return fit_base(Samples.joined([matched.samples for matched in matches if matched]), quietly)
