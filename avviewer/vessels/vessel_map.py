"""All that a proposal or a reading says of one photo."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from avviewer.vessels.arrays import Floats
from avviewer.vessels.disc import Disc
from avviewer.vessels.segment import Segment, SegmentId


@dataclass(frozen=True, eq=False)
class VesselMap:
    size: tuple[int, int]  # the photo's height and width
    field_outline: Floats  # (points, 2), convex
    segments: Mapping[SegmentId, Segment]
    disc: Disc | None = None
    model: str = ""  # what proposed it; empty for an imported map

    def with_segments(self, segments: Iterable[Segment]) -> "VesselMap":
        return replace(self, segments={segment.id: segment for segment in segments})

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
