"""Cut pictures into the strips and lessons that the wall finder is trained on. This needs the extra `train`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from avviewer.measure.widths.half_depth import photo_blur
from avviewer.measure.widths.sections import Sections
from avviewer.measure.widths.wall_finder import WallFinder, spans
from avviewer.measure.widths.walls import GUIDE_SIGMA, USUAL_BLUR_PX
from avviewer.vessels.arrays import Bytes, Floats, Ints, Mask
from avviewer.vessels.segment import Shape
from training.walls.train import STRETCH, STRIP_OFFSETS, Lesson, Strips

_STRIDE = 4  # sections from one stretch's start to the next one's
_LEAST_SECTIONS = 6  # that count, in a stretch
_LEAST_STRETCHES = 6  # in a lesson


class StoredStrips(NamedTuple):
    """One picture's sections, which start at the row `first` of the strips."""

    first: int
    sections: Sections
    usable: Mask  # away from junctions
    known: Mask  # with walls to learn from
    crowded: Mask  # beside another vessel
    blur_px: float


@dataclass
class StripStore:
    _parts: list[Strips] = field(default_factory=list)

    def add(self, rgb: Bytes, shapes: Sequence[Shape], blur_px: float = 0.0) -> StoredStrips:
        """The shapes bring the walls to learn from, if any. Without `blur_px`, the picture's own is taken."""
        sections = Sections.of(shapes)
        crowded, at_junction = sections.surroundings(shapes, rgb.shape)
        blur = blur_px or photo_blur(rgb, sections[~crowded.any(0) & ~at_junction]) or USUAL_BLUR_PX
        walls = np.concatenate([shape.walls for shape in shapes]).astype(np.float32)
        sections = replace(sections, widths=sections.averaging(GUIDE_SIGMA) @ sections.widths)
        span = spans(sections.widths, blur)
        profiles = WallFinder(rgb, sections, blur).profiles(STRIP_OFFSETS * span[:, None])
        first = sum(len(part.span) for part in self._parts)
        centered = (profiles - profiles.mean(2, keepdims=True)).astype(np.float16)
        self._parts.append(Strips(centered, span, np.full_like(span, blur), walls))
        return StoredStrips(first, sections, ~at_junction, ~np.isnan(walls[:, 0]), crowded[0] | crowded[1], blur)

    def strips(self) -> Strips:
        return Strips(*(np.concatenate(column) for column in zip(*self._parts, strict=True)))


def known_lessons(view: StoredStrips, weights: Floats) -> list[Lesson]:
    """One lesson on the view's own walls, or none if too little counts."""
    return _lessons([view], weights * view.known)


def copy_lessons(view: StoredStrips, copy: StoredStrips, weights: Floats) -> list[Lesson]:
    """The same for two views of the same shapes."""
    return _lessons([view, copy], weights * view.usable)


def _lessons(views: Sequence[StoredStrips], weights: Floats) -> list[Lesson]:
    rows = _stretches(views[0].sections, weights)
    if len(rows) < _LEAST_STRETCHES:
        return []
    return [Lesson(np.stack([view.first + rows for view in views], 1), weights[rows].astype(np.float32))]


def _stretches(sections: Sections, weights: Floats) -> Ints:
    """Rows of sections in a row. Where a segment ends first, its rows turn back."""
    starts = np.arange(0, len(weights), _STRIDE)
    low, high = (np.searchsorted(sections.owners, sections.owners[starts], side)[:, None] for side in ("left", "right"))
    phase = (starts[:, None] - low + np.arange(STRETCH) - STRETCH // 2) % (2 * (high - low))
    rows = low + np.minimum(phase, 2 * (high - low) - 1 - phase)
    return rows[(weights[rows] > 0).sum(1) >= _LEAST_SECTIONS]
