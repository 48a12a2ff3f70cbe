"""Measure a distance on the photo. Nothing is changed or stored."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QLineF
from PySide6.QtGui import QColor, QPainter, QPen

from avviewer.gui.tools.tool import Gesture, Tool
from avviewer.gui.widgets.painting.marks import draw_caption
from avviewer.measure.scale import Scale
from avviewer.vessels.arrays import Floats

_TICK = 5  # screen units to each side of an end


class RulerTool(Tool):
    hint = "Drag from one point to another, or click both, to see their distance"
    needs_only_the_photo = repeats = True
    edits = False  # so it serves on a finished photo too

    def __init__(self, scale: Callable[[], Scale]) -> None:
        self._scale = scale
        self.reset()

    def reset(self) -> None:
        self._ends: list[Floats] = []

    @property
    def unfinished(self) -> bool:
        return len(self._ends) == 1

    def take_back(self) -> None:
        self.reset()

    def edit(self, gesture: Gesture) -> None:
        return None

    def release(self, gesture: Gesture) -> None:
        self._ends = self._shown(gesture) if gesture.is_drag or self.unfinished else [gesture.path[0]]

    def preview(self, painter: QPainter, gesture: Gesture) -> None:
        if not (ends := self._shown(gesture)):
            return
        start, end = gesture.viewport.to_screen(np.array(ends))
        across = (end - start)[::-1] * (-_TICK, _TICK) / max(np.hypot(*(end - start)), 1)
        lines = [QLineF(*start, *end), *(QLineF(*(each - across), *(each + across)) for each in (start, end))]
        for color, width in (("black", 3.5), ("white", 1.5)):
            painter.setPen(QPen(QColor(color), width))
            painter.drawLines(lines)
        draw_caption(painter, gesture.viewport, ends[1], self.reading(gesture))

    def reading(self, gesture: Gesture) -> str:
        start, end = self._shown(gesture)
        length_px, disc = float(np.hypot(*(end - start))), gesture.vessels.disc
        in_discs = f" · {length_px / disc.diameter:.2f} disc diameters" if disc else ""
        return self._scale().describe(length_px, disc) + in_discs

    def _shown(self, gesture: Gesture) -> list[Floats]:
        if gesture.is_drag:
            return [gesture.path[0], gesture.path[-1]]
        return [*self._ends, gesture.path[-1]] if self.unfinished else self._ends
