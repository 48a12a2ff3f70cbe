"""Links between the artery layer and the vein layer, along which a label can be mended."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.spatial import KDTree

from avviewer.tracing.junctions import ODDS_ACROSS, links_across_gaps
from avviewer.tracing.skeleton import Branch
from avviewer.vessels.link import End, Link

# Log odds of an equal label, tuned on the validation photos (benchmarks.accuracy).
_ODDS_END_TO_END = 3.0
_ODDS_END_TO_SIDE = 1.0
# Pixels of the tracing grid.
_SLACK_PX = 4  # between two vessels that still touch
_MEETING_PX = 1.5  # between two centerlines that cross
_FARTHEST_PX = 30  # between the centerlines of the widest vessels that touch


def contacts(arteries: Mapping[int, Branch], veins: Mapping[int, Branch], links: Sequence[Link]) -> list[Link]:
    """A vessel that ends on the other layer may belong to it. One that passes through it does not."""
    if not (arteries and veins):
        return []
    joined = Counter(end for link in links for end in (link.first, link.second))
    found: dict[frozenset[int], Link] = {}
    for own, other in ((arteries, veins), (veins, arteries)):
        points = KDTree(np.concatenate([branch.points for branch in other.values()]))
        owners = np.repeat(list(other), [len(branch.points) for branch in other.values()])
        for index, branch in own.items():
            distances, nearest = points.query(branch.points, distance_upper_bound=_FARTHEST_PX)
            for touched in set(owners[nearest[distances < _MEETING_PX]].tolist()):
                found.setdefault(frozenset((index, touched)), Link((index, 0), (touched, 0), ODDS_ACROSS))
            for side in (side for side in (0, 1) if not joined[index, side] and np.isfinite(distances[-side])):
                touched = int(owners[nearest[-side]])
                reach = (branch.width + other[touched].width) / 2 + _SLACK_PX
                if distances[-side] < reach:
                    gaps = np.hypot(*(other[touched].points[[0, -1]] - branch.points[-side]).T)
                    end: End = (touched, int(gaps.argmin()))
                    odds = _ODDS_END_TO_END if gaps.min() < reach and not joined[end] else _ODDS_END_TO_SIDE
                    found[frozenset((index, touched))] = Link((index, side), end, odds)
    joined.update(end for link in found.values() if link.strength > 0 for end in (link.first, link.second))
    loose = (
        {(index, side): branch for index, branch in own.items() for side in (0, 1) if not joined[index, side]}
        for own in (arteries, veins)
    )
    return [*found.values(), *links_across_gaps(*loose)]
