"""Where two maps of one photo disagree, and the map that results from choosing between them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from avviewer.editing.crossings import with_crossings
from avviewer.editing.merging.landmark_differences import (
    disputed_landmarks,
    with_landmark_chosen,
    with_landmarks_completed,
)
from avviewer.editing.reshaping import split
from avviewer.graph.trees import trees_of
from avviewer.photo.field import Field
from avviewer.vessels.arrays import Bytes, Floats, Ints
from avviewer.vessels.change import Change
from avviewer.vessels.disc import Disc
from avviewer.vessels.label_image import CROSSING, FLAGS, flags_of, label_image
from avviewer.vessels.landmarks import Landmark
from avviewer.vessels.segment import Label, Provenance, Segment, SegmentId
from avviewer.vessels.strokes import holds, segments_near, share_out, unclaimed_pixels, union
from avviewer.vessels.vessel_map import VesselMap

_SLACK = 1 / 400  # of the field's diameter: two hands never draw the very same line
_WINDOW = 7  # centerline points; shorter disagreements along a segment are its ends and crossings
_DISC_SLACK = 0.05  # of its diameter
_AROUND_FOVEA = 0.1  # of the field's diameter: enough of the macula to judge where its center is
_LEAST_VOUCHED = 0.8  # of a segment's pixels
_LABELS = list(Label)

NEITHER = "neither"  # of two discs, foveas or sides
Choice = bool | str  # whether the second map wins, or else a label or NEITHER


@dataclass(frozen=True, eq=False)
class Difference:
    labels: tuple[Label, Label] | None  # in the first map and in the second; None for the disc or a landmark
    in_first: tuple[SegmentId, ...]
    only_in_second: tuple[SegmentId, ...]
    points: Floats
    landmark: Landmark | None = None


@dataclass(frozen=True, eq=False)
class Differences:
    """Both maps, with their segments split wherever a difference begins or ends."""

    first: VesselMap
    second: VesselMap
    differences: list[Difference]  # longest first

    def resolved(self, choices: Sequence[Choice]) -> VesselMap:
        """The first map, changed as chosen. Where both agree on a vessel, its edges are the first's.

        It has the cuts and joins of both, and the first's where both have tied the same end.
        A difference beyond the last choice is undecided, so that the result favors neither side.
        """
        result, blank = self.first, replace(self.first, disc=None, fovea=None, side=None)
        for difference, choice in zip_longest(self.differences, choices, fillvalue=None):
            assert difference is not None
            if difference.labels is None:
                winner = (self.first, self.second)[choice] if isinstance(choice, bool) else blank
                if difference.landmark:
                    result = with_landmark_chosen(result, difference.landmark, winner)
                else:
                    result = replace(result, disc=winner.disc)
                continue
            label = difference.labels[choice] if isinstance(choice, bool) else Label(choice or Label.UNDECIDED)
            provenance = Provenance.CONFIRMED if label is difference.labels[0] else Provenance.CORRECTED
            own = (result.segments[key] for key in difference.in_first)
            result = result.updated(replace(each, label=label, provenance=provenance) for each in own)
            if difference.only_in_second and label is not Label.NOT_VESSEL:
                added = [replace(self._reaching_first(key), label=label) for key in difference.only_in_second]
                result = _with_added(result, added)
        result = result.updated(with_crossings(Change.between("merge", self.first, result), self.first).after)
        tied = {tie.end for tie in self.first.ties}
        result = replace(result, ties=(*(tie for tie in self.second.ties if tie.end not in tied), *self.first.ties))
        return with_landmarks_completed(_vouched_as_in(result, self.second), self.second)

    @cached_property
    def _first_flags(self) -> Bytes:
        return flags_of(self.first)

    def _reaching_first(self, key: SegmentId) -> Segment:
        """A segment that only the second map has, with the pixels that lead from its ends to the first's vessels.

        Stretches too short to be asked about would otherwise leave gaps there.
        """
        segment, size = self.second.segments[key], self.first.size
        shape, asked = segment.shape, {each for difference in self.differences for each in difference.only_in_second}
        tips, pixels = shape.centerline[[0, -1]], shape.pixels
        reach = shape.width + _WINDOW * shape.length / len(shape.widths)
        for other in segments_near(self.second.segments.values(), tips, reach):
            if other.id in asked or other.label is not segment.label:
                continue
            line = other.shape.centerline
            x, y = np.rint(line).astype(int).clip(0, (size[1] - 1, size[0] - 1)).T
            there = self._first_flags[y, x]
            lacking = (there == 0) & (np.linalg.norm(line[:, None] - tips, axis=2).min(1) < reach)
            if lacking.all():
                pixels = union(pixels, other.shape.pixels)
            elif lacking.any():
                pixels = union(pixels, share_out(other.shape.pixels, [line[lacking], line[~lacking]], size)[0])
        return replace(segment, shape=replace(shape, pixels=pixels))


def compare(first: VesselMap, second: VesselMap) -> Differences:
    slack = _SLACK * Field(first.field_outline).diameter
    first_flags, second_flags = (flags_of(each) for each in (first, second))
    first, theirs = _judged(first, first_flags, second_flags, slack)
    second, ours = _judged(second, second_flags, first_flags, slack)
    differences = [
        Difference((first.segments[group[0]].label, theirs[group[0]]), group, (), _points(first, group))
        for group in _groups(first, theirs)
    ]
    # Every other disagreement has been seen from the first map's side.
    missing: dict[SegmentId, Label] = {key: label for key, label in ours.items() if label is Label.NOT_VESSEL}
    differences += [
        Difference((Label.NOT_VESSEL, second.segments[group[0]].label), (), group, _points(second, group))
        for group in _groups(second, missing)
    ]
    differences.sort(key=lambda difference: -len(difference.points))
    differences[:0] = [_landmark_difference(first, second, each) for each in disputed_landmarks(first, second)]
    if _discs_differ(first.disc, second.disc):
        discs = [disc for disc in (first.disc, second.disc) if disc]
        corners = [
            (disc.x + side * disc.diameter / 2, disc.y + side * disc.diameter / 2) for disc in discs for side in (-1, 1)
        ]
        differences.insert(0, Difference(None, (), (), np.array(corners)))
    return Differences(first, second, differences)


def _landmark_difference(first: VesselMap, second: VesselMap, landmark: Landmark) -> Difference:
    if landmark is Landmark.SIDE:
        return Difference(None, (), (), first.field_outline, landmark)
    reach = _AROUND_FOVEA * Field(first.field_outline).diameter
    foveas = [fovea for fovea in (first.fovea, second.fovea) if fovea]
    corners = [(fovea.x + offset, fovea.y + offset) for fovea in foveas for offset in (-reach, reach)]
    return Difference(None, (), (), np.array(corners), landmark)


def _vouched_as_in(vessels: VesselMap, other: VesselMap) -> VesselMap:
    """Confirm the proposed labels that the other map's grader has vouched for."""
    known = label_image(other.size, (each for each in other.segments.values() if each.vouched)).ravel()
    return vessels.updated(
        replace(each, provenance=Provenance.CONFIRMED)
        for each in vessels.segments.values()
        if not each.vouched
        and np.count_nonzero(known[each.shape.pixels] & FLAGS[each.label]) > _LEAST_VOUCHED * len(each.shape.pixels)
    )


