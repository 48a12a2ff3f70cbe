"""Make an artery and a vein, side by side, of a stretch that the map shows as one wide vessel."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from avviewer.editing.crossings import with_crossings
from avviewer.editing.reshaping import split
from avviewer.editing.snapping import Measured
from avviewer.graph.ends import End, curve, ends_of
from avviewer.graph.points import SegmentPoints
from avviewer.vessels.arrays import Bytes, Floats, Ints
from avviewer.vessels.change import Change
from avviewer.vessels.segment import Label, Provenance, Segment, SegmentId, Shape
from avviewer.vessels.strokes import (
    Stroke,
    as_complex,
    as_points,
    as_xy,
    gap,
    offsets_from,
    segments_near,
    smoothed,
    union,
    without,
)
from avviewer.vessels.vessel_map import SPACING_PX, VesselMap

_LEAST_ALONG = 0.8  # cosine of the angle between a stroke and a vessel that it follows
_LEAST_FACING = 0.5  # and of that between the stretch and a vessel that goes on from it
# In widths of the fused stretch.
_SHORTEST = 1.5
_END_REACH = 2.0  # from an end of the stretch to a vessel that goes on from it
_SHORT_BY = 3.0
_LEAST_SIDE = 0.2  # that a vessel must lie to one side, to tell which side has its label
_NARROWEST = 0.3  # of either vessel
_WIDEST_WALLS = 0.8  # walls that lie farther apart are those of the pair
_MOST_BEYOND_OUTLINE = 1.5  # of its own width
_PROFILE_POINTS, _HEADING_POINTS = 21, 8


@dataclass(frozen=True, eq=False)
class Separate:
    """Its new segments are measured on the photo."""

    stretches: Mapping[SegmentId, tuple[int, int]]  # the first and the last centerline point of each
    middle: Shape  # of the fused stretch, without pixels
    parting: float  # where the two meet, in widths from the middle along its normals
    labels: tuple[Label, Label]  # against the normals, and along them
    rgb: Bytes

    @property
    def strokes(self) -> dict[Label, Stroke]:
        middle, strokes = self.middle, {}
        for label, edge in zip(self.labels, (-0.5, 0.5), strict=True):
            path = middle.centerline + middle.normals * middle.widths[:, None] * (edge + self.parting) / 2
            strokes[label] = Stroke(path, middle.widths * abs(edge - self.parting) / 2)
        return strokes

    def onward(self, vessels: VesselMap) -> list[tuple[Label, Stroke]]:
        """The ways from the pair to the other vessels that it will be led on to."""
        others, found = [each for each in vessels.segments.values() if each.id not in self.stretches], []
        fused = {vessels.segments[key].label for key in self.stretches}
        for label, stroke in self.strokes.items():
            own = Segment(-1, replace(self.middle, centerline=stroke.path, widths=2 * stroke.radii))
            going_on = _going_on([each for each in others if each.label is label and label not in fused], self.middle)
            for start, ends in zip(ends_of([own]), going_on, strict=True):
                if ends and (way := _way_on(start, ends[0], SPACING_PX * vessels.unit_px)):
                    found.append((label, way))
        return found

    def change(self, vessels: VesselMap) -> Change:
        change = Measured(_Unmeasured(self), self.rgb).change(vessels)
        pair = sorted(each.id for each in change.after)[-2:]
        after = (self._with_own_walls(each) if each.id in pair else each for each in change.after)
        return with_crossings(replace(change, after=tuple(after)), vessels)

    def _with_own_walls(self, segment: Segment) -> Segment:
        """Where no light shows between the two, the walls that are found are the pair's, or the neighbor's."""
        walls, widths = segment.shape.walls, segment.shape.widths
        own = np.ptp(walls, axis=1) < np.minimum(_WIDEST_WALLS * self.middle.width, _MOST_BEYOND_OUTLINE * widths)
        own &= np.abs(walls.mean(1)) < widths / 2
        return replace(segment, shape=replace(segment.shape, walls=np.where(own[:, None], walls, np.float32("nan"))))


def separate_along(
    vessels: VesselMap, path: Floats, tolerance_px: float, rgb: Bytes, swapped: bool = False
) -> Separate | None:
    """None unless the stroke follows a vessel.

    The labels are those of the vessels that go on from its ends. Where these do not tell, the darker side is the vein.
    """
    spacing = SPACING_PX * vessels.unit_px
    path = smoothed(Stroke(path, np.ones(len(path))).resampled(spacing).path, 2)
    if not (followed := _followed(vessels, path, tolerance_px)):
        return None
    if len(longer := _led_to_other_class(vessels, path, followed, spacing)) > len(path):
        followed = _followed(vessels, longer, tolerance_px) or followed
    parts = [(vessels.segments[key].shape, at) for key, at in followed.items()]
    line, widths = (
        np.concatenate([getattr(shape, name)[at] for shape, at in parts]) for name in ("centerline", "widths")
    )
    even = Stroke(line, widths).resampled(spacing)
    if even.along[-1] < _SHORTEST * np.median(widths):
        return None
    centerline = smoothed(even.path, 2)
    middle = Shape(centerline, gaussian_filter1d(even.radii, 4), np.zeros(0, np.int32), np.zeros_like(centerline))
    stretches = {key: (int(at.min()), int(at.max())) for key, at in followed.items()}
    parting, darker = _parting(middle, rgb)
    vein_side = _vein_side(vessels, stretches, middle) or darker
    labels = (Label.ARTERY, Label.VEIN) if (vein_side > 0) != swapped else (Label.VEIN, Label.ARTERY)
    return Separate(stretches, middle, parting, labels, rgb)


@dataclass(frozen=True, eq=False)
class _Unmeasured:
    plan: Separate

    def change(self, vessels: VesselMap) -> Change:
        plan, middle = self.plan, self.plan.middle
        result, fused = _cut_out(vessels, plan.stretches)
        pixels = union(*(each.shape.pixels for each in fused))
        offsets, nearest = offsets_from(middle.centerline, as_points(pixels, vessels.size))
        beyond = offsets > plan.parting * middle.widths[nearest]
        pair: dict[Label, Segment] = {}
        for (label, stroke), own in zip(plan.strokes.items(), (~beyond, beyond), strict=True):
            line, widths = stroke.path.astype(np.float32), 2 * stroke.radii.astype(np.float32)
            share = pixels[own] if own.any() else stroke.pixels(vessels.size)
            shape = Shape(line, widths, share, np.full(line.shape, np.nan, np.float32))
            pair[label] = Segment(result.next_id + len(pair), shape, label, provenance=Provenance.CORRECTED)
        result = result.updated(pair.values(), removed=[each.id for each in fused])
        for label, segment in pair.items():
            kin = [each for each in result.segments.values() if each.label is label and each.id != segment.id]
            result = _led_on(result, segment.id, [ends[0] if ends else None for ends in _going_on(kin, middle)])
        return Change.between("separate an artery and a vein", vessels, result)


def _led_on(vessels: VesselMap, key: SegmentId, going_on: Sequence[End | None]) -> VesselMap:
    """Lengthen one of the pair to the ends that continue it. What is left of the fused vessel gives way."""
    segment, spacing = vessels.segments[key], SPACING_PX * vessels.unit_px
    shape = segment.shape
    for own, other in zip(ends_of([segment]), going_on, strict=True):
        if other is None or (way := _way_on(own, other, spacing)) is None:
            continue
        line, widths, pixels = way.path.astype(np.float32), 2 * way.radii.astype(np.float32), way.pixels(vessels.size)
        for each in segments_near(vessels.segments.values(), line, own.width):
            kept = without(each.shape.pixels, pixels)
            if each.label is segment.label:
                pixels = without(pixels, each.shape.pixels)
            elif 0 < len(kept) < len(each.shape.pixels):
                vessels = vessels.updated([replace(each, shape=replace(each.shape, pixels=kept))])
        line, widths = (
            np.concatenate([old, new[1:]] if own.at else [new[:0:-1], old])
            for old, new in ((shape.centerline, line), (shape.widths, widths))
        )
        shape = Shape(line, widths, union(shape.pixels, pixels), np.full(line.shape, np.nan, np.float32))
    return vessels.updated([replace(segment, shape=shape)])


def _way_on(start: End, stop: End, spacing_px: float) -> Stroke | None:
    if ((stop.tip - start.tip) / start.heading).real < spacing_px:
        return None
    line = curve(start.tip, start.heading, stop.tip, -stop.heading, spacing_px)
    return Stroke(line, np.full(len(line), min(start.width, stop.width) / 2))


def _followed(vessels: VesselMap, path: Floats, tolerance_px: float) -> dict[SegmentId, Ints]:
    """The centerline points that a stroke runs along, by segment, all in the stroke's order."""
    near = segments_near(vessels.segments.values(), path, tolerance_px)
    if not (near := [each for each in near if each.label is not Label.NOT_VESSEL]):
        return {}
    lines = SegmentPoints(near)
    clearance, nearest = lines.clearance(path, tolerance_px)
    normals = as_complex(np.concatenate([each.shape.normals for each in near])[nearest])
    along = np.abs(np.sin(np.angle(np.gradient(as_complex(path))) - np.angle(normals))) > _LEAST_ALONG
    hits = np.flatnonzero(along & (clearance <= tolerance_px))
    owners = lines.owners[nearest[hits]]
    spans: list[tuple[int, int, SegmentId, Ints, Floats]] = []
    # The segment that it follows longest comes first, and one that runs beside that is left alone.
    for index in sorted(set(owners.tolist()), key=lambda index: -np.count_nonzero(owners == index)):
        own = hits[owners == index]
        own = own[[not any(first < at < last for first, last, *_ in spans) for at in own]]
        if len(own) < 2 or (points := nearest[own] - lines.starts[index])[0] == points[-1]:
            continue
        shape, at = near[index].shape, np.arange(points.min(), points.max() + 1)
        # No stub is left that is shorter than it is wide.
        stub = shape.width * len(shape.widths) / max(shape.length, 1)
        at = np.arange(
            0 if at[0] < stub else at[0], len(shape.widths) if len(shape.widths) - at[-1] < stub else at[-1] + 1
        )
        at = at if points[0] < points[-1] else at[::-1]
        tips = shape.centerline[at[[0, -1]]]
        if not spans or any(gap(tips, other) <= 2 * shape.width for *_, other in spans):
            spans.append((own[0], own[-1], near[index].id, at, tips))
    return {key: at for _, _, key, at, _ in sorted(spans, key=lambda span: span[0])}


