"""Keep crossings right while labels change and vessels are added.

Only pixels change hands here. No label, provenance or centerline changes.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from avviewer.graph.ends import FACING, End, curve, ends_of, misfit
from avviewer.graph.layout import SLACK_PX
from avviewer.graph.points import SegmentPoints, points_of
from avviewer.vessels.arrays import Floats, Ints
from avviewer.vessels.change import Change
from avviewer.vessels.edits import Edit
from avviewer.vessels.segment import Label, Segment, SegmentId
from avviewer.vessels.strokes import Stroke, as_complex, as_points, as_xy, holds, offsets_from, runs, share_out, union
from avviewer.vessels.vessel_map import VesselMap

# Pixels of the tracing grid. Tuned on the training photos of three data sets.
_LONGEST_PASSAGE_PX = 50
_LONGEST_ON_DISC_PX = 16  # there every vessel touches another, and ends line up by chance
_MEETING_PX = 2.5  # between the nearest points of two centerlines that cross
_ARM_PX = 25  # of a vessel on either side of a passage, along which the other is seen to leave it


@dataclass(frozen=True, eq=False)
class Crossed:
    """An edit after which the crossings that it bears on are right."""

    edit: Edit

    def change(self, vessels: VesselMap) -> Change:
        return with_crossings(self.edit.change(vessels), vessels)


class _Passage(NamedTuple):
    """A vessel's way through another."""

    owners: tuple[Segment, ...]
    line: Floats
    with_arms: Floats  # the line, and the vessel before and after it


def with_crossings(change: Change, vessels: VesselMap) -> Change:
    """The same change of `vessels`, with the crossings of its new and relabeled segments put right.

    An artery and a vein that cross both own the pixels there, a vessel that a rejected one crossed is whole,
    and one that now merely ends on the other class shares nothing with it.
    """
    changed = [each for each in change.after if _is_new_or_relabeled(each, change, vessels)]
    if not changed:
        return change
    after = change.applied_to(vessels)
    crossings = _Crossings(vessels, after, {each.id for each in changed})
    reshaped = crossings.mended(_around(after, changed, _LONGEST_PASSAGE_PX * crossings.unit_px))
    if not reshaped:
        return change
    whole = Change.between(change.title, vessels, after.updated(reshaped))
    return replace(change, before=whole.before, after=whole.after)


