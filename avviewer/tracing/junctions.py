"""Tell crossings from branchings, and bridge gaps. Lengths are pixels of the tracing grid."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.spatial import KDTree

from avviewer.tracing.skeleton import Branch, ends_by_node
from avviewer.vessels.link import End, Link

_MOST_COST_THROUGH = 3.0
_MOST_COST_OVER_GAP = 1.5
_LONGEST_GAP_PX = 30
# Log odds of an equal label for a perfect continuation, and their fall for each unit of misfit.
_ODDS = {"crossing": (3.2, 0.9), "trunk": (5.0, 0.6), "side": (1.9, 0.17), "gap": (2.9, 0.75)}
# An artery crosses veins, and hardly ever another artery.
ODDS_ACROSS = -2.0


@dataclass(frozen=True)
class Junctions:
    bridges: frozenset[int]  # branches that are only the overlap of a crossing, and no segments
    links: list[Link]
    crossings: list[list[tuple[End, End]]]  # for each, the pairs of ends that pass through it


@dataclass(frozen=True)
class _Arm:
    """A branch as seen from one end, clear of the junction, which bends the skeleton."""

    position: complex
    direction: complex  # away from the junction
    width: float


def resolve_junctions(branches: list[Branch]) -> Junctions:
    nodes = ends_by_node(branches)
    arms = {end: _arm(branches[end[0]], end[1], at_junction=len(ends) > 1) for ends in nodes.values() for end in ends}
    bridges = _absorb_bridges(branches, nodes, arms)
    links, crossings = [], []
    loose = [ends[0] for ends in nodes.values() if len(ends) == 1]
    sides: dict[End, list[End]] = {}
    for ends in nodes.values():
        if len(ends) < 2:
            continue
        pairs = _pair_up(list(combinations(ends, 2)), arms, _MOST_COST_THROUGH)
        if len(pairs) > 1:
            crossings.append(pairs)
            links.append(Link(pairs[0][0], pairs[1][0], ODDS_ACROSS))
        pairs = pairs or _pair_up(list(combinations(ends, 2)), arms, math.inf)[:1]
        links += [_link(pair, arms, "crossing" if len(pairs) > 1 else "trunk") for pair in pairs]
        for end in ends:
            if pairs and not any(end in pair for pair in pairs):
                parent = max(pairs, key=lambda pair: _fit_as_parent(arms[pair[0]], arms[end]))
                sides[end] = list(parent)
    # A side arm with a loose tip in line behind the trunk crosses it; the mask just lost a piece.
    for pair in _pair_up(_across_gaps(loose, list(sides), arms), arms, _MOST_COST_OVER_GAP):
        links.append(_link(pair, arms, "gap"))
        for end in pair:
            sides.pop(end, None)
    links += [_link((end, other), arms, "side") for end, trunk in sides.items() for other in trunk]
    return Junctions(frozenset(bridges), [link for link in links if link.first[0] != link.second[0]], crossings)


def links_across_gaps(first: Mapping[End, Branch], second: Mapping[End, Branch]) -> list[Link]:
    """Pair loose tips of `first` with those of `second` that lie in line with them."""
    arms = {end: _arm(branch, end[1], at_junction=False) for end, branch in {**first, **second}.items()}
    candidates = [pair for pair in _across_gaps(list(arms), [], arms) if (pair[0] in first) != (pair[1] in first)]
    return [_link(pair, arms, "gap") for pair in _pair_up(candidates, arms, _MOST_COST_OVER_GAP)]


def _arm(branch: Branch, side: int, at_junction: bool) -> _Arm:
    points, radii = (values[:: 1 - 2 * side] for values in (branch.points, branch.radii))
    start = min(int(radii[0] + 2), len(points) // 3) if at_junction else 0
    reach = int(np.clip(2.5 * branch.width, 12, 24))
    near, far = complex(*points[start]), complex(*points[min(start + reach, len(points) - 1)])
    width = 2 * float(radii[start : start + 2 * reach].mean())
    return _Arm(near, far - near or 1, width)


def _angle(first: complex, second: complex) -> float:
    turn = second / first
    return abs(math.degrees(math.atan2(turn.imag, turn.real)))


def _misfit(first: _Arm, second: _Arm) -> float:
    """How badly two arms continue each other in direction and width; about 1 is ordinary."""
    turn = _angle(-first.direction, second.direction)
    chord = second.position - first.position
    if chord:
        detour = _angle(-first.direction, chord) + _angle(chord, second.direction)
        turn += (detour - turn) * min(1, abs(chord) / 20)
    return (turn / 40) ** 2 + (math.log((first.width + 1) / (second.width + 1)) / 0.5) ** 2


def _fit_as_parent(trunk: _Arm, side: _Arm) -> float:
    return min(trunk.width / side.width, 1.5)


def _link(pair: tuple[End, End], arms: dict[End, _Arm], kind: str) -> Link:
    best, fall = _ODDS[kind]
    return Link(*pair, max(best - fall * _misfit(arms[pair[0]], arms[pair[1]]), 0.2))


def _pair_up(candidates: list[tuple[End, End]], arms: dict[End, _Arm], most_cost: float) -> list[tuple[End, End]]:
    """The cheapest pairs, each end in one at most."""
    pairs: list[tuple[End, End]] = []
    taken: set[End] = set()
    for cost, pair in sorted((_misfit(arms[first], arms[second]), (first, second)) for first, second in candidates):
        if cost < most_cost and taken.isdisjoint(pair):
            pairs.append(pair)
            taken.update(pair)
    return pairs


def _absorb_bridges(branches: list[Branch], nodes: dict[int, list[End]], arms: dict[End, _Arm]) -> set[int]:
    """Merge the two junctions that a skeleton makes of one slanted crossing. Alters `nodes`."""
    bridges = set()
    node_of = {end: node for node, ends in nodes.items() for end in ends}
    for index in sorted(range(len(branches)), key=lambda index: len(branches[index].points)):
        branch = branches[index]
        first, last = node_of[index, 0], node_of[index, 1]
        near, far = ([end for end in nodes[node] if end[0] != index] for node in (first, last))
        if first == last or min(len(near), len(far)) < 2 or len(branch.points) > 5 * branch.width + 12:
            continue
        if len(branch.points) > 0.6 * branch.width + 2:
            passing = _pair_up(list(combinations(near + far, 2)), arms, _MOST_COST_THROUGH)
            across = [pair for pair in passing if (pair[0] in near) != (pair[1] in near)]
            if len(across) < 2 or len(near + far) > 5:
                continue
        bridges.add(index)
        nodes[first] = near + far
        del nodes[last]
        node_of.update(dict.fromkeys(far, first))
    return bridges


def _across_gaps(tips: list[End], sides: list[End], arms: dict[End, _Arm]) -> list[tuple[End, End]]:
    ends = tips + sides
    if len(ends) < 2:
        return []
    positions = [(arms[end].position.real, arms[end].position.imag) for end in ends]
    return [(ends[first], ends[second]) for first, second in sorted(KDTree(positions).query_pairs(_LONGEST_GAP_PX))]
