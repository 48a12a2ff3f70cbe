"""The vessels that cross a ring around the disc, each counted once."""

import math
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import lru_cache
from statistics import fmean, median
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from avviewer.vessels.arrays import Floats, Ints
from avviewer.vessels.disc import Disc
from avviewer.vessels.segment import Label, Segment, SegmentId, Shape
from avviewer.vessels.vessel_map import VesselMap

_DOUBT_OF_WIDEST_ARTERY = 0.25  # the least chance that an artery wider than every vein is a vein
_LEAST_SECTIONS = 3  # with both walls found, for a vessel to be measured
_LATEST_START = 0.3  # disc diameters into the zone
_LEAST_TRUNK = 0.12  # of the zone's width; a shorter trunk gives way to its branches
_TWIG = 0.6  # of its sibling's width; a thinner branch does not end the trunk
_WIDEST_BRANCH = 1.5  # of its trunk's width; a wider one is a vessel of its own, linked by mistake
_ARRIVES_WITHIN = 1.05  # of the zone's inner radius
_FIELD_MARGIN = 0.3  # disc diameters; a vessel that ends nearer to the field's edge may just have left it


class Zone(StrEnum):
    B = "B"
    C = "C"

    def radii(self, disc: Disc) -> tuple[float, float]:
        """From the disc's center: 0.5 diameters beyond its margin, to 1 (zone B) or 2 (zone C)."""
        return disc.diameter, (1.5 if self is Zone.B else 2.5) * disc.diameter


@dataclass(frozen=True, eq=False)
class ZoneVessel:
    label: Label
    sections: dict[SegmentId, Ints]  # its measurable centerline points in the zone, from the trunk outward
    width: float | None  # the median over the sections in use; None if a grader excluded them all
    width_error: float
    doubt: float
    vouched: bool

    @property
    def first(self) -> SegmentId:
        return next(iter(self.sections))


@dataclass(frozen=True, eq=False)
class _Stretch:
    """The part of a shape that lies in the zone."""

    nearest: float  # distances from the disc's center
    farthest: float
    sections: Ints  # its centerline points that have walls
    widths: dict[int, float]


def share_in_view(field_outline: Floats, disc: Disc, zone: Zone) -> float:
    field = field_outline.astype(np.float32)
    turns = np.linspace(0, 2 * np.pi, 90, endpoint=False)
    circle = np.column_stack([np.cos(turns), np.sin(turns)])
    inner, outer = ((circle * radius + (disc.x, disc.y)).astype(np.float32) for radius in zone.radii(disc))
    seen = cv2.intersectConvexConvex(outer, field)[0] - cv2.intersectConvexConvex(inner, field)[0]
    return float(np.clip(seen / (cv2.contourArea(outer) - cv2.contourArea(inner)), 0, 1))


def zone_vessels(vessels: VesselMap, disc: Disc, zone: Zone) -> list[ZoneVessel]:
    """Follow each tree outward. What enters the zone is one vessel, measured up to its first fork."""
    stretches = _stretches_in_zone(vessels, disc, zone)
    inner, outer = zone.radii(disc)
    found = []
    # Each entry also holds the widest part of the vessel that was counted upstream of it, if one was.
    waiting: list[tuple[SegmentId, Segment | None]] = [
        (key, None) for key in stretches if vessels.segments[key].parent not in stretches
    ]
    while waiting:
        key, counted = waiting.pop()
        segment = vessels.segments[key]
        if segment.label is not Label.NOT_VESSEL and not (counted and _is_branch(segment, counted)):
            trunk = [(vessels.segments[part], stretches[part]) for part in _trunk(vessels, key) if part in stretches]
            nearest = min(stretch.nearest for _, stretch in trunk)
            span = max(stretch.farthest for _, stretch in trunk) - nearest
            sections = sum(len(stretch.sections) for _, stretch in trunk)
            # A piece that begins far out in the zone is the branch of a vessel counted already.
            enters = nearest < inner + _LATEST_START * disc.diameter
            if enters and span > _LEAST_TRUNK * (outer - inner) and sections >= _LEAST_SECTIONS:
                found.append(_zone_vessel(trunk))
                counted = max((part for part, _ in trunk), key=lambda part: part.shape.width)
        waiting.extend((child, counted) for child in vessels.children[key] if child in stretches)
    # An artery wider than every vein is more often a vein, or two vessels drawn as one, than the model thinks.
    widest_vein = max((each.width or 0 for each in found if each.label is Label.VEIN), default=math.inf)
    for index, each in enumerate(found):
        if each.label is Label.ARTERY and not each.vouched and (each.width or 0) > widest_vein:
            found[index] = replace(each, doubt=max(each.doubt, _DOUBT_OF_WIDEST_ARTERY))
    return sorted(found, key=lambda vessel: (-(vessel.width or 0), vessel.first))


