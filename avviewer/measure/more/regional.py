"""Caliber, density and tortuosity of the arteries, or of the veins, within a region."""

import math
from collections.abc import Iterable
from functools import cached_property, lru_cache

import numpy as np

from avviewer.measure.more import tortuosity
from avviewer.measure.more.regions import OFF_DISC
from avviewer.measure.more.vessel_paths import STEP, vessel_paths
from avviewer.vessels.arrays import Complexes, Floats, Mask
from avviewer.vessels.segment import Label
from avviewer.vessels.vessel_map import VesselMap

# Disc diameters of vessel for each square disc diameter of a region. It is about a third of what a sharp photo shows,
# so that fine vessels, which come and go with the focus, play no part (benchmarks.visits).
_WIDEST_LENGTH = 0.5
_LEAST_LENGTH = 0.5  # disc diameters of vessel, for a mean
_LEAST_EXCESS = 0.0004  # of arc over chord: about what a centerline's wobble gives a straight vessel
_MOST_PIXELS = 30_000  # of a class; more are sampled evenly, which moves a density by under 1% of itself


class ClassPoints:
    """All steps along the vessels of one class, one vessel after the other."""

    def __init__(self, vessels: VesselMap, label: Label) -> None:
        self._shapes = [each.shape for each in vessels.segments.values() if each.label is label]
        self._photo_width = vessels.size[1]
        self.paths = [each for each in vessel_paths(vessels) if each.label is label]
        self.points: Complexes = _joined(each.points for each in self.paths)
        self.widths = _joined(each.widths for each in self.paths)
        self.signed_curvatures = [tortuosity.curvature(each) for each in self.paths]
        self.curvatures = np.abs(_joined(self.signed_curvatures))
        self.arcs_over_chords = _joined(map(tortuosity.arc_over_chord, self.paths))
        self._outline_widths = _joined(each.outline_widths for each in self.paths).clip(0.5)
        disc = vessels.disc
        self.off_disc = (
            np.abs(self.points - complex(disc.x, disc.y)) >= OFF_DISC * disc.diameter
            if disc
            else np.ones(len(self.points), bool)
        )

    @cached_property
    def tortuosity_densities(self) -> Floats:
        """Each point has its vessel's."""
        values = map(tortuosity.tortuosity_density, self.paths, self.signed_curvatures)
        return np.repeat(list(values), [len(each.points) for each in self.paths] or 0)

    @cached_property
    def pixels(self) -> tuple[Complexes, int]:
        """An even sample of those that the vessels cover, and how many each stands for."""
        pixels = _joined(each.pixels for each in self._shapes)
        stride = len(pixels) // _MOST_PIXELS + 1
        rows, columns = np.divmod(pixels[::stride], self._photo_width)
        return columns + 1j * rows, stride

    def mean(self, values: Floats, within: Mask | bool = True, power: int = 2) -> float | None:
        """Off the disc. A point counts by this power of its vessel's width, so that faint vessels hardly do."""
        used = within & self.off_disc & ~np.isnan(values)
        if np.count_nonzero(used) * STEP < _LEAST_LENGTH:
            return None
        return float(np.average(values[used], weights=self._outline_widths[used] ** power))

    def tortuosity(self, within: Mask | bool = True) -> float | None:
        """Arc over chord of a typical stretch. It is the geometric mean of the excess, which no hairpin rules."""
        mean = self.mean(np.log((self.arcs_over_chords - 1).clip(_LEAST_EXCESS)), within, power=3)
        return None if mean is None else 1 + math.exp(mean) - _LEAST_EXCESS

    def widest(self, within: Mask, area_px: float) -> Mask:
        """The points that a region's caliber is the mean width of."""
        chosen = np.zeros(len(self.points), bool)
        measured = np.flatnonzero(within & (self.widths > 0))
        if len(measured) * STEP >= _LEAST_LENGTH:
            length = max(_WIDEST_LENGTH * area_px / self.paths[0].disc_px ** 2, _LEAST_LENGTH)
            chosen[measured[np.argsort(-self.widths[measured])[: round(length / STEP)]]] = True
        return chosen

    def caliber(self, within: Mask, area_px: float) -> float | None:
        chosen = self.widest(within, area_px)
        return float(self.widths[chosen].mean()) if chosen.any() else None


@lru_cache(maxsize=2)
def class_points(vessels: VesselMap, label: Label) -> ClassPoints:
    return ClassPoints(vessels, label)


def _joined(arrays: Iterable[Floats]) -> Floats:
    return np.concatenate([np.zeros(0, np.int32), *arrays])
