"""The forks and the crossings that are counted. Points are x + iy, in pixels."""

import numpy as np

from avviewer.graph.crossings import branchings_of, crossings_of
from avviewer.graph.graph import kept_with_map
from avviewer.graph.trees import trees_of
from avviewer.measure.more.regions import OFF_DISC
from avviewer.measure.more.vessel_paths import disc_or_stand_in
from avviewer.vessels.arrays import Complexes
from avviewer.vessels.segment import Label, SegmentId
from avviewer.vessels.strokes import as_complex, as_xy, segments_near
from avviewer.vessels.vessel_map import VesselMap

# In disc diameters. Shorter and narrower vessels come and go between photos of one eye (benchmarks.visits).
_SHORTEST_BRANCH, _NARROWEST = 0.3, 0.02
_SAME_PLACE = 0.1  # about a large vein's width
_BESIDE_CROSSING, _FAR_FROM_CROSSING = 3, 8  # widths of the vein
_LARGE_VEIN = 0.025  # about 45 µm. Half of all crossings are of narrower ones


def forks(vessels: VesselMap, label: Label) -> Complexes:
    """Where a branch leaves a vessel of its class, off the disc."""
    lengths, disc_px, found = lengths_with_branches(vessels), disc_or_stand_in(vessels).diameter, []
    for place, trunk, branches in branchings_of(vessels):
        if trunk.label is label and is_off_disc(place, vessels):
            # Of several, the longest is the trunk going on.
            for side in sorted(branches, key=lambda each: lengths[each.id])[: max(len(branches) - 1, 1)]:
                if lengths[side.id] >= _SHORTEST_BRANCH * disc_px and side.shape.width >= _NARROWEST * disc_px:
                    found.append(place)
    return np.array(found, complex)


@kept_with_map
def lengths_with_branches(vessels: VesselMap) -> dict[SegmentId, float]:
    """In pixels: of each segment with all that hangs on it."""
    lengths = {key: each.shape.length for key, each in vessels.segments.items()}
    for key, parent in reversed(trees_of(vessels).parents.items()):
        if parent is not None:
            lengths[parent] += lengths[key]
    return lengths


def crossings(vessels: VesselMap) -> Complexes:
    """Of an artery and a vein, off the disc, and nearest to it first."""
    least_px = _NARROWEST * disc_or_stand_in(vessels).diameter
    return np.array([place for place, widths in _crossed(vessels).items() if min(widths.values()) >= least_px], complex)


def crossings_of_large_veins(vessels: VesselMap) -> Complexes:
    """Those at which nicking can be judged. Where the vein narrows most comes first."""
    least_px = _LARGE_VEIN * disc_or_stand_in(vessels).diameter
    large = {place: widths[Label.VEIN] for place, widths in _crossed(vessels).items() if widths[Label.VEIN] >= least_px}
    return np.array(sorted(large, key=lambda place: _narrowing(vessels, place, large[place])), complex)


def _narrowing(vessels: VesselMap, place: complex, width_px: float) -> float:
    """The vein's width beside a crossing, over its width farther off. It is 1 where the walls were not found."""
    reach_px = _FAR_FROM_CROSSING * width_px
    near = segments_near(vessels.segments.values(), as_xy([place]), reach_px)
    veins = [each.shape for each in near if each.label is Label.VEIN and each.shape.width > width_px / 2]
    distances = np.concatenate([np.abs(as_complex(each.centerline) - place) for each in veins])
    widths = np.concatenate([np.ptp(each.walls, axis=1) for each in veins])
    is_beside = distances < _BESIDE_CROSSING * width_px
    beside, farther = (widths[np.isfinite(widths) & each] for each in (is_beside, ~is_beside & (distances < reach_px)))
    return float(np.percentile(beside, 25) / np.median(farther)) if len(beside) and len(farther) else 1.0


@kept_with_map
def _crossed(vessels: VesselMap) -> dict[complex, dict[Label, float]]:
    """The widths of the artery and of the vein at each crossing."""
    disc, found = disc_or_stand_in(vessels), dict[complex, dict[Label, float]]()
    for place, *both in sorted(crossings_of(vessels), key=lambda each: abs(each.place - complex(disc.x, disc.y))):
        widths = {each.label: each.shape.width for each in both}
        counts = widths.keys() == {Label.ARTERY, Label.VEIN} and is_off_disc(place, vessels)
        if counts and all(abs(place - other) > _SAME_PLACE * disc.diameter for other in found):
            found[place] = widths
    return found


def is_off_disc(place: complex, vessels: VesselMap) -> bool:
    disc = vessels.disc
    return disc is None or abs(place - complex(disc.x, disc.y)) >= OFF_DISC * disc.diameter
