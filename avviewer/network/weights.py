"""The networks that AV Viewer can run: their designs, and their weights as plain arrays by name."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from avviewer.assets import asset
from avviewer.vessels.arrays import Floats

Weights = Mapping[str, Floats]


@dataclass(frozen=True)
class Design:
    """Models name their design, so a released one keeps its name and its graph for good."""

    name: str
    graph: str  # an asset: the ONNX graph, without weights
    shapes: str  # the `shapes_hash` of the weights that fit the graph
    # An asset: the weights that it was released with. The retrained models of 0.1.0 and 0.2.0 hold none, so those of
    # the first two designs stay for good.
    weights: str | None
    # The logit from which a pixel is a vessel's. A loss that punishes gaps raises it (benchmarks.accuracy).
    vessel_logit: float = 0
    quantized: str | None = None  # an asset: the graph with the released weights in it, in 8 bits


# The last one is the shipped network.
DESIGNS = [
    Design("unet-1", "network.onnx", "cfbeeeb3369b88e8", "network.npz"),
    Design("unet-2", "unet-2.onnx", "2d0d4db5e325eb9a", "unet-2.npz", vessel_logit=0.75, quantized="unet-2-int8.onnx"),
    Design("unet-3", "unet-2.onnx", "2d0d4db5e325eb9a", "unet-3.npz", vessel_logit=0.75, quantized="unet-3-int8.onnx"),
]


def design_named(name: str) -> Design:
    return next(each for each in DESIGNS if each.name == name)


def shipped_design() -> Design:
    return DESIGNS[-1]


def shipped_weights() -> Weights:
    return released_weights(shipped_design())


@cache
def released_weights(design: Design) -> Weights:
    """Empty if they are no longer shipped."""
    return {} if design.weights is None else read_weights(asset(design.weights))


def read_weights(path: Path) -> Weights:
    with np.load(path, allow_pickle=False) as arrays:
        return {key: value.astype(np.float32) for key, value in arrays.items()}


def write_weights(weights: Weights, path: Path) -> None:
    """In half precision, which halves the file and hardly changes an answer."""
    np.savez(path, allow_pickle=False, **{key: value.astype(np.float16) for key, value in weights.items()})


def moved_toward(start: Weights, goal: Weights, share: float) -> Weights:
    """Rounded to half precision, which halves a model's file."""
    moved = {name: value + share * (goal[name] - value) for name, value in start.items()}
    return {name: value.astype(np.float16).astype(np.float32) for name, value in moved.items()}


def checked_weights(arrays: Weights, design: Design) -> Weights:
    """Raises ValueError unless the arrays fit the design's graph."""
    if shapes_hash(arrays) != design.shapes:
        raise ValueError("the weights of another network")
    if not all(np.isfinite(value).all() for value in arrays.values()):
        raise ValueError("weights that are not numbers")
    return {name: np.ascontiguousarray(value) for name, value in arrays.items()}


def shapes_hash(weights: Weights) -> str:
    layout = sorted((name, value.shape, value.dtype.str) for name, value in weights.items())
    return hashlib.sha256(repr(layout).encode()).hexdigest()[:16]


def values_hash(arrays: Mapping[str, Floats]) -> str:
    digest = hashlib.sha256()
    for name in sorted(arrays):
        digest.update(arrays[name].tobytes())
    return digest.hexdigest()
