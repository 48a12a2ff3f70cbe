"""One tool for what a proposal gets wrong in its shape: broken vessels, faint ones, and fused pairs."""

from functools import lru_cache

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPen

from avviewer.editing.candidates import open_suggestions
from avviewer.editing.mending import Mend, mend_at
from avviewer.editing.separating import Separate, separate_along
from avviewer.editing.snapping import Measured
from avviewer.gui.tools.draw import Pen
from avviewer.gui.tools.tool import Gesture, Tool, draw_path
from avviewer.gui.widgets.keys import SHIFT
from avviewer.gui.widgets.painting.marks import draw_caption, draw_outlines, draw_suggestions, polygon
from avviewer.vessels.arrays import Floats
from avviewer.vessels.edits import Edit
from avviewer.vessels.segment import Label
from avviewer.vessels.vessel_map import VesselMap

_SUGGESTIONS_WITHIN = 110  # screen units from the pointer
_THINNEST = 2.5  # screen units; a preview has to be seen at any zoom


class MendTool(Tool):
    hint = "Click a gap, a crossing or a dotted vessel to mend it · drag along a fused pair to separate it · Q: ink"
    draws = searches = True

    def __init__(self, pen: Pen) -> None:
        self._pen = pen

    def edit(self, gesture: Gesture) -> Edit | None:
        if gesture.is_drag:
            return _separation(gesture)
        mend = self._mend(gesture)
        return Measured(mend, gesture.rgb) if mend and gesture.rgb is not None else None

    def preview(self, painter: QPainter, gesture: Gesture) -> None:
        if gesture.is_drag:
            _draw_separation(painter, gesture)
            return
        near = open_suggestions(gesture.vessels, gesture.path[:1], _SUGGESTIONS_WITHIN / gesture.viewport.zoom)
        mend = self._mend(gesture)
        draw_suggestions(painter, gesture.viewport, (each for each in near if not (mend and each in mend.added)))
        if mend:
            _draw_mend(painter, gesture, mend)

    def _mend(self, gesture: Gesture) -> Mend | None:
        if gesture.rgb is None:
            return None
        return _mend_at(gesture.vessels, tuple(gesture.path[0]), gesture.tolerance_px, self._pen.ink)


@lru_cache(maxsize=1)
def _mend_at(vessels: VesselMap, point: tuple[float, ...], tolerance_px: float, ink: Label | None) -> Mend | None:
    """The press and the release ask what the last hovering has asked."""
    return mend_at(vessels, np.array(point), tolerance_px, ink)


def _separation(gesture: Gesture) -> Separate | None:
    if gesture.rgb is None:
        return None
    swapped = bool(gesture.modifiers & Qt.KeyboardModifier.ShiftModifier)
    return separate_along(gesture.vessels, gesture.path, gesture.tolerance_px, gesture.rgb, swapped)


def _draw_separation(painter: QPainter, gesture: Gesture) -> None:
    if separate := _separation(gesture):
        strokes = [*separate.strokes.items(), *separate.onward(gesture.vessels)]
        lines = [(each.path, 2 * float(each.radii.mean()), label) for label, each in strokes]
        _draw_vessels(painter, gesture, lines)
        text = f"Separate · hold {SHIFT} to swap the sides"
    else:
        draw_path(painter, gesture, gesture.path)
        text = "Drag along the fused vessels"
    draw_caption(painter, gesture.viewport, gesture.path[-1], text)


def _draw_mend(painter: QPainter, gesture: Gesture, mend: Mend) -> None:
    vessels = gesture.vessels
    shapes = [each.shape for each in (*mend.added, *(vessels.segments[key] for key in mend.relabeled))]
    lines = [(each.centerline, each.width, mend.label) for each in shapes]
    _draw_vessels(painter, gesture, lines + [(each.line, each.width_px, mend.label) for each in mend.bridges])
    draw_outlines(painter, gesture.viewport, mend.gains(vessels), vessels.size[1], QPen(QColor("white"), 1.6))
    draw_caption(painter, gesture.viewport, gesture.path[0], _in_words(mend))


def _in_words(mend: Mend) -> str:
    name = mend.label if mend.label.decided else "vessel"
    if mend.reshaped:
        return "Make this a crossing"
    if mend.added:
        return f"Add this faint {name}"
    return f"Carry the {name} through, and relabel the rest" if mend.relabeled else f"Carry the {name} through"


def _draw_vessels(painter: QPainter, gesture: Gesture, lines: list[tuple[Floats, float, Label]]) -> None:
    """In their labels' colors, with a white rim that sets them off from the map."""
    viewport = gesture.viewport
    drawn = [
        (polygon(viewport.to_screen(line)), max(width_px * viewport.zoom, _THINNEST), label)
        for line, width_px, label in lines
    ]
    for rim in (2, 0):
        for points, width, label in drawn:
            color = QColor("white") if rim else QColor(*gesture.look.color(label))
            painter.setPen(QPen(color, width + rim, Qt.PenStyle.SolidLine, Qt.PenCapStyle.FlatCap))
            painter.drawPolyline(points)
