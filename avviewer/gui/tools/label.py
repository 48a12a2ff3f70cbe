"""Label segments by click, stroke or lasso."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter
from skimage.measure import points_in_poly

from avviewer.editing.crossings import Crossed
from avviewer.graph.trees import trees_for_relabeling
from avviewer.gui.tools.tool import Gesture, Tool, draw_path
from avviewer.gui.widgets.keys import CTRL, SHIFT
from avviewer.gui.widgets.painting.marks import draw_highlight
from avviewer.vessels.edits import Relabel
from avviewer.vessels.segment import Label, SegmentId
from avviewer.vessels.vessel_map import VesselMap


class LabelTool(Tool):
    """Without a label, it swaps artery and vein."""

    def __init__(self, label: Label | None, scope: Qt.KeyboardModifier = Qt.KeyboardModifier.NoModifier) -> None:
        self._label = label
        self._scope = scope
        action = f"marks it {label}" if label else "swaps artery and vein"
        self.hint = f"Click {action} · {SHIFT}: with its branches · {CTRL}: whole tree · drag: many"

    def edit(self, gesture: Gesture) -> Crossed | None:
        relabel = self._relabel(gesture)
        return Crossed(relabel) if relabel else None

    def edit_at(self, vessels: VesselMap, key: SegmentId) -> Crossed:
        """What a plain click on that segment would do."""
        return Crossed(self._relabel_from(vessels, key, self._scope))

    def _relabel(self, gesture: Gesture) -> Relabel | None:
        segments = gesture.vessels.segments
        if gesture.is_drag:
            # A swap would otherwise turn every rejected speck in the lasso into an artery.
            keys = [key for key in _swept(gesture) if self._label or segments[key].label.decided]
            labels = {key: self._label or segments[key].label.opposite for key in keys}
            return Relabel(labels) if labels else None
        key = gesture.segment_at(0)
        return None if key is None else self._relabel_from(gesture.vessels, key, gesture.modifiers | self._scope)

    def _relabel_from(self, vessels: VesselMap, key: SegmentId, modifiers: Qt.KeyboardModifier) -> Relabel:
        segments, keys = vessels.segments, [key]
        if modifiers & Qt.KeyboardModifier.ControlModifier:
            keys = trees_for_relabeling(vessels, key).tree(key)
        elif modifiers & Qt.KeyboardModifier.ShiftModifier:
            keys = trees_for_relabeling(vessels, key).downstream(key)
        keys = [each for each in keys if each == key or segments[each].label is not Label.NOT_VESSEL]
        return Relabel(dict.fromkeys(keys, self._label or segments[key].label.opposite))

    def preview(self, painter: QPainter, gesture: Gesture) -> None:
        if edit := self._relabel(gesture):
            draw_highlight(painter, gesture.viewport, gesture.vessels, edit.labels, QColor("white"))
        if gesture.is_drag:
            draw_path(painter, gesture, gesture.path)


def _swept(gesture: Gesture) -> set[SegmentId]:
    """A stroke takes what it crosses. One that comes back near its start takes what lies mostly inside."""
    path = gesture.path
    extent = np.ptp(path, axis=0)
    if np.hypot(*(path[-1] - path[0])) > 0.5 * extent.max() or extent.min() < gesture.tolerance_px:
        return gesture.overlay.segments_along(path)
    segments = gesture.vessels.segments
    lines = [segment.shape.centerline for segment in segments.values()]
    marks = np.array([line[[len(line) // 4, len(line) // 2, 3 * len(line) // 4]] for line in lines]).reshape(-1, 2)
    inside = points_in_poly(marks, path).reshape(-1, 3).sum(1) >= 2
    return {key for key, within in zip(segments, inside, strict=True) if within}
