"""A vessel that is drawn along one of the other class, as when a pair was taken for one wide vessel."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial import KDTree

from avviewer.vessels.arrays import Floats, Ints, Mask
from avviewer.vessels.segment import Label, Segment, Shape
from avviewer.vessels.strokes import Stroke, as_points, holds, runs, segments_near, smoothed
from avviewer.vessels.vessel_map import SPACING_PX, VesselMap

_MOST_ANGLE = np.radians(25)  # between two vessels that run along each other
_LEAST_WIDTHS = 3  # that they do so for; a crossing at a larger angle is over sooner
_AT_WALL = 0.4  # widths from a vessel's middle. A stroke that gets there on both sides crosses it
_MOST_TAKEN = 0.5  # of a wide vessel, by the one that is drawn on it


class _Overlap(NamedTuple):
    other: Segment
    along: Mask  # of the stroke's points
    nearest: Ints  # for each of those points, the other's
    offsets: Floats  # of each from the other's centerline, along its normals


def beside(vessels: VesselMap, stroke: Stroke, label: Label, clicks: Floats) -> Stroke:
    """Where it runs on a vessel of the other class, it takes that side of it on which the clicks are."""
    if not any(_overlaps(vessels, even := stroke.resampled(SPACING_PX * vessels.unit_px), label)):
        return stroke
    shifts, radii = np.zeros_like(even.path), even.radii.copy()
    for other, along, nearest, offsets in _overlaps(vessels, even, label):
        shape = other.shape
        distances, at = KDTree(shape.centerline).query(clicks)
        asides = ((clicks - shape.centerline[at]) * shape.normals[at]).sum(1)
        side = 1 if asides[distances.argsort()[:2]].sum() > 0 else -1
        halves = shape.widths[nearest] / 2
        on_it = along & (side * offsets < halves / 2)
        radii[on_it] = np.minimum(radii, _MOST_TAKEN * halves)[on_it].clip(0.5)
        shifts[on_it] = ((side * (halves - radii) - offsets)[:, None] * shape.normals[nearest])[on_it]
    return Stroke(even.path + gaussian_filter1d(shifts, 1.5, axis=0), gaussian_filter1d(radii, 1.5))


def runs_beside(vessels: VesselMap, stroke: Stroke, label: Label) -> bool:
    return any(_overlaps(vessels, stroke.resampled(SPACING_PX * vessels.unit_px), label))


def making_room(vessels: VesselMap, stroke: Stroke, label: Label) -> VesselMap:
    """The vessels that the stroke runs along end at its edge."""
    even, narrowed = stroke.resampled(SPACING_PX * vessels.unit_px), []
    for other, along, nearest, offsets in _overlaps(vessels, even, label):
        shape, side = other.shape, np.sign(np.median(offsets[along])) or 1
        lost = np.zeros(len(shape.widths))
        every = np.arange(nearest[along].min(), nearest[along].max() + 1)
        order = np.argsort(nearest[along])
        inner_edges = np.interp(every, nearest[along][order], (side * offsets - even.radii)[along][order])
        lost[every] = (shape.widths[every] / 2 - inner_edges).clip(0, _MOST_TAKEN * shape.widths[every])
        narrowed.append(replace(other, shape=_narrowed(shape, side, lost, stroke, vessels.size), dismissed=frozenset()))
    return vessels.updated(narrowed)


def _narrowed(shape: Shape, side: float, lost: Floats, stroke: Stroke, size: tuple[int, int]) -> Shape:
    """`lost` is the width that each point gives up on that side. The other side keeps its pixels exactly."""
    points = as_points(shape.pixels, size)
    at = KDTree(shape.centerline).query(points)[1]
    aside = side * ((points - shape.centerline[at]) * shape.normals[at]).sum(1)
    gone = (lost[at] > 0) & ((aside > (shape.widths / 2 - lost)[at]) | holds(stroke.pixels(size), shape.pixels))
    line = shape.centerline - (side * lost / 2)[:, None] * shape.normals
    walls = np.where(lost[:, None] > 0, np.nan, shape.walls)
    return Shape(line.astype(np.float32), (shape.widths - lost).astype(np.float32), shape.pixels[~gone], walls)


def _overlaps(vessels: VesselMap, even: Stroke, label: Label) -> Iterator[_Overlap]:
    """A vessel of several segments counts as one, so that a short one between two forks is not taken for a crossing."""
    near = segments_near(vessels.segments.values(), even.path, float(even.radii.max()))
    normals = Shape(smoothed(even.path, 1), even.radii, np.zeros(0, np.int32), even.path).normals
    found = []
    for other in (each for each in near if label.decided and each.label is label.opposite):
        shape = other.shape
        distances, nearest = KDTree(shape.centerline).query(even.path)
        along = distances < shape.widths[nearest] / 2 + even.radii / 2
        along &= np.abs((shape.normals[nearest] * normals).sum(1)) > np.cos(_MOST_ANGLE)
        offsets = ((even.path - shape.centerline[nearest]) * shape.normals[nearest]).sum(1)
        aside = offsets[along] / shape.widths[nearest[along]]
        if along.any() and not (aside.min() < -_AT_WALL and aside.max() > _AT_WALL):
            found.append(_Overlap(other, along, nearest, offsets))
    long = np.zeros(len(even.path), bool)
    for run in runs(np.any([each.along for each in found], axis=0)) if found else ():
        width = max(each.other.shape.width for each in found if each.along[run].any())
        long[run] = even.along[run.stop - 1] - even.along[run.start] >= _LEAST_WIDTHS * width
    return (each._replace(along=each.along & long) for each in found if (each.along & long).any())
