"""Leave a stretch of a measured vessel out of its width."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter
from scipy.spatial import KDTree

from avviewer.gui.tools.tool import Gesture, Tool, draw_path
from avviewer.gui.widgets.marks import draw_sections
from avviewer.vessels.edits import Exclude


class ExcludeTool(Tool):
    hint = "Drag along a measured vessel to leave that stretch out · Shift takes it back in"

    def edit(self, gesture: Gesture) -> Exclude | None:
        path = gesture.path
        between = np.linspace(path, np.vstack([path[1:], path[-1:]]), 20).reshape(-1, 2)
        stroke, points = KDTree(between), {}
        for vessel in gesture.calibers.vessels:
            for key, sections in vessel.sections.items():
                shape = gesture.vessels.segments[key].shape
                near = stroke.query(shape.centerline[sections])[0] < shape.width / 2 + gesture.tolerance_px / 2
                if near.any():
                    points[key] = frozenset(sections[near].tolist())
        return Exclude(points, not gesture.modifiers & Qt.KeyboardModifier.ShiftModifier) if points else None

    def preview(self, painter: QPainter, gesture: Gesture) -> None:
        edit = self.edit(gesture) if gesture.is_drag else None
        vessels = edit.change(gesture.vessels).applied_to(gesture.vessels) if edit else gesture.vessels
        for vessel in gesture.calibers.vessels:
            draw_sections(painter, gesture.viewport, vessels, vessel)
        draw_path(painter, gesture, gesture.path)
