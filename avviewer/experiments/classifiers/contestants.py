"""The feature sets and the classifiers, in the order of the paper's tables.

The paper used WEKA. These differ from their namesakes there:

- The Bayesian network is tree-augmented naive Bayes on quartile bins, not K2 search on supervised bins.
- The SVM and the MLP are scikit-learn's, on standardized features.
- Bagging, random subspace and rotation forest have unpruned CART trees, not REPTrees or J48.
- Random committee and random forest try the square root of the features, not their logarithm, by Gini impurity.
- CART is pruned at a fixed cost, not one found by cross-validation.
- The paper names no voters. Its constant 60.4% and AUC of 0.49 are what always guessing one class gives.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.decomposition import PCA, FastICA
from sklearn.ensemble import AdaBoostClassifier, VotingClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import FunctionTransformer
from sklearn.random_projection import SparseRandomProjection
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from avviewer.classify.kinds import Kind, make_estimator
from avviewer.experiments.classifiers.estimators import BayesianNetwork, ClusterMembership, RandomSubset
from avviewer.experiments.classifiers.samples import SIDE
from avviewer.vessels.arrays import Floats

Maker = Callable[[int], Any]  # from a seed
_COMPONENTS = 10


def haar(rows: Floats) -> Floats:
    """The orthonormal Haar transform of each color of square windows."""
    basis = np.ones((1, 1))
    while len(basis) < SIDE // 2:
        basis = np.vstack([np.kron(basis, (1, 1)), np.kron(np.eye(len(basis)), (1, -1))]) / np.sqrt(2)
    windows = rows.reshape(len(rows), len(basis), len(basis), 3)
    return np.einsum("ij,njkc,lk->nilc", basis, windows, basis, optimize=True).reshape(len(rows), -1)


def _unchanged(_seed: int) -> Any:
    return FunctionTransformer()


# Each one's input among the samples', and the transform that is fitted within each fold.
FEATURE_SETS: dict[str, tuple[str, Maker]] = {
    "RGB": ("rgb", _unchanged),
    "PCA": ("rgb", lambda _: PCA(0.95)),
    "ICA": ("rgb", lambda seed: FastICA(_COMPONENTS, random_state=seed)),
    "Random projection": ("rgb", lambda seed: SparseRandomProjection(_COMPONENTS, density=1 / 3, random_state=seed)),
    "Wavelet": ("rgb", lambda _: FunctionTransformer(haar)),
    "Cluster membership": ("rgb", lambda seed: ClusterMembership(_COMPONENTS, seed)),
    "Random subset": ("rgb", RandomSubset),
    "LBP": ("lbp", _unchanged),
    "MS-RI LBP": ("multiscale", _unchanged),
    "With color": ("color", _unchanged),
    "With position": ("position", _unchanged),
    "AV Viewer's": ("product", _unchanged),
}


def _voting(seed: int) -> Any:
    return VotingClassifier([(name, CLASSIFIERS[name](seed)) for name in ("Bayesian network", "Naive Bayes", "CART")])


CLASSIFIERS: dict[str, Maker] = {
    "Bayesian network": lambda _: BayesianNetwork(),
    "Naive Bayes": lambda _: GaussianNB(),
    "SVM": lambda _: SVC(),
    "MLP": lambda seed: MLPClassifier((32,), learning_rate_init=0.01, max_iter=40, random_state=seed),
    "AdaBoost": lambda seed: AdaBoostClassifier(n_estimators=10, random_state=seed),
    "Bagging": lambda seed: make_estimator(Kind.BAGGING, 10, 2, seed),
    "Random committee": lambda seed: make_estimator(Kind.RANDOM_COMMITTEE, 10, 1, seed),
    "Random subspace": lambda seed: make_estimator(Kind.RANDOM_SUBSPACE, 10, 2, seed),
    "Rotation forest": lambda seed: make_estimator(Kind.ROTATION_FOREST, 10, 2, seed),
    "Majority voting": _voting,
    "CART": lambda seed: DecisionTreeClassifier(min_samples_leaf=2, ccp_alpha=0.001, random_state=seed),
    "Random tree": lambda seed: DecisionTreeClassifier(criterion="entropy", max_features="log2", random_state=seed),
    "Random forest": lambda seed: make_estimator(Kind.RANDOM_FOREST, 10, 1, seed),
}
