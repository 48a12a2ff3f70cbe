"""A small network that reads a vessel's walls from its profiles.

It is told neither the label, nor the contrast, nor the size in pixels: a profile is stretched to the width known
so far and scaled to unit spread. So it goes by the profile's shape and by the photo's blur as a share of the width.
It finds one wall, and the other in the mirrored profile. `training.walls.train` has the same layers in PyTorch.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from avviewer.assets import asset
from avviewer.measure.widths.sections import GREEN, LUMA, Sections
from avviewer.vessels.arrays import Bytes, Floats

WEIGHTS = "walls.npz"
OFFSETS = np.linspace(-1.5, 1.5, 40, dtype=np.float32)  # of a profile's samples, in spans
CONTEXT_SIGMA = 5.0  # sections along the vessel, over which the network pools what it has seen
_PROFILE_SIGMA = 0.8  # sections along the vessel, over which the profiles are averaged
_SPAN_BLURS = 1.5  # sigmas of the blur that are added to a width
_CALIBRATION = 1.005  # the shipped weights read drawn flat vessels so much too narrow (benchmarks.widths)
_LOG_RANGE = (-6, 2)  # keeps the answers finite on a picture that is nothing like a fundus
_COLORS = np.vstack([GREEN, LUMA])


class Found(NamedTuple):
    walls: Floats  # (sections, 2), in pixels along the normal
    error: Floats  # to be expected, as a share of the width
    depth: Floats  # of the vessel's darkness, as a share of the brightness beside it
    brightness: Floats  # the mean green beside the vessel, on its brighter side


def spans(widths_px: Floats, blur_px: float) -> Floats:
    """The unit of length in a profile: about as wide as the vessel looks."""
    return (widths_px + _SPAN_BLURS * blur_px).astype(np.float32)


class WallFinder:
    def __init__(self, rgb: Bytes, sections: Sections, blur_px: float, stride: int = 1) -> None:
        """With a `stride`, the sections are only every so many of the centerlines' points."""
        self._rgb, self._sections, self._blur_px = rgb, sections, blur_px
        self._smoothing, self._context = (
            sections.averaging(sigma / stride) for sigma in (_PROFILE_SIGMA, CONTEXT_SIGMA)
        )

    def profiles(self, offsets_px: Floats) -> Floats:
        """(sections, colors, samples)."""
        profiles = self._sections.profiles(self._rgb, offsets_px, _COLORS)
        smooth: Floats = self._smoothing @ profiles.reshape(len(profiles), -1)
        return smooth.reshape(profiles.shape)

    def look(self, middles_px: Floats, widths_px: Floats) -> Found:
        """At vessels that are thought to be so wide, and to lie so far along the normal from the centerline."""
        span = spans(widths_px, self._blur_px)[:, None]
        profiles = self.profiles(middles_px[:, None] + OFFSETS * span)
        scaled = profiles - profiles.mean(2, keepdims=True)
        scaled /= np.sqrt(np.square(scaled).mean(2, keepdims=True)) + 1e-3
        blur = np.log(np.float32(self._blur_px) / span)
        # Pooling and mirroring commute, so one pooling serves both walls.
        around = (self._context @ scaled.reshape(len(scaled), -1)).reshape(scaled.shape)
        blurs = blur, self._context @ blur
        sides = np.stack([self._wall((scaled[..., ::turn], around[..., ::turn]), blurs) for turn in (-1, 1)], 2)
        reach, error = np.exp(sides.clip(*_LOG_RANGE)).swapaxes(0, 1)
        walls = middles_px[:, None] + _CALIBRATION * reach * span * np.array([-0.5, 0.5], np.float32)
        green = self._context @ profiles[:, 0]
        beside = [green[:, (side > 0.6) & (side < 1)].mean(1) for side in (-OFFSETS, OFFSETS)]
        return Found(walls, np.hypot(*error.T), _depth(green), np.maximum(*beside))

    def _wall(self, profiles: tuple[Floats, Floats], blurs: tuple[Floats, Floats]) -> Floats:
        """The logs of the last wall's distance, in half spans, and of its error. Each pair is as it is and pooled."""
        here, around = (np.hstack([own.reshape(len(own), -1), blur]) for own, blur in zip(profiles, blurs, strict=True))
        seen = _layer("features", np.hstack([_layer("here", here), _layer("around", around)]))
        hidden = _layer("hidden", _layer("joined", np.hstack([seen, self._context @ seen])))
        result: Floats = hidden @ _weights()["wall.weight"].T + _weights()["wall.bias"]
        return result


def _depth(green: Floats) -> Floats:
    """Against the darker side, so that a mere slope or step has none."""
    left, right = (green[:, (side > 0.3) & (side < 1)].max(1) for side in (-OFFSETS, OFFSETS))
    depth: Floats = 1 - (green[:, np.abs(OFFSETS) < 0.5].min(1) + 1) / (np.minimum(left, right) + 1)
    return depth


def _layer(name: str, values: Floats) -> Floats:
    result: Floats = values @ _weights()[f"{name}.weight"].T
    result += _weights()[f"{name}.bias"]
    return np.maximum(result, 0, out=result)


@cache
def _weights() -> dict[str, Floats]:
    with np.load(asset(WEIGHTS)) as stored:
        return {name: stored[name].astype(np.float32) for name in stored}
