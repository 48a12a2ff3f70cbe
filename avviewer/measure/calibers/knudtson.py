"""Knudtson's summary of the six widest vessels as one trunk caliber."""

from typing import NamedTuple

import numpy as np

from avviewer.vessels.arrays import Floats, Mask
from avviewer.vessels.segment import Label

LEAST_VESSELS, MOST_VESSELS = 4, 6  # of each class
BRANCHING = {Label.ARTERY: 0.88, Label.VEIN: 0.95}  # the coefficients of Knudtson et al. (2003)
# Fewer than six would be joined in fewer steps, which raises the AVR. So a missing one stands in at this share of
# the last one's width, which is the usual step between the fourth, fifth and sixth in hrf.
NEXT_NARROWER = 0.85
_FIRST_PLACE = 1e6  # added to a width, in pixels, to rank it above all others


class Joining(NamedTuple):
    wider: Floats
    narrower: Floats
    trunk: Floats


def central_equivalent(widths_px: Floats, label: Label) -> Floats:
    """The six widest vessels along the last axis as one trunk. A width of zero is no vessel."""
    return joinings(six_widest(widths_px), label)[-1].trunk


def joinings(six: Floats, label: Label) -> list[Joining]:
    """Join the widest with the narrowest, round after round, until one is left. `six` has the widest first."""
    found, widths = [], six
    while (left := widths.shape[-1]) > 1:
        pairs = left // 2
        joined = BRANCHING[label] * np.hypot(widths[..., :pairs], widths[..., : -pairs - 1 : -1])
        found += [Joining(widths[..., at], widths[..., -1 - at], joined[..., at]) for at in range(pairs)]
        widths = -np.sort(-np.concatenate([joined, widths[..., pairs : left - pairs]], -1))
    return found


def six_widest(widths_px: Floats, forced: Mask | None = None) -> Floats:
    """Widest first, with stand-ins for the missing. Those that are `forced` are among them whatever their widths."""
    ranked = np.sort(_ranking(widths_px, forced))[..., -MOST_VESSELS:]
    if forced is not None and forced.any():
        ranked = np.sort(ranked % _FIRST_PLACE)
    six = np.zeros((*ranked.shape[:-1], MOST_VESSELS))
    six[..., : ranked.shape[-1]] = ranked[..., ::-1]
    for rank in range(1, MOST_VESSELS):
        six[..., rank] = np.where(six[..., rank], six[..., rank], NEXT_NARROWER * six[..., rank - 1])
    return six


def among_six_widest(widths_px: Floats, forced: Mask | None = None) -> Mask:
    ranks = np.argsort(np.argsort(-_ranking(widths_px, forced), kind="stable"))
    return (ranks < MOST_VESSELS) & (widths_px > 0)


def _ranking(widths_px: Floats, forced: Mask | None) -> Floats:
    widths = np.asarray(widths_px, float)
    return widths if forced is None or not forced.any() else widths + _FIRST_PLACE * (forced & (widths > 0))
