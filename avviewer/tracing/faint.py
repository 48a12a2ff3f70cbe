"""Stretches that may be vessels, but that the network is not sure enough of to put into the map."""

import numpy as np

from avviewer.photo.contrast import grow
from avviewer.photo.field import Frame, resize
from avviewer.photo.masks import without_specks
from avviewer.tracing.skeleton import Branch, find_branches
from avviewer.vessels.arrays import Bytes
from avviewer.vessels.segment import Shape
from avviewer.vessels.strokes import Stroke, smoothed
from avviewer.vessels.vessel_map import SPACING_PX

LEAST_PROBABILITY = 0.15
# Pixels of the tracing grid. A shorter stretch is not worth a grader's click.
_LEAST_LENGTH_PX = 16
_LEAST_AREA_PX = 30
_WIDTH_SHARE = 0.7  # of the width at LEAST_PROBABILITY, which lies outside the walls


def faint_shapes(probability: Bytes, vessel: Bytes, grid: Frame, size: tuple[int, int]) -> list[Shape]:
    """Where `probability` reaches LEAST_PROBABILITY away from the segmenter's `vessel`."""
    grid_size = grid.inside.shape[::-1]
    found = grow(resize(vessel, grid_size) > 127, 2)
    faint = (resize(probability, grid_size) >= 255 * LEAST_PROBABILITY) & grid.inside & ~found
    branches = find_branches(without_specks(faint, _LEAST_AREA_PX))
    return [_shape(branch, grid, size) for branch in branches if len(branch.points) >= _LEAST_LENGTH_PX]


def _shape(branch: Branch, grid: Frame, size: tuple[int, int]) -> Shape:
    radii = np.full(len(branch.points), max(_WIDTH_SHARE * branch.width / 2, 0.8) / grid.scale)
    line = Stroke(grid.to_photo(smoothed(branch.points, 2)), radii).resampled(SPACING_PX / grid.scale)
    walls = np.full(line.path.shape, np.nan, np.float32)
    return Shape(line.path.astype(np.float32), (2 * line.radii).astype(np.float32), line.pixels(size), walls)
