"""The parts of WEKA that the paper uses and scikit-learn lacks."""

from typing import Any, Self

import numpy as np
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.mixture import GaussianMixture
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, check_random_state, validate_data

from avviewer.vessels.arrays import Floats, Ints


class BayesianNetwork(ClassifierMixin, BaseEstimator):
    """Tree-augmented naive Bayes: each binned feature depends on the class and on one other feature."""

    def __init__(self, bins: int = 4) -> None:
        self.bins = bins

    def fit(self, X: Floats, y: Ints) -> Self:
        rows, labels = validate_data(self, X, y)
        check_classification_targets(labels)
        self.classes_, labels = np.unique(labels, return_inverse=True)
        self.edges_ = np.quantile(rows, np.arange(1, self.bins) / self.bins, axis=0)
        count, indicators = rows.shape[1], np.eye(self.bins)[self._binned(rows)].reshape(len(rows), -1)
        # (class, feature, its bin, other feature, its bin), with half a count in each cell.
        pairs = np.array([indicators[labels == at].T @ indicators[labels == at] for at in range(len(self.classes_))])
        pairs = pairs.reshape(-1, count, self.bins, count, self.bins) + 0.5
        totals = pairs.sum((2, 4), keepdims=True)
        ratios = pairs * totals / (pairs.sum(2, keepdims=True) * pairs.sum(4, keepdims=True))
        information = (pairs * np.log(ratios)).sum((0, 2, 4))
        tree = minimum_spanning_tree(np.triu(-information - 1, 1))
        self.parents_ = np.maximum(breadth_first_order(tree, 0, directed=False)[1], 0)
        tables = pairs[:, np.arange(count), :, self.parents_, :]  # (feature, class, its bin, the parent's bin)
        tables[0] = np.einsum("cii->ci", tables[0])[..., None]  # the root has no parent
        self.log_tables_ = np.log(tables / tables.sum(2, keepdims=True))
        self.log_priors_ = np.log(np.bincount(labels) / len(labels))
        return self

    def predict_proba(self, X: Floats) -> Floats:
        check_is_fitted(self)
        bins = self._binned(validate_data(self, X, reset=False))
        terms = self.log_tables_[np.arange(bins.shape[1]), :, bins, bins[:, self.parents_]]
        return softmax(terms.sum(1) + self.log_priors_, axis=1)

    def predict(self, X: Floats) -> Ints:
        likeliest = self.predict_proba(X).argmax(1)
        return self.classes_[likeliest]

    def _binned(self, rows: Floats) -> Ints:
        return (rows[:, None] > self.edges_).sum(1)


class RandomSubset(TransformerMixin, BaseEstimator):
    """A random half of the features."""

    def __init__(self, random_state: Any = None) -> None:
        self.random_state = random_state

    def fit(self, X: Floats, y: Ints | None = None) -> Self:
        count = validate_data(self, X).shape[1]
        self.columns_ = check_random_state(self.random_state).permutation(count)[: max(count // 2, 1)]
        return self

    def transform(self, X: Floats) -> Floats:
        check_is_fitted(self)
        return validate_data(self, X, reset=False)[:, self.columns_]


class ClusterMembership(TransformerMixin, BaseEstimator):
    """The probability of belonging to each of some Gaussian clusters, which are found without the labels."""

    def __init__(self, clusters: int = 10, random_state: Any = None) -> None:
        self.clusters = clusters
        self.random_state = random_state

    def fit(self, X: Floats, y: Ints | None = None) -> Self:
        rows = validate_data(self, X, dtype=np.float64)
        count = min(self.clusters, len(rows))
        mixture = GaussianMixture(count, covariance_type="diag", reg_covar=1e-3, random_state=self.random_state)
        self.mixture_ = mixture.fit(rows)
        return self

    def transform(self, X: Floats) -> Floats:
        check_is_fitted(self)
        return self.mixture_.predict_proba(validate_data(self, X, reset=False))
