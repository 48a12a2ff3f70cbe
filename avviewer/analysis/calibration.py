"""Which thresholds make a network draw as a clinic's graders do."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from avviewer.classify.mistakes import Yardstick
from avviewer.network.inference import Response
from avviewer.network.inputs import FIELD_PX
from avviewer.network.thresholds import Thresholds, VesselPeaks
from avviewer.photo.field import resize
from avviewer.vessels.arrays import Bytes, Floats
from avviewer.vessels.truth import Truth

# Logits. A network that has learned from maps whose lines lie beside the vessels needs the upper ones.
_SENSITIVITIES, _EDGES = np.arange(-1.5, 3.1, 0.5), np.arange(-1, 1.6, 0.5)
_FAINTEST = 0.01  # a probability that no threshold reaches


class Sweep(NamedTuple):
    area: Floats  # how wrong one photo's mask is, for each sensitivity and each edge
    own_edges: bool


def sweep(response: Response, truth: Truth) -> Sweep:
    frame, ridges = response.frame, response.ridges
    size = ridges.probability.shape[::-1]
    inside = resize(frame.inside.view(np.uint8), size) > 0

    def covered(picture: Bytes) -> Bytes:
        return ((frame.cut((picture > 0).view(np.uint8) * 255, 2) > 127) & inside).view(np.uint8)

    scaled = replace(
        truth, shown=covered(truth.shown), marks=covered(truth.marks), doubts=np.zeros_like(inside, np.uint8)
    )
    yardstick, places = Yardstick(scaled, 2 * FIELD_PX), np.flatnonzero((ridges.probability > _FAINTEST) & inside)
    peaks, proposed = VesselPeaks(*(each.ravel()[places][None] for each in ridges)), np.zeros_like(inside)
    area = np.zeros((len(_SENSITIVITIES), len(_EDGES)))
    for row, column in np.ndindex(area.shape):
        proposed.ravel()[places] = peaks.vessel(_thresholds(row, column))[0] > 127
        area[row, column] = yardstick.wrong_area(proposed, scaled.shown > 0)
    return Sweep(area, truth.own_edges)


def best_thresholds(sweeps: Sequence[Sweep], present: Thresholds) -> Thresholds:
    """Where any grader has drawn or moved edges, only those readings count. Where none has, the edge stays."""
    if own := [each.area for each in sweeps if each.own_edges]:
        return _thresholds(*divmod(int(np.mean(own, 0).argmin()), len(_EDGES)))
    if not sweeps:
        return present
    areas = np.mean([each.area for each in sweeps], 0)[:, np.abs(_EDGES - present.edge).argmin()]
    return Thresholds(float(_SENSITIVITIES[areas.argmin()]), present.edge)


def _thresholds(row: int, column: int) -> Thresholds:
    return Thresholds(float(_SENSITIVITIES[row]), float(_EDGES[column]))
