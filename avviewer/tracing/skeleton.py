"""From a vessel mask to a graph of centerlines, cut at junctions."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from skimage.morphology import skeletonize

from avviewer.photo.masks import count_neighbors
from avviewer.vessels.arrays import Floats, Ints, Mask, median

_SPUR_PX = 4  # how far a branch must reach beyond the wall of the vessel that it leaves

BranchEnd = tuple[int, int]  # a branch's index, and 0 for its first point or 1 for its last


@dataclass(eq=False)
class Branch:
    points: Floats  # (count, 2) as x, y, about a pixel apart
    radii: Floats
    nodes: list[int]  # at the first and at the last point; a free tip has a node to itself

    @cached_property
    def width(self) -> float:
        return 2 * median(self.radii)


def ends_by_node(branches: list[Branch]) -> dict[int, list[BranchEnd]]:
    ends = defaultdict(list)
    for index, branch in enumerate(branches):
        for side, node in enumerate(branch.nodes):
            ends[node].append((index, side))
    return ends


def find_branches(mask: Mask) -> list[Branch]:
    """The mask's centerlines between junctions, without spurs."""
    lines = skeletonize(mask)
    depths = cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 5)
    junction = lines & (count_neighbors(lines) > 2)
    count, nodes = cv2.connectedComponents(np.pad(junction, 1).view(np.uint8))
    rows, columns = np.divmod(np.flatnonzero(junction), mask.shape[1])
    own = nodes[rows + 1, columns + 1]
    centers = np.column_stack(
        [np.bincount(own, each, count) / np.bincount(own, None, count).clip(1) for each in (columns, rows)]
    )
    branches = []
    for path in _paths(lines & ~junction):
        first, last = (nodes[y : y + 3, x : x + 3] for x, y in path[[0, -1]])
        touched = [int(first.max()), int(last.max())]
        if len(path) == 1:
            other = int(first[first > 0].min(initial=touched[0]))
            touched[1] = other if other != touched[0] else 0
        points = np.concatenate([centers[[touched[0]]], path, centers[[touched[1]]]])
        points = points[int(not touched[0]) : len(points) - int(not touched[1])]
        if len(points) == 1:
            points = np.repeat(points, 2, 0)
        columns, rows = np.rint(points).astype(int).T
        radii = np.maximum(depths[rows, columns] - 0.5, 0.5)
        branches.append(Branch(points, radii, [touched[0] or count, touched[1] or count + 1]))
        count += 2
    for _ in range(2):
        branches = _join_chains(_without_spurs(branches))
    return branches


def _paths(lines: Mask) -> list[Ints]:
    """The pixels of each unbranched line, in order."""
    contours, hierarchy = cv2.findContours(lines.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    neighbors = count_neighbors(lines)
    paths = []
    for index, contour in enumerate(contours):
        if hierarchy[0, index, 3] >= 0:
            continue  # the inner side of a ring
        path = contour[:, 0]
        # The contour of an open line runs along it and back, so half of it is the line.
        tips = np.flatnonzero(neighbors[path[:, 1], path[:, 0]] <= 1)
        paths.append(path[tips[0] : tips[1] + 1] if len(tips) == 2 else path)
    return paths


def _without_spurs(branches: list[Branch]) -> list[Branch]:
    ends = ends_by_node(branches)
    left = {node: len(members) for node, members in ends.items()}
    dropped = set()
    for index in sorted(range(len(branches)), key=lambda index: len(branches[index].points)):
        branch = branches[index]
        for side in (0, 1):
            base, tip = branch.nodes[side], branch.nodes[1 - side]
            short = len(branch.points) < 1.3 * branch.radii[-side] + _SPUR_PX
            if short and index not in dropped and left[base] > 2 and (len(ends[tip]) == 1 or tip == base):
                dropped.add(index)
                left[base] -= 1 + (tip == base)
    return [branch for index, branch in enumerate(branches) if index not in dropped]


def _join_chains(branches: list[Branch]) -> list[Branch]:
    """Make one branch of two wherever nothing else meets them."""
    ends = ends_by_node(branches)
    onward: dict[BranchEnd, BranchEnd] = {}
    for members in ends.values():
        if len(members) == 2:
            onward[members[0]], onward[members[1]] = members[1], members[0]
    every_end = [(index, side) for index in range(len(branches)) for side in (0, 1)]
    joined, used = [], set()
    # Open chains start at their ends. What is left after them is a ring, which may start anywhere.
    for start in sorted(every_end, key=lambda end: end in onward):
        chain: list[BranchEnd] = []
        end: BranchEnd | None = start
        while end is not None and end[0] not in used:
            used.add(end[0])
            chain.append(end)
            end = onward.get((end[0], 1 - end[1]))
        if chain:
            points = np.concatenate([branches[index].points[:: 1 - 2 * side] for index, side in chain])
            radii = np.concatenate([branches[index].radii[:: 1 - 2 * side] for index, side in chain])
            last, side = chain[-1]
            joined.append(Branch(points, radii, [branches[start[0]].nodes[start[1]], branches[last].nodes[1 - side]]))
    return joined
