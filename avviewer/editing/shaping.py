"""Edits that move the course of one segment, change its width or shorten it. Only the pixels near a change move."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.spatial import KDTree

from avviewer.editing.reshaping import split
from avviewer.vessels.arrays import Floats, Ints, Mask
from avviewer.vessels.change import Change
from avviewer.vessels.segment import Segment, SegmentId, Shape
from avviewer.vessels.strokes import Stroke, as_points, gap, runs, segments_near, union
from avviewer.vessels.vessel_map import SPACING_PX, VesselMap

_UNCHANGED_PX = 0.1
_LEAST_WIDTH_PX = 1.0
_MOST_STRETCH = 3  # of the usual distance between a centerline's points


@dataclass(frozen=True, eq=False)
class Reshape:
    """It vouches for no label."""

    title: str
    segment: SegmentId
    centerline: Floats  # as many points as the segment has
    widths: Floats

    @property
    def stroke(self) -> Stroke:
        return Stroke(self.centerline, self.widths / 2)

    def change(self, vessels: VesselMap) -> Change:
        old = vessels.segments[self.segment]
        new = _reshaped(old, self.centerline, self.widths, vessels)
        return Change(self.title) if new is old else Change.replacing(self.title, vessels, [new])


@dataclass(frozen=True)
class Shorten:
    segment: SegmentId
    end: int  # the index of the tip that goes
    to: int  # that of the new tip

    def change(self, vessels: VesselMap) -> Change:
        title, whole = "shorten a vessel", vessels.segments[self.segment]
        if self.to == self.end:
            return Change(title)
        if (parted := split(vessels, self.segment, [self.to])) is vessels:  # all the way to its other end
            return Change.between("erase a vessel", vessels, vessels.updated((), removed=[self.segment]))
        kept = parted.segments[vessels.next_id if self.end == 0 else self.segment]
        return Change.replacing(title, vessels, [replace(kept, id=whole.id, dismissed=frozenset())])


def moving(segment: Segment, handles: Sequence[int], handle: int, to: Floats) -> Reshape:
    """`handles` are ascending points of the centerline. The course stays as it is beyond the two next to `handle`."""
    shape = segment.shape
    line = shape.centerline + _influence(shape, handles, handle)[:, None] * (to - shape.centerline[handle])
    return Reshape("move a vessel", segment.id, line, shape.widths)


def widening(segment: Segment, handles: Sequence[int], handle: int | None, width_px: float) -> Reshape:
    """Without a handle, all of it is scaled until its median has that width."""
    shape = segment.shape
    if handle is None:
        widths = shape.widths * width_px / shape.width
    else:
        widths = shape.widths + _influence(shape, handles, handle) * (width_px - shape.widths[handle])
    return Reshape("set a vessel's width", segment.id, shape.centerline, widths.clip(_LEAST_WIDTH_PX))


def without_handle(segment: Segment, handles: Sequence[int], handle: int) -> Reshape:
    """Between its two neighbors, the course becomes the smooth curve through the other handles."""
    shape, place = segment.shape, handles.index(handle)
    others, between = [each for each in handles if each != handle], np.arange(handles[place - 1], handles[place + 1])
    line, widths = shape.centerline.copy(), shape.widths.copy()
    line[between] = CubicSpline(others, line[others], bc_type="natural")(between)
    widths[between] = np.interp(between, others, widths[others])
    return Reshape("smooth a vessel", segment.id, line, widths)


def _reshaped(segment: Segment, line: Floats, widths: Floats, vessels: VesselMap) -> Segment:
    """The walls stay where the photo has them, unless the course has left them."""
    shape, size = segment.shape, vessels.size
    line = line.clip(0, np.array(size[::-1]) - 1)
    moves = line - shape.centerline
    changed = (np.hypot(*moves.T) > _UNCHANGED_PX) | (np.abs(widths - shape.widths) > _UNCHANGED_PX)
    if not changed.any():
        return segment
    owners = KDTree(shape.centerline).query(as_points(shape.pixels, size))[1]
    parts: list[Ints] = [shape.pixels[(~changed | _in_junction(segment, moves, vessels))[owners]]]
    for run in runs(changed):
        reach = slice(max(run.start - 1, 0), run.stop + 1)
        parts.append(Stroke(line[reach], np.maximum(widths[reach] / 2, 0.5)).pixels(size))
    walls = shape.walls - (moves * shape.normals).sum(1, keepdims=True)
    walls[changed & (np.hypot(*moves.T) >= shape.widths / 2)] = np.nan
    new = Shape(line.astype(np.float32), widths.astype(np.float32), union(*parts), walls.astype(np.float32))
    return _filled_in(replace(segment, shape=new, dismissed=frozenset()), SPACING_PX * vessels.unit_px)


def _filled_in(segment: Segment, spacing_px: float) -> Segment:
    """With new points where its course was stretched. The graph finds what a vessel touches by its points alone."""
    shape = segment.shape
    steps = np.hypot(*np.diff(shape.centerline, axis=0).T) / spacing_px
    old = np.append(0, np.where(steps > _MOST_STRETCH, steps, 1).astype(int).cumsum())
    every = np.arange(old[-1] + 1)
    x, y, widths = (np.interp(every, old, each).astype(np.float32) for each in (*shape.centerline.T, shape.widths))
    walls = np.full((len(every), 2), np.nan, np.float32)
    walls[old] = shape.walls
    left_out = np.interp(every, old, np.isin(np.arange(len(old)), list(segment.excluded))) == 1
    excluded = frozenset(np.flatnonzero(left_out).tolist())
    pinned = frozenset(new for point, new in enumerate(old.tolist()) if point in segment.pinned)
    filled = Shape(np.column_stack([x, y]), widths, shape.pixels, walls)
    return replace(segment, shape=filled, excluded=excluded, pinned=pinned)


def _in_junction(segment: Segment, moves: Floats, vessels: VesselMap) -> Mask:
    """The points at an end that stays in place, and where its vessel goes on. Their pixels hold the tree together."""
    shape = segment.shape
    found = np.zeros(len(shape.widths), bool)
    for end in (0, -1):
        tip = shape.centerline[[end]]
        near = segments_near(vessels.segments.values(), tip, shape.width)
        kin = (each.shape for each in near if each.label is segment.label and each is not segment)
        if np.hypot(*moves[end]) <= _UNCHANGED_PX and any(
            gap(each.centerline, tip) <= each.width + shape.width for each in kin
        ):
            found |= np.hypot(*(shape.centerline - tip).T) <= shape.width
    return found


def _influence(shape: Shape, handles: Sequence[int], handle: int) -> Floats:
    """For each point: 1 at the handle, and falling smoothly to 0 at the next ones."""
    nearness = np.interp(np.arange(len(shape.widths)), handles, np.equal(handles, handle))
    return nearness**2 * (3 - 2 * nearness)
