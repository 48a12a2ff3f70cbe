"""Mark nicking at a crossing, or focal narrowing on a vessel."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtGui import QColor, QPainter

from avviewer.editing.marking import ToggleMark
from avviewer.gui.tools.tool import Gesture, Tool
from avviewer.gui.widgets.painting.sketch import MARK_RADIUS, draw_ring
from avviewer.measure.more.junctions import crossings
from avviewer.vessels.signs import Mark, Sign


@dataclass
class SignTool(Tool):
    sign: Sign
    needs_only_the_photo = True

    def __post_init__(self) -> None:
        where = "a crossing" if self.sign is Sign.NICKING else "a vessel"
        self.hint = f"Click {where} to mark {self.sign} · click a mark to remove it"

    def edit(self, gesture: Gesture) -> ToggleMark | None:
        if gesture.is_drag:
            return None
        pointer, reach = complex(*gesture.path[0]), MARK_RADIUS / gesture.viewport.zoom
        places = [mark.place for mark in gesture.vessels.signs.of(self.sign) if abs(mark.place - pointer) <= reach]
        if not places and self.sign is Sign.NICKING:
            places = [place for place in crossings(gesture.vessels) if abs(place - pointer) <= reach]
        # A grader may see a crossing that the map lacks, so nicking too can go on any vessel.
        if not places and (key := gesture.segment_at(0)) is not None:
            places = list(gesture.vessels.segments[key].shape.centerline @ np.array([1, 1j]))
        if not places:
            return None
        place = complex(min(places, key=lambda each: abs(each - pointer)))
        return ToggleMark(Mark(self.sign, place.real, place.imag))

    def preview(self, painter: QPainter, gesture: Gesture) -> None:
        if edit := self.edit(gesture):
            draw_ring(painter, gesture.viewport, edit.mark.place, MARK_RADIUS, QColor("white"))
