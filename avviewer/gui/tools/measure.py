"""Say where a vessel is measured: at one spot, along one stretch, or everywhere but a stretch."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter
from scipy.spatial import KDTree

from avviewer.editing.steering import MeasureAt, Points, distances_from, points_of
from avviewer.gui.tools.tool import Gesture, Tool, draw_path
from avviewer.gui.widgets.keys import CTRL, SHIFT
from avviewer.gui.widgets.sections import EXCLUDED, MEASURED, PINNED, draw_sections
from avviewer.measure.zone_vessels import ZoneVessel
from avviewer.vessels.edits import Exclude
from avviewer.vessels.segment import SegmentId


class MeasureTool(Tool):
    hint = f"Click: measure the vessel here · {CTRL}-drag: along here · drag: leave a stretch out · {SHIFT}: take back"

    def edit(self, gesture: Gesture) -> MeasureAt | Exclude | None:
        back = bool(gesture.modifiers & Qt.KeyboardModifier.ShiftModifier)
        if not gesture.is_drag:
            if (vessel := _clicked(gesture)) is None:
                return None
            return MeasureAt(vessel, {}) if back else MeasureAt.spot(vessel, gesture.vessels, gesture.path[0])
        if not (swept := _swept(gesture)):
            return None
        if gesture.modifiers & Qt.KeyboardModifier.ControlModifier:
            vessel = max(swept, key=lambda each: sum(map(len, swept[each].values())))
            return MeasureAt(vessel, swept[vessel])
        together: dict[SegmentId, frozenset[int]] = {}
        for points in swept.values():
            together |= {key: at | together.get(key, frozenset()) for key, at in points.items()}
        return Exclude(together, not back)

    def preview(self, painter: QPainter, gesture: Gesture) -> None:
        if edit := self.edit(gesture):
            color = PINNED if isinstance(edit, MeasureAt) else EXCLUDED if edit.excluded else MEASURED
            stretches = [(gesture.vessels.segments[key].shape, np.array(sorted(at))) for key, at in edit.points.items()]
            draw_sections(painter, gesture.viewport, stretches, color)
        if gesture.is_drag:
            draw_path(painter, gesture, gesture.path)


def _clicked(gesture: Gesture) -> ZoneVessel | None:
    key = gesture.segment_at(0)
    holding = (each for each in gesture.calibers.vessels if any(part.id == key for part in each.course.segments))
    return min(holding, key=lambda each: distances_from(each, gesture.vessels, gesture.path[0]).min(), default=None)


def _swept(gesture: Gesture) -> dict[ZoneVessel, Points]:
    if (disc := gesture.vessels.disc) is None:
        return {}
    path, swept = gesture.path, {}
    stroke = KDTree(np.linspace(path, np.vstack([path[1:], path[-1:]]), 20).reshape(-1, 2))
    for vessel in gesture.calibers.vessels:
        reach = (vessel.width + gesture.tolerance_px) / 2
        line = vessel.course.points * disc.diameter + (disc.x, disc.y)
        if (near := stroke.query(line, distance_upper_bound=reach)[0] < reach).any():
            swept[vessel] = points_of(vessel.course, near)
    return swept
