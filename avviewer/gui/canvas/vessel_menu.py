"""The menu that a right click on a vessel opens."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMenu

from avviewer.editing.crossings import Crossed
from avviewer.editing.reshaping import Split
from avviewer.editing.shaping import Shorten
from avviewer.editing.zone.steering import ExcludeVessel
from avviewer.graph.ties import Cut
from avviewer.graph.trees import trees_of
from avviewer.gui.canvas.canvas import Canvas
from avviewer.gui.state.attention import Attention
from avviewer.gui.tools.label import LabelTool
from avviewer.gui.tools.tool import Gesture
from avviewer.gui.widgets.actions import Actions
from avviewer.measure.calibers.zone_vessels import Omission
from avviewer.vessels.edits import Edit
from avviewer.vessels.segment import Label, SegmentId


class VesselMenu(QMenu):
    def __init__(self, canvas: Canvas, attention: Attention, actions: Actions) -> None:
        super().__init__(canvas)
        self._canvas, self._attention, self._actions = canvas, attention, actions
        canvas.menu_wanted.connect(self._open)
        # Its edits are made for the map as it was.
        for signal in (canvas.session.photo_changed, canvas.session.edited):
            signal.connect(self.close)
        self.aboutToHide.connect(lambda: canvas.outline(None))

    def _open(self, gesture: Gesture, key: SegmentId, at: QPoint) -> None:
        self.clear()
        if self._canvas.session.editable:
            self._add_labels(gesture, key)
            self.addSeparator()
            self._add_shapes(gesture, key)
            self.addSeparator()
        self._add_measures(gesture, key)
        if not self.isEmpty():
            self._canvas.outline(key)
            self.popup(at)

    def _add_labels(self, gesture: Gesture, key: SegmentId) -> None:
        for label in Label:
            self._add_edit(label.capitalize(), LabelTool(label).edit_at(gesture.vessels, key))
        for text, scope in (
            ("Swap it with its branches", Qt.KeyboardModifier.ShiftModifier),
            ("Swap its whole tree", Qt.KeyboardModifier.ControlModifier),
        ):
            self._add_edit(text, LabelTool(None, scope).edit_at(gesture.vessels, key))

    def _add_shapes(self, gesture: Gesture, key: SegmentId) -> None:
        self._add("Change its course or width", partial(self._click_with, "shape", gesture))
        self._add("Draw on from here", partial(self._click_with, "pen", gesture))
        self._add_edit("Split it here", Split(key, gesture.path[0]))
        if trees_of(gesture.vessels).parents[key] is not None:
            self._add_edit("Cut it from its trunk", Cut(key))
        last = len(gesture.vessels.segments[key].shape.widths) - 1
        self._add_edit("Erase this segment", Crossed(Shorten(key, 0, last)))

    def _add_measures(self, gesture: Gesture, key: SegmentId) -> None:
        if (vessel := gesture.zone_vessel) is None or self._attention.whole_map:
            return
        self._add(f"Show how {vessel.name} is measured", partial(self._attention.pick, vessel, zoom=False))
        if self._canvas.session.editable:
            left_out = vessel.omission is Omission.EXCLUDED
            text = f"Take {vessel.name} back into the AVR" if left_out else f"Leave {vessel.name} out of the AVR"
            self._add_edit(text, ExcludeVessel(vessel, not left_out))

    def _click_with(self, tool: str, gesture: Gesture) -> None:
        self._actions[tool].trigger()
        self._canvas.begin_at(gesture.path[0])

    def _add_edit(self, text: str, edit: Edit) -> None:
        self._add(text, partial(self._canvas.session.apply, edit))

    def _add(self, text: str, run: Callable[[], None]) -> None:
        self.addAction(text).triggered.connect(lambda: self._actions.guarded(run))
