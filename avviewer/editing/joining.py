"""Hang pieces of one label together, so that the tree runs outward from the disc."""

from dataclasses import replace

import numpy as np

from avviewer.editing.reshaping import split
from avviewer.tracing.strokes import gap
from avviewer.vessels.arrays import Floats
from avviewer.vessels.edits import Join
from avviewer.vessels.segment import SegmentId
from avviewer.vessels.vessel_map import VesselMap


def own_root(vessels: VesselMap, key: SegmentId) -> SegmentId:
    """The last segment on the way to the disc that has its label."""
    segment = vessels.segments[key]
    while segment.parent is not None and vessels.segments[segment.parent].label is segment.label:
        segment = vessels.segments[segment.parent]
    return segment.id


def from_disc(vessels: VesselMap, key: SegmentId) -> float:
    """How far from the disc's center its vessel begins, in disc diameters. Without a disc, narrow counts as far."""
    shape, disc = vessels.segments[own_root(vessels, key)].shape, vessels.disc
    if disc is None:
        return 1 + 1 / max(shape.width, 1)
    return gap(shape.centerline, np.array([[disc.x, disc.y]])) / disc.diameter


def joined(vessels: VesselMap, first: SegmentId, second: SegmentId) -> VesselMap:
    """Hang whichever begins farther out on the other. Two vessels that both reach the disc stay two trees."""
    upper, lower = sorted((first, second), key=lambda key: from_disc(vessels, key))
    return vessels if from_disc(vessels, lower) <= 0.5 else hung(vessels, lower, upper)


def hung(vessels: VesselMap, key: SegmentId, parent: SegmentId) -> VesselMap:
    """Take a piece off any vessel of another label, and hang it on `parent`, unless that would close a loop."""
    root = own_root(vessels, key)
    if root in vessels.upstream(parent):
        return vessels
    vessels = vessels.updated([replace(vessels.segments[root], parent=None)])
    return Join(key, parent).change(vessels).applied_to(vessels)


def forked(vessels: VesselMap, key: SegmentId, place: Floats) -> VesselMap:
    """End a segment at a new fork, unless one of its ends is there already."""
    shape = vessels.segments[key].shape
    cut = int(np.hypot(*(shape.centerline - place).T).argmin())
    at_an_end = gap(shape.centerline[[0, -1]], shape.centerline[[cut]]) <= shape.width
    return vessels if at_an_end else split(vessels, key, [cut])
