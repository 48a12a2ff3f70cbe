"""The Pen: it follows a vessel from click to click, and with one click adds a faint vessel or closes a gap."""

from functools import lru_cache

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter

from avviewer.editing.candidates import open_suggestions
from avviewer.editing.mending import Mend, mend_at
from avviewer.editing.painting import Unjudged
from avviewer.editing.pen import Click, pen_label, pen_stroke, penned
from avviewer.editing.side_by_side import runs_beside
from avviewer.editing.snapping import Measured
from avviewer.gui.tools.draw import StrokeSettings
from avviewer.gui.tools.tool import Gesture, Tool
from avviewer.gui.widgets.keys import SHIFT, key_name
from avviewer.gui.widgets.painting.marks import draw_caption, draw_suggestions
from avviewer.gui.widgets.painting.strokes import draw_handles, draw_walls
from avviewer.vessels.edits import Edit
from avviewer.vessels.segment import Label
from avviewer.vessels.strokes import Stroke, gap
from avviewer.vessels.vessel_map import VesselMap

_SUGGESTIONS_WITHIN = 110  # screen units from the pointer
_WIDTH_STEP, _MOST_WIDTH_STEPS = 1.1, 15
_TO_BEGIN = (
    "Click where a vessel begins, and then along it · one click closes a gap or adds a dotted vessel · A, V: label"
)
_TO_GO_ON = (
    f"{key_name('Return')} or double click: finish · {SHIFT}: plain curve · wheel: width · A, V: label"
    f" · {key_name('Backspace')}: take back a point"
)


