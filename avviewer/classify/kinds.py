"""The kinds of ensemble that a user can choose from, and fitting one."""

from collections.abc import Callable
from dataclasses import replace
from enum import StrEnum
from typing import Any

import numpy as np

from avviewer.classify.forest import Forest
from avviewer.vessels.arrays import Floats, Mask

# Chosen so that a retrain takes seconds. Rows are segments.
_STEPS = 10  # a fit can be canceled after each
_LEAF_ROWS = 8  # at least, so that a leaf gives a probability and not a single label
_MOST_ROWS = 10_000  # in one step


class Kind(StrEnum):
    RANDOM_FOREST = "random-forest"
    RANDOM_COMMITTEE = "random-committee"
    ROTATION_FOREST = "rotation-forest"
    BAGGING = "bagging"
    RANDOM_SUBSPACE = "random-subspace"

    @property
    def words(self) -> str:
        return self.replace("-", " ")


def make_estimator(kind: Kind, trees: int, leaf_rows: int, seed: int) -> Any:
    """A scikit-learn classifier, whose trees have at least `leaf_rows` rows in a leaf."""
    from sklearn.ensemble import BaggingClassifier, RandomForestClassifier  # noqa: PLC0415 - over a second to import
    from sklearn.tree import DecisionTreeClassifier  # noqa: PLC0415

    from avviewer.classify.estimators import RotationForest  # noqa: PLC0415

    if kind is Kind.ROTATION_FOREST:
        return RotationForest(trees, leaf_rows, seed)
    if kind in (Kind.RANDOM_FOREST, Kind.RANDOM_COMMITTEE):
        # A committee's trees all see every row, and differ by their seeds alone.
        bootstrap = kind is Kind.RANDOM_FOREST
        return RandomForestClassifier(trees, min_samples_leaf=leaf_rows, bootstrap=bootstrap, random_state=seed)
    bagging, tree = kind is Kind.BAGGING, DecisionTreeClassifier(min_samples_leaf=leaf_rows)
    return BaggingClassifier(tree, trees, max_features=1.0 if bagging else 0.5, bootstrap=bagging, random_state=seed)


def fit_forest(kind: Kind, rows: Floats, is_artery: Mask, weights: Floats, on_step: Callable[[float], None]) -> Forest:
    """`on_step` hears the share done, and may raise to stop."""
    # The other kinds try every feature at each split, which costs ten times as much a tree.
    trees_a_step = 3 if kind in (Kind.RANDOM_FOREST, Kind.RANDOM_COMMITTEE) else 1
    parts = []
    for step in range(_STEPS):
        random, estimator = np.random.default_rng(step), make_estimator(kind, trees_a_step, _LEAF_ROWS, step)
        if kind is Kind.RANDOM_SUBSPACE:
            # scikit-learn applies weights by drawing rows, which it does not do for this kind.
            chosen = random.choice(len(rows), min(len(rows), _MOST_ROWS), p=weights / weights.sum(dtype=float))
            estimator.fit(rows[chosen], is_artery[chosen])
        else:
            chosen = random.permutation(len(rows))[:_MOST_ROWS]
            estimator.fit(rows[chosen], is_artery[chosen], weights[chosen])
        parts += as_forests(estimator)
        on_step((step + 1) / _STEPS)
    return Forest.merged(parts)


def as_forests(estimator: Any) -> list[Forest]:
    """Each tree of a fitted estimator from `make_estimator`."""
    forests = []
    for index, member in enumerate(estimator.estimators_):
        tree = member.tree_
        children = np.column_stack([tree.children_left, tree.children_right])
        feature = np.maximum(tree.feature, 0)
        if hasattr(estimator, "estimators_features_"):
            feature = estimator.estimators_features_[index][feature]
        forest = Forest(
            roots=np.zeros(1, np.int32),
            children=np.where(children < 0, np.arange(tree.node_count)[:, None], children).astype(np.int32),
            terms=feature[:, None].astype(np.int32),
            factors=np.ones((tree.node_count, 1), np.float32),
            threshold=tree.threshold,
            value=(tree.value[:, 0] @ member.classes_.astype(float)).astype(np.float32),
        )
        if hasattr(estimator, "terms_"):
            terms, factors = estimator.terms_[index][feature], estimator.factors_[index][feature]
            forest = replace(forest, terms=terms.astype(np.int32), factors=factors)
        forests.append(forest)
    return forests
