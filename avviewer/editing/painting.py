"""Edits that add pixels to a map. Only painting over takes any from another vessel."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from avviewer.editing.overpainting import painted_over
from avviewer.editing.reshaping import forked
from avviewer.vessels.arrays import Ints, Mask
from avviewer.vessels.change import Change
from avviewer.vessels.edits import Edit
from avviewer.vessels.errors import UserError
from avviewer.vessels.segment import Label, Provenance, Segment, SegmentId, Shape
from avviewer.vessels.strokes import (
    Stroke,
    as_points,
    gap,
    holds,
    runs,
    segments_near,
    share_out,
    smoothed,
    union,
    without,
)
from avviewer.vessels.vessel_map import SPACING_PX, VesselMap


@dataclass(frozen=True)
class Paint:
    """Along a vessel of its own label a stroke adds to that vessel. Elsewhere it becomes a new one.

    With `over`, it also takes what it runs along of other labels. A vessel that it only crosses stays.
    """

    stroke: Stroke
    label: Label
    over: bool = False

    def change(self, vessels: VesselMap) -> Change:
        spacing = SPACING_PX * vessels.unit_px
        line, pixels = self.stroke.resampled(spacing), self.stroke.pixels(vessels.size)
        result = vessels
        if self.over:
            result, taken = painted_over(vessels, line, pixels, self.label)
            if taken:
                # What changed its label keeps its own edges, however wide the brush is.
                on_taken = _touches(line, [result.segments[key] for key in taken], 0)
                pixels = pixels[~on_taken[KDTree(line.path).query(as_points(pixels, vessels.size))[1]]]
        return Change.between(f"draw {self.label}", vessels, self._added(result, line, pixels, spacing))

    def _added(self, vessels: VesselMap, line: Stroke, pixels: Ints, spacing: float) -> VesselMap:
        near = segments_near(vessels.segments.values(), line.path, line.radii.max() + 2 * spacing)
        kin = [each for each in near if each.label is self.label and _touches(line, [each], spacing).any()]
        for segment in near:
            if segment.label is self.label:
                pixels = without(pixels, segment.shape.pixels)
        if not len(pixels):
            return vessels
        free = ~_touches(line, kin, 0) if kin else np.ones(len(line.path), bool)
        # A new vessel reaches one point back into the vessel that it leaves.
        parts = [slice(max(run.start - 1, 0), run.stop + 1) for run in runs(free)]
        # Without the hand's tremor, which would count as tortuosity.
        lines = [smoothed(line.path[part], 1).astype(np.float32) for part in parts]
        shares = share_out(pixels, lines + [each.shape.centerline for each in kin], vessels.size)
        # What was found in order has to be looked at again, now that it is wider or goes on.
        kin = [replace(each, dismissed=frozenset()) for each in kin]
        result = vessels.updated([*kin, *_with_pixels(kin, shares[len(lines) :])])
        drawn = []
        for part, centerline, share in zip(parts, lines, shares, strict=False):
            walls = np.full(centerline.shape, np.nan, np.float32)
            shape = Shape(centerline, 2 * line.radii[part].astype(np.float32), share, walls)
            drawn.append(result.next_id)
            result = result.updated([Segment(drawn[-1], shape, self.label, provenance=Provenance.CORRECTED)])
        for key in drawn:
            result = _with_forks(result, key, drawn, 2 * spacing)
        return result


@dataclass(frozen=True, eq=False)
class Unjudged:
    """An edit that says where a vessel runs, and not what it is. The segments that it draws vouch for no label."""

    edit: Edit
    artery_probability: float | None = None

    def change(self, vessels: VesselMap) -> Change:
        change = self.edit.change(vessels)
        drawn = (each for each in change.after if each.id not in vessels.segments and not change.split_from(each))
        proposed = [
            replace(each, provenance=Provenance.PROPOSED, artery_probability=self.artery_probability) for each in drawn
        ]
        return Change.between(change.title, vessels, change.applied_to(vessels).updated(proposed))


def bridging(edit: Edit, ends: Sequence[Segment]) -> Edit:
    """A bridge's label is as sure as that of the vessels which it joins, and changes with theirs."""
    open_end = next((each for each in ends if not each.vouched), None)
    return Unjudged(edit, open_end.artery_probability) if open_end else edit


@dataclass(frozen=True)
class MarkCrossing:
    """Give the vessel pixels under a stroke to both the nearest artery and the nearest vein."""

    stroke: Stroke

    def change(self, vessels: VesselMap) -> Change:
        covered = self.stroke.pixels(vessels.size)
        reach = 2 * self.stroke.radii.max()
        near = segments_near(vessels.segments.values(), self.stroke.path, reach)
        arteries, veins = (
            [each for each in near if each.label is label and _touches(self.stroke, [each], reach).any()]
            for label in (Label.ARTERY, Label.VEIN)
        )
        if not (arteries and veins):
            raise UserError("A crossing needs an artery and a vein. Label or draw both first.")
        in_artery, in_vein = (
            np.any([holds(each.shape.pixels, covered) for each in kind], axis=0) for kind in (arteries, veins)
        )
        grown = []
        for kind, lacking in ((arteries, in_vein & ~in_artery), (veins, in_artery & ~in_vein)):
            lines = [each.shape.centerline for each in kind]
            grown += _with_pixels(kind, share_out(covered[lacking], lines, vessels.size))
        return Change.replacing("mark a crossing", vessels, grown)


def _touches(line: Stroke, segments: Sequence[Segment], slack_px: float) -> Mask:
    """Which points of the stroke overlap one of the segments."""
    distances, nearest = KDTree(np.concatenate([each.shape.centerline for each in segments])).query(line.path)
    return distances <= np.concatenate([each.shape.widths for each in segments])[nearest] / 2 + line.radii + slack_px


def _with_pixels(segments: Sequence[Segment], shares: Sequence[Ints]) -> list[Segment]:
    return [
        replace(segment, shape=replace(segment.shape, pixels=union(segment.shape.pixels, share)))
        for segment, share in zip(segments, shares, strict=True)
        if len(share)
    ]


def _with_forks(vessels: VesselMap, key: SegmentId, drawn: Sequence[SegmentId], slack_px: float) -> VesselMap:
    """End the vessels of its label where a new segment meets them."""
    segment = vessels.segments[key]
    reach = segment.shape.width / 2 + slack_px
    for end in segment.shape.centerline[[0, -1], None]:
        near = segments_near(vessels.segments.values(), end, reach)
        kin = (each for each in near if each.label is segment.label and each.id not in drawn)
        distances = {each.id: gap(each.shape.centerline, end) - each.shape.width / 2 for each in kin}
        if min(distances.values(), default=np.inf) <= reach:
            vessels = forked(vessels, min(distances, key=distances.__getitem__), end)
    return vessels
