"""Choose labels jointly: each segment hears the evidence of all that it is linked to."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from avviewer.graph.crossings import crossings_of
from avviewer.graph.ends import FACING
from avviewer.graph.graph import JointKind, graph_of
from avviewer.vessels.arrays import Floats, Ints
from avviewer.vessels.vessel_map import VesselMap

# Set together with the constants of ensemble.py.
_ODDS_TOUCHING, _ODDS_IN_LINE, _LEAST_ODDS = 5.0, 3.0, 1.0  # for a perfect fit, and for any joint
_ODDS_ACROSS = -2.0  # an artery crosses veins, and hardly ever another artery
_ITERATIONS = 60  # a message moves one link in each, so this is more than a tree is deep
_DAMPING = 0.3  # the share of the last message that is kept
_RIDGE = 20  # in observations, on standardized colors


class Links(NamedTuple):
    """Pairs of segments, by their indices, that seem to be one vessel or to cross."""

    first: Ints
    second: Ints
    odds: Floats  # log odds, from geometry alone, that both have the same label: below zero where they cross


def links_of(vessels: VesselMap) -> Links:
    """Without the disc, on which vessels of one label do meet."""
    vessels = replace(vessels, disc=None)
    graph, odds = graph_of(vessels), dict[tuple[int, int], float]()
    for _, first, second in crossings_of(vessels):
        odds[graph.index[first.id], graph.index[second.id]] = _ODDS_ACROSS
    for joint in graph.joints:
        best = _ODDS_TOUCHING if joint.kind <= JointKind.TOUCH else _ODDS_IN_LINE
        odds[joint.end // 2, joint.other] = max(best * (1 - joint.misfit / FACING), _LEAST_ODDS)
    first, second = np.array(list(odds), int).reshape(-1, 2).T
    return Links(first, second, np.array(list(odds.values())))


def joint_logits(logits: Floats, links: Links) -> Floats:
    """Belief propagation along the trees, and across them where they cross."""
    senders, count = np.concatenate([links.first, links.second]), len(links.odds)
    receivers = np.roll(senders, count)
    couplings = np.tanh(np.tile(links.odds, 2) / 2)
    messages, beliefs = np.zeros(len(senders)), logits
    for _ in range(_ITERATIONS):
        without_receiver = beliefs[senders] - np.roll(messages, count)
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
