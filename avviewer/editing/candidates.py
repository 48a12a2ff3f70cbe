"""Which of a map's suggestions are still open, and which of them belong together."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from avviewer.editing.ends import grid_unit_px
from avviewer.tracing.strokes import gap, segments_near
from avviewer.vessels.arrays import Floats
from avviewer.vessels.segment import Segment, Shape
from avviewer.vessels.vessel_map import VesselMap

_TAKEN = 0.6  # of a suggestion's centerline, that the map must cover
# Pixels of the tracing grid.
_SAME_PLACE_PX = 2
_SAME_FORK_PX = 3
_SAMPLES = 9  # of a suggestion's centerline


def open_suggestions(vessels: VesselMap, points: Floats, reach_px: float) -> list[Segment]:
    """Those near the box around the points that the map does not have yet.

    Nothing records that one was added. It is hidden by whatever covers it, be that itself, a trace or a rejected
    segment, and so it shows again when that is undone.
    """
    return _open(vessels, segments_near(vessels.suggestions.values(), points, reach_px))


def suggestion_near(vessels: VesselMap, point: Floats, reach_px: float) -> Segment | None:
    distances = {
        each.id: distance
        for each in open_suggestions(vessels, point[None], reach_px)
        if (distance := gap(each.shape.centerline, point[None]) - each.shape.width / 2) <= reach_px
    }
    return vessels.suggestions[min(distances, key=distances.__getitem__)] if distances else None


def connected_suggestions(vessels: VesselMap, first: Segment) -> list[Segment]:
    """It and the open ones that hang together with it. Each touches an earlier one."""
    reach, found = _SAME_FORK_PX * grid_unit_px(vessels), {first.id: first}
    members = [first]
    for member in members:
        tips = member.shape.centerline[[0, -1]]
        linked = (
            each
            for each in segments_near(vessels.suggestions.values(), tips, 10 * reach)
            if each.id not in found
            and (
                member.id == each.parent
                or member.parent == each.id
                or gap(each.shape.centerline[[0, -1]], tips) <= reach
            )
        )
        for each in _open(vessels, linked):
            found[each.id] = each
            members.append(each)
    return members


def _open(vessels: VesselMap, suggestions: Iterable[Segment]) -> list[Segment]:
    known = _known(vessels)
    suggestions = list(suggestions)
    for each in suggestions:
        if each.shape not in known:
            known[each.shape] = not _is_covered(each.shape, vessels)
    return [each for each in suggestions if known[each.shape]]


@lru_cache(maxsize=1)
def _known(vessels: VesselMap) -> dict[Shape, bool]:
    """Whether each suggestion is open, as far as that has been asked of this map. Every move of the pointer asks."""
    return {}


@lru_cache(maxsize=1)
def _boxes(vessels: VesselMap) -> tuple[list[Segment], Floats, float]:
    segments = list(vessels.segments.values())
    return segments, np.array([each.shape.box for each in segments]).reshape(-1, 4), grid_unit_px(vessels)


def _is_covered(shape: Shape, vessels: VesselMap) -> bool:
    segments, boxes, unit_px = _boxes(vessels)
    samples = shape.centerline[np.linspace(0, len(shape.widths) - 1, _SAMPLES).astype(int)]
    inside = ((samples >= boxes[:, None, :2]) & (samples <= boxes[:, None, 2:])).all(2)
    near = [segments[index].shape for index in np.flatnonzero(inside.any(1))]
    if inside.any(0).mean() < _TAKEN:
        return False
    points, widths = np.concatenate([each.centerline for each in near]), np.concatenate([each.widths for each in near])
    distances = np.hypot(samples[:, :1] - points[:, 0], samples[:, 1:] - points[:, 1])
    return bool((distances <= widths / 2 + _SAME_PLACE_PX * unit_px).any(1).mean() >= _TAKEN)
