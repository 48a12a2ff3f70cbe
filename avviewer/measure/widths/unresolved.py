"""Where the network's outline knows a vessel's width better than its walls do."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree
from scipy.special import expit

from avviewer.vessels.segment import Shape

# At this width, in sigmas of the blur, walls and outline weigh the same. It was chosen on the repeats' tuning
# eyes; a larger one repeats better still, but lowers the AVR against that of the experts' maps (benchmarks.avr).
_RESOLVED, _STEEPNESS = 4.0, 6
_MOST_BY_OUTLINE = 1.6  # walls that lie farther apart take in a neighbor. A limit of 1.3 dropped true ones
_WIDEST_PERCENTILE, _WIDTH_POWER = 97, 4  # the widest vessels set the outline's scale, but no single blob does

_SAME_PLACE, _SAME_PLACE_PX = 0.5, 3  # widths, and pixels to add, between two tracings of one centerline
_SAME_DIRECTION, _NEIGHBORS = 0.8, 4  # a cosine, and the points among which one must have it


def with_widths_of(others: Sequence[Shape], shapes: Sequence[Shape]) -> list[Shape]:
    """`shapes` with the widths of another outline of the same vessels. Where that has none, they keep their own."""
    if not others:
        return list(shapes)
    points, normals, widths = (
        np.concatenate([getattr(other, part) for other in others]) for part in ("centerline", "normals", "widths")
    )
    tree, found = KDTree(points), []
    for shape in shapes:
        distances, near = tree.query(shape.centerline, min(_NEIGHBORS, len(points)))
        same = np.abs((normals[near] * shape.normals[:, None]).sum(2)) > _SAME_DIRECTION
        same &= distances < _SAME_PLACE * shape.width + _SAME_PLACE_PX
        nearest = np.take_along_axis(near, same.argmax(1)[:, None], 1)[:, 0]
        found.append(replace(shape, widths=np.where(same.any(1), widths[nearest], shape.widths)))
    return found


def with_unresolved_as_outlined(shapes: Sequence[Shape], blur_px: float) -> list[Shape]:
    """Blur makes all narrow vessels look about as wide. The network's outline also goes by how dark they are.

    So the narrow ones get the outline's width, at the scale that the walls of the wide ones give it.
    Walls that lie far outside the outline are dropped.
    This is for the network's own outlines: nobody knows how thickly a given map is drawn.
    """
    walls = np.concatenate([shape.walls[:, 1] - shape.walls[:, 0] for shape in shapes])
    outlines = np.concatenate([shape.widths for shape in shapes]).clip(0.5)
    if not blur_px or not (found := walls > 0).any():
        return list(shapes)
    weights = np.minimum(outlines[found], np.percentile(outlines[found], _WIDEST_PERCENTILE)) ** _WIDTH_POWER
    scale = np.exp(np.average(np.log(walls[found] / outlines[found]), weights=weights))
    blended = []
    for shape in shapes:
        share = expit(_STEEPNESS * np.log(_RESOLVED * blur_px / (scale * max(shape.width, 0.5))))
        middles, widths = shape.walls.mean(1), shape.walls[:, 1] - shape.walls[:, 0]
        widths = widths ** (1 - share) * (scale * shape.widths.clip(0.5)) ** share
        widths[widths > _MOST_BY_OUTLINE * scale * np.maximum(shape.widths, shape.width)] = np.nan
        blended.append(replace(shape, walls=(middles[:, None] + widths[:, None] * (-0.5, 0.5)).astype(np.float32)))
    return blended
