"""A tree ensemble as plain arrays, so that opening a model never runs code."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from avviewer.vessels.arrays import Floats, Ints

_TREES_PER_STEP = 5


@dataclass(frozen=True, eq=False)
class Forest:
    """The nodes of all trees in one table. A leaf is its own child on both sides."""

    roots: Ints
    weights: Floats  # of the trees, summing to one
    children: Ints  # (nodes, 2)
    feature: Ints
    threshold: Floats
    value: Floats

    def predict(self, rows: Floats) -> Floats:
        nodes = np.tile(self.roots, (len(rows), 1))
        while True:
            right = np.take_along_axis(rows, self.feature[nodes], 1) > self.threshold[nodes]
            onward = self.children[nodes, right.view(np.uint8)]
            if np.array_equal(onward, nodes):
                return self.value[nodes] @ self.weights
            nodes = onward

    def arrays(self) -> dict[str, Floats]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Floats], feature_count: int) -> "Forest":
        """Raises ValueError for arrays on which `predict` would fail or never end."""
        forest = cls(**{field.name: arrays[field.name] for field in fields(cls)})
        count = len(forest.value)
        own = np.arange(count)[:, None]
        sound = (
            forest.children.shape == (count, 2)
            and forest.feature.shape == forest.threshold.shape == forest.value.shape
            and forest.roots.shape == forest.weights.shape
            and all(part.dtype.kind == "i" for part in (forest.roots, forest.children, forest.feature))
            and ((own <= forest.children) & (forest.children < count)).all()
            and ((forest.roots >= 0) & (forest.roots < count)).all()
            and ((forest.feature >= 0) & (forest.feature < feature_count)).all()
            and np.isfinite(forest.value.sum() + forest.weights.sum())
        )
        if not sound:
            raise ValueError("not a forest")
        return forest

    @classmethod
    def merged(cls, forests: Sequence["Forest"], shares: Sequence[float]) -> "Forest":
        starts = np.cumsum([0] + [len(forest.value) for forest in forests[:-1]], dtype=np.int32)
        return cls(
            np.concatenate([forest.roots + start for forest, start in zip(forests, starts, strict=True)]),
            np.concatenate([forest.weights * share for forest, share in zip(forests, shares, strict=True)]),
            np.concatenate([forest.children + start for forest, start in zip(forests, starts, strict=True)]),
            np.concatenate([forest.feature for forest in forests]),
            np.concatenate([forest.threshold for forest in forests]),
            np.concatenate([forest.value for forest in forests]),
        )


def fit_forest(rows: Floats, targets: Floats, weights: Floats, trees: int, on_step: Callable[[float], None]) -> Forest:
    """A random forest that estimates `targets`. `on_step` hears the share done, and may raise to stop."""
    from sklearn.ensemble import RandomForestRegressor  # noqa: PLC0415 - over a second to import

    ensemble = RandomForestRegressor(
        min_samples_leaf=min(12, max(len(rows) // 20, 1)),
        max_features=0.15,
        max_samples=min(len(rows), 10_000),
        warm_start=True,
        random_state=0,
    )
    for count in range(_TREES_PER_STEP, trees + 1, _TREES_PER_STEP):
        ensemble.set_params(n_estimators=count).fit(rows, targets, weights)
        on_step(count / trees)
    parts = [_as_forest(estimator.tree_) for estimator in ensemble.estimators_]
    return Forest.merged(parts, [1 / len(parts)] * len(parts))


def _as_forest(tree: Any) -> Forest:
    children = np.column_stack([tree.children_left, tree.children_right])
    return Forest(
        roots=np.zeros(1, np.int32),
        weights=np.ones(1),
        children=np.where(children < 0, np.arange(tree.node_count)[:, None], children).astype(np.int32),
        feature=np.maximum(tree.feature, 0).astype(np.int32),
        threshold=tree.threshold.astype(np.float32),
        value=tree.value[:, 0, 0].astype(np.float32),
    )
