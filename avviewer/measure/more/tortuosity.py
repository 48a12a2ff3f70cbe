"""Three measures of how much a vessel winds. Lengths are in disc diameters."""

import numpy as np

from avviewer.measure.more.vessel_paths import SMOOTHING_STEPS, STEP, VesselPath
from avviewer.vessels.arrays import Floats, Ints

# The numbers were chosen on the repeats' tuning eyes (benchmarks.visits).
STRETCH = 0.5  # over which arc and chord are taken. A shorter vessel has no tortuosity
_STRAIGHT = 0.5  # radians to a disc diameter; a weaker bend does not begin a new turn


def arc_over_chord(path: VesselPath) -> Floats:
    """At each point, of the stretch around it. NaN for a vessel that is too short."""
    count, span = len(path.points), round(STRETCH / STEP)
    if count <= span:
        return np.full(count, np.nan)
    chords = np.abs(path.points[span:] - path.points[:-span]).clip(STEP * path.disc_px)
    ratios = (path.along[span:] - path.along[:-span]) / chords
    return ratios[np.clip(np.arange(count) - span // 2, 0, len(ratios) - 1)]


def curvature(path: VesselPath) -> Floats:
    """Signed, in radians to a disc diameter. NaN at the ends, which smoothing has straightened."""
    found = np.full(len(path.points), np.nan)
    if path.length >= STRETCH:
        steps, lengths = np.diff(path.points), (path.along[2:] - path.along[:-2]) / 2 / path.disc_px
        found[1:-1] = np.angle(steps[1:] * steps[:-1].conjugate()) / lengths.clip(STEP / 2)
        found[:SMOOTHING_STEPS] = found[-SMOOTHING_STEPS:] = np.nan
    return found


def turn_ends(path: VesselPath, curvatures: Floats) -> Ints:
    """The points that part a vessel into turns, each of which bends one way: its ends and its inflections."""
    bent = np.flatnonzero(np.abs(curvatures) > _STRAIGHT)
    flips = np.flatnonzero(np.diff(curvatures[bent] > 0))
    return np.concatenate([[0], (bent[flips] + bent[flips + 1]) // 2, [len(path.points) - 1]])


def tortuosity_density(path: VesselPath, curvatures: Floats) -> float:
    """Grisan's measure: each turn's excess of arc over chord, summed, times (n − 1) / n, over the vessel's length.

    It is zero for a single arc, and NaN for a vessel that is too short.
    """
    if path.length < STRETCH:
        return np.nan
    ends = turn_ends(path, curvatures)
    arcs, chords = np.diff(path.along[ends]), np.abs(np.diff(path.points[ends]))
    excess = (arcs / np.maximum(chords, np.minimum(arcs, STEP * path.disc_px)).clip(1e-9) - 1).clip(0).sum()
    return float((len(arcs) - 1) / len(arcs) * excess / path.length)
