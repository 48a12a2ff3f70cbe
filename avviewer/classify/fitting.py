"""Fit the ensemble: from nothing on the public data, or again on a clinic's readings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from avviewer.classify.ensemble import STACKED_COUNT, Ensemble
from avviewer.classify.features import APPEARANCE_COUNT
from avviewer.classify.kinds import Kind, fit_forest
from avviewer.vessels.arrays import Floats, Mask

_SUMMARY_ROWS = 1000  # about three photos' worth
_BLEND = np.array([1, 0.5, 0])


@dataclass(frozen=True, eq=False)
class Samples:
    """Segments whose labels are known."""

    rows: Floats
    is_artery: Mask
    weights: Floats

    @classmethod
    def joined(cls, parts: Sequence["Samples"]) -> "Samples":
        columns = zip(*((part.rows, part.is_artery, part.weights) for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))


def fit_base(samples: Samples, on_step: Callable[[float], None]) -> Ensemble:
    plain, stacked = (
        fit_forest(Kind.RANDOM_FOREST, samples.rows[:, :count], samples.is_artery, samples.weights, on_step)
        for count in (APPEARANCE_COUNT, STACKED_COUNT)
    )
    table = np.column_stack([samples.rows, samples.is_artery, samples.weights]).astype(np.float16)
    summary = np.random.default_rng(0).permutation(table)[:_SUMMARY_ROWS]
    return Ensemble(plain, stacked, np.zeros(STACKED_COUNT + 1), _BLEND, summary)


def refit(base: Ensemble, samples: Samples, kind: Kind, on_step: Callable[[float], None]) -> Ensemble:
    """New trees from `samples` and the summary of the public data, so that a few photos cannot outweigh that."""
    count, summary = samples.rows.shape[1], base.summary.astype(np.float32)
    both = Samples.joined([samples, Samples(summary[:, :count], summary[:, -2] > 0, summary[:, -1])])
    forest = fit_forest(kind, both.rows, both.is_artery, both.weights, on_step)
    return replace(base, plain=forest) if count == APPEARANCE_COUNT else replace(base, stacked=forest, blend=_BLEND)
