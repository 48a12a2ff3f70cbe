"""The network's weights, as plain arrays by name."""

from collections.abc import Mapping
from functools import cache

import numpy as np

from avviewer.assets import asset
from avviewer.vessels.arrays import Floats

Weights = Mapping[str, Floats]


@cache
def shipped_weights() -> Weights:
    with np.load(asset("network.npz"), allow_pickle=False) as arrays:
        return dict(arrays)


def checked_weights(arrays: Mapping[str, Floats]) -> Weights:
    """Raises ValueError unless the arrays fit the shipped graph."""
    wanted = {name: (value.shape, value.dtype) for name, value in shipped_weights().items()}
    if {name: (value.shape, value.dtype) for name, value in arrays.items()} != wanted:
        raise ValueError("the weights of another network")
    if not all(np.isfinite(value).all() for value in arrays.values()):
        raise ValueError("weights that are not numbers")
    return {name: np.ascontiguousarray(arrays[name]) for name in wanted}