def _judged(vessels: VesselMap, own: Bytes, other: Bytes, slack_px: float) -> tuple[VesselMap, dict[SegmentId, Label]]:
    """Split `vessels` by what the other map says, and return its label for each segment that it disputes."""
    disputed = {}
    for segment in list(vessels.segments.values()):
        if segment.label is Label.NOT_VESSEL or not len(segment.shape.pixels):
            continue
        said = _said_along(segment, own, other, slack_px)
        pieces, before = [segment.id], vessels.next_id
        vessels = split(vessels, segment.id, (np.flatnonzero(np.diff(said)) + 1).tolist())
        for key in pieces + list(range(before, vessels.next_id)):
            line = vessels.segments[key].shape.centerline
            middle = np.hypot(*(segment.shape.centerline - line[(len(line) - 1) // 2]).T).argmin()
            if _LABELS[said[middle]] is not segment.label:
                disputed[key] = _LABELS[said[middle]]
    return vessels, disputed


def _said_along(segment: Segment, own: Bytes, other: Bytes, slack_px: float) -> Ints:
    """For each centerline point, the other map's label there, as an index into Label."""
    shape = segment.shape
    offsets = np.array([0, -1, 1, -2, 2, -3, 3, -4, 4]) * (shape.widths[:, None] / 4 + slack_px) / 4
    spots = np.rint(shape.centerline[:, None] + offsets[..., None] * shape.normals[:, None]).astype(int)
    pixels = spots[..., 1].clip(0, other.shape[0] - 1) * other.shape[1] + spots[..., 0].clip(0, other.shape[1] - 1)
    flags = other.ravel()[pixels]
    nearest = flags[np.arange(len(flags)), (flags > 0).argmax(1)]
    votes = np.array([nearest == FLAGS[label] for label in _LABELS], float)
    # A crossing says nothing, and neither does the end of a centerline that lies in the neighbor's pixels.
    tells = votes.any(0) & holds(shape.pixels, pixels[:, 0])
    # Nor does the vessel that this one crosses, unless the segment is all crossing.
    crossed = maximum_filter1d(own.ravel()[pixels[:, 0]] == CROSSING, _WINDOW) & (
        nearest == FLAGS[segment.label.opposite]
    )
    telling = np.flatnonzero(tells & ~crossed if np.count_nonzero(tells & ~crossed) >= 2 else tells)
    if len(telling) < 2:
        return np.full(len(flags), _LABELS.index(segment.label))
    votes = np.array([np.interp(np.arange(len(flags)), telling, row[telling]) for row in votes])
    if len(shape.widths) < 2 * _WINDOW:
        return np.full(len(shape.widths), votes.mean(1).argmax())
    said = uniform_filter1d(votes, _WINDOW, axis=1, mode="reflect").argmax(0)
    said[:3], said[-3:] = said[3], said[-4]
    return said


def _groups(vessels: VesselMap, disputed: dict[SegmentId, Label]) -> list[tuple[SegmentId, ...]]:
    """Disputed segments that hang together and differ in the same way: one choice each."""
    groups = trees_of(vessels).runs({key: (vessels.segments[key].label, label) for key, label in disputed.items()})
    places = {key: place for place, key in enumerate(disputed)}
    return sorted(groups, key=lambda group: min(places[key] for key in group))


def _points(vessels: VesselMap, group: Sequence[SegmentId]) -> Floats:
    return np.concatenate([vessels.segments[key].shape.centerline for key in group])


def _discs_differ(first: Disc | None, second: Disc | None) -> bool:
    if first is None or second is None:
        return first is not second
    return (
        math.dist((first.x, first.y, first.diameter), (second.x, second.y, second.diameter))
        > _DISC_SLACK * first.diameter
    )


def _with_added(vessels: VesselMap, added: Sequence[Segment]) -> VesselMap:
    """Bring segments over from the other map, less the pixels that their label has here already."""
    segments = []
    for key, segment in enumerate(added, vessels.next_id):
        shape = replace(segment.shape, pixels=unclaimed_pixels(vessels.segments.values(), segment.shape, segment.label))
        segments.append(replace(segment, id=key, shape=shape, provenance=Provenance.CORRECTED))
    return vessels.updated(segments)
