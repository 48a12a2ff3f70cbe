"""The vessels that cross a ring around the disc, each counted once."""

from dataclasses import dataclass
from enum import StrEnum

import cv2
import numpy as np

from avviewer.vessels.arrays import Floats, Ints
from avviewer.vessels.disc import Disc
from avviewer.vessels.segment import Label, Segment, SegmentId
from avviewer.vessels.vessel_map import VesselMap

_LEAST_SECTIONS = 3
_LEAST_TRUNK = 0.08  # disc diameters of measurable length; a shorter trunk gives way to its branches
_TWIG = 0.6  # of its sibling's width; a thinner branch does not end the trunk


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
    # Each entry also holds the label of the vessel that was counted upstream of it, if one was.
    waiting: list[tuple[SegmentId, Label | None]] = [(root, None) for root in vessels.children[None]]
    while waiting:
        key, counted = waiting.pop()
        segment = vessels.segments[key]
        if key in stretches and segment.label not in (counted, Label.NOT_VESSEL):
            trunk = [vessels.segments[member] for member in _trunk(vessels, key) if member in stretches]
            sections = {part.id: stretches[part.id][1] for part in trunk}
            radii = np.concatenate([stretches[part.id][0] for part in trunk])
            measured = sum(len(sections[part.id]) * part.shape.length / len(part.shape.widths) for part in trunk)
            # A loose piece that begins far out in the zone is the branch of a vessel counted already.
            enters = radii.min() < inner + 0.3 * disc.diameter and np.ptp(radii) > 0.12 * (outer - inner)
            if (
                enters
                and measured > _LEAST_TRUNK * disc.diameter
                and sum(map(len, sections.values())) >= _LEAST_SECTIONS
            ):
                found.append(_zone_vessel(trunk, sections))
                counted = segment.label
        waiting.extend((child, counted) for child in vessels.children[key])
    return sorted(found, key=lambda vessel: (-(vessel.width or 0), vessel.first))


def _stretches_in_zone(vessels: VesselMap, disc: Disc, zone: Zone) -> dict[SegmentId, tuple[Floats, Ints]]:
    """For each segment in the zone: its points' distances from the disc there, and those with walls."""
    inner, outer = zone.radii(disc)
    stretches = {}
    for key, segment in vessels.segments.items():
        shape = segment.shape
        x, y = shape.centerline[0].tolist()
        if abs(complex(x - disc.x, y - disc.y)) > outer + shape.length:
            continue
        radii = np.hypot(shape.centerline[:, 0] - disc.x, shape.centerline[:, 1] - disc.y)
        within = (radii >= inner) & (radii <= outer)
        if within.any():
            stretches[key] = (radii[within], np.flatnonzero(within & ~np.isnan(shape.walls[:, 0])))
    return stretches


def _trunk(vessels: VesselMap, first: SegmentId) -> list[SegmentId]:
    trunk, label = [first], vessels.segments[first].label
    while True:
        children = [vessels.segments[child] for child in vessels.children[trunk[-1]]]
        branches = sorted((child for child in children if child.label is label), key=lambda child: -child.shape.width)
        if not branches or (len(branches) > 1 and branches[1].shape.width > _TWIG * branches[0].shape.width):
            return trunk
        trunk.append(branches[0].id)


def _zone_vessel(trunk: list[Segment], sections: dict[SegmentId, Ints]) -> ZoneVessel:
    in_use = [part.shape.walls[[at for at in sections[part.id].tolist() if at not in part.excluded]] for part in trunk]
    widths = np.diff(np.concatenate(in_use))[:, 0]
    lengths = [len(sections[part.id]) for part in trunk]
    return ZoneVessel(
        label=trunk[0].label,
        sections=sections,
        width=float(np.median(widths)) if len(widths) else None,
        # Neighboring sections share their noise: three count as one.
        width_error=float(widths.std() / np.sqrt(max(len(widths) / 3, 1))) if len(widths) else 0.0,
        doubt=float(np.average([part.doubt for part in trunk], weights=lengths)),
        vouched=bool(np.average([part.vouched for part in trunk], weights=lengths) > 0.5),
    )
