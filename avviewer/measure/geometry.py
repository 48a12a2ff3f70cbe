"""Tortuosity, density, fractal dimension and branching angle of the arteries, or of the veins."""

import cmath
import math
from dataclasses import dataclass

import cv2
import numpy as np

from avviewer.photo.field import Field
from avviewer.vessels.segment import Label, Segment, Shape
from avviewer.vessels.vessel_map import VesselMap

# Lengths are shares of the field's diameter, so that a photo's size does not matter.
_SHORTEST_FOR_TORTUOSITY = 1 / 25
_BOXES = 1 / np.array([8, 16, 32, 64, 128])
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
        tortuosity=_tortuosity(shapes, diameter),
        density=sum(len(shape.pixels) for shape in shapes) / cv2.contourArea(outline),
        fractal_dimension=_fractal_dimension(shapes, diameter),
        branching_angle_deg=_branching_angle(vessels, segments, diameter),
    )


def _tortuosity(shapes: list[Shape], diameter: float) -> float | None:
    """Arc length over chord length, each summed over the long segments."""
    long = [shape for shape in shapes if shape.length > _SHORTEST_FOR_TORTUOSITY * diameter]
    chords = sum(math.dist(shape.centerline[0], shape.centerline[-1]) for shape in long)
    return sum(shape.length for shape in long) / chords if chords else None


def _fractal_dimension(shapes: list[Shape], diameter: float) -> float | None:
    """The slope of the number of boxes that the centerlines touch, against the boxes' size."""
    points = np.concatenate([shape.centerline for shape in shapes])
    points = (points - points.min(0)) / diameter
    counts = [len(np.unique((points // box).astype(np.int64) @ (1, 1 << 20))) for box in _BOXES]
    return float(-np.polyfit(np.log(_BOXES), np.log(counts), 1)[0]) if counts[0] >= 4 else None


def _branching_angle(vessels: VesselMap, segments: list[Segment], diameter: float) -> float | None:
    """The median angle between the two branches of a fork."""
    reach = _BRANCH_REACH * diameter
    angles = []
    for segment in segments:
        children = [vessels.segments[child] for child in vessels.children[segment.id]]
        lines = [child.shape for child in children if child.label is segment.label]
        if len(lines) != 2 or min(line.length for line in lines) < reach:
            continue
        sides = min(
            ((first, second) for first in (0, -1) for second in (0, -1)),
            key=lambda pair: math.dist(lines[0].centerline[pair[0]], lines[1].centerline[pair[1]]),
        )
        first, second = (_leaving(line, side, reach) for line, side in zip(lines, sides, strict=True))
        angles.append(abs(math.degrees(cmath.phase(first * second.conjugate()))))
    return float(np.median(angles)) if angles else None


def _leaving(shape: Shape, side: int, reach: float) -> complex:
    """A branch's direction, taken clear of the fork itself, where the skeleton is bent."""
    points = shape.centerline[::-1] if side else shape.centerline
    steps = max(round(reach / shape.length * (len(points) - 1)), 1)
    return complex(*(points[min(2 * steps, len(points) - 1)] - points[steps // 2]))
