"""Tortuosity, density, fractal dimension and branching angle of the arteries, or of the veins."""

import cmath
import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from avviewer.graph.crossings import branchings_of
from avviewer.graph.trees import Trees, trees_of
from avviewer.measure.more.fractal import BoxGrid
from avviewer.measure.more.junctions import is_off_disc, lengths_with_branches
from avviewer.measure.more.regional import class_points
from avviewer.measure.more.regions import Region
from avviewer.photo.field import Field
from avviewer.vessels.arrays import Floats
from avviewer.vessels.segment import Label, Segment
from avviewer.vessels.vessel_map import VesselMap

# Lengths are shares of the field's diameter, so that a photo's size does not matter.
_LEAST_EXTENT = 1 / 4  # for a fractal dimension; the smallest boxes would else be finer than the tracing
_BRANCH_REACH = 1 / 60


@dataclass(frozen=True)
class Geometry:
    """None stands for too little vessel to measure."""

    tortuosity: float | None
    density: float | None
    fractal_dimension: float | None
    branching_angle_deg: float | None


class Fork(NamedTuple):
    stretches: tuple[Floats, Floats]  # that give its branches' directions, each as its first and last point
    weight: float  # the lesser width of the two, times the lesser length with all that hangs on it; twigs come and go

    @property
    def degrees(self) -> float:
        first, second = (complex(*(last - start)) for start, last in self.stretches)
        return abs(math.degrees(cmath.phase(first * second.conjugate())))


def measure_geometry(vessels: VesselMap, label: Label) -> Geometry:
    shapes = [segment.shape for segment in vessels.segments.values() if segment.label is label]
    if not shapes:
        return Geometry(None, None, None, None)
    forks = measured_forks(vessels, label)
    angles, weights = [each.degrees for each in forks], [each.weight for each in forks]
    return Geometry(
        tortuosity=class_points(vessels, label).tortuosity(),
        density=sum(len(shape.pixels) for shape in shapes) / cv2.contourArea(vessels.field_outline.astype(np.float32)),
        fractal_dimension=fractal_dimension(vessels, label),
        branching_angle_deg=float(np.average(angles, weights=weights)) if any(weights) else None,
    )


def fractal_dimension(vessels: VesselMap, label: Label, region: Region | None = None) -> float | None:
    if not (shapes := [segment.shape for segment in vessels.segments.values() if segment.label is label]):
        return None
    grid = BoxGrid(shapes, region.contains if region else None)
    return grid.dimension() if grid.extent >= _LEAST_EXTENT * Field(vessels.field_outline).diameter else None


def measured_forks(vessels: VesselMap, label: Label) -> list[Fork]:
    """Those off the disc whose two branches are long enough to have a direction."""
    reach = _BRANCH_REACH * Field(vessels.field_outline).diameter
    trees, lengths, found = trees_of(vessels), lengths_with_branches(vessels), []
    for place, trunk, branches in branchings_of(vessels):
        counts = trunk.label is label and len(branches) == 2 and is_off_disc(place, vessels)
        if counts and min(each.shape.length for each in branches) >= reach:
            first, second = (_leaving(each, trees, reach) for each in branches)
            weight = min(each.shape.width for each in branches) * min(lengths[each.id] for each in branches)
            found.append(Fork((first, second), weight))
    return found


def _leaving(branch: Segment, trees: Trees, reach: float) -> Floats:
    """Clear of the fork itself, where the skeleton is bent."""
    shape = branch.shape
    points = shape.centerline if trees.runs_outward(branch.id) else shape.centerline[::-1]
    steps = max(round(reach / shape.length * (len(points) - 1)), 1)
    return points[[steps // 2, min(2 * steps, len(points) - 1)]]