def _led_to_other_class(
    vessels: VesselMap, path: Floats, followed: Mapping[SegmentId, Ints], spacing_px: float
) -> Floats:
    """A stroke that stops just short of where the hidden vessel shows again is meant to go that far."""
    for key, at in (next(iter(followed.items())), next(reversed(list(followed.items())))):
        fused, last = vessels.segments[key], complex(*path[0])
        reach = _SHORT_BY * float(np.median(fused.shape.widths[at]))
        heading = np.exp(1j * np.angle(last - complex(*path[min(len(path) - 1, _HEADING_POINTS)])))
        near = segments_near(vessels.segments.values(), path[:1], reach)
        ends = ends_of(each for each in near if each.label.decided and each.label is not fused.label)
        offsets = [(end.tip - last) / heading for end in ends if (end.heading / heading).real < -_LEAST_FACING]
        ahead = min((each.real for each in offsets if abs(each) < reach and abs(each.imag) < reach / 3), default=0)
        path = np.vstack([as_xy(last + heading * np.arange(spacing_px, ahead + spacing_px, spacing_px))[::-1], path])
        path = path[::-1]
    return path


def _parting(middle: Shape, rgb: Bytes) -> tuple[float, int]:
    """Where the mean profile of red and green has a bright ridge, or else its middle, and the side that is darker."""
    across = np.linspace(-0.5, 0.5, _PROFILE_POINTS)
    spots = middle.centerline[:, None] + (middle.normals * middle.widths[:, None])[:, None] * across[:, None]
    x, y = np.moveaxis(np.rint(spots).astype(int).clip(0, (rgb.shape[1] - 1, rgb.shape[0] - 1)), 2, 0)
    profile = gaussian_filter1d(rgb[y, x, :2].mean((0, 2)), 1)
    ridge = profile - np.maximum(np.minimum.accumulate(profile), np.minimum.accumulate(profile[::-1])[::-1])
    ridge[np.abs(across) > 0.5 - _NARROWEST] = 0
    at = int(ridge.argmax()) if ridge.max() > 0 else _PROFILE_POINTS // 2
    return float(across[at]), 1 if profile[at + 1 :].min() < profile[:at].min() else -1


