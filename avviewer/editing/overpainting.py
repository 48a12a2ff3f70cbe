"""What a stroke takes from vessels of other labels when it paints over them."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.spatial import KDTree

from avviewer.editing.reshaping import split
from avviewer.vessels.arrays import Ints, Mask
from avviewer.vessels.segment import Label, Provenance, Segment, SegmentId, Shape
from avviewer.vessels.strokes import Stroke, as_points, holds, runs, segments_near, smoothed
from avviewer.vessels.vessel_map import VesselMap

_MOST_ANGLE = np.radians(30)  # between a stroke and a vessel that it runs along
_LEAST_POINTS = 3  # of a stretch that changes its label, and of one that is left with the old


def painted_over(vessels: VesselMap, line: Stroke, pixels: Ints, label: Label) -> tuple[VesselMap, list[SegmentId]]:
    """A stretch whose middle the stroke runs along gets its label. One whose flank it covers loses those pixels.

    Also returns the stretches that got the label.
    """
    course, taken = KDTree(line.path), list[SegmentId]()
    normals = Shape(smoothed(line.path, 1), 2 * line.radii, pixels, line.path).normals
    for segment in segments_near(vessels.segments.values(), line.path, line.radii.max()):
        shape = segment.shape
        if segment.label in (label, Label.NOT_VESSEL) or not (covered := holds(pixels, shape.pixels)).any():
            continue
        distances, nearest = course.query(shape.centerline)
        along = np.abs((shape.normals * normals[nearest]).sum(1)) > np.cos(_MOST_ANGLE)
        under = distances <= np.maximum(line.radii[nearest], shape.widths / 3)
        stretches = [
            run for run in runs(under) if along[run].sum() >= min(_LEAST_POINTS, len(along)) and along[run].mean() > 0.5
        ]
        if stretches:
            vessels, pieces = _cut_out(vessels, segment, stretches)
            relabeled = (
                replace(vessels.segments[key], label=label, provenance=Provenance.CORRECTED, dismissed=frozenset())
                for key in pieces
            )
            vessels, taken = vessels.updated(relabeled), taken + pieces
        else:
            vessels = vessels.updated([_narrowed(segment, covered, along & ~under, vessels.size)])
    return vessels, taken


def _cut_out(vessels: VesselMap, segment: Segment, stretches: list[slice]) -> tuple[VesselMap, list[SegmentId]]:
    line, first_new = segment.shape.centerline, vessels.next_id
    ends = (end for run in stretches for end in (run.start, run.stop - 1))
    stops = sorted({0, len(line) - 1, *(end for end in ends if _LEAST_POINTS <= end < len(line) - _LEAST_POINTS)})
    keys = [segment.id, *range(first_new, first_new + len(stops) - 2)]
    marked = np.zeros(len(line), bool)
    for run in stretches:
        marked[run] = True
    parts = {key: marked[start : stop + 1] for key, (start, stop) in zip(keys, pairwise(stops), strict=True)}
    chosen = [key for key, part in parts.items() if part.mean() > 0.5 and part[(len(part) - 1) // 2]]
    return split(vessels, segment.id, stops), chosen


def _narrowed(segment: Segment, covered: Mask, beside: Mask, size: tuple[int, int]) -> Segment:
    """Without its `covered` pixels, at the points of its centerline that the stroke runs `beside`."""
    shape = segment.shape
    owners = KDTree(shape.centerline).query(as_points(shape.pixels, size))[1]
    lost = covered & beside[owners]
    if not lost.any() or lost.all():
        return segment
    gone, had = (np.bincount(each, minlength=len(beside)) for each in (owners[lost], owners))
    widths = np.maximum(shape.widths * (1 - gone / np.maximum(had, 1)), 1).astype(np.float32)
    return replace(segment, shape=replace(shape, pixels=shape.pixels[~lost], widths=widths), dismissed=frozenset())
