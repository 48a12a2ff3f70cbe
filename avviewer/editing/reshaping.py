"""Edits that split, merge or erase the segments of a map."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.spatial import KDTree

from avviewer.graph.ties import Join
from avviewer.graph.trees import trees_of
from avviewer.vessels.arrays import Floats, Ints
from avviewer.vessels.change import Change
from avviewer.vessels.errors import UserError
from avviewer.vessels.segment import Counting, Label, Provenance, Segment, SegmentId, Shape
from avviewer.vessels.strokes import Stroke, gap, runs, segments_near, share_out, union, without
from avviewer.vessels.vessel_map import VesselMap


@dataclass(frozen=True, eq=False)
class Split:
    segment: SegmentId
    at: Floats

    def change(self, vessels: VesselMap) -> Change:
        line = vessels.segments[self.segment].shape.centerline
        cut = int(np.hypot(*(line - self.at).T).argmin())
        return Change.between("split a segment", vessels, split(vessels, self.segment, [cut]))


@dataclass(frozen=True)
class Merge:
    """Make one segment of two that meet end to end."""

    first: SegmentId
    second: SegmentId

    def change(self, vessels: VesselMap) -> Change:
        keys = sorted((self.first, self.second), key=lambda key: len(trees_of(vessels).upstream(key)))
        upper, lower = (vessels.segments[key] for key in keys)
        if upper.label is not lower.label:
            raise UserError("Give both segments the same label before merging them.")
        if not _meet(upper, lower):
            raise UserError("These segments do not meet end to end. Draw the vessel between them first.")
        ends = _between_ends(upper, lower)
        turns = [-1 if turned else 1 for turned in np.unravel_index(ends.argmin(), ends.shape)]
        parts = list(zip((upper, lower), turns, strict=True))

        def carried(*marks: frozenset[int]) -> frozenset[int]:
            marked = (
                np.isin(np.arange(len(part.shape.widths)), list(own))[::turn]
                for (part, turn), own in zip(parts, marks, strict=True)
            )
            return frozenset(np.flatnonzero(np.concatenate(list(marked))).tolist())

        shape = Shape(
            np.concatenate([part.shape.centerline[::turn] for part, turn in parts]),
            np.concatenate([part.shape.widths[::turn] for part, turn in parts]),
            union(upper.shape.pixels, lower.shape.pixels),
            np.concatenate([part.shape.walls[::turn, ::turn] * turn for part, turn in parts]),
        )
        merged = replace(
            upper,
            shape=shape,
            excluded=carried(upper.excluded, lower.excluded),
            pinned=carried(upper.pinned, lower.pinned),
            counting=max(upper.counting, lower.counting, key=list(Counting).index),
            dismissed=upper.dismissed & lower.dismissed,
            # Merging vouches for nothing: the whole is ground truth only if both parts were.
            provenance=upper.provenance if lower.vouched else Provenance.PROPOSED,
        )
        return Change.between("merge two segments", vessels, vessels.updated([merged], removed=[lower.id]))


@dataclass(frozen=True)
class Erase:
    stroke: Stroke
    only: Label | None = None  # vessels of any other label stay whole

    def change(self, vessels: VesselMap) -> Change:
        erased, result = self.stroke.pixels(vessels.size), vessels
        dabs = self.stroke.dabs()
        nearest_dab = KDTree(dabs.path)
        for segment in segments_near(vessels.segments.values(), dabs.path, dabs.radii.max()):
            pixels = without(segment.shape.pixels, erased)
            if len(pixels) == len(segment.shape.pixels) or self.only not in (None, segment.label):
                continue
            line = segment.shape.centerline
            # Halfway points too, or a thin stroke could pass between two points of the centerline.
            distances, dab = nearest_dab.query(np.stack([line, (line + np.vstack([line[1:], line[-1:]])) / 2]))
            parts = [run for run in runs((distances > dabs.radii[dab]).all(0)) if run.stop - run.start > 1]
            result = result.updated([replace(result.segments[segment.id], dismissed=frozenset())])
            result = _in_pieces(result, segment.id, (parts or [slice(0, len(line))]) if len(pixels) else [], pixels)
        return Change.between("erase", vessels, result)


def connecting(vessels: VesselMap, branch: SegmentId, trunk: SegmentId) -> Merge | Join:
    """Two segments that are linked already, or that plainly continue each other, become one. Others are joined."""
    first, second = vessels.segments[branch], vessels.segments[trunk]
    trees = trees_of(vessels)
    if (trees.parents[branch] == trunk or trees.parents[trunk] == branch) and _meet(first, second):
        return Merge(branch, trunk)
    branches = [vessels.segments[key] for key in (*trees.children[branch], *trees.children[trunk])]
    branches = [each for each in branches if each.id not in (branch, trunk)]
    forks = any(_meet(each, first) and _meet(each, second) for each in branches)
    # A merged segment is ground truth only if both were, and a join must not cost a grader's judgment.
    alike = (first.label, first.vouched) == (second.label, second.vouched)
    continued = alike and _meet(first, second) and not forks
    return Merge(branch, trunk) if continued else Join(branch, trunk)


def _between_ends(upper: Segment, lower: Segment) -> Floats:
    """The distances from the last and the first point of `upper` to the first and the last of `lower`, (2, 2)."""
    return np.linalg.norm(upper.shape.centerline[[-1, 0], None] - lower.shape.centerline[[0, -1]], axis=2)


def _meet(upper: Segment, lower: Segment) -> bool:
    return bool(_between_ends(upper, lower).min() <= 2 * (upper.shape.width + lower.shape.width) + 4)


def split(vessels: VesselMap, key: SegmentId, cuts: Sequence[int]) -> VesselMap:
    """Cut a segment at these points of its centerline. The first piece keeps its id."""
    shape = vessels.segments[key].shape
    last = len(shape.centerline) - 1
    stops = [0, *sorted({cut for cut in cuts if 0 < cut < last}), last]
    if len(stops) == 2:
        return vessels
    return _in_pieces(vessels, key, [slice(start, stop + 1) for start, stop in pairwise(stops)], shape.pixels)


def forked(vessels: VesselMap, key: SegmentId, place: Floats) -> VesselMap:
    """End a segment at a new fork, unless one of its ends is there already."""
    shape = vessels.segments[key].shape
    cut = int(np.hypot(*(shape.centerline - place).T).argmin())
    at_an_end = gap(shape.centerline[[0, -1]], shape.centerline[[cut]]) <= shape.width
    return vessels if at_an_end else split(vessels, key, [cut])


def _in_pieces(vessels: VesselMap, key: SegmentId, parts: list[slice], pixels: Ints) -> VesselMap:
    """Replace a segment by parts of its centerline."""
    if not parts:
        return vessels.updated((), removed=[key])
    segment, shape = vessels.segments[key], vessels.segments[key].shape
    ids = [key, *range(vessels.next_id, vessels.next_id + len(parts) - 1)]
    shares = share_out(pixels, [shape.centerline[part] for part in parts], vessels.size)
    # Were all parts to count across the zone, those that come apart would count one vessel twice.
    longest = max(parts, key=lambda part: part.stop - part.start)
    return vessels.updated(
        replace(
            segment,
            id=own_id,
            shape=Shape(shape.centerline[part], shape.widths[part], share, shape.walls[part]),
            excluded=_within(segment.excluded, part),
            pinned=_within(segment.pinned, part),
            counting=segment.counting if part is longest else Counting.USUAL,
        )
        for own_id, part, share in zip(ids, parts, shares, strict=True)
    )


def _within(points: frozenset[int], part: slice) -> frozenset[int]:
    return frozenset(at - part.start for at in points if part.start <= at < part.stop)
