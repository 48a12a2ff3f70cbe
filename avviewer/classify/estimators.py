"""The tree ensembles that scikit-learn lacks, as its estimators."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, check_random_state, validate_data

from avviewer.vessels.arrays import Floats, Ints

GROUP_SIZE = 3


class RotationForest(ClassifierMixin, BaseEstimator):
    """Each tree sees the features in random groups of three, each turned to its principal axes (Rodríguez et al. 2006).

    After fitting, feature i of tree t is the sum of the inputs `terms_[t][i]`, times `factors_[t][i]`.
    """

    def __init__(self, n_estimators: int = 10, min_samples_leaf: int = 2, random_state: Any = None) -> None:
        self.n_estimators = n_estimators
        self.min_samples_leaf = min_samples_leaf
        self.random_state = random_state

    def fit(self, X: Floats, y: Ints, sample_weight: Floats | None = None) -> Self:
        rows, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        self.classes_, labels = np.unique(labels, return_inverse=True)
        weights = np.ones(len(rows)) if sample_weight is None else np.asarray(sample_weight, float)
        if weights.shape != labels.shape or not weights.any():
            raise ValueError("sample_weight needs one weight for each row, and not all of them zero.")
        # Equal rows are merged and put in order, so that a weight of two is the same as a row given twice.
        table, places = np.unique(np.column_stack([rows, labels])[weights > 0], axis=0, return_inverse=True)
        rows, labels, weights = table[:, :-1], table[:, -1].astype(int), np.bincount(places, weights[weights > 0])
        random = check_random_state(self.random_state)
        self.terms_, self.factors_, self.estimators_ = [], [], []
        for _ in range(self.n_estimators):
            terms, factors = _rotation(rows, labels, weights, random)
            tree = DecisionTreeClassifier(
                criterion="entropy", min_samples_leaf=self.min_samples_leaf, random_state=random.randint(2**31 - 1)
            )
            self.estimators_.append(tree.fit((rows[:, terms] * factors).sum(2), labels, weights))
            self.terms_.append(terms)
            self.factors_.append(factors)
        return self

    def predict_proba(self, X: Floats) -> Floats:
        check_is_fitted(self)
        rows = validate_data(self, X, reset=False, dtype=np.float64)
        members = zip(self.estimators_, self.terms_, self.factors_, strict=True)
        shares = np.zeros((len(rows), len(self.classes_)))
        for tree, terms, factors in members:
            shares[:, tree.classes_] += tree.predict_proba((rows[:, terms] * factors).sum(2))
        return shares / len(self.estimators_)

    def predict(self, X: Floats) -> Ints:
        likeliest = self.predict_proba(X).argmax(1)
        return self.classes_[likeliest]


def _rotation(rows: Floats, labels: Ints, weights: Floats, random: np.random.RandomState) -> tuple[Ints, Floats]:
    count = rows.shape[1]
    spread = np.sqrt(np.average((rows - np.average(rows, 0, weights)) ** 2, 0, weights)) + 1e-9
    filler = random.randint(count, size=-count % GROUP_SIZE)
    groups = np.concatenate([random.permutation(count), filler]).reshape(-1, GROUP_SIZE)
    present, factors = np.unique(labels), []
    for group in groups:
        # Axes from some of the classes and half of their rows differ from tree to tree.
        classes = random.choice(present, random.randint(1, len(present) + 1), replace=False)
        chosen = weights * np.isin(labels, classes) * (random.random_sample(len(rows)) < 0.5) + 1e-12
        covariance = np.cov((rows[:, group] / spread[group]).T, aweights=chosen, ddof=0)
        factors.append(np.linalg.eigh(covariance)[1].T / spread[group])
    return np.repeat(groups, GROUP_SIZE, 0), np.concatenate(factors)