class _Crossings:
    def __init__(self, before: VesselMap, after: VesselMap, changed: Collection[SegmentId]) -> None:
        self._before, self._size, self._changed = before.segments, after.size, changed
        self._disc, self.unit_px = after.disc, after.unit_px
        self._slack_px = SLACK_PX * self.unit_px
        self._pixels: dict[SegmentId, Ints] = {}
        self._stubs: list[tuple[End, float, SegmentPoints, SegmentPoints]] = []

    def mended(self, near: Sequence[Segment]) -> list[Segment]:
        edited = [each for each in near if each.id in self._changed]
        near = [
            each for each in near if each.label.decided or (each.label is Label.NOT_VESSEL and each.id in self._changed)
        ]
        if len({each.label for each in near}) < 2:
            return []
        self._edited = SegmentPoints(edited)
        near = self._within_reach(near)
        groups = {label: [each for each in near if each.label is label] for label in Label}
        lines = {label: SegmentPoints(group) for label, group in groups.items() if group}
        for label in (Label.ARTERY, Label.VEIN):
            for other in (label.opposite, Label.NOT_VESSEL):
                if label in lines and other in lines:
                    for passage in self._passages(lines[label], lines[other]):
                        self._lead_through(passage, lines[label], lines[other])
        for stub in self._stubs:
            self._withdraw(*stub)
        return [
            replace(each, shape=replace(each.shape, pixels=self._pixels[each.id]))
            for each in near
            if each.id in self._pixels
        ]

    def _within_reach(self, near: Sequence[Segment]) -> list[Segment]:
        """Those that touch an edited segment, or end a passage away from where one meets another label.

        Most clicks give a segment the label of all that it touches, and so end here.
        """
        points, owners, radii = points_of([each.shape for each in near])
        clearance = self._edited.clearance(points, radii.max() + self._slack_px)[0]
        touching = np.flatnonzero(clearance <= radii + self._slack_px)
        labels = [each.label for each in near]
        if len({labels[index] for index in set(owners[touching].tolist())}) < 2:
            return []
        tips = np.flatnonzero(np.diff(owners, prepend=-1) | np.diff(owners, append=-1))
        longest = _LONGEST_PASSAGE_PX * self.unit_px
        ending = tips[self._edited.clearance(points[tips], longest)[0] <= longest]
        return [near[index] for index in np.union1d(owners[touching], owners[ending])]

    def _passages(self, own: SegmentPoints, others: SegmentPoints) -> Iterator[_Passage]:
        clearance, nearest = others.clearance(own.points, own.radii.max() + self._slack_px)
        touching = clearance <= own.radii + self._slack_px
        concerned = touching.copy()
        concerned[touching] = self._edited.clearance(own.points[touching], own.radii.max() + self._slack_px)[0] <= (
            own.radii[touching] + self._slack_px
        )
        meeting = concerned & (clearance + others.radii[nearest] <= _MEETING_PX * self.unit_px)
        for index in np.unique(own.owners[meeting]).tolist():
            part = slice(own.starts[index], own.starts[index + 1])
            yield from self._within(own.segments[index], touching[part], meeting[part], clearance[part])

        tips = np.column_stack([own.starts[:-1], own.starts[1:] - 1]).ravel()
        ends = {at: end for at, end in zip(tips.tolist(), ends_of(own.segments), strict=True) if touching[at]}
        done = set[frozenset[int]]()
        for at in (at for at in ends if concerned[at]):
            end = ends[at]
            if (partner := self._partner(end, ends)) is not None:
                if frozenset((at, partner)) not in done and (passage := self._between(end, ends[partner], others)):
                    yield passage
                done.add(frozenset((at, partner)))
            elif clearance[at] <= self.unit_px and others.segments[0].label.decided:
                self._stubs.append((end, 2 * others.radii[nearest[at]], own, others))

    def _within(self, segment: Segment, touching: Floats, meeting: Floats, clearance: Floats) -> Iterator[_Passage]:
        """Where its centerline meets another's, having been outside that vessel, and comes out again."""
        line, arm = segment.shape.centerline, self._arm_points(segment)
        for run in runs(touching):
            met = run.start + np.flatnonzero(meeting[run])
            if len(met) and min(clearance[: met[0] + 1].max(), clearance[met[-1] :].max()) > self.unit_px:
                start = max(run.start - 1, 0)
                yield _Passage((segment,), line[start : run.stop + 1], line[max(start - arm, 0) : run.stop + arm])

    def _partner(self, end: End, ends: dict[int, End]) -> int | None:
        longest = _LONGEST_PASSAGE_PX * self.unit_px
        costs = {
            at: fit + 2 * gap / longest
            for at, other in ends.items()
            if other.segment is not end.segment and (gap := abs(other.tip - end.tip)) <= longest
            if (fit := float(misfit(end, other, self.unit_px))) < FACING
        }
        return min(costs, key=costs.__getitem__, default=None)

    def _between(self, first: End, second: End, others: SegmentPoints) -> _Passage | None:
        """None if the way between the tips leads over bare retina, or far across the disc."""
        disc = self._disc
        on_disc = disc and abs(first.tip - complex(disc.x, disc.y)) < disc.diameter / 2
        if on_disc and abs(first.tip - second.tip) > _LONGEST_ON_DISC_PX * self.unit_px:
            return None
        line = curve(first.anchor, first.heading, second.anchor, -second.heading, 2 * self.unit_px)
        reach = max(first.width, second.width) / 2 + self._slack_px
        in_own = np.abs(as_complex(line)[:, None] - [first.tip, second.tip, first.anchor, second.anchor]).min(1) < reach
        if not (in_own | (others.clearance(line, self._slack_px)[0] <= self._slack_px)).all():
            return None
        before, after = (self._arm(end, line[at]) for end, at in ((first, 0), (second, -1)))
        with_arms = np.vstack([before[::-1], line, after])
        # At a slant, the other vessel reaches farther back than the anchors.
        buried = others.clearance(with_arms, reach)[0] < min(first.width, second.width) / 4
        buried[len(before) : len(before) + len(line)] = True
        run = next(each for each in runs(buried) if each.start <= len(before) < each.stop)
        return _Passage((first.segment, second.segment), with_arms[run], with_arms)

    def _arm(self, end: End, anchor: Floats) -> Floats:
        line = end.segment.shape.centerline[:: -1 if end.at else 1]
        start = int(np.hypot(*(line - anchor).T).argmin()) + 1
        return line[start : start + self._arm_points(end.segment)]

    def _arm_points(self, segment: Segment) -> int:
        return round(_ARM_PX * self.unit_px * len(segment.shape.widths) / max(segment.shape.length, 1)) + 1

    def _lead_through(self, passage: _Passage, own: SegmentPoints, others: SegmentPoints) -> None:
        radius = min(each.shape.width for each in passage.owners) / 2
        crossed = others.touched(passage.line, radius + self._slack_px)
        if not (crossed and any(each.id in self._changed for each in (*passage.owners, *crossed))):
            return
        if not _on_both_sides(passage.with_arms, crossed, radius + self.unit_px, _ARM_PX * self.unit_px):
            return
        tube = Stroke(passage.line, np.full(len(passage.line), max(radius, 0.5))).pixels(self._size)
        lacking = tube[self._held(crossed, tube) & ~self._held(own.touched(passage.line, radius), tube)]
        lines = [each.shape.centerline for each in passage.owners]
        for owner, share in zip(passage.owners, share_out(lacking, lines, self._size), strict=True):
            points, box = as_points(share, self._size), owner.shape.box
            if len(share := share[((points >= box[:2]) & (points <= box[2:])).all(1)]):
                self._pixels[owner.id] = union(self._pixels_of(owner), share)

    def _withdraw(self, end: End, other_width: float, own: SegmentPoints, others: SegmentPoints) -> None:
        """Take a vessel that this edit left ending on the other class out of that vessel's pixels."""
        segment, tip = end.segment, as_xy([end.tip])
        reach = end.width / 2 + self._slack_px
        if any(each is not segment for each in own.touched(tip, self.unit_px)):
            return  # it forks there
        touched, old = others.touched(tip, reach), self._before.get(segment.id)
        if old is None and segment.id not in self._changed:
            return  # a piece of a split segment
        were_kin = (self._before.get(each.id) for each in (*touched, *self._edited.touched(tip, reach)))
        if old and not any(each and each is not old and each.label is old.label for each in were_kin):
            return
        pixels = self._pixels_of(segment)
        at_tip = np.abs(as_complex(as_points(pixels, self._size)) - end.tip) <= other_width + end.width + reach
        shared = at_tip & self._held(touched, pixels)
        if shared.any() and not shared.all():
            self._pixels[segment.id] = pixels[~shared]

    def _pixels_of(self, segment: Segment) -> Ints:
        return self._pixels.get(segment.id, segment.shape.pixels)

    def _held(self, segments: Sequence[Segment], pixels: Ints) -> Floats:
        return np.any([np.zeros(len(pixels), bool), *(holds(self._pixels_of(each), pixels) for each in segments)], 0)


def _is_new_or_relabeled(segment: Segment, change: Change, vessels: VesselMap) -> bool:
    old = vessels.segments.get(segment.id) or change.split_from(segment)
    return old is None or old.label is not segment.label


def _around(vessels: VesselMap, segments: Sequence[Segment], reach_px: float) -> list[Segment]:
    every = list(vessels.segments.values())
    boxes, own = (np.array([each.shape.box for each in group]) for group in (every, segments))
    apart = (boxes[:, None, :2] > own[:, 2:] + reach_px / 2) | (boxes[:, None, 2:] < own[:, :2] - reach_px / 2)
    return [every[index] for index in np.flatnonzero(~apart.any(2).all(1))]


def _on_both_sides(line: Floats, segments: Sequence[Segment], least_px: float, most_px: float) -> bool:
    """A fork or a touch leaves the other vessel on one side."""
    points = np.concatenate([each.shape.centerline for each in segments])
    points = points[((points > line.min(0) - most_px) & (points < line.max(0) + most_px)).all(1)]
    offsets, nearest = offsets_from(line, points)
    beside = offsets[(nearest > 0) & (nearest < len(line) - 1) & (np.abs(offsets) < most_px)]
    return bool((beside > least_px).any() and (beside < -least_px).any())
