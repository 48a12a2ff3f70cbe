"""Say where a vessel is measured: at one spot, along one stretch, or everywhere but a stretch."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter
from scipy.spatial import KDTree

from avviewer.editing.zone.steering import MeasureAt, Points, points_of
from avviewer.gui.tools.tool import Gesture, Tool, draw_path
from avviewer.gui.widgets.keys import SHIFT
from avviewer.gui.widgets.sections import EXCLUDED, MEASURED, PINNED, draw_sections
from avviewer.measure.calibers.zone_vessels import ZoneVessel
from avviewer.vessels.edits import Exclude
from avviewer.vessels.segment import SegmentId


class _SteeringTool(Tool):
    def edit(self, gesture: Gesture) -> MeasureAt | Exclude | None:
        raise NotImplementedError

    def preview(self, painter: QPainter, gesture: Gesture) -> None:
        if edit := self.edit(gesture):
            color = PINNED if isinstance(edit, MeasureAt) else EXCLUDED if edit.excluded else MEASURED
            stretches = [(gesture.vessels.segments[key].shape, np.array(sorted(at))) for key, at in edit.points.items()]
            draw_sections(painter, gesture.viewport, stretches, color)
        if gesture.is_drag:
            draw_path(painter, gesture, gesture.path)


class WidthTool(_SteeringTool):
    hint = f"Click a vessel, or drag along it: its width is taken there alone · {SHIFT}-click: all along again"

    def edit(self, gesture: Gesture) -> MeasureAt | None:
        if gesture.is_drag:
            swept = {} if _takes_back(gesture) else _swept(gesture)
            longest = max(swept, key=lambda each: sum(map(len, swept[each].values())), default=None)
            return MeasureAt(longest, swept[longest]) if longest else None
        if (vessel := gesture.zone_vessel) is None:
            return None
        return (
            MeasureAt(vessel, {}) if _takes_back(gesture) else MeasureAt.spot(vessel, gesture.vessels, gesture.path[0])
        )


class LeaveOutTool(_SteeringTool):
    hint = f"Drag along a stretch to leave it out of the AVR · {SHIFT}: take it back in"

    def edit(self, gesture: Gesture) -> Exclude | None:
        together: dict[SegmentId, frozenset[int]] = {}
        for points in _swept(gesture).values() if gesture.is_drag else ():
            together |= {key: at | together.get(key, frozenset()) for key, at in points.items()}
        return Exclude(together, not _takes_back(gesture)) if together else None


def _takes_back(gesture: Gesture) -> bool:
    return bool(gesture.modifiers & Qt.KeyboardModifier.ShiftModifier)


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
