"""All that a proposal or a reading says of one photo."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from avviewer.vessels.arrays import Floats
from avviewer.vessels.disc import Disc
from avviewer.vessels.landmarks import Fovea, Landmark, Side
from avviewer.vessels.modality import Modality
from avviewer.vessels.segment import Segment, SegmentId
from avviewer.vessels.signs import Signs

GRID_PX = 1024  # the field's diameter on the grid on which vessels are traced
SPACING_PX = 3  # of that grid, between the points of a centerline


class Tie(NamedTuple):
    """A grader's join or cut, by places on centerlines as x + iy. So it outlasts the splitting of a segment."""

    end: complex  # just inside a segment's end
    to: complex | None  # what that end is joined to; None if it is cut from all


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
    ties: tuple[Tie, ...] = ()
    modality: Modality | None = None  # None where it was taken for no fundus photo, and before 0.3.0
    earlier_widths: bool = False  # its walls were measured before 0.3.0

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

    @cached_property
    def unit_px(self) -> float:
        """A pixel of the tracing grid, in pixels of the photo."""
        return 2 * cv2.minEnclosingCircle(self.field_outline.astype(np.float32))[1] / GRID_PX
