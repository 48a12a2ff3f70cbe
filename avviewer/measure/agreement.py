"""How well two sets of readings agree."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from avviewer.vessels.arrays import Bytes, Floats, Mask
from avviewer.vessels.label_image import ARTERY, VEIN
from avviewer.vessels.vessel_map import VesselMap

_DRAWS = 1000
_LEAST_PATIENTS_FOR_INTERVAL = 3


class Estimate(NamedTuple):
    value: float
    low: float | None  # the 95% interval
    high: float | None


def dice(first: Mask, second: Mask) -> float:
    """NaN where both are empty."""
    total = np.count_nonzero(first) + np.count_nonzero(second)
    return 2 * np.count_nonzero(first & second) / total if total else np.nan


def centerline_table(maps: Sequence[VesselMap], flags: Sequence[Bytes]) -> Floats:
    """Counts of artery and vein in the first map against the second, on the centerline points of both.

    Only points that both call artery or vein count: a missed vessel shows in Dice.
    """
    lines = [segment.shape.centerline for each in maps for segment in each.segments.values()]
    x, y = np.rint(np.concatenate([np.zeros((0, 2)), *lines])).astype(int).clip(0, np.array(maps[0].size[::-1]) - 1).T
    first, second = (each[y, x] for each in flags)
    return np.array(
        [[np.sum((first == own) & (second == other)) for other in (ARTERY, VEIN)] for own in (ARTERY, VEIN)], float
    )


def kappa(table: Floats) -> float:
    """Cohen's, from a square table of counts."""
    shares = table / table.sum()
    chance = shares.sum(0) @ shares.sum(1)
    return float((np.trace(shares) - chance) / (1 - chance))


def icc(ratings: Floats) -> float:
    """Shrout and Fleiss's ICC(2,1), absolute agreement of single raters, from (subjects, raters)."""
    subjects, raters = ratings.shape
    if subjects < 2:
        return np.nan
    of_subjects, of_raters = raters * ratings.mean(1).var(ddof=1), subjects * ratings.mean(0).var(ddof=1)
    residuals = ratings - ratings.mean(1, keepdims=True) - ratings.mean(0) + ratings.mean()
    error = (residuals**2).sum() / np.float64((subjects - 1) * (raters - 1))
    return float((of_subjects - error) / (of_subjects + (raters - 1) * error + raters * (of_raters - error) / subjects))


def limit_of_agreement(pairs: Floats, deviations: float) -> float:
    """Bland and Altman's mean difference of first minus second, plus so many standard deviations."""
    differences = pairs[:, 0] - pairs[:, 1]
    return float(differences.mean() + deviations * differences.std(ddof=1)) if len(pairs) > 1 else np.nan


def estimate(rows: Floats, patients: Sequence[str], statistic: Callable[[Floats], float]) -> Estimate | None:
    """The statistic of one row per photo, with an interval from resampling whole patients. None if undefined."""
    groups = [np.flatnonzero(np.array(patients) == patient) for patient in dict.fromkeys(patients)]
    with np.errstate(all="ignore"):
        if not groups or not np.isfinite(value := statistic(rows)):
            return None
        if len(groups) < _LEAST_PATIENTS_FOR_INTERVAL:
            return Estimate(value, None, None)
        picks = np.random.default_rng(0).integers(len(groups), size=(_DRAWS, len(groups)))
        draws = np.array([statistic(rows[np.concatenate([groups[index] for index in pick])]) for pick in picks])
    return Estimate(value, *np.percentile(draws[np.isfinite(draws)], (2.5, 97.5)).tolist())


def changed_pixels(start: Bytes, end: Bytes) -> Mask:
    """Where a grader departed from the flags that they began with. To label an unlabeled start is no departure."""
    return start != end if np.any(start & (ARTERY | VEIN)) else (start > 0) != (end > 0)
