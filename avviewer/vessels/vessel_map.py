"""All that a proposal or a reading says of one photo."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from avviewer.vessels.arrays import Floats
from avviewer.vessels.disc import Disc
from avviewer.vessels.landmarks import Fovea, Landmark, Side
from avviewer.vessels.segment import Segment, SegmentId
from avviewer.vessels.signs import Signs


@dataclass(frozen=True, eq=False)
class VesselMap:
    size: tuple[int, int]  # the photo's height and width
    field_outline: Floats  # (points, 2), convex
    segments: Mapping[SegmentId, Segment]
    disc: Disc | None = None
    model: str = ""  # what proposed it; empty for an imported map
    blur_px: float = 0.0  # the photo's blur, as measured with the walls
    flaw: str = ""  # why the photo is ungradable, until a grader overrules that
    overruled: str = ""  # the flaw that a grader overruled
    fovea: Fovea | None = None
    side: Side | None = None  # as found, or as a grader corrected it
    judged: frozenset[Landmark] = frozenset()  # those that a grader has placed, corrected or removed
    quality: float | None = None  # the photo's, from 0 to 1
    # Faint candidates, and vessels that lead nowhere. They have their own ids, and are not measured or exported.
    suggestions: Mapping[SegmentId, Segment] = field(default_factory=dict)
    signs: Signs = Signs()  # noqa: RUF009 - frozen

    def with_segments(self, segments: Iterable[Segment]) -> "VesselMap":
        return replace(self, segments={segment.id: segment for segment in segments})

    def updated(self, segments: Iterable[Segment], removed: Iterable[SegmentId] = ()) -> "VesselMap":
        kept = {**self.segments, **{segment.id: segment for segment in segments}}
        for key in removed:
            del kept[key]
        return replace(self, segments=kept)

    @property
    def next_id(self) -> SegmentId:
        return max(self.segments, default=-1) + 1

    def depth(self, segment: Segment) -> tuple[int, float]:
        """How far downstream it lies: by the segments above it, and then by its distance from the disc."""
        offsets = segment.shape.centerline - ((self.disc.x, self.disc.y) if self.disc else np.nan)
        return len(self.upstream(segment.id)), float(np.nan_to_num(np.hypot(*offsets.T).min()))

    def runs_outward(self, segment: Segment) -> bool:
        """Whether its centerline starts at the end toward its parent, or else toward the disc."""
        if segment.parent is not None:
            source = self.segments[segment.parent].shape.centerline
        elif self.disc is not None:
            source = np.array([[self.disc.x, self.disc.y]])
        else:
            return True
        first, last = np.linalg.norm(segment.shape.centerline[[0, -1], None] - source, axis=2).min(1)
        return bool(first <= last)

    @cached_property
    def children(self) -> Mapping[SegmentId | None, list[SegmentId]]:
        """Each segment's children. The roots are listed under None."""
        children: dict[SegmentId | None, list[SegmentId]] = {key: [] for key in (None, *self.segments)}
        for segment in self.segments.values():
            children[segment.parent].append(segment.id)
        return children

    def upstream(self, segment: SegmentId) -> list[SegmentId]:
        """The way from a segment to its root, both included."""
        way = [segment]
        while (parent := self.segments[way[-1]].parent) is not None:
            way.append(parent)
        return way

    def downstream(self, segment: SegmentId) -> list[SegmentId]:
        """A segment and all that hangs on it, parents before children."""
        found = [segment]
        for member in found:
            found.extend(self.children[member])
        return found

    def tree(self, segment: SegmentId) -> list[SegmentId]:
        return self.downstream(self.upstream(segment)[-1])
