"""The cross-sections at which vessels are measured, each a line from wall to wall."""

from collections.abc import Iterable

import numpy as np
from PySide6.QtCore import QLineF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from avviewer.drawing.viewport import Viewport
from avviewer.measure.zone_vessels import ZoneVessel
from avviewer.vessels.arrays import Floats, Ints
from avviewer.vessels.segment import Shape

MEASURED, PICKED, PINNED, EXCLUDED = "#ffffff", "#7dffe6", "#ffe600", "#101010"
_SPACING = 6  # screen units; closer lines would hide the walls that they are to be held against

Stretch = tuple[Shape, Ints]


def draw_measured(painter: QPainter, viewport: Viewport, vessels: Iterable[ZoneVessel], color: str = MEASURED) -> None:
    stretches: dict[str, list[Stretch]] = {color: [], PINNED: [], EXCLUDED: []}
    for vessel in vessels:
        course = vessel.course
        shapes = {each.id: each.shape for each in course.segments}
        kept = (PINNED if course.pinned.any() else color, vessel.used & ~course.excluded)
        for shade, chosen in (kept, (EXCLUDED, vessel.used & course.excluded)):
            if chosen.any():
                stretches[shade] += [(shapes[key], at) for key, at in course.by_segment(chosen).items()]
    for shade, own in stretches.items():
        draw_sections(painter, viewport, own, shade)


def draw_sections(painter: QPainter, viewport: Viewport, stretches: Iterable[Stretch], color: str) -> None:
    if not (ends := [_ends(shape, at, viewport.zoom) for shape, at in stretches]):
        return
    lines = [QLineF(*each) for each in viewport.to_screen(np.concatenate(ends)).reshape(-1, 4).tolist()]
    # Flat caps, so that a line ends on the wall and not beyond it.
    painter.setPen(QPen(QColor(color), 1.2, c=Qt.PenCapStyle.FlatCap))
    painter.drawLines(lines)


def _ends(shape: Shape, at: Ints, zoom: float) -> Floats:
    """(sections, 2, 2). A stretch without any walls has those of its outline, as it has in the AVR."""
    if (walled := ~np.isnan(shape.walls[at, 0])).any():
        at = at[walled]
    at = at[:: int(np.ceil(_SPACING / max(zoom * shape.length / len(shape.widths), 0.1)))]
    walls = shape.walls[at] if walled.any() else shape.widths[at, None] * (-0.5, 0.5)
    return shape.centerline[at, None] + walls[..., None] * shape.normals[at, None]
