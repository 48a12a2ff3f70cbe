"""What each measure is taken from, as lines and points to draw on the photo. Points are x + iy, in pixels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from avviewer.measure.calibers.avr import Calibers
from avviewer.measure.calibers.hubbard import NARROWEST_UM
from avviewer.measure.more import more_measures as more
from avviewer.measure.more.arcades import temporal_arcades
from avviewer.measure.more.geometry import measured_forks
from avviewer.measure.more.junctions import crossings, forks
from avviewer.measure.more.regional import ClassPoints, class_points
from avviewer.measure.more.regions import Region, RegionName, lay_out_regions
from avviewer.vessels.arrays import Complexes, Floats, Mask
from avviewer.vessels.segment import Label
from avviewer.vessels.vessel_map import VesselMap

# The values from which a stretch is drawn bolder, and boldest: about the upper third and tenth in the repeats.
_BOLDER_FROM = {more.TORTUOSITY: (1.02, 1.06), more.CURVATURE: (2.0, 4.0)}
_BOLD = 3
_DISTANCES = (more.DISC_TO_FOVEA_PX, more.DISC_TO_FOVEA, more.DISC_TO_FOVEA_UM)


class Line(NamedTuple):
    points: Complexes
    label: Label | None = None  # None for what is no vessel, such as a chord
    boldness: int = 1


@dataclass
class Sketch:
    caption: str = ""
    region: Region | None = None
    lines: list[Line] = field(default_factory=list)
    spots: list[tuple[complex, Label | None]] = field(default_factory=list)


@dataclass(frozen=True)
class Sketcher:
    vessels: VesselMap
    calibers: Calibers
    um_per_px: float | None

    def sketch(self, measure: more.Measure | None, name: RegionName | None, labels: Sequence[Label]) -> Sketch:
        """Without a measure, the region alone. Without a region, of the whole field."""
        vessels, sketch = self.vessels, Sketch()
        if name:
            region = sketch.region = lay_out_regions(vessels, self.um_per_px).get(name)
            where = name.in_words[0].upper() + name.in_words[1:]
            if region is None:
                return Sketch(f"{where} cannot be laid out without the disc and the fovea.")
            seen = region.area_in_view(vessels.field_outline) is not None
            sketch.caption = where if seen else f"Too little of {name.in_words} is in view, so it has no values."
            if not seen:
                return sketch
        if measure in _DISTANCES and vessels.disc and vessels.fovea:
            ends = [complex(each.x, each.y) for each in (vessels.disc, vessels.fovea)]
            sketch.lines.append(Line(np.array(ends), boldness=2))
            sketch.caption = "From the disc's center to the fovea"
        elif measure is more.CROSSINGS:
            sketch.spots += [(place, None) for place in _inside(crossings(vessels), sketch.region)]
            sketch.caption = "Where an artery and a vein cross"
        elif measure in more.SIGNS:
            sketch.spots += [(mark.place, None) for mark in vessels.signs.of(more.SIGNS[measure])]
            sketch.caption = f"The marks of {more.SIGNS[measure]}"
        elif measure and measure.by_class:
            for label in labels:
                if measure is more.BRANCHING_ANGLE or (measure is more.DENSITY and not name):
                    self._add_geometry(sketch, measure, label)
                elif measure is more.HUBBARD:
                    self._add_hubbard(sketch, label)
                elif vessels.disc or measure is more.TORTUOSITY:
                    self._add_paths(sketch, measure, label)
        return sketch

    def _add_geometry(self, sketch: Sketch, measure: more.Measure, label: Label) -> None:
        if measure is more.DENSITY:
            shapes = [each.shape for each in self.vessels.segments.values() if each.label is label]
            outline = _complex(self.vessels.field_outline)
            sketch.lines += [Line(_complex(each.centerline), label, 2) for each in shapes]
            sketch.lines.append(Line(np.append(outline, outline[0])))
            sketch.caption = "The vessels, and the field that they cover a share of"
        else:
            stretches = [each for fork in measured_forks(self.vessels, label) for each in fork.stretches]
            sketch.lines += [Line(_complex(each), label, _BOLD) for each in stretches]
            sketch.caption = "The directions of the two branches at each fork"

    def _add_hubbard(self, sketch: Sketch, label: Label) -> None:
        if (disc := self.vessels.disc) is None or self.um_per_px is None:
            sketch.caption = "Hubbard's formulas need a scale (F4)."
            return
        zone = self.calibers.zone
        sketch.region = Region(complex(disc.x, disc.y), *zone.radii(disc))
        for vessel in self.calibers.of(label):
            if vessel.ring_widths.max() * self.um_per_px >= NARROWEST_UM:
                points = _complex(vessel.course.points) * disc.diameter + sketch.region.center
                sketch.lines += _stretches(points, sketch.region.contains(points), label, _BOLD)
        sketch.caption = f"All vessels of {NARROWEST_UM} µm or more in zone {zone}"

    def _add_paths(self, sketch: Sketch, measure: more.Measure, label: Label) -> None:
        own, region = class_points(self.vessels, label), sketch.region
        within = region.contains(own.points) if region else own.off_disc
        if measure is more.ARCADE_ANGLE:
            if arcades := temporal_arcades(self.vessels, label):
                band = sketch.region = arcades.band
                first, second = band.center + band.outer * band.toward * np.exp(1j * np.array(arcades.sides))
                sketch.lines.append(Line(np.array([first, band.center, second]), label, 2))
            sketch.caption = "From the disc to the main vessels in the band, above and below the fovea"
        elif measure is more.FORKS:
            sketch.spots += [(place, label) for place in _inside(forks(self.vessels, label), region)]
            sketch.caption = "Where a branch leaves its trunk"
        elif measure is more.CALIBER and region:
            widest = own.widest(within, region.area_in_view(self.vessels.field_outline) or 0)
            sketch.lines += _along_paths(own, widest, label, _BOLD)
            sketch.caption = "The widest stretches, whose mean width is the caliber"
        elif measure is more.DENSITY:
            sketch.lines += _along_paths(own, within, label, 2)
            sketch.caption = "The vessels, and the region that they cover a share of"
        elif measure in _BOLDER_FROM:
            values = own.curvatures if measure is more.CURVATURE else own.arcs_over_chords
            for boldness, least in enumerate((0, *_BOLDER_FROM[measure]), 1):
                sketch.lines += _along_paths(own, within & (values >= least), label, boldness)
            sketch.caption = "The more a stretch winds, the bolder it is drawn"


def _along_paths(own: ClassPoints, chosen: Mask, label: Label, boldness: int) -> Iterator[Line]:
    start = 0
    for path in own.paths:
        yield from _stretches(path.points, chosen[start : start + len(path.points)], label, boldness)
        start += len(path.points)


def _stretches(points: Complexes, chosen: Mask, label: Label, boldness: int) -> list[Line]:
    edges = np.flatnonzero(np.diff(chosen, prepend=False, append=False)).reshape(-1, 2)
    return [Line(points[first : last + 1], label, boldness) for first, last in edges]


def _inside(points: Complexes, region: Region | None) -> list[complex]:
    return list(points[region.contains(points)] if region else points)


def _complex(points: Floats) -> Complexes:
    return points @ np.array([1, 1j])
