"""Which of a map's suggestions are still open, and which of them belong together."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from avviewer.graph.graph import kept_with_map
from avviewer.graph.trees import Trees
from avviewer.vessels.arrays import Floats
from avviewer.vessels.segment import Segment, Shape
from avviewer.vessels.strokes import gap, segments_near
from avviewer.vessels.vessel_map import VesselMap

_TAKEN = 0.6  # of a suggestion's centerline, that the map must cover
# Pixels of the tracing grid.
_SAME_PLACE_PX = 2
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
    """It and the open ones of its tree that hang together with it."""
    trees = _suggested_trees(vessels)
    still_open = _open(vessels, (vessels.suggestions[key] for key in trees.tree(first.id)))
    runs = trees.runs(dict.fromkeys([first.id, *(each.id for each in still_open)]))
    return [vessels.suggestions[key] for run in runs if first.id in run for key in run]


@kept_with_map
def _suggested_trees(vessels: VesselMap) -> Trees:
    return Trees(replace(vessels, segments=vessels.suggestions, ties=(), disc=None))


def _open(vessels: VesselMap, suggestions: Iterable[Segment]) -> list[Segment]:
    known = _known(vessels)
    suggestions = list(suggestions)
    for each in suggestions:
        if each.shape not in known:
            known[each.shape] = not _is_covered(each.shape, vessels)
    return [each for each in suggestions if known[each.shape]]


@kept_with_map
def _known(vessels: VesselMap) -> dict[Shape, bool]:
    """Whether each suggestion is open, as far as that has been asked of this map. Every move of the pointer asks."""
    return {}


@kept_with_map
def _boxes(vessels: VesselMap) -> tuple[list[Segment], Floats, float]:
    segments = list(vessels.segments.values())
    return segments, np.array([each.shape.box for each in segments]).reshape(-1, 4), vessels.unit_px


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
