"""What an earlier reading of an eye says of a later photo's proposal. None of it is vouched for there."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np

from avviewer.align.alignment import align
from avviewer.align.centerlines import Centerlines
from avviewer.align.warp import Warp
from avviewer.vessels.disc import Disc
from avviewer.vessels.segment import Label, Segment, SegmentId
from avviewer.vessels.vessel_map import VesselMap

# These are judgments, not fits.
_SAME_PLACE = 0.025  # disc diameters between two centerlines of one vessel: a quarter of a wide vein
_LEAST_COVER = 0.5  # of a segment's points, that must lie on earlier segments of one label
_MOST_RIVALS = 0.2  # and that may lie on those of other labels
_DOUBT_IF_AGREED, _DOUBT_IF_DISPUTED = 0.005, 0.35  # the chance of a wrong label
_SAME_DISC = 0.5  # diameters between two centers


@dataclass(frozen=True)
class Carried:
    labels: Mapping[SegmentId, Label]  # that the grader gave these vessels
    disputed: frozenset[SegmentId]  # the two visits disagree on them; those without `labels` keep the model's
    disc: Disc | None

    def applied_to(self, proposal: VesselMap) -> VesselMap:
        changed = [self._relabeled(proposal.segments[key]) for key in self.labels.keys() | self.disputed]
        return replace(proposal.updated(changed), disc=self.disc or proposal.disc)

    def _relabeled(self, segment: Segment) -> Segment:
        label = self.labels.get(segment.id, segment.label)
        if not label.decided:
            return replace(segment, label=label, artery_probability=None)
        if segment.id in self.disputed:
            doubt = max(segment.doubt, _DOUBT_IF_DISPUTED)
        else:
            doubt = min(segment.doubt, _DOUBT_IF_AGREED)
        return replace(segment, label=label, artery_probability=round(1 - doubt if label is Label.ARTERY else doubt, 4))


def carry(
    earlier: VesselMap, settled: Collection[SegmentId], proposal: VesselMap, warp: Warp | None = None
) -> Carried | None:
    """`settled` holds the earlier segments whose labels come from a grader. None unless both show one eye.

    `warp` leads from the later photo to the earlier one, where that is known already.
    """
    if warp is None and (alignment := align(earlier, proposal)):
        warp = alignment.warp
    # A rejected segment has no part in the alignment, but its place is needed here.
    lines = Centerlines.of(earlier.with_segments(replace(each, label=Label.VEIN) for each in earlier.segments.values()))
    if warp is None or lines is None or (later := Centerlines.of(proposal)) is None:
        return None
    normals = warp.across(later.points, later.normals)[0]
    near, found = lines.nearest_parallel(warp(later.points), normals, _SAME_PLACE * lines.unit_px)
    labels, disputed = {}, set()
    keys, starts = np.unique(later.segments, return_index=True)
    for key, start in zip(keys.tolist(), starts.tolist(), strict=True):
        segment = proposal.segments[key]
        own = slice(start, start + len(segment.shape.widths))
        under = [earlier.segments[each] for each in lines.segments[near[own][found[own]]].tolist()]
        if label := _prevailing([each.label for each in under if each.id in settled], segment):
            labels[key] = label
        if (label := label or _prevailing([each.label for each in under], segment)) and label is not segment.label:
            disputed.add(key)
    return Carried(labels, frozenset(disputed), _carried_disc(earlier.disc, proposal.disc, warp, later))


def _prevailing(labels: list[Label], segment: Segment) -> Label | None:
    """Of the earlier labels along a segment. What a grader could not tell then may be plain now."""
    points = len(segment.shape.widths)
    for label in (Label.ARTERY, Label.VEIN, Label.NOT_VESSEL):
        if (count := labels.count(label)) >= _LEAST_COVER * points and len(labels) - count <= _MOST_RIVALS * points:
            return label
    return None


def _carried_disc(earlier: Disc | None, found: Disc | None, warp: Warp, later: Centerlines) -> Disc | None:
    if earlier is None:
        return None
    center = warp.back(np.array([[earlier.x, earlier.y]]))
    if not later.in_view(center)[0]:
        return None
    (x, y), area = center[0].tolist(), float(np.linalg.det(warp.jacobians(center)[0]))
    disc = Disc(round(x, 2), round(y, 2), round(earlier.diameter / abs(area) ** 0.5, 2))
    elsewhere = found is not None and np.hypot(found.x - x, found.y - y) > _SAME_DISC * disc.diameter
    return None if elsewhere and not earlier.vouched else disc
