"""Drawing that looks at the photo: traces snap to a vessel, and new segments are measured."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d, median_filter

from avviewer.measure.walls import measure_more, rough_walls
from avviewer.photo.snap import snap_path
from avviewer.tracing.strokes import Stroke, segments_near
from avviewer.vessels.arrays import Bytes, Floats
from avviewer.vessels.change import Change
from avviewer.vessels.edits import Edit
from avviewer.vessels.segment import Label, Shape
from avviewer.vessels.vessel_map import VesselMap

_WIDTH_RANGE = np.array([0.75, 1.25])  # of the traced vessel's typical width


def trace_stroke(rgb: Bytes, start: Floats, end: Floats, field_px: float) -> Stroke:
    """The vessel between two points, with its widths."""
    path, width = snap_path(rgb, start, end, field_px)
    path = np.vstack([path[:-1:2], path[-1:]])
    widths = np.full(len(path), width)
    for _ in range(2):
        shape = Shape(path, widths, np.zeros(0, np.int32), np.zeros_like(path))
        walls = rough_walls(rgb, shape)
        if not (seen := ~np.isnan(walls[:, 0])).any():
            break
        typical = np.median(walls[seen], axis=0)
        walls = gaussian_filter1d(
            median_filter(np.where(seen[:, None], walls, typical), (11, 1), mode="reflect"), 2, axis=0
        )
        # Where it meets another vessel, the profile is that vessel's.
        widths = np.clip(walls[:, 1] - walls[:, 0], *np.ptp(typical) * _WIDTH_RANGE)
        path = path + walls.mean(1)[:, None] * shape.normals
    return Stroke(path, np.maximum(widths / 2, 0.5))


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
        shapes = measure_more(self.rgb, [each.shape for each in fresh], others, vessels.blur_px)
        measured = (replace(each, shape=shape) for each, shape in zip(fresh, shapes, strict=True))
        return Change.between(change.title, vessels, after.updated(measured))