def _vein_side(vessels: VesselMap, stretches: Mapping[SegmentId, tuple[int, int]], middle: Shape) -> int:
    """1 along the normals, -1 against them, and 0 if its ends do not tell or disagree."""
    near = segments_near(vessels.segments.values(), middle.centerline, _END_REACH * middle.width)
    others = [each for each in near if each.id not in stretches]
    fused = {vessels.segments[key].label for key in stretches}
    arteries, veins = (
        _going_on([each for each in others if each.label is label], middle) for label in (Label.ARTERY, Label.VEIN)
    )
    votes = 0
    for at, artery, vein in zip((0, -1), arteries, veins, strict=True):
        # A vessel of the stretch's own label may be the fused one going on, and so tells nothing by itself.
        if (artery and vein) or (artery and Label.ARTERY not in fused) or (vein and Label.VEIN not in fused):
            side = _side(vein, middle, at) - _side(artery, middle, at)
            votes += int(np.sign(side)) if abs(side) > _LEAST_SIDE * middle.width else 0
    return int(np.sign(votes))


def _side(ends: Sequence[End], middle: Shape, at: int) -> float:
    if not ends:
        return 0
    behind = as_xy([ends[0].anchor])[0]
    return float((behind - middle.centerline[at]) @ middle.normals[at])


