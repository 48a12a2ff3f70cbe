"""Knudtson's summary of the six widest vessels as one trunk caliber."""

import numpy as np

from avviewer.vessels.arrays import Floats, Mask
from avviewer.vessels.segment import Label

LEAST_VESSELS, MOST_VESSELS = 4, 6  # of each class
_BRANCHING = {Label.ARTERY: 0.88, Label.VEIN: 0.95}  # the coefficients of Knudtson et al. (2003)
# Fewer than six would be joined in fewer steps, which raises the AVR. So a missing one stands in at this share of
# the last one's width, which is the usual step between the fourth, fifth and sixth in hrf.
NEXT_NARROWER = 0.85
_FIRST_PLACE = 1e6  # added to a width, in pixels, to rank it above all others


def central_equivalent(widths_px: Floats, label: Label, forced: Mask | None = None) -> Floats:
    """Join the six widest vessels along the last axis, widest with narrowest, until one is left.

    A width of zero is no vessel. Those that are `forced` are among the six whatever their widths.
    """
    widths = six_widest(widths_px, forced)
    for rank in range(1, MOST_VESSELS):
        widths[..., rank] = np.where(widths[..., rank], widths[..., rank], NEXT_NARROWER * widths[..., rank - 1])
    while (left := widths.shape[-1]) > 1:
        pairs = left // 2
        joined = _BRANCHING[label] * np.hypot(widths[..., :pairs], widths[..., : -pairs - 1 : -1])
        widths = -np.sort(-np.concatenate([joined, widths[..., pairs : left - pairs]], -1))
    return widths[..., 0]


def six_widest(widths_px: Floats, forced: Mask | None = None) -> Floats:
    """Widest first, and filled up with zeros."""
    ranked = np.sort(_ranking(widths_px, forced))[..., -MOST_VESSELS:]
    if forced is not None and forced.any():
        ranked = np.sort(ranked % _FIRST_PLACE)
    padded = np.zeros((*ranked.shape[:-1], MOST_VESSELS))
    padded[..., : ranked.shape[-1]] = ranked[..., ::-1]
    return padded


def among_six_widest(widths_px: Floats, forced: Mask | None = None) -> Mask:
    ranks = np.argsort(np.argsort(-_ranking(widths_px, forced), kind="stable"))
    return (ranks < MOST_VESSELS) & (widths_px > 0)


def _ranking(widths_px: Floats, forced: Mask | None) -> Floats:
    widths = np.asarray(widths_px, float)
    return widths if forced is None or not forced.any() else widths + _FIRST_PLACE * (forced & (widths > 0))
