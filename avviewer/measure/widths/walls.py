"""Find a vessel's two walls on the full-resolution photo, to a fraction of a pixel."""

from collections.abc import Sequence

import numpy as np

from avviewer.measure.widths.half_depth import half_depth_walls, photo_blur
from avviewer.measure.widths.outline import as_outlined
from avviewer.measure.widths.sections import Sections, with_walls
from avviewer.measure.widths.wall_finder import WallFinder
from avviewer.photo.evidence import Evidence
from avviewer.vessels.arrays import Bytes, Floats, Mask
from avviewer.vessels.segment import Shape

USUAL_BLUR_PX = 1.0  # of a sharp photo; it stands in where too few vessels are there to tell
GUIDE_SIGMA = 3.0  # sections along the vessel, over which one look's walls are smoothed to guide the next
_ROUGH_LOOKS, _ROUGH_STRIDE = 2, 3  # before the last look, and at only every so many sections
_FIRST_LOOK = 1.1  # of the mask's width: too narrow a look can take one flank of a reflex for the vessel
_LEAST_DEPTH = 0.015  # of the background's brightness
_CLIPPED = 251  # of 255. An overexposed background cuts off the walls' tops, and arteries read up to 16% narrow
_PEERS, _LEAST_OF_A_PEER = 5, 15  # segments, and the sections with walls that each has
_MOST_ERROR = 0.15  # of the width. A lower limit drops whole arteries of blurred photos, which adds noise to the AVR


def measure_walls(rgb: Bytes, shapes: Sequence[Shape], seen: Evidence | None = None) -> tuple[list[Shape], float]:
    """Set each shape's walls: where a sharp photo's green profile would be half as dark as the vessel.

    A point gets no walls at a junction or a crossing, or where they cannot be made out.
    The shipped network's evidence, if it is `seen`, makes the widths steadier.
    Also returns the photo's blur, as a sigma in pixels, or 0 if too few vessels are there to tell.
    """
    return _measure(rgb, shapes, (), 0.0, seen) if shapes else ([], 0.0)


def measure_more(
    rgb: Bytes, shapes: Sequence[Shape], neighbors: Sequence[Shape], blur_px: float, peers: Sequence[Shape]
) -> list[Shape]:
    """The same for shapes that join a measured map, whose blur is known unless it is 0.

    There is no time for the network. So the walls get the scale that those of the most similar `peers` were given.
    """
    found = _measure(rgb, shapes, neighbors, blur_px)[0]
    width = max(shapes, key=lambda shape: shape.length).width
    usable = (each for each in peers if np.isfinite(each.walls[:, 0]).sum() >= _LEAST_OF_A_PEER)
    if len(similar := sorted(usable, key=lambda each: abs(each.width - width))[:_PEERS]) < _PEERS:
        return found
    again = _measure(rgb, similar, (), blur_px)[0]
    ratios = np.concatenate([np.diff(old.walls) / np.diff(new.walls) for old, new in zip(similar, again, strict=True)])
    scale = np.nanmedian(ratios) if np.isfinite(ratios).any() else 1
    walls = np.concatenate([each.walls for each in found])
    middles = walls.mean(1, keepdims=True)
    return with_walls(found, middles + scale * (walls - middles))


def rough_walls(rgb: Bytes, shape: Shape) -> Floats:
    """The walls as they look, whatever lies around."""
    return half_depth_walls(rgb, Sections.of([shape]), np.zeros((2, len(shape.widths)), bool))[0]


def _measure(
    rgb: Bytes, shapes: Sequence[Shape], neighbors: Sequence[Shape], blur_px: float, seen: Evidence | None = None
) -> tuple[list[Shape], float]:
    sections = Sections.of(shapes)
    crowded, at_junction = sections.surroundings([*shapes, *neighbors], rgb.shape)
    blur_px = blur_px or photo_blur(rgb, sections[~crowded.any(0) & ~at_junction])
    walls, errors = _walls(rgb, sections, at_junction, blur_px or USUAL_BLUR_PX)
    return with_walls(shapes, as_outlined(sections, walls, errors, blur_px, seen) if seen else walls), blur_px


def _walls(rgb: Bytes, sections: Sections, at_junction: Mask, blur_px: float) -> tuple[Floats, Floats]:
    """The walls, and their expected errors.

    The mask only says where to look first. Each further look is centered and scaled by what the last one found.
    """
    along = sections.averaging(GUIDE_SIGMA)
    place_in_segment = np.arange(len(sections.owners)) - np.searchsorted(sections.owners, sections.owners)
    some = np.flatnonzero(place_in_segment % _ROUGH_STRIDE == 1)
    rough, from_some = WallFinder(rgb, sections[some], blur_px, _ROUGH_STRIDE), along[:, some]
    middles, widths = np.zeros(len(at_junction), np.float32), _FIRST_LOOK * (along @ sections.widths)
    for _ in range(_ROUGH_LOOKS):
        found = rough.look(middles[some], widths[some])
        weights = found.error**-2
        left, right = (from_some @ (found.walls * weights[:, None])).T / (from_some @ weights)
        middles, widths = (left + right) / 2, right - left
    found = WallFinder(rgb, sections, blur_px).look(middles, widths)
    sound = ~at_junction & (found.depth > _LEAST_DEPTH) & (found.error < _MOST_ERROR) & (found.brightness < _CLIPPED)
    return np.where(sound[:, None], found.walls, np.nan), found.error
