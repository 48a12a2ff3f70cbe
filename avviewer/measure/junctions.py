"""Where a vessel forks, and where an artery and a vein cross. Points are x + iy, in pixels."""

from functools import lru_cache

import numpy as np
from scipy.spatial import KDTree

from avviewer.measure.more.regions import OFF_DISC
from avviewer.measure.more.vessel_paths import STEP, VesselPath, vessel_paths
from avviewer.vessels.arrays import Complexes
from avviewer.vessels.segment import Label
from avviewer.vessels.vessel_map import VesselMap

# In disc diameters.
_SHORTEST_BRANCH = 0.3  # shorter twigs come and go between photos of one eye (benchmarks.measures)
_SAME_PLACE = 0.1  # about a large vein's width
_TOUCH = 0.06  # between a branch's end and its trunk's centerline; half of that width
_LARGE_VEIN = 0.025  # about 45 µm. Half of all crossings are of narrower ones
_LONGEST_GAP = 0.3  # in a vessel that passes under another
_IN_LINE = 0.8  # the least cosine between such a gap and the vessel on either side
_END_STEPS = 3  # over which an end's direction is taken


def forks(vessels: VesselMap, label: Label) -> Complexes:
    """Where a branch meets the side of another vessel of its class, off the disc."""
    paths = [each for each in vessel_paths(vessels) if each.label is label]
    branches = [each for each in paths if each.length >= _SHORTEST_BRANCH]
    if not branches:
        return np.zeros(0, complex)
    ends, disc_px = np.array([each.points[[0, -1]] for each in paths]), paths[0].disc_px
    owners = np.repeat(np.arange(len(paths)), [len(each.points) for each in paths])
    tips = np.concatenate([each.points[[0, -1]] for each in branches])
    points = _tree(np.concatenate([each.points for each in paths]))
    near = _tree(tips).sparse_distance_matrix(points, _TOUCH * disc_px, output_type="ndarray")
    # Near an end, it is the branch itself, or a vessel that goes on.
    at_side = np.abs(ends[owners[near["j"]]] - tips[near["i"], None]).min(1) > _SAME_PLACE * disc_px
    return _off_disc(tips[np.unique(near["i"][at_side])], vessels)


def crossings_of_large_veins(vessels: VesselMap) -> Complexes:
    """Those at which nicking can be judged."""
    places = crossings(vessels)
    if not len(places):
        return places
    veins = [each for each in vessel_paths(vessels) if each.label is Label.VEIN]
    points, disc_px = _tree(np.concatenate([each.points for each in veins])), veins[0].disc_px
    widths = np.concatenate([each.outline_widths for each in veins])
    around = _tree(places).query_ball_tree(points, _LONGEST_GAP * disc_px)
    return places[[np.median(widths[each]) >= _LARGE_VEIN * disc_px for each in around]]


@lru_cache(maxsize=1)
def crossings(vessels: VesselMap) -> Complexes:
    """Off the disc, and nearest to it first."""
    paths = vessel_paths(vessels)
    arteries, veins = ([each for each in paths if each.label is label] for label in (Label.ARTERY, Label.VEIN))
    if not (arteries and veins):
        return np.zeros(0, complex)
    disc_px = paths[0].disc_px
    places = _off_disc(_intersections(_lines(arteries), _lines(veins), 1.5 * STEP * disc_px), vessels)
    center = complex(vessels.disc.x, vessels.disc.y) if vessels.disc else 0
    places = places[np.argsort(np.abs(places - center), kind="stable")]
    twins = _tree(places).query_pairs(_SAME_PLACE * disc_px, output_type="ndarray")
    return np.delete(places, twins[:, 1])


def _lines(paths: list[VesselPath]) -> list[Complexes]:
    """With the gaps between ends that face each other, which a vessel keeps where it runs around the disc."""
    ends = np.array([each.points[[0, -1]] for each in paths]).ravel()
    before = np.array([each.points[[_END_STEPS, -1 - _END_STEPS]] for each in paths]).ravel()
    disc_px, lines = paths[0].disc_px, [each.points for each in paths]
    for first, second in _tree(ends).query_pairs(_LONGEST_GAP * disc_px):
        gap = before[second] - before[first]
        turns = np.angle(np.array([ends[first] - before[first], before[second] - ends[second]]) * gap.conjugate())
        if np.cos(turns).min() > _IN_LINE:
            lines.append(np.linspace(before[first], before[second], int(abs(gap) / disc_px / STEP) + 2))
    return lines


def _intersections(first: list[Complexes], second: list[Complexes], reach_px: float) -> Complexes:
    starts, other_starts = (np.concatenate([each[:-1] for each in lines]) for lines in (first, second))
    steps, other_steps = (np.concatenate([np.diff(each) for each in lines]) for lines in (first, second))
    middles, other_middles = _tree(starts + steps / 2), _tree(other_starts + other_steps / 2)
    near = middles.sparse_distance_matrix(other_middles, reach_px, output_type="ndarray")
    start, step, other_step = starts[near["i"]], steps[near["i"]], other_steps[near["j"]]
    apart, turn = other_starts[near["j"]] - start, (step.conjugate() * other_step).imag
    with np.errstate(divide="ignore", invalid="ignore"):  # parallel steps never meet
        shares = np.array([(apart.conjugate() * each).imag / turn for each in (other_step, step)])
    meet = (np.abs(shares - 0.5) <= 0.5 + 1e-6).all(0)
    return start[meet] + shares[0, meet] * step[meet]


def _tree(points: Complexes) -> KDTree:
    return KDTree(np.column_stack([points.real, points.imag]))


def _off_disc(points: Complexes, vessels: VesselMap) -> Complexes:
    disc = vessels.disc
    return points[np.abs(points - complex(disc.x, disc.y)) >= OFF_DISC * disc.diameter] if disc else points
