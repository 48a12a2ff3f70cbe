"""Find the warp that lays one photo's vessels on another's, or find that the two show different eyes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from avviewer.align.centerlines import Centerlines
from avviewer.align.guesses import around_discs, by_shifting
from avviewer.align.warp import Warp
from avviewer.vessels.arrays import Floats, Ints
from avviewer.vessels.vessel_map import VesselMap

# Lengths are in disc diameters. The limits were set on the repeats (benchmarks.visits).
_SAME_PLACE = 0.017
_ROUNDS = ((0.16, False), (0.12, False), (0.09, False), (0.06, False), (0.05, True), (0.04, True), (0.03, True))
_LAST_ROUNDS = ((0.04, True), (0.03, True), (0.02, True))  # each with its reach, and whether the warp may bend
_ROUGH_POINTS, _FINE_POINTS = 700, 2500
_LEAST_POINTS = 30
_PROMISING_SHARE = 0.3
LEAST_SHARE = 0.55  # of the centerline in the common view; one eye had over 0.8, and two eyes under 0.35
_LEAST_LENGTH = 8  # of centerline that both photos have
_MOST_DISTORTION = 1.5  # between the largest and the smallest magnification, anywhere and in any direction


class Matches(NamedTuple):
    """Points that show the same place of the same vessel, as indices into the two `Centerlines`."""

    fixed: Ints
    moving: Ints
    magnifications: Floats  # across the vessel: a width in the moving photo, times this, is one in the fixed photo


@dataclass(frozen=True, eq=False)
class Alignment:
    fixed: Centerlines
    moving: Centerlines
    warp: Warp  # from the moving photo to the fixed one

    @cached_property
    def matches(self) -> Matches:
        points = self.moving.points
        normals, magnifications = self.warp.across(points, self.moving.normals)
        near, found = self.fixed.nearest_parallel(self.warp(points), normals, _SAME_PLACE * self.fixed.unit_px)
        return Matches(near[found], np.flatnonzero(found), magnifications[found])

    @cached_property
    def share(self) -> float:
        """How much of the sparser map, within the common view, the other has too."""
        own = self.fixed.in_view(self.warp(self.moving.points)).sum()
        other = self.moving.in_view(self.warp.back(self.fixed.points)).sum() * self.fixed.spacing_px / self._spacing_px
        return min(len(self.matches.moving) / max(min(own, other), 1), 1.0)

    @property
    def holds(self) -> bool:
        if len(self.matches.moving) * self._spacing_px < _LEAST_LENGTH * self.fixed.unit_px:
            return False
        jacobians = self.warp.jacobians(self.moving.points[self.matches.moving[::20]])
        scales = np.linalg.svd(jacobians, compute_uv=False)
        unmirrored = np.linalg.det(jacobians).min() > 0
        return bool(unmirrored and scales.max() < _MOST_DISTORTION * scales.min() and self.share >= LEAST_SHARE)

    @property
    def _spacing_px(self) -> float:
        """Of the moving photo's points, once they are warped."""
        return self.moving.spacing_px * float(np.sqrt(abs(np.linalg.det(self.warp.terms[1:3])))) / self.warp.reach_px


def align(fixed: VesselMap, moving: VesselMap) -> Alignment | None:
    """None if their vessels do not match, as those of two eyes do not. Labels play no part."""
    return next((each for each in attempts(fixed, moving) if each.holds), None)


def is_sparse(vessels: VesselMap) -> bool:
    """Whether it has so few vessels that it would match no photo, not even of its own eye."""
    lines = Centerlines.of(vessels)
    return lines is None or len(lines.points) * lines.spacing_px < _LEAST_LENGTH * lines.unit_px


def attempts(fixed: VesselMap, moving: VesselMap) -> Iterator[Alignment]:
    """The likeliest first. Most pairs need only that one."""
    first, second = Centerlines.of(fixed), Centerlines.of(moving)
    if first is None or second is None:
        return
    rough, fine = (_spread(second, count) for count in (_ROUGH_POINTS, _FINE_POINTS))
    for warp in chain(around_discs(first, second), by_shifting(first, second)):
        attempt = Alignment(first, second, _fitted(first, second, rough, warp, _ROUNDS))
        if attempt.share > _PROMISING_SHARE:
            attempt = Alignment(first, second, _fitted(first, second, fine, attempt.warp, _LAST_ROUNDS))
        yield attempt


def _spread(lines: Centerlines, count: int) -> Ints:
    """Points all over the map, and more of them on wide vessels, which the other photo is sure to show."""
    weights = np.cumsum(lines.widths_px**2)
    return np.unique(np.searchsorted(weights, np.linspace(0, weights[-1], count, endpoint=False)))


def _fitted(
    fixed: Centerlines, moving: Centerlines, chosen: Ints, warp: Warp, rounds: Sequence[tuple[float, bool]]
) -> Warp:
    """Iterated closest points."""
    points, normals = moving.points[chosen], moving.normals[chosen]
    for reach, bends in rounds:
        reach_px, warped = reach * fixed.unit_px, warp(points)
        near, found = fixed.nearest_parallel(warped, warp.across(points, normals)[0], reach_px)
        if found.sum() < _LEAST_POINTS:
            break
        goals, across = fixed.points[near[found]], fixed.normals[near[found]]
        for _ in range(2):
            errors = ((goals - warp(points[found])) * across).sum(1)
            warp = warp.refitted(points[found], goals, across, 1 / (1 + (3 * errors / reach_px) ** 2), bends)
    return warp
