"""Fit the ensemble: from nothing on the public data, or again on a clinic's readings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from avviewer.classify.ensemble import STACKED_COUNT, Ensemble
from avviewer.classify.features import APPEARANCE_COUNT
from avviewer.classify.kinds import Kind, fit_forest
from avviewer.vessels.arrays import Floats, Mask

_SUMMARY_ROWS = 1000  # about three photos' worth
_BASE_BLEND, _LOCAL_BLEND = np.array([1, 0.5, 0]), np.array([0, 1, 0.75])
_LINEAR_FREEDOM = 0.03


@dataclass(frozen=True, eq=False)
class Lesson:
    """Segments whose labels are known."""

    rows: Floats
    is_artery: Mask
    weights: Floats

    @classmethod
    def joined(cls, lessons: Sequence["Lesson"]) -> "Lesson":
        parts = zip(*((lesson.rows, lesson.is_artery, lesson.weights) for lesson in lessons), strict=True)
        return cls(*map(np.concatenate, parts))


def fit_base(lesson: Lesson, on_step: Callable[[float], None]) -> Ensemble:
    plain, stacked = (
        fit_forest(Kind.RANDOM_FOREST, lesson.rows[:, :count], lesson.is_artery, lesson.weights, on_step)
        for count in (APPEARANCE_COUNT, STACKED_COUNT)
    )
    table = np.column_stack([lesson.rows, lesson.is_artery, lesson.weights]).astype(np.float16)
    summary = np.random.default_rng(0).permutation(table)[:_SUMMARY_ROWS]
    return Ensemble(plain, stacked, np.zeros(STACKED_COUNT + 1), _BASE_BLEND, summary)


def refit(base: Ensemble, lesson: Lesson, kind: Kind, on_step: Callable[[float], None]) -> Ensemble:
    """New trees from `lesson` and the summary of the public data, so that a few photos cannot undo what that taught."""
    count, summary = lesson.rows.shape[1], base.summary.astype(np.float32)
    both = Lesson.joined([lesson, Lesson(summary[:, :count], summary[:, -2] > 0, summary[:, -1])])
    forest = fit_forest(kind, both.rows, both.is_artery, both.weights, on_step)
    if count == APPEARANCE_COUNT:
        return replace(base, plain=forest)
    enough = min(lesson.is_artery.sum(), (~lesson.is_artery).sum()) >= 100
    return replace(base, stacked=forest, linear=_fit_linear(lesson if enough else both))


def relying(ensemble: Ensemble, share: float) -> Ensemble:
    """Give the refitted parts `share` of the say, and the network's own evidence the rest."""
    return replace(ensemble, blend=share * _LOCAL_BLEND + (1 - share) * _BASE_BLEND)


def _fit_linear(lesson: Lesson) -> Floats:
    from sklearn.linear_model import LogisticRegression  # noqa: PLC0415 - over a second to import

    mean, spread = lesson.rows.mean(0), lesson.rows.std(0) + 1e-3
    regression = LogisticRegression(C=_LINEAR_FREEDOM, max_iter=300, tol=1e-3)
    regression.fit((lesson.rows - mean) / spread, lesson.is_artery, lesson.weights / lesson.weights.mean())
    slopes = regression.coef_[0] / spread
    return np.append(slopes, regression.intercept_[0] - slopes @ mean).astype(float)
