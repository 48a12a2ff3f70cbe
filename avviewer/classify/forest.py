"""A tree ensemble as plain arrays, so that opening a model never runs code."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields

import numpy as np

from avviewer.vessels.arrays import Floats, Ints

_MOST_TREES, _MOST_TERMS, _DEEPEST = 1000, 8, 200


@dataclass(frozen=True, eq=False)
class Forest:
    """The nodes of all trees in one table. A leaf is its own child on both sides.

    A node compares a weighted sum of features with its threshold. Only a rotation forest has more than one term.
    """

    roots: Ints
    children: Ints  # (nodes, 2)
    terms: Ints  # (nodes, terms)
    factors: Floats
    threshold: Floats
    value: Floats

    def predict(self, rows: Floats) -> Floats:
        nodes, own = np.tile(self.roots, (len(rows), 1)), np.arange(len(rows))[:, None, None]
        for _ in range(_DEEPEST):
            right = (rows[own, self.terms[nodes]] * self.factors[nodes]).sum(2) > self.threshold[nodes]
            nodes, before = self.children[nodes, right.view(np.uint8)], nodes
            if np.array_equal(nodes, before):
                break
        return self.value[nodes].mean(1)

    def arrays(self) -> dict[str, Floats]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Floats], feature_count: int) -> "Forest":
        """Raises ValueError for arrays on which `predict` would fail."""
        forest = cls(**{field.name: arrays[field.name] for field in fields(cls)})
        count = len(forest.value)
        sound = (
            forest.children.shape == (count, 2)
            and forest.threshold.shape == forest.value.shape == (count,)
            and forest.terms.shape == forest.factors.shape
            and forest.terms.shape in [(count, terms) for terms in range(1, _MOST_TERMS + 1)]
            and forest.roots.ndim == 1
            and 0 < len(forest.roots) <= _MOST_TREES
            and all(part.dtype.kind == "i" for part in (forest.roots, forest.children, forest.terms))
            and ((np.arange(count)[:, None] <= forest.children) & (forest.children < count)).all()
            and ((forest.roots >= 0) & (forest.roots < count)).all()
            and ((forest.terms >= 0) & (forest.terms < feature_count)).all()
            and np.isfinite(forest.value.sum() + forest.factors.sum() + forest.threshold.sum())
        )
        if not sound:
            raise ValueError("not a forest")
        return forest

    @classmethod
    def merged(cls, forests: Sequence["Forest"]) -> "Forest":
        starts = np.cumsum([0] + [len(forest.value) for forest in forests[:-1]], dtype=np.int32)
        parts = {field.name: [getattr(forest, field.name) for forest in forests] for field in fields(cls)}
        for name in ("roots", "children"):
            parts[name] = [part + start for part, start in zip(parts[name], starts, strict=True)]
        return cls(**{name: np.concatenate(part) for name, part in parts.items()})
