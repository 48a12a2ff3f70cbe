"""Root linked segments at the disc."""

import heapq
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from avviewer.vessels.disc import Disc
from avviewer.vessels.link import Link
from avviewer.vessels.segment import Segment

# Vessels meet in the middle of the disc, but each is a tree of its own from there on.
_CORE = 0.35  # disc diameters from its center


def grow_trees(segments: Sequence[Segment], links: Sequence[Link], disc: Disc | None) -> list[Segment]:
    """Give each segment its parent. Links index `segments`, and hold only between equal labels.

    All trees grow outward together, so a false link between two of them turns neither around.
    Without a disc, a tree's root is its widest segment.
    """
    ends = [(index, side) for index in range(len(segments)) for side in (0, 1)]
    joints = DisjointSet(ends)
    for link in links:
        if link.strength > 0 and segments[link.first[0]].label is segments[link.second[0]].label:
            joints.merge(link.first, link.second)
    members = defaultdict(list)
    for end in ends:
        members[joints[end]].append(end[0])

    distances = [np.hypot(*(each.shape.centerline - (disc.x, disc.y)).T).min() if disc else 0 for each in segments]
    # Width counts too, or a twig that points at the disc would root the trunk that bears it.
    ranks = [distance - 5 * each.shape.width for distance, each in zip(distances, segments, strict=True)]
    at_disc = [index for index, distance in enumerate(distances) if disc and distance < _CORE * disc.diameter]
    parents: dict[int, int | None] = {}
    for seeds in [at_disc, *([index] for index in np.argsort(ranks).tolist())]:
        frontier = sorted((ranks[index], index) for index in seeds if index not in parents)
        parents |= {index: None for _, index in frontier}
        while frontier:
            _, index = heapq.heappop(frontier)
            for child in members[joints[index, 0]] + members[joints[index, 1]]:
                if child not in parents:
                    parents[child] = segments[index].id
                    heapq.heappush(frontier, (ranks[child], child))
    return [replace(segment, parent=parents[index]) for index, segment in enumerate(segments)]
