"""How much less certain an AVR is from this photo than from a good one, and why."""

import math
from typing import NamedTuple

from avviewer.vessels.vessel_map import VesselMap

# Each cause adds to the AVR's relative standard deviation, in proportion to how far it exceeds what a good photo has.
# They were fitted to visits, repeats and spoiled copies (benchmarks.visits), and to cut-off maps (benchmarks.avr).
_SHARP, _BLUR_ERROR = 0.085, 0.6  # the blur's sigma over CRAE
_LEAST_BLUR_PX = 1.0  # a small copy looks sharp, but has lost what is finer than its pixels
_GOOD, _QUALITY_ERROR = 0.8, 0.07
_HIDDEN_ERROR = 0.19


class PhotoError(NamedTuple):
    deviation: float
    cause: str  # the largest, as it reads in a sentence


def photo_error(vessels: VesselMap, crae_px: float, hidden: float) -> PhotoError:
    """`hidden` is the share of the disc's surroundings that is out of view."""
    softness = max(vessels.blur_px, _LEAST_BLUR_PX) / crae_px
    quality = _GOOD if vessels.quality is None else vessels.quality
    parts = {
        "the photo's blur or low resolution": _BLUR_ERROR * max(softness - _SHARP, 0),
        "the photo's quality": _QUALITY_ERROR * max(_GOOD - quality, 0),
        "the side that is out of view": _HIDDEN_ERROR * hidden,
    }
    return PhotoError(math.hypot(*parts.values()), max(parts, key=lambda cause: parts[cause]))
