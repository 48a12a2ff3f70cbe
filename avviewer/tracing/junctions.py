"""Find the crossings within one mask, which its skeleton shows as one junction or as two.

Lengths are pixels of the tracing grid.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from avviewer.graph.ends import IN_LINE, Ends, misfit
from avviewer.tracing.skeleton import Branch, BranchEnd, ends_by_node
from avviewer.vessels.vessel_map import SPACING_PX

Passing = list[tuple[BranchEnd, BranchEnd]]  # the pairs of ends that go on through a junction


class Junctions(NamedTuple):
    overlaps: frozenset[int]  # branches that are only the overlap of a crossing, and no segments
    crossings: list[Passing]


def resolve_junctions(branches: list[Branch]) -> Junctions:
    nodes = ends_by_node(branches)
    lines = [np.vstack([each.points[:-1:SPACING_PX], each.points[-1]]) for each in branches]
    ends = Ends.of(lines, [each.width for each in branches])
    overlaps = _absorb_overlaps(branches, nodes, ends)
    passing = (_passing(arms, ends) for arms in nodes.values() if len(arms) > 3)
    return Junctions(frozenset(overlaps), [pairs for pairs in passing if len(pairs) > 1])


def _passing(arms: list[BranchEnd], ends: Ends) -> Passing:
    """The pairs that lie best in line, each arm in one at most."""
    candidates = list(combinations(arms, 2))
    first, second = (np.array(candidates) @ (2, 1)).T
    pairs: Passing = []
    taken: set[BranchEnd] = set()
    fits = misfit(ends[first], ends[second], unit_px=1)
    for fit, pair in sorted(zip(fits.tolist(), candidates, strict=True)):
        if fit < IN_LINE and taken.isdisjoint(pair):
            pairs.append(pair)
            taken.update(pair)
    return pairs


def _absorb_overlaps(branches: list[Branch], nodes: dict[int, list[BranchEnd]], ends: Ends) -> set[int]:
    """Merge the two junctions that a skeleton makes of one slanted crossing. Alters `nodes`."""
    overlaps = set()
    node_of = {end: node for node, arms in nodes.items() for end in arms}
    for index in sorted(range(len(branches)), key=lambda index: len(branches[index].points)):
        branch = branches[index]
        first, last = node_of[index, 0], node_of[index, 1]
        near, far = ([end for end in nodes[node] if end[0] != index] for node in (first, last))
        if first == last or min(len(near), len(far)) < 2 or len(branch.points) > 5 * branch.width + 12:
            continue
        if len(branch.points) > 0.6 * branch.width + 2:
            across = [pair for pair in _passing(near + far, ends) if (pair[0] in near) != (pair[1] in near)]
            if len(across) < 2 or len(near + far) > 5:
                continue
        overlaps.add(index)
        nodes[first] = near + far
        del nodes[last]
        node_of.update(dict.fromkeys(far, first))
    return overlaps
