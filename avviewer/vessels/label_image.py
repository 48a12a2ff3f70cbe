"""Segments as one picture, whose values are sums of flags."""

from collections.abc import Iterable

import numpy as np

from avviewer.vessels.arrays import Bytes
from avviewer.vessels.segment import Label, Segment
from avviewer.vessels.vessel_map import VesselMap

ARTERY, VEIN, UNDECIDED = 1, 2, 4
CROSSING = ARTERY | VEIN
# In a partly reviewed map: a vessel that the model found and nobody vouched for.
UNREVIEWED = 8

FLAGS = {Label.ARTERY: ARTERY, Label.VEIN: VEIN, Label.UNDECIDED: UNDECIDED, Label.NOT_VESSEL: 0}


def label_image(size: tuple[int, int], segments: Iterable[Segment]) -> Bytes:
    image = np.zeros(size, np.uint8)
    flat = image.reshape(-1)
    for segment in segments:
        flat[segment.shape.pixels] |= FLAGS[segment.label]
    return image


def flags_of(vessels: VesselMap) -> Bytes:
    return label_image(vessels.size, vessels.segments.values())
