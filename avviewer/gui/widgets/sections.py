"""The cross-sections at which vessels are measured, each a line from wall to wall."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QLineF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from avviewer.drawing.viewport import Viewport
from avviewer.graph.courses import Course
from avviewer.gui.widgets.painting.shadow import draw_shadowed
from avviewer.measure.calibers.zone_vessels import ZoneVessel
from avviewer.vessels.arrays import Floats, Ints
from avviewer.vessels.segment import Shape

MEASURED, PICKED, PINNED, EXCLUDED = "#ffffff", "#00ffd0", "#ffe600", "#101010"
_SPACING = 6  # screen units; closer lines would hide the walls that they are to be held against

Stretch = tuple[Shape, Ints]


def draw_measured(painter: QPainter, viewport: Viewport, vessels: Iterable[ZoneVessel], color: str = MEASURED) -> None:
    lines: dict[str, list[QLineF]] = {color: [], PINNED: [], EXCLUDED: []}
    for vessel in vessels:
        kept, excluded = _course_lines(vessel.course, vessel.used.tobytes(), viewport)
        lines[PINNED if vessel.course.pinned.any() else color] += kept
        lines[EXCLUDED] += excluded
    for shade, own in lines.items():
        _draw_lines(painter, own, shade)


def draw_sections(painter: QPainter, viewport: Viewport, stretches: Iterable[Stretch], color: str) -> None:
    _draw_lines(painter, _lines(viewport, stretches), color)


def _draw_lines(painter: QPainter, lines: list[QLineF], color: str) -> None:
    if lines:
        # Flat caps, so that a line ends on the wall and not beyond it.
        draw_shadowed(painter, QPen(QColor(color), 1.2, c=Qt.PenCapStyle.FlatCap), lambda: painter.drawLines(lines))


@lru_cache(maxsize=64)
def _course_lines(course: Course, used: bytes, viewport: Viewport) -> list[list[QLineF]]:
    """Those that are kept, and those that are excluded. Most edits leave most courses as they are."""
    shapes, mask = {each.id: each.shape for each in course.segments}, np.frombuffer(used, bool)
    return [
        _lines(viewport, [(shapes[key], at) for key, at in course.by_segment(chosen).items()]) if chosen.any() else []
        for chosen in (mask & ~course.excluded, mask & course.excluded)
    ]


def _lines(viewport: Viewport, stretches: Iterable[Stretch]) -> list[QLineF]:
    if not (ends := [_ends(shape, at, viewport.zoom) for shape, at in stretches]):
        return []
    return [QLineF(*each) for each in viewport.to_screen(np.concatenate(ends)).reshape(-1, 4).tolist()]


def _ends(shape: Shape, at: Ints, zoom: float) -> Floats:
    """(sections, 2, 2). A stretch without any walls has those of its outline, as it has in the AVR."""
    if (walled := ~np.isnan(shape.walls[at, 0])).any():
        at = at[walled]
    at = at[:: int(np.ceil(_SPACING / max(zoom * shape.length / len(shape.widths), 0.1)))]
    walls = shape.walls[at] if walled.any() else shape.widths[at, None] * (-0.5, 0.5)
    return shape.centerline[at, None] + walls[..., None] * shape.normals[at, None]
