"""Choose labels jointly: each segment hears the evidence of all that it is linked to."""

from collections.abc import Sequence

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from avviewer.vessels.arrays import Floats
from avviewer.vessels.link import Link

# Set together with the constants of ensemble.py.
_ITERATIONS = 60  # a message moves one link in each, so this is more than a tree is deep
_DAMPING = 0.3  # the share of the last message that is kept
_RIDGE = 20  # in observations, on standardized colors


def joint_logits(logits: Floats, links: Sequence[Link]) -> Floats:
    """Belief propagation along the trees, and across them where they cross.

    Of links that would close a loop within a tree the weakest is dropped, or its evidence would count twice.
    """
    trees = DisjointSet(range(len(logits)))
    kept = [
        link
        for link in sorted(links, key=lambda link: -link.strength)
        if link.strength < 0 or trees.merge(link.first[0], link.second[0])
    ]
    senders = np.array([link.first[0] for link in kept] + [link.second[0] for link in kept], int)
    receivers = np.roll(senders, len(kept))
    couplings = np.tanh(np.array([link.strength for link in kept] * 2) / 2)
    messages, beliefs = np.zeros(len(senders)), logits
    for _ in range(_ITERATIONS):
        without_receiver = beliefs[senders] - np.roll(messages, len(kept))
        # Damped, because crossings do close loops, around which messages would oscillate.
        messages = _DAMPING * messages + (1 - _DAMPING) * 2 * np.arctanh(couplings * np.tanh(without_receiver / 2))
        beliefs = logits + np.bincount(receivers, messages, len(logits))
    return beliefs


def resemblance(colors: Floats, weights: Floats, logits: Floats) -> Floats:
    """How much each segment looks like this photo's other arteries (1) or veins (-1), as `logits` has them.

    This is a ridge regression within the photo that leaves each segment out in turn, so it suits any camera.
    """
    rows = np.column_stack([(colors - colors.mean(0)) / (colors.std(0) + 1e-6), np.ones(len(colors))])
    weighted, targets = rows.T * weights, np.tanh(logits / 2)
    solver = np.linalg.solve(weighted @ rows + _RIDGE * np.eye(rows.shape[1]), weighted)
    own_share = np.einsum("ij,ji->i", rows, solver)
    return (rows @ (solver @ targets) - own_share * targets) / (1 - own_share)
