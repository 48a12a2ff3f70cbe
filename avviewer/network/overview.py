"""A second, small network looks at the whole field: what kind of picture it is, and where its landmarks lie.

It is the same under every model, so learning a camera cannot change what it says.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from avviewer.assets import asset
from avviewer.network.overview_input import CELL_PX, SIDE_PX, peak, square_of
from avviewer.network.runtime import Runner
from avviewer.network.weights import read_weights
from avviewer.photo.field import Frame
from avviewer.vessels.arrays import Floats

GRAPH, WEIGHTS = "overview.onnx", "overview.npz"
OUTPUTS = ("landmarks", "temporal", "kind")


class Sighting(NamedTuple):
    point: Floats  # x and y in the photo
    probability: float  # that the landmark is in view, and there


@dataclass(frozen=True, eq=False)
class Overview:
    kinds: Floats  # the probability of each PictureKind
    disc: Sighting
    fovea: Sighting
    temporal: Floats  # x and y from the disc toward the fovea: of length one when sure, also with the fovea out of view


def overview_of(frame: Frame) -> Overview:
    """The mean of the picture and its mirror image, so that a mirrored photo gives the other side exactly."""
    square = square_of(frame, SIDE_PX)
    (marks, temporal, kind), (other_marks, other_temporal, other_kind) = (
        [output[0] for output in _runner()(view[None], OUTPUTS)] for view in (square.layers, square.layers[..., ::-1])
    )
    other_marks[:, :-1] = other_marks[:, :-1].reshape(2, -1, SIDE_PX // CELL_PX)[..., ::-1].reshape(2, -1)
    disc, fovea = (
        Sighting(frame.to_photo(square.to_frame(position)), probability)
        for position, probability in map(peak, (marks + other_marks) / 2)
    )
    return Overview(softmax((kind + other_kind) / 2), disc, fovea, (temporal + other_temporal * np.array([-1, 1])) / 2)


@cache
def _runner() -> Runner:
    return Runner(GRAPH, read_weights(asset(WEIGHTS)))
