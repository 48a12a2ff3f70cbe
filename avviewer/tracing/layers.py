"""Part a mask into an artery layer and a vein layer, which overlap where the two cross.

Lengths are pixels of the tracing grid. The limits were tuned on the validation photos (benchmarks.accuracy).
"""

import numpy as np

from avviewer.photo.contrast import grow
from avviewer.photo.masks import as_mask, pieces_of
from avviewer.vessels.arrays import Floats, Mask

_LEAST_EVIDENCE = 200  # logit summed over a piece's pixels; a weaker piece joins the layer that it touches


def split_layers(mask: Mask, artery_logit: Floats, crossing_logit: Floats) -> tuple[Mask, Mask]:
    crossing = crossing_logit > 0
    artery, vein = mask & ((artery_logit > 0) | crossing), mask & ((artery_logit <= 0) | crossing)
    artery, vein = _given_up(artery, vein, artery_logit)
    vein, artery = _given_up(vein, artery, artery_logit)
    return artery, vein


def _given_up(own: Mask, other: Mask, logit: Floats) -> tuple[Mask, Mask]:
    pixels, pieces = pieces_of(own)
    evidence = np.bincount(pieces, np.abs(logit.take(pixels)) * ~other.take(pixels))
    touching = np.bincount(pieces, grow(other, 1).take(pixels)) > 0
    weak = as_mask(pixels[(touching & (evidence < _LEAST_EVIDENCE))[pieces]], own.shape)
    return own & ~weak, other | weak
