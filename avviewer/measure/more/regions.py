"""Regions of the retina, laid out from the disc and the fovea. Points are complex: x + iy, in pixels."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import cv2
import numpy as np

from avviewer.measure.calibers.zone import Zone, temporal_direction
from avviewer.vessels.arrays import Complexes, Floats, Mask
from avviewer.vessels.disc import Disc
from avviewer.vessels.vessel_map import VesselMap

_LEAST_IN_VIEW = 0.95  # of a region's area
USUAL_DISC_TO_FOVEA_UM = 4760  # sizes the ETDRS grid where there is no scale
# In distances from disc to fovea, around the point midway. A 45° photo shows that much, whichever it is centered on.
_POLE_RADIUS = 0.9
OFF_DISC = 0.6  # disc diameters from its center; on the disc, vessels overlap and their walls are not clear
_SAMPLE_RINGS, _SAMPLE_RAYS = 24, 72


class RegionName(StrEnum):
    """The values are parts of the columns' names."""

    POLE = "pole"
    SUPERIOR = "superior"
    INFERIOR = "inferior"
    TEMPORAL = "temporal"
    NASAL = "nasal"
    ZONE_B = "zone_b"
    ZONE_C = "zone_c"
    ETDRS_CENTER = "etdrs_center"
    ETDRS_INNER = "etdrs_inner"
    ETDRS_OUTER = "etdrs_outer"

    @property
    def in_words(self) -> str:
        return _IN_WORDS[self]


_IN_WORDS = {
    RegionName.POLE: "the posterior pole",
    RegionName.SUPERIOR: "the superior half of the pole",
    RegionName.INFERIOR: "the inferior half of the pole",
    RegionName.TEMPORAL: "the temporal half of zone B",
    RegionName.NASAL: "the nasal half of zone B",
    RegionName.ZONE_B: "zone B",
    RegionName.ZONE_C: "zone C",
    RegionName.ETDRS_CENTER: "the ETDRS center",
    RegionName.ETDRS_INNER: "the inner ETDRS ring",
    RegionName.ETDRS_OUTER: "the outer ETDRS ring",
}
ETDRS_RADII_UM = {
    RegionName.ETDRS_CENTER: (0, 500),
    RegionName.ETDRS_INNER: (500, 1500),
    RegionName.ETDRS_OUTER: (1500, 3000),
}


@dataclass(frozen=True)
class Region:
    """A ring, or the half of it that lies `toward` a direction, less what is on the disc."""

    center: complex
    inner: float
    outer: float
    toward: complex = 0  # of length 1, or 0 for the whole ring
    disc: Disc | None = None
    least_in_view: float = _LEAST_IN_VIEW

    @property
    def hole(self) -> tuple[complex, float]:
        """The center and the radius of what is left out around the disc."""
        return (complex(self.disc.x, self.disc.y), OFF_DISC * self.disc.diameter) if self.disc else (0, 0)

    def contains(self, points: Complexes) -> Mask:
        offsets = points - self.center
        radii = np.abs(offsets)
        inside = (self.inner <= radii) & (radii < self.outer) & ((offsets * self.toward.conjugate()).real >= 0)
        return inside & (np.abs(points - self.hole[0]) >= self.hole[1])

    def area_in_view(self, field_outline: Floats) -> float | None:
        """In square pixels, or None if too little of it is in view."""
        samples = self._samples[self.contains(self._samples)]
        seen = np.count_nonzero(within_field(samples, field_outline))
        if not seen or seen < self.least_in_view * len(samples):
            return None
        return np.pi * (self.outer**2 - self.inner**2) * seen / len(self._samples)

    @cached_property
    def _samples(self) -> Complexes:
        """Each stands for the same area of the whole ring."""
        squares = self.inner**2 + (np.arange(_SAMPLE_RINGS) + 0.5) / _SAMPLE_RINGS * (self.outer**2 - self.inner**2)
        rays = (self.toward or 1) * np.exp(2j * np.pi * (np.arange(_SAMPLE_RAYS) + 0.5) / _SAMPLE_RAYS)
        return self.center + np.outer(np.sqrt(squares), rays).ravel()


def within_field(points: Complexes, outline: Floats) -> Mask:
    """The outline is convex, so a point is within it if it lies between the two edges of its own row."""
    corners = cv2.convexHull(outline.astype(np.float32))[:, 0]
    corners = np.roll(corners, -corners[:, 1].argmin(), 0)
    bottom = corners[:, 1].argmax()
    sides = (corners[: bottom + 1], np.vstack([corners[:1], corners[: bottom - 1 : -1]]))
    first, second = (np.interp(points.imag, side[:, 1], side[:, 0], np.nan, np.nan) for side in sides)
    return (points.real - first) * (points.real - second) <= 0


def disc_to_fovea(vessels: VesselMap) -> complex | None:
    """None also for a fovea that was put on the disc."""
    if vessels.disc is None or vessels.fovea is None:
        return None
    axis = complex(vessels.fovea.x - vessels.disc.x, vessels.fovea.y - vessels.disc.y)
    return axis if abs(axis) > vessels.disc.diameter / 2 else None


def upward(axis: complex) -> complex:
    """At a right angle to `axis`, toward the photo's top, and of length 1."""
    across = 1j * axis / abs(axis)
    return across if across.imag < 0 else -across


def lay_out_regions(vessels: VesselMap, um_per_px: float | None = None) -> dict[RegionName, Region]:
    """Those whose landmarks are known, whether they are in view or not."""
    regions, disc, axis = {}, vessels.disc, disc_to_fovea(vessels)
    if disc:
        center = complex(disc.x, disc.y)
        for name, zone in ((RegionName.ZONE_B, Zone.B), (RegionName.ZONE_C, Zone.C)):
            regions[name] = Region(center, *zone.radii(disc), least_in_view=zone.least_in_view)
        if (direction := temporal_direction(vessels)) is not None:
            regions[RegionName.TEMPORAL] = Region(center, *Zone.B.radii(disc), complex(*direction))
            regions[RegionName.NASAL] = Region(center, *Zone.B.radii(disc), -complex(*direction))
        if axis:
            halves = {RegionName.POLE: 0j, RegionName.SUPERIOR: upward(axis), RegionName.INFERIOR: -upward(axis)}
            for name, toward in halves.items():
                regions[name] = Region(center + axis / 2, 0, _POLE_RADIUS * abs(axis), toward, disc)
    um_per_px = um_per_px or (USUAL_DISC_TO_FOVEA_UM / abs(axis) if axis else None)
    if vessels.fovea and um_per_px:
        fovea = complex(vessels.fovea.x, vessels.fovea.y)
        for name, (inner, outer) in ETDRS_RADII_UM.items():
            regions[name] = Region(fovea, inner / um_per_px, outer / um_per_px, disc=disc)
    return regions