class PenTool(Tool):
    draws = guided = needs_only_the_photo = searches = True

    def __init__(self, settings: StrokeSettings) -> None:
        self._settings = settings
        self.reset()

    def reset(self) -> None:
        self._clicks: list[Click] = []
        self._label: Label | None = None
        self._width_steps = 0.0
        self._ended_by_click = False

    @property
    def hint(self) -> str:  # type: ignore[override]
        return _TO_GO_ON if self._clicks else _TO_BEGIN

    @property
    def unfinished(self) -> bool:
        return bool(self._clicks)

    @property
    def takes_enter(self) -> bool:
        """Also once after a stroke has ended by itself, which the grader may not have noticed."""
        return self.unfinished or self._ended_by_click

    def take_back(self) -> None:
        self._clicks.pop()
        if not self._clicks:
            self.reset()

    def take_label(self, label: Label) -> None:
        self._label = self._label if label is Label.NOT_VESSEL else label

    def widen(self, steps: float) -> None:
        self._width_steps = float(np.clip(self._width_steps + steps, -_MOST_WIDTH_STEPS, _MOST_WIDTH_STEPS))

    def release(self, gesture: Gesture) -> Edit | None:
        if gesture.rgb is None:
            return None
        if mend := self._mend(gesture):
            self.reset()
            return Measured(mend, gesture.rgb)
        clicks = self._with_pointer(gesture)
        at_last_click, dragged = len(clicks) == len(self._clicks), not self._clicks
        self._clicks = clicks
        if len(clicks) > 1 and (at_last_click or dragged or _joins(clicks, self._label_of(gesture, clicks))):
            edit, self._ended_by_click = self.finish(gesture), True
            return edit
        return None

    def finish(self, gesture: Gesture) -> Edit | None:
        edit, clicks = None, self._clicks
        if len(clicks) > 1 and gesture.rgb is not None:
            label = self._label_of(gesture, clicks)
            edit = penned(self._stroke(gesture, clicks, label), label, gesture.rgb, self._settings.over)
            if not (label.decided or self._label or self._settings.ink):
                edit = Unjudged(edit)
        self.reset()
        return edit

    def preview(self, painter: QPainter, gesture: Gesture) -> None:
        viewport, clicks, words = gesture.viewport, self._with_pointer(gesture), ""
        if len(clicks) > 1:
            label = self._label_of(gesture, clicks)
            stroke = self._stroke(gesture, clicks, label)
            draw_walls(painter, viewport, stroke, QColor(*gesture.look.color(label)))
            words = self._about_stroke(gesture, clicks, stroke, label)
        elif not self._clicks:
            near = open_suggestions(gesture.vessels, gesture.path[:1], _SUGGESTIONS_WITHIN / viewport.zoom)
            mend = self._mend(gesture)
            draw_suggestions(painter, viewport, (each for each in near if not (mend and each in mend.added)))
            words = f"Next stroke: {self._label}" if self._label else ""
            if mend:
                words = _about_mend(mend)
                for stroke in mend.strokes(gesture.vessels):
                    draw_walls(painter, viewport, stroke, QColor(*gesture.look.color(mend.label)))
        draw_handles(painter, viewport, np.array([each.point for each in self._clicks]).reshape(-1, 2))
        if words:
            draw_caption(painter, viewport, gesture.path[-1], words)

    def _mend(self, gesture: Gesture) -> Mend | None:
        """What a first click does, unless it begins a stroke. On a vessel, it can only carry another across that."""
        if self._clicks or gesture.is_drag or _is_plain(gesture) or gesture.look.hidden:
            return None
        ink = self._label or self._settings.ink
        mend = _mend_at(gesture.vessels, tuple(gesture.path[0]), gesture.tolerance_px, ink)
        under = gesture.overlay.segment_near(gesture.path[0], gesture.tolerance_px / 3)
        if mend is None or under is None:
            return mend
        crossed = gesture.vessels.segments[under]
        at_its_end = gap(crossed.shape.centerline[[0, -1]], gesture.path[:1]) <= crossed.shape.width
        return None if crossed.label is mend.label or mend.added or at_its_end else mend

    def _with_pointer(self, gesture: Gesture) -> list[Click]:
        """The clicks so far, and the pointer unless it is still on the last of them. A first drag is two clicks."""
        clicks = self._clicks or [_click(gesture, 0)]
        return [*clicks, _click(gesture, -1)] if gesture.has_left(clicks[-1].point) else clicks

    def _label_of(self, gesture: Gesture, clicks: list[Click]) -> Label:
        return self._label or self._settings.ink or pen_label(clicks, gesture.guide)

    def _stroke(self, gesture: Gesture, clicks: list[Click], label: Label) -> Stroke:
        wider = _WIDTH_STEP**self._width_steps
        return pen_stroke(gesture.vessels, gesture.guide, clicks, label, wider, self._settings.over)

    def _about_stroke(self, gesture: Gesture, clicks: list[Click], stroke: Stroke, label: Label) -> str:
        words = [f"{label.capitalize()}" if label.decided else "No label yet: press A or V"]
        if not self._settings.over and runs_beside(gesture.vessels, stroke, label):
            words[0] += f" beside this {label.opposite}"
        if self._width_steps:
            words.append(f"width {_WIDTH_STEP**self._width_steps:.0%}")
        if len(clicks) == len(self._clicks):
            words.append("click again to finish")
        elif _joins(clicks, label):
            words.append("joins here")
        return " · ".join(words)


@lru_cache(maxsize=1)
def _mend_at(vessels: VesselMap, point: tuple[float, ...], tolerance_px: float, ink: Label | None) -> Mend | None:
    """The press and the release ask what the last hovering has asked."""
    return mend_at(vessels, np.array(point), tolerance_px, ink)


def _is_plain(gesture: Gesture) -> bool:
    return bool(gesture.modifiers & Qt.KeyboardModifier.ShiftModifier)


def _click(gesture: Gesture, index: int) -> Click:
    key = gesture.segment_at(index)
    return Click(gesture.path[index], None if key is None else gesture.vessels.segments[key], _is_plain(gesture))


def _joins(clicks: list[Click], label: Label) -> bool:
    return clicks[-1].on is not None and clicks[-1].on.label is label


def _about_mend(mend: Mend) -> str:
    name = mend.label if mend.label.decided else "vessel"
    if mend.added:
        return f"Add this faint {name}"
    return f"Carry the {name} through, and relabel the rest" if mend.relabeled else f"Carry the {name} through"
