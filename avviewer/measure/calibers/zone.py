"""The zones around the disc, their rings, and how much of them a photo shows."""

from enum import StrEnum
from functools import cached_property, lru_cache

import numpy as np

from avviewer.vessels.arrays import Floats
from avviewer.vessels.disc import Disc
from avviewer.vessels.landmarks import Side
from avviewer.vessels.vessel_map import VesselMap

RINGS = 40  # enough that a fork which passes one of them moves the AVR by under 0.002
_RAYS = 360


class Zone(StrEnum):
    B = "B"
    C = "C"

    @property
    def bounds(self) -> tuple[float, float]:
        """In disc diameters from the disc's center: 0.5 beyond its margin, to 1 (zone B) or 2 (zone C)."""
        return 1.0, 1.5 if self is Zone.B else 2.5

    @property
    def least_in_view(self) -> float:
        """With less, the field's edge cuts the disc, and the AVR's error grows quickly (benchmarks.avr)."""
        return 0.57 if self is Zone.B else 0.5

    @cached_property
    def rings(self) -> Floats:
        inner, outer = self.bounds
        return inner + (np.arange(RINGS) + 0.5) * (outer - inner) / RINGS

    def radii(self, disc: Disc) -> tuple[float, float]:
        inner, outer = self.bounds
        return inner * disc.diameter, outer * disc.diameter


class FieldAroundDisc:
    """The field, in disc diameters from the disc's center."""

    def __init__(self, outline: Floats, disc: Disc) -> None:
        corners = (outline - (disc.x, disc.y)) / disc.diameter
        sides = np.roll(corners, -1, 0) - corners
        corners, sides = corners[sides.any(1)], sides[sides.any(1)]
        normals = sides[:, ::-1] * (1, -1) / np.hypot(*sides.T)[:, None]
        self._outward = normals * np.sign(((corners - corners.mean(0)) * normals).sum(1))[:, None]
        self._offsets = (corners * self._outward).sum(1)
        turns = (np.arange(_RAYS) + 0.5) * 2 * np.pi / _RAYS
        self.rays = np.column_stack([np.cos(turns), np.sin(turns)])
        slopes = self.rays @ self._outward.T
        crossings = self._offsets / np.where(slopes == 0, 1e-9, slopes)
        # Each ray is in view between these radii. The first is zero unless the disc's center lies outside.
        self._enters = np.where(slopes < 0, crossings, 0).max(1).clip(0)
        self._leaves = np.where(slopes >= 0, crossings, np.inf).min(1)

    def depth(self, point: Floats) -> float:
        """How far inside the field's edge a point lies."""
        return float((self._offsets - self._outward @ point).min())

    def ring_shares(self, radii: Floats, sector: Floats | None = None) -> Floats:
        """The share of each circle that is in view. `sector` weighs the rays."""
        seen = (self._enters <= radii[:, None]) & (radii[:, None] <= self._leaves)
        return np.average(seen, axis=1, weights=sector)

    def share(self, zone: Zone, sector: Floats | None = None) -> float:
        return float(np.average(self.ring_shares(zone.rings, sector), weights=zone.rings))


def field_around(vessels: VesselMap, disc: Disc) -> FieldAroundDisc:
    """The same object for the same field and disc, so that what was worked out with it can be kept."""
    return _known_field(vessels.field_outline.astype(float).tobytes(), disc)


@lru_cache(maxsize=8)
def _known_field(outline: bytes, disc: Disc) -> FieldAroundDisc:
    return FieldAroundDisc(np.frombuffer(outline).reshape(-1, 2), disc)


def temporal_direction(vessels: VesselMap) -> Floats | None:
    """A unit vector from the disc toward the fovea, or else toward where this eye has it."""
    if vessels.disc and vessels.fovea:
        toward = np.array([vessels.fovea.x - vessels.disc.x, vessels.fovea.y - vessels.disc.y])
        if toward.any():
            return toward / np.hypot(*toward)
    return np.array([-1.0 if vessels.side is Side.OD else 1.0, 0]) if vessels.side else None