def lost_vessels(vessels: VesselMap, disc: Disc, zone: Zone, found: list[ZoneVessel]) -> list[tuple[Label, float]]:
    """The label and width of each vessel that reaches the zone, and breaks off before it can be measured there."""
    stretches, inner = _stretches_in_zone(vessels, disc, zone), zone.radii(disc)[0]
    measured = {key for vessel in found for key in vessels.upstream(vessel.first)}
    lost = []
    for key, stretch in stretches.items():
        segment = vessels.segments[key]
        arrives = segment.parent not in stretches and stretch.nearest < _ARRIVES_WITHIN * inner
        if arrives and key not in measured and segment.label.decided:
            widths = np.diff(segment.shape.walls)
            outline, ends = vessels.field_outline.astype(np.float32), segment.shape.centerline[[0, -1]].tolist()
            # One that merely leaves the field is allowed for with the share of the zone in view.
            in_view = min(cv2.pointPolygonTest(outline, end, True) for end in ends) > _FIELD_MARGIN * disc.diameter
            if in_view and np.count_nonzero(~np.isnan(widths)) > len(stretch.sections) + _LEAST_SECTIONS:
                lost.append((segment.label, float(np.nanmedian(widths))))
    return lost


def _stretches_in_zone(vessels: VesselMap, disc: Disc, zone: Zone) -> dict[SegmentId, _Stretch]:
    known, stretches = _known_stretches(disc, zone), {}
    for key, segment in vessels.segments.items():
        if segment.shape not in known:
            known[segment.shape] = _stretch(segment.shape, disc, zone)
        if stretch := known[segment.shape]:
            stretches[key] = stretch
    return stretches


@lru_cache(maxsize=32)
def _known_stretches(disc: Disc, zone: Zone) -> WeakKeyDictionary[Shape, _Stretch | None]:
    """Every click measures again, and hardly any changes a shape or the disc."""
    return WeakKeyDictionary()


def _stretch(shape: Shape, disc: Disc, zone: Zone) -> _Stretch | None:
    inner, outer = zone.radii(disc)
    if math.dist(shape.centerline[0].tolist(), (disc.x, disc.y)) > outer + shape.length:
        return None
    radii = np.hypot(shape.centerline[:, 0] - disc.x, shape.centerline[:, 1] - disc.y)
    within = (radii >= inner) & (radii <= outer)
    if not within.any():
        return None
    sections = np.flatnonzero(within & ~np.isnan(shape.walls[:, 0]))
    widths = dict(zip(sections.tolist(), (shape.walls[sections, 1] - shape.walls[sections, 0]).tolist(), strict=True))
    return _Stretch(float(radii[within].min()), float(radii[within].max()), sections, widths)


def _trunk(vessels: VesselMap, first: SegmentId) -> list[SegmentId]:
    trunk, widest = [first], vessels.segments[first]
    while True:
        children = [vessels.segments[child] for child in vessels.children[trunk[-1]]]
        branches = sorted(
            (child for child in children if _is_branch(child, widest)), key=lambda child: -child.shape.width
        )
        if not branches or (len(branches) > 1 and branches[1].shape.width > _TWIG * branches[0].shape.width):
            return trunk
        trunk.append(branches[0].id)
        widest = max(widest, branches[0], key=lambda part: part.shape.width)


def _is_branch(segment: Segment, trunk: Segment) -> bool:
    return segment.label is trunk.label and segment.shape.width <= _WIDEST_BRANCH * trunk.shape.width


def _zone_vessel(trunk: list[tuple[Segment, _Stretch]]) -> ZoneVessel:
    widths = [width for part, stretch in trunk for at, width in stretch.widths.items() if at not in part.excluded]
    width = median(widths) if widths else None
    spread = math.dist(widths, [width or 0] * len(widths)) / math.sqrt(max(len(widths), 1))
    weights = [len(stretch.sections) for _, stretch in trunk]
    return ZoneVessel(
        label=trunk[0][0].label,
        sections={part.id: stretch.sections for part, stretch in trunk},
        width=width,
        # Neighboring sections share their noise: three count as one.
        width_error=spread / math.sqrt(max(len(widths) / 3, 1)),
        doubt=fmean([part.doubt for part, _ in trunk], weights),
        vouched=fmean([part.vouched for part, _ in trunk], weights) > 0.5,
    )
