"""Root linked segments at the disc."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from avviewer.vessels.disc import Disc
from avviewer.vessels.link import End, Link
from avviewer.vessels.segment import Segment


def grow_trees(segments: Sequence[Segment], links: Sequence[Link], disc: Disc | None) -> list[Segment]:
    """Give each segment its parent. Links index `segments`, and hold only between equal labels."""

    def from_disc(end: End) -> float:
        point = segments[end[0]].shape.centerline[-end[1]]
        return float(np.hypot(point[0] - disc.x, point[1] - disc.y)) if disc else 0.0

    ends = [(index, side) for index in range(len(segments)) for side in (0, 1)]
    joints = DisjointSet(ends)
    for link in links:
        # Vessels meet in the middle of the disc, but each is a tree of its own from there on.
        in_disc = disc is not None and from_disc(link.first) < 0.3 * disc.diameter
        if link.strength > 0 and segments[link.first[0]].label is segments[link.second[0]].label and not in_disc:
            joints.merge(link.first, link.second)
    members = defaultdict(list)
    for end in ends:
        members[joints[end]].append(end)

    def rank_as_root(end: End) -> tuple[bool, float]:
        # Width counts too, or a twig that points at the disc would root the trunk that bears it.
        return len(members[joints[end]]) > 1, from_disc(end) - 10 * segments[end[0]].shape.width

    parents: dict[int, int | None] = {}
    for root, _ in sorted(ends, key=rank_as_root):
        if root in parents:
            continue
        parents[root] = None
        reached = [root]
        for index in reached:
            for child, _ in members[joints[index, 0]] + members[joints[index, 1]]:
                if child not in parents:
                    parents[child] = segments[index].id
                    reached.append(child)
    return [replace(segment, parent=parents[index]) for index, segment in enumerate(segments)]
