"""Place, move and remove the fovea."""

import math

import cv2
import numpy as np
from PySide6.QtGui import QPainter

from avviewer.gui.tools.tool import Gesture, Tool
from avviewer.gui.widgets.painting.marks import FOVEA_RADIUS, draw_fovea
from avviewer.vessels.edits import PlaceFovea
from avviewer.vessels.landmarks import Fovea


class FoveaTool(Tool):
    hint = "Click the center of the macula to put the fovea there · drag its cross off the photo to remove it"

    def edit(self, gesture: Gesture) -> PlaceFovea | None:
        x, y = gesture.path[-1].tolist()
        fovea = gesture.vessels.fovea if gesture.is_drag and holds_fovea(gesture) else None
        if fovea:  # it keeps its place under the pointer, wherever the cross was taken
            x, y = (gesture.path[-1] - gesture.path[0] + (fovea.x, fovea.y)).tolist()
        if cv2.pointPolygonTest(gesture.vessels.field_outline.astype(np.float32), (x, y), measureDist=False) >= 0:
            return PlaceFovea(Fovea(x, y, vouched=True))
        return PlaceFovea(None) if fovea else None

    def preview(self, painter: QPainter, gesture: Gesture) -> None:
        if gesture.pressed and (edit := self.edit(gesture)) and edit.fovea:
            draw_fovea(painter, gesture.viewport, edit.fovea)


def holds_fovea(gesture: Gesture) -> bool:
    """Whether the gesture began on the fovea's cross, and that was to be seen."""
    fovea = gesture.vessels.fovea
    if fovea is None or not gesture.look.measures:
        return False
    return math.dist(gesture.path[0], (fovea.x, fovea.y)) * gesture.viewport.zoom <= FOVEA_RADIUS
