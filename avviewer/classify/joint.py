"""Choose labels jointly: each segment hears the evidence of all that it is linked to."""

from collections.abc import Sequence

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from avviewer.vessels.arrays import Floats
from avviewer.vessels.link import Link


def joint_logits(logits: Floats, links: Sequence[Link]) -> Floats:
    """Exact belief propagation over the strongest links that close no loop."""
    neighbors: list[list[tuple[int, float]]] = [[] for _ in logits]
    trees = DisjointSet(range(len(logits)))
    for link in sorted(links, key=lambda link: -link.strength):
        first, second = link.first[0], link.second[0]
        if trees.merge(first, second):
            neighbors[first].append((second, link.strength))
            neighbors[second].append((first, link.strength))

    order = [(root, root, 0.0) for root in range(len(logits)) if trees[root] == root]
    roots = len(order)
    for node, parent, _ in order:
        order.extend((child, node, strength) for child, strength in neighbors[node] if child != parent)
    belief = np.array(logits, float)
    upward = np.zeros_like(belief)
    for node, parent, strength in reversed(order[roots:]):
        upward[node] = _message(belief[node], strength)
        belief[parent] += upward[node]
    for node, parent, strength in order[roots:]:
        belief[node] += _message(belief[parent] - upward[node], strength)
    return belief


def _message(logit: float, strength: float) -> float:
    return float(np.logaddexp(logit + strength, 0) - np.logaddexp(logit, strength))
