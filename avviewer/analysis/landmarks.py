"""The disc, the fovea and the side of the eye: each only where both networks and the anatomy bear it out.

The limits were set on the validation photos (benchmarks.landmarks).
"""

import numpy as np

from avviewer.network.overview import Overview
from avviewer.vessels.disc import Disc
from avviewer.vessels.landmarks import Fovea, Side

_LEAST_DISC_PROBABILITY = 0.3
_FARTHEST_DISC = 0.6  # disc diameters between the two networks' centers
_LEAST_FOVEA_PROBABILITY = 0.7
_FOVEA_DISTANCES = (1.6, 4.2)  # disc diameters from the disc's center; most eyes have about 2.6
_LEAST_SIDEWAYS = 0.6  # of a sure direction from the disc to the fovea; less where unsure, or in a photo on its side


def confirmed_disc(disc: Disc | None, overview: Overview) -> Disc | None:
    """A glare spot or an exudate is round and bright too, but the vessels do not meet there."""
    if disc is None or overview.disc.probability < _LEAST_DISC_PROBABILITY:
        return None
    return disc if _diameters_from(disc, *overview.disc.point) < _FARTHEST_DISC else None


def find_fovea(overview: Overview, disc: Disc | None) -> Fovea | None:
    x, y = overview.fovea.point.tolist()
    plausible = disc is None or _FOVEA_DISTANCES[0] < _diameters_from(disc, x, y) < _FOVEA_DISTANCES[1]
    return Fovea(x, y) if plausible and overview.fovea.probability >= _LEAST_FOVEA_PROBABILITY else None


def find_side(overview: Overview, disc: Disc | None, fovea: Fovea | None) -> Side | None:
    """In a right eye, the fovea lies to the left of the disc."""
    sideways = float(overview.temporal[0])
    if abs(sideways) < _LEAST_SIDEWAYS or (disc and fovea and (fovea.x - disc.x) * sideways < 0):
        return None
    return Side.OD if sideways < 0 else Side.OS


def _diameters_from(disc: Disc, x: float, y: float) -> float:
    return float(np.hypot(x - disc.x, y - disc.y) / disc.diameter)
