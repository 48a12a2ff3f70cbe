"""A retinal vessel leads to the disc or leaves the field. A choroidal one, a hemorrhage or the field's rim does not.

Lengths are shares of the field's diameter, tuned on the validation photos (benchmarks.accuracy).
"""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import breadth_first_order, connected_components
from scipy.spatial import KDTree

from avviewer.photo.field import Field
from avviewer.vessels.arrays import Mask
from avviewer.vessels.disc import Disc
from avviewer.vessels.link import Link
from avviewer.vessels.segment import Shape

_LONGEST_GAP = 0.02  # from a vessel's end to the vessel that it comes from
_RIM = 0.015
_SURE_LENGTH = 0.25  # a longer tree is a retinal one, even if haze has cut it off


def leads_somewhere(shapes: Sequence[Shape], links: Sequence[Link], disc: Disc | None, field: Field) -> Mask:
    """Whether each shape's tree does, or else ends on a tree that does. Merely crossing one is not enough."""
    pairs = np.array([(link.first[0], link.second[0]) for link in links if link.strength > 0], int).reshape(-1, 2)
    count, trees = connected_components(coo_array((np.ones(len(pairs)), pairs.T), (len(shapes),) * 2), directed=False)
    points = np.concatenate([shape.centerline for shape in shapes])
    tree_of_point = np.repeat(trees, [len(shape.centerline) for shape in shapes])
    ends, tree_of_end = np.concatenate([shape.centerline[[0, -1]] for shape in shapes]), np.repeat(trees, 2)

    outline = field.outline.astype(np.float32)
    depths = np.array([cv2.pointPolygonTest(outline, end, True) for end in ends.tolist()]) / field.diameter
    comes_inward = np.bincount(tree_of_end, depths > _RIM, count) > 0
    rooted = comes_inward & (np.bincount(tree_of_end, depths <= _RIM, count) > 0)
    rooted |= comes_inward & (np.bincount(trees, [shape.length for shape in shapes]) > _SURE_LENGTH * field.diameter)
    if disc is not None:
        rooted[tree_of_point[np.hypot(*(points - (disc.x, disc.y)).T) < 0.75 * disc.diameter]] = True

    near = KDTree(ends).sparse_distance_matrix(KDTree(points), _LONGEST_GAP * field.diameter, output_type="ndarray")
    # One more node stands for the disc and for all beyond the field.
    sources = np.concatenate([tree_of_point[near["j"]], np.full(rooted.sum(), count)])
    targets = np.concatenate([tree_of_end[near["i"]], np.flatnonzero(rooted)])
    feeds = coo_array((np.ones(len(sources)), (sources, targets)), (count + 1,) * 2).tocsr()
    return np.isin(trees, breadth_first_order(feeds, count, return_predecessors=False))
