"""Drawing that looks at the photo: traces snap to a vessel, and new segments are measured."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d, percentile_filter
from scipy.spatial import KDTree

from avviewer.editing.crossings import Crossed
from avviewer.editing.painting import Paint
from avviewer.measure.widths.walls import measure_more, rough_walls
from avviewer.tracing.guide import Guide
from avviewer.vessels.arrays import Bytes, Floats
from avviewer.vessels.change import Change
from avviewer.vessels.edits import Edit
from avviewer.vessels.segment import Label, Shape
from avviewer.vessels.strokes import Stroke, segments_near, smoothed
from avviewer.vessels.vessel_map import SPACING_PX, VesselMap

_WIDTH_RANGE = np.array([0.75, 1.25])  # of the traced vessel's width nearby
_LEAST_LOOP_POINTS = 3
_LOOKS = 2  # at the walls, of which the second is centered by the first
_NEARBY_POINTS = 31  # longer than twice any crossing


def _rough_stroke(guide: Guide, waypoints: Floats, label: Label) -> Stroke:
    """The way that `trace_stroke` takes, before it looks for the walls."""
    way = guide.way(np.asarray(waypoints, float), label).resampled(SPACING_PX / guide.grid.scale)
    path = _without_loops(way.path, SPACING_PX / guide.grid.scale)
    return Stroke(smoothed(path, 1), np.full(len(path), np.median(way.radii)))


def _without_loops(path: Floats, spacing_px: float) -> Floats:
    """A way turns round in a loop where a click lies behind the one before it. No vessel does."""
    kept = np.ones(len(path), bool)
    for first, last in sorted(KDTree(path).query_pairs(spacing_px), key=lambda pair: pair[0] - pair[1]):
        if last - first > _LEAST_LOOP_POINTS and kept[first] and kept[last]:
            kept[first + 1 : last] = False
    return path[kept]


def trace_stroke(guide: Guide, waypoints: Floats, label: Label) -> Stroke:
    """The vessel through two or more points, on its middle and with its widths."""
    rough = _rough_stroke(guide, waypoints, label)
    path, widths = rough.path, 2 * rough.radii
    for _ in range(_LOOKS):
        shape = Shape(path, widths, np.zeros(0, np.int32), np.zeros_like(path))
        walls = guide.outlined_walls(shape)
        if (unseen := np.isnan(walls[:, 0])).mean() > 0.3:
            walls[unseen] = rough_walls(guide.rgb, shape)[unseen]
        if np.isnan(walls).all():
            break
        middles, widths = _steadied(walls)
        path = path + middles[:, None] * shape.normals
    return Stroke(path, np.maximum(widths / 2, 0.5))


def _steadied(walls: Floats) -> tuple[Floats, Floats]:
    """The offset of the middle, and the width. Where it meets another vessel, the walls found are that vessel's."""
    every, seen = np.arange(len(walls)), np.flatnonzero(~np.isnan(walls[:, 0]))
    widths = np.diff(walls[seen])[:, 0]
    usual = percentile_filter(widths, 40, min(_NEARBY_POINTS, len(seen)), mode="reflect")
    own = widths <= _WIDTH_RANGE[1] * usual + 0.5
    widths = np.interp(every, seen[own], np.maximum(widths, _WIDTH_RANGE[0] * usual)[own])
    middles = np.zeros(len(walls))
    middles[seen[own]] = walls[seen[own]].mean(1)
    return gaussian_filter1d(middles, 1), gaussian_filter1d(widths, 2)


def drawing(stroke: Stroke, label: Label, rgb: Bytes, over: bool = False) -> Edit:
    """What the Brush does: paint, measure what is new, and put its crossings right."""
    return Crossed(Measured(Paint(stroke, label, over), rgb))


@dataclass(frozen=True, eq=False)
class Measured:
    """An edit whose new segments get their walls from the photo."""

    edit: Edit
    rgb: Bytes

    def change(self, vessels: VesselMap) -> Change:
        change = self.edit.change(vessels)
        fresh = [each for each in change.after if each.id not in vessels.segments and np.isnan(each.shape.walls).all()]
        if not fresh:
            return change
        after, ids = change.applied_to(vessels), {each.id for each in fresh}
        points = np.concatenate([each.shape.centerline for each in fresh])
        near = segments_near(after.segments.values(), points, 2 * max(each.shape.width for each in fresh) + 4)
        others = [each.shape for each in near if each.id not in ids and each.label is not Label.NOT_VESSEL]
        label = fresh[0].label
        peers = [each.shape for each in vessels.segments.values() if each.label is label or not label.decided]
        shapes = measure_more(self.rgb, [each.shape for each in fresh], others, vessels.blur_px, peers)
        measured = (replace(each, shape=shape) for each, shape in zip(fresh, shapes, strict=True))
        return Change.between(change.title, vessels, after.updated(measured))
