"""The forks and the crossings that are counted. Points are x + iy, in pixels."""

import numpy as np

from avviewer.graph.crossings import branchings_of, crossings_of
from avviewer.graph.graph import kept_with_map
from avviewer.graph.trees import trees_of
from avviewer.measure.more.regions import OFF_DISC
from avviewer.measure.more.vessel_paths import disc_or_stand_in
from avviewer.vessels.arrays import Complexes
from avviewer.vessels.segment import Label, Segment
from avviewer.vessels.vessel_map import VesselMap

# In disc diameters.
_SHORTEST_BRANCH = 0.3  # shorter twigs come and go between photos of one eye (benchmarks.measures)
_SAME_PLACE = 0.1  # about a large vein's width
_LARGE_VEIN = 0.025  # about 45 µm. Half of all crossings are of narrower ones


def forks(vessels: VesselMap, label: Label) -> Complexes:
    """Where a branch leaves a vessel of its class, off the disc."""
    trees, shortest_px, found = trees_of(vessels), _SHORTEST_BRANCH * disc_or_stand_in(vessels).diameter, []
    lengths = {key: each.shape.length for key, each in vessels.segments.items()}
    for key, parent in reversed(trees.parents.items()):  # each with all that hangs on it
        if parent is not None:
            lengths[parent] += lengths[key]
    for place, trunk, branches in branchings_of(vessels):
        if trunk.label is label and _is_off_disc(place, vessels):
            # Of several, the longest is the trunk going on.
            sides = sorted(lengths[each.id] for each in branches)[: max(len(branches) - 1, 1)]
            found += [place for length in sides if length >= shortest_px]
    return np.array(found, complex)


def crossings(vessels: VesselMap) -> Complexes:
    """Of an artery and a vein, off the disc, and nearest to it first."""
    return np.array(list(_crossed_veins(vessels)), complex)


def crossings_of_large_veins(vessels: VesselMap) -> Complexes:
    """Those at which nicking can be judged."""
    least_px = _LARGE_VEIN * disc_or_stand_in(vessels).diameter
    return np.array([place for place, vein in _crossed_veins(vessels).items() if vein.shape.width >= least_px], complex)


@kept_with_map
def _crossed_veins(vessels: VesselMap) -> dict[complex, Segment]:
    disc, found = disc_or_stand_in(vessels), dict[complex, Segment]()
    for place, *both in sorted(crossings_of(vessels), key=lambda each: abs(each.place - complex(disc.x, disc.y))):
        by_label = {each.label: each for each in both}
        counts = by_label.keys() == {Label.ARTERY, Label.VEIN} and _is_off_disc(place, vessels)
        if counts and all(abs(place - other) > _SAME_PLACE * disc.diameter for other in found):
            found[place] = by_label[Label.VEIN]
    return found


def _is_off_disc(place: complex, vessels: VesselMap) -> bool:
    disc = vessels.disc
    return disc is None or abs(place - complex(disc.x, disc.y)) >= OFF_DISC * disc.diameter