def _going_on(segments: Sequence[Segment], middle: Shape) -> list[list[End]]:
    """For each end of the stretch, the ends that point into it, the nearest first."""
    reach = _END_REACH * middle.width
    ends, found = ends_of(segments_near(segments, middle.centerline, reach)), []
    for own in ends_of([Segment(-1, middle)]):
        facing = [
            end
            for end in ends
            if abs(end.tip - own.tip) <= reach
            and abs(((end.tip - own.tip) / own.heading).imag) <= middle.width
            and (end.heading / own.heading).real < -_LEAST_FACING
        ]
        found.append(sorted(facing, key=lambda end: abs(end.tip - own.tip)))
    return found


def _cut_out(vessels: VesselMap, stretches: Mapping[SegmentId, tuple[int, int]]) -> tuple[VesselMap, list[Segment]]:
    """The map in which each stretch is a segment of its own, and those segments."""
    keys = []
    for key, (first, last) in stretches.items():
        line, new = vessels.segments[key].shape.centerline[first : last + 1], vessels.next_id
        vessels = split(vessels, key, [first, last])
        pieces = (key, *range(new, vessels.next_id))
        keys.append(next(each for each in pieces if np.array_equal(vessels.segments[each].shape.centerline, line)))
    return vessels, [vessels.segments[key] for key in keys]
