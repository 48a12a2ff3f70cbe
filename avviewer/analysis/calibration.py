"""Which thresholds make a network draw as a clinic's graders do."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import convolve1d

from avviewer.classify.mistakes import ReadingVessels, cost_of, wrong_area
from avviewer.network.inference import Response
from avviewer.network.thresholds import Thresholds, VesselPeaks
from avviewer.photo.contrast import grow
from avviewer.photo.field import resize
from avviewer.photo.masks import without_specks
from avviewer.vessels.arrays import Floats, Mask
from avviewer.vessels.truth import Truth

# Logits. A network that has learned from maps whose lines lie beside the vessels needs the upper ones.
_SENSITIVITIES, _EDGES = np.arange(-3, 3.6, 0.5), np.arange(-1, 1.6, 0.5)
# Pixels of the network's frame. These stand in for the tracing, which drops specks and what leads nowhere.
_SPECK_PX, _GAP_PX, _LEAST_TREE_PX = 28, 4, 2500
_FAINTEST = 0.02  # a probability that no threshold reaches


class Sweep(NamedTuple):
    """How wrong one photo's mask is, for each sensitivity and each edge."""

    mends: Floats
    area: Floats  # the wrong pixels, as a share of the vessels' area
    own_edges: bool


def sweep(response: Response, truth: Truth) -> Sweep:
    frame, ridges = response.frame, response.ridges
    reading, drawn = ReadingVessels(truth, frame), frame.cut((truth.shown > 0).view(np.uint8) * 255, 2) > 127
    inside = resize(frame.inside.view(np.uint8), drawn.shape[::-1]) > 0
    places = np.flatnonzero((drawn | (ridges.probability > _FAINTEST)) & inside)
    fine, drawn = VesselPeaks(*(each.ravel()[places][None] for each in ridges)), drawn.ravel()[places]
    coarse = VesselPeaks(
        *(np.ascontiguousarray(cv2.dilate(each, np.ones((2, 2), np.uint8))[1::2, 1::2]) for each in ridges)
    )
    mends, area = np.zeros((2, len(_SENSITIVITIES), len(_EDGES)))
    for row, sensitivity in enumerate(_SENSITIVITIES):
        kept = grow(_trees(coarse.vessel(Thresholds(sensitivity)) > 127) & frame.inside, 2)
        for column, edge in enumerate(_EDGES):
            thresholds = Thresholds(sensitivity, edge)
            mends[row, column] = reading.mends((coarse.vessel(thresholds) > 127) & kept)
            area[row, column] = wrong_area(fine.vessel(thresholds)[0] > 127, drawn)
    # Thin outlines break up and wide ones reach their neighbors, either of which hides stretches from the count.
    return Sweep(np.maximum(mends, mends[:, _EDGES == 0]), area, truth.own_edges)


def best_thresholds(sweeps: Sequence[Sweep]) -> Thresholds:
    """The edge that fits the outlines best, at the sensitivity that leaves least to mend.

    Where any grader has drawn or moved edges, only theirs are fitted.
    """
    edges = np.mean([each.area for each in sweeps if each.own_edges] or [each.area for each in sweeps], 0).argmin(1)
    costs = np.mean([cost_of(each.mends, each.area if each.own_edges else 0) for each in sweeps], 0)
    # Counts of stretches are noisy, and would make it jump with every photo.
    row = convolve1d(costs[np.arange(len(edges)), edges], [1, 2, 1], mode="nearest").argmin()
    return Thresholds(float(_SENSITIVITIES[row]), float(_EDGES[edges[row]]))


def _trees(mask: Mask) -> Mask:
    mask = without_specks(mask, _SPECK_PX)
    return mask & without_specks(grow(mask, _GAP_PX), _LEAST_TREE_PX)
