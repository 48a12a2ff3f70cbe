"""Tortuosity, density, fractal dimension and branching angle of the arteries, or of the veins."""

import cmath
import math
from dataclasses import dataclass

import cv2
import numpy as np

from avviewer.graph.crossings import branchings_of
from avviewer.graph.trees import Trees, trees_of
from avviewer.measure.more.fractal import BoxGrid
from avviewer.photo.field import Field
from avviewer.vessels.arrays import Floats
from avviewer.vessels.segment import Label, Segment, Shape
from avviewer.vessels.vessel_map import VesselMap

# Lengths are shares of the field's diameter, so that a photo's size does not matter.
_SHORTEST_FOR_TORTUOSITY = 1 / 25
_LEAST_EXTENT = 1 / 4  # for a fractal dimension; the smallest boxes would else be finer than the tracing
_BRANCH_REACH = 1 / 60


@dataclass(frozen=True)
class Geometry:
    """None stands for too little vessel to measure."""

    tortuosity: float | None
    density: float | None
    fractal_dimension: float | None
    branching_angle_deg: float | None


def measure_geometry(vessels: VesselMap, label: Label) -> Geometry:
    segments = [segment for segment in vessels.segments.values() if segment.label is label]
    if not segments:
        return Geometry(None, None, None, None)
    outline = vessels.field_outline.astype(np.float32)
    diameter = Field(outline).diameter
    shapes = [segment.shape for segment in segments]
    return Geometry(
        tortuosity=_tortuosity(long_shapes(shapes, diameter)),
        density=sum(len(shape.pixels) for shape in shapes) / cv2.contourArea(outline),
        fractal_dimension=grid.dimension() if (grid := box_grid(shapes, diameter)) else None,
        branching_angle_deg=_median_angle(branchings(vessels, label, diameter)),
    )


def long_shapes(shapes: list[Shape], diameter: float) -> list[Shape]:
    return [shape for shape in shapes if shape.length > _SHORTEST_FOR_TORTUOSITY * diameter]


def box_grid(shapes: list[Shape], diameter: float) -> BoxGrid | None:
    grid = BoxGrid([shape.centerline for shape in shapes])
    return grid if grid.extent >= _LEAST_EXTENT * diameter else None


def branchings(vessels: VesselMap, label: Label, diameter: float) -> list[tuple[Floats, Floats]]:
    """For each fork, the two stretches that give its branches' directions, each as its first and last point."""
    reach, trees = _BRANCH_REACH * diameter, trees_of(vessels)
    pairs = (each.branches for each in branchings_of(vessels) if each.trunk.label is label and len(each.branches) == 2)
    return [
        (_leaving(first, trees, reach), _leaving(second, trees, reach))
        for first, second in pairs
        if min(first.shape.length, second.shape.length) >= reach
    ]


def _tortuosity(long: list[Shape]) -> float | None:
    """Arc length over chord length, each summed over the segments."""
    chords = sum(math.dist(shape.centerline[0], shape.centerline[-1]) for shape in long)
    return sum(shape.length for shape in long) / chords if chords else None


def _median_angle(forks: list[tuple[Floats, Floats]]) -> float | None:
    directions = [[complex(*(last - first)) for first, last in fork] for fork in forks]
    angles = [abs(math.degrees(cmath.phase(first * second.conjugate()))) for first, second in directions]
    return float(np.median(angles)) if angles else None


def _leaving(branch: Segment, trees: Trees, reach: float) -> Floats:
    """Clear of the fork itself, where the skeleton is bent."""
    shape = branch.shape
    points = shape.centerline if trees.runs_outward(branch.id) else shape.centerline[::-1]
    steps = max(round(reach / shape.length * (len(points) - 1)), 1)
    return points[[steps // 2, min(2 * steps, len(points) - 1)]]
