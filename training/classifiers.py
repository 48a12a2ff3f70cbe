"""Make the shipped ensemble and perceptrons from the public data."""

from collections.abc import Sequence
from pathlib import Path

from avviewer.analysis.matching import match_photo
from avviewer.classify.ensemble import Ensemble
from avviewer.classify.fitting import Samples, fit_base
from avviewer.classify.matching import MatchedSegments
from avviewer.formats.data_set import Item
from avviewer.jobs.progress import Progress, counted, quietly
from avviewer.network.inference import NetworkSegmenter
from avviewer.network.weights import Weights
from avviewer.photo.field import find_field
from avviewer.photo.read import read_photo
from avviewer.segmenters.lbp_mlp import LbpMlpRecipe, LbpMlpSegmenter
from avviewer.vessels.truth import Truth
from training.public_data import SETS_WITH_LABELS, training_items, vessel_mask


def build_lbp_mlp(data: Path, recipe: LbpMlpRecipe, progress: Progress) -> LbpMlpSegmenter:
    photos = ((item, read_photo(item.photo).rgb) for item in counted(training_items(data, "drive-training"), progress))
    return LbpMlpSegmenter.fit(((rgb, vessel_mask(item, rgb.shape)) for item, rgb in photos), recipe)


def build_ensemble(
    data: Path, weights: Weights, progress: Progress, sets: Sequence[str] = SETS_WITH_LABELS
) -> Ensemble:
    """`weights` are those from before the late set joined the training.

    On its own training photos a network is nearly always right, and the ensemble would learn to trust it blindly.
    """
    segmenter = NetworkSegmenter(weights)

    def match(item: Item) -> MatchedSegments | None:
        # Unlike a user's maps, these are not checked: that takes the shipped model, which is being replaced.
        rgb = read_photo(item.photo).rgb
        truth = Truth.of_label_map(item.read_labels(rgb.shape), item.partial, item.disc)
        return match_photo(rgb, field := find_field(rgb), segmenter(rgb, field), truth)

    items = [item for name in sets for item in training_items(data, name)]
    matches = map(match, counted(items, progress))
    return fit_base(Samples.joined([matched.samples for matched in matches if matched]), quietly)
