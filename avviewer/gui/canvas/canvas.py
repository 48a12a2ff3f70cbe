"""The photo as a place to work: it hands the pointer's gestures to the tool in use."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QFocusEvent, QKeyEvent, QKeySequence, QMouseEvent, QPainter, QTabletEvent, QWheelEvent

from avviewer.drawing.look import Look, Style
from avviewer.editing.zone.answers import LABEL_REPLIES
from avviewer.gui.canvas.crossing_tour import CrossingTour
from avviewer.gui.canvas.flash import Flash
from avviewer.gui.canvas.segment_cursor import SegmentCursor, Step
from avviewer.gui.canvas.view import PhotoView
from avviewer.gui.canvas.zoom import as_array
from avviewer.gui.state.attention import Attention
from avviewer.gui.state.session import Session
from avviewer.gui.tools.label import LabelTool
from avviewer.gui.tools.tool import Gesture, NoTool, Tool
from avviewer.gui.widgets.keys import key_name
from avviewer.gui.widgets.painting.marks import Tag, draw_highlight, vessel_tags
from avviewer.gui.widgets.painting.spotlight import draw_spotlight
from avviewer.vessels.arrays import Floats
from avviewer.vessels.segment import Concern, Label, Segment, SegmentId
from avviewer.workflows.review.review import Review

_FRAME_MS = 16
_NUDGE = 8  # screen units; a mouse that is only bumped does not take over from the keyboard's cursor
_CURSOR_HINT = f"A, V, U, X: label it · B: swap its branches too · T: swap its tree · {key_name('Esc')}: leave"
_PAN_KEYS = {Qt.Key.Key_Left: (1, 0), Qt.Key.Key_Right: (-1, 0), Qt.Key.Key_Up: (0, 1), Qt.Key.Key_Down: (0, -1)}
_MODIFIER_KEYS = {
    Qt.Key.Key_Shift: Qt.KeyboardModifier.ShiftModifier,
    Qt.Key.Key_Control: Qt.KeyboardModifier.ControlModifier,
}


class Canvas(PhotoView):
    pointed = Signal(str)
    tool_changed = Signal(bool)  # whether it has settings
    tool_chosen = Signal(object)
    menu_wanted = Signal(object, int, QPoint)  # for the Gesture on this segment, at this place of the screen

    def __init__(self, session: Session, attention: Attention) -> None:
        super().__init__(session)
        self._attention = attention
        self.flash = Flash(self, session)
        self.tour = CrossingTour(self)
        self.keyboard = SegmentCursor(self)
        self._tool: Tool = LabelTool(None)
        self.label_keys: dict[Qt.Key, Label] = {}  # they choose a tool, unless something waits for a label
        self.may_answer: Callable[[QKeyEvent], bool] = lambda _: True
        self._pointer: Floats | None = None  # on the screen
        self._resting: Floats | None = None  # where the pointer lies while the keyboard's cursor is in use
        self._path: list[Floats] = []  # x and y in the photo, and the pressure, while the left button is down
        self._pressure = 1.0
        self._modifiers = Qt.KeyboardModifier.NoModifier
        self._showing_edit = False
        self._right_click: Floats | None = None  # where that button went down, until it pans
        self._outlined: SegmentId | None = None
        self._put_aside = Look(style=Style.OUTLINE, measures=False)  # the style and the measures of the other job
        self._on_whole_map = False
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Photo")
        self.setCursor(Qt.CursorShape.CrossCursor)
        attention.changed.connect(self._on_attention)
        attention.look_at.connect(self.look_at)
        attention.look_at.connect(self.leave_cursor)
        attention.look_at.connect(self.cancel_gesture)
        session.photo_changed.connect(self.keyboard.forget)
        session.photo_changed.connect(self.cancel_gesture)
        session.edited.connect(self._on_edited)
        session.loaded.connect(self._prepare_tool)
        session.guided.connect(self.update)
        self.moved.connect(self._on_moved)

    @property
    def has_tool(self) -> bool:
        return not isinstance(self._tool, NoTool)

    def use(self, tool: Tool) -> None:
        self._tool = tool
        if not isinstance(tool, LabelTool):
            self.keyboard.hide()
        self.tool_changed.emit(tool.draws)
        self.tool_chosen.emit(tool)
        self._prepare_tool()
        self.cancel_gesture()

    def act_at_pointer(self, tool: LabelTool) -> None:
        """Do what a click with `tool` would do where the pointer is, or the keyboard's cursor."""
        if self._path or self.bare:
            return
        if (segment := self.keyboard.segment) and (review := self.session.review):
            self.session.apply(tool.edit_at(review.vessels, segment.id))
        if (gesture := self._gesture()) is None:
            return
        if tag := self._tag_under(gesture):
            self._attention.pick(tag.vessel, zoom=False)
        elif edit := tool.edit(gesture):
            self.session.apply(edit)

    def begin_at(self, point: Floats) -> None:
        """As if it had been the first click with the tool in use. With Shift, that never closes a gap instead."""
        if gesture := self._gesture(anywhere=True):
            self._tool.release(replace(gesture, path=point[None], modifiers=Qt.KeyboardModifier.ShiftModifier))
        self._refresh()

    def draw_as(self, label: Label) -> None:
        self._tool.take_label(label)
        self._refresh()

    def widen(self, steps: float) -> bool:
        """Returns whether a vessel is being drawn."""
        if drawing := self._tool.guided and (self._tool.unfinished or bool(self._path)):
            self._tool.widen(steps)
            self._refresh()
        return drawing

    def outline(self, key: SegmentId | None) -> None:
        self._outlined = key
        self.update()

    def move_cursor(self, step: Step) -> None:
        if self._path or not self.has_tool:
            return
        self.tour.stop()
        self.keyboard.move(step, self._pointer)
        if self._pointer is not None:
            self._resting = self._pointer
        self.setFocus()
        self.forget_pointer()

    def leave_cursor(self) -> None:
        self.keyboard.hide()
        self._resting = None
        self._refresh()

    def zoom(self, factor: float, at: Floats | None = None) -> None:
        super().zoom(factor, self.keyboard.on_screen if at is None else at)

    def forget_pointer(self) -> None:
        self._pointer = None
        self._refresh()

    def cancel_gesture(self) -> None:
        self._path = []
        self._tool.reset()
        self._refresh()

    def paint_scene(self, painter: QPainter) -> None:
        self.picked, self.scrutinizing = self._attention.vessel, self._attention.scrutinizing
        self.scrutinizing &= not self._attention.whole_map  # Draw has outlines, unless the grader wants it filled
        super().paint_scene(painter)
        if (question := self._attention.question) and self.session.review and not self.look.hidden:
            draw_spotlight(painter, self.viewport, self.session.review.vessels, question)

    def paint_over(self, painter: QPainter) -> None:
        """An edit is shown first. Its outline, and a preview that has to search, follow a frame later."""
        if review := self.session.review:
            if not self.look.hidden:
                self.tour.draw(painter)
                self._paint_pointed(painter, review)
            if not self._showing_edit:
                self.flash.draw(painter, self.viewport, review.vessels)
            if not self.bare:
                self.keyboard.draw(painter)
        if self._showing_edit:
            self._showing_edit = False
            QTimer.singleShot(_FRAME_MS, self, self.update)

    def _paint_pointed(self, painter: QPainter, review: Review) -> None:
        if self._outlined is not None and self._outlined in review.vessels.segments:
            draw_highlight(painter, self.viewport, review.vessels, [self._outlined], QColor("white"))
        elif (gesture := self._gesture()) and (tag := self._tag_under(gesture)):
            draw_highlight(painter, self.viewport, review.vessels, tag.vessel.sections, QColor("white"))
        elif gesture and self._usable and not self._blind and not (self._showing_edit and self._tool.searches):
            self._tool.preview(painter, gesture)

    def event(self, event: QEvent) -> bool:
        overrides = event.type() == QEvent.Type.ShortcutOverride
        if isinstance(event, QKeyEvent) and overrides and self._use_for(event):
            event.accept()  # so the key comes here, and not to the menus
            return True
        return super().event(event)

    def tabletEvent(self, event: QTabletEvent) -> None:
        """Only the pressure is taken: Qt sends an ignored event again as the mouse's."""
        self._pressure = event.pressure() if event.buttons() else 1.0
        event.ignore()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        # Another button pans, which would turn a click into a stroke across whatever passes under it.
        alone = event.button() == Qt.MouseButton.LeftButton and not event.buttons() & ~Qt.MouseButton.LeftButton
        self._path = [self._sample(event)] if alone and self.session.review else []
        self._right_click = as_array(event.position()) if event.buttons() == Qt.MouseButton.RightButton else None
        self._track(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """The second click of a habitual double click must not swap the label back, or split a second time."""
        if self._tool.repeats or self._tool.unfinished:
            self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        if self._right_click is not None and np.abs(as_array(event.position()) - self._right_click).max() > _NUDGE:
            self._right_click = None
        if self._path and self._blind and self._pointer is not None:
            self.pan(as_array(event.position()) - self._pointer)
        elif self._path:
            self._path.append(self._sample(event))
        self._track(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self._path:
            self._path.append(np.append(self._sample(event)[:2], self._path[-1][2]))
            gesture, self._path = self._gesture(releasing=True), []
            if gesture and (tag := self._tag_under(gesture)):
                self._attention.pick(tag.vessel, zoom=False)
            elif gesture and self._tool.guided and not self._usable:
                self._tool.reset()  # or it would gather clicks that nothing shows
            elif gesture and not self._blind and (edit := self._tool.release(gesture)):
                self.session.apply(edit)
            self._refresh()
        elif event.button() == Qt.MouseButton.RightButton and self._right_click is not None:
            self._right_click = None
            busy = self.look.hidden or self.bare or self._tool.unfinished or not self.has_tool
            if (gesture := self._gesture()) and (key := gesture.segment_at(0)) is not None and not busy:
                self.menu_wanted.emit(gesture, key, event.globalPosition().toPoint())

    def wheelEvent(self, event: QWheelEvent) -> None:
        """With Shift held, as for a plain curve, some systems turn the wheel sideways."""
        turn = event.angleDelta().y() or event.angleDelta().x()
        if self.pans(event) or event.modifiers() & Qt.KeyboardModifier.ControlModifier or not self.widen(turn / 120):
            super().wheelEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        self.forget_pointer()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if use := self._use_for(event):
            # A key held a moment too long must not answer a row of questions unseen.
            if not event.isAutoRepeat():
                use()
                self._refresh()
        elif key == Qt.Key.Key_Space:
            self._hide_overlay(True)
        elif key in _PAN_KEYS:
            self.pan(np.array(_PAN_KEYS[key]) * 60)
        elif key in _MODIFIER_KEYS:
            self._modifiers |= _MODIFIER_KEYS[key]
            self.update()
        else:
            super().keyPressEvent(event)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if key == Qt.Key.Key_Space and not event.isAutoRepeat():
            self._hide_overlay(False)
        elif key in _MODIFIER_KEYS:
            self._modifiers &= ~_MODIFIER_KEYS[key]
            self.update()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        # The release of a held key goes to whoever has the focus next.
        self._modifiers = Qt.KeyboardModifier.NoModifier
        self._hide_overlay(False)

    @property
    def _blind(self) -> bool:
        """Whether the tool works on segments that are hidden. A drag with Space held is meant to pan."""
        return (self.look.hidden or self.bare) and not self._tool.needs_only_the_photo

    @property
    def _usable(self) -> bool:
        return self.session.editable or not self._tool.edits

    def _use_for(self, event: QKeyEvent) -> Callable[[], None] | None:
        """What a key does instead of its command, while a stroke, the keyboard's cursor or a question waits for it."""
        key, plain = Qt.Key(event.key()), event.modifiers() == Qt.KeyboardModifier.NoModifier
        label = self.label_keys.get(key) if plain else None
        if key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self._tool.takes_enter:
            return self._finish_gesture
        deletes = key in (Qt.Key.Key_Backspace, Qt.Key.Key_Delete) or event.matches(QKeySequence.StandardKey.Undo)
        if self._tool.unfinished and deletes:
            return self._tool.take_back
        if self._tool.unfinished and self._tool.guided and label:
            return partial(self._tool.take_label, label)
        if label and self.keyboard.segment:
            return partial(self.act_at_pointer, LabelTool(label))
        answer = self._attention.offered(LABEL_REPLIES[label]) if label else None
        if answer:
            return lambda: self._attention.give(answer if self.may_answer(event) else None)
        # Whoever has the Pen in hand means its ink. Their next clicks would otherwise relabel vessels.
        return partial(self._tool.take_label, label) if self._tool.guided and label and label.decided else None

    def _finish_gesture(self) -> None:
        if (gesture := self._gesture(releasing=True, anywhere=True)) and (edit := self._tool.finish(gesture)):
            self.session.apply(edit)

    def _prepare_tool(self) -> None:
        if self._tool.guided:
            self.session.guide()

    def _tag_under(self, gesture: Gesture) -> Tag | None:
        """The name tag that a click, or the hovering pointer, is on."""
        named = self.look.measures and self.shows_names and not (self.look.hidden or self.bare or self.sketch)
        if gesture.is_drag or self._tool.unfinished or not named:
            return None
        at = QPointF(*self.viewport.to_screen(gesture.path[0]))
        tags = vessel_tags(self.viewport, gesture.vessels, gesture.calibers)
        return next((tag for tag in tags if tag.box.adjusted(-1, -1, 1, 1).contains(at)), None)

    def _on_edited(self) -> None:
        self._showing_edit = True
        if self._tool.unfinished:  # its clicks were on another map
            self._tool.reset()
        self._refresh()

    def _on_attention(self) -> None:
        question = self._attention.question
        if self._attention.scrutinizing:
            self.tour.stop()
        # Cross-sections would hide the color by which a label is judged, and a tag the end of a vessel.
        self.shows_sections = not (question and question.concern is Concern.LABEL)
        self.shows_names = not (question and question.concern is Concern.BREAKS_OFF)
        self.in_the_dark = self._attention.in_the_dark
        if question:
            self.setFocus()  # for the keys that answer it
        if self._attention.whole_map != self._on_whole_map:
            self._on_whole_map, look, self._put_aside = self._attention.whole_map, self._put_aside, self.look
            self.change_look(style=look.style, measures=look.measures)
        self.redraw()

    def _hide_overlay(self, hidden: bool) -> None:
        if hidden != self.look.hidden:
            self.change_look(hidden=hidden)

    def _sample(self, event: QMouseEvent) -> Floats:
        return np.append(self.viewport.to_photo(as_array(event.position())), self._pressure)

    def _track(self, event: QMouseEvent) -> None:
        at = as_array(event.position())
        if self.keyboard.segment and event.type() == QEvent.Type.MouseMove and not event.buttons():
            self._resting = at if self._resting is None else self._resting
            if np.abs(at - self._resting).max() <= _NUDGE:
                return
        self.keyboard.hide()
        self._pointer, self._resting, self._modifiers = at, None, event.modifiers()
        self._showing_edit = False
        if self.session.editable:
            self.session.effort.tick()
        self._refresh()

    def _on_moved(self) -> None:
        if self.session.review and not self.fitted:
            self.session.effort.see(self.viewport, self.session.review.vessels.size)

    def _gesture(self, releasing: bool = False, anywhere: bool = False) -> Gesture | None:
        review, overlay, picture = self.session.review, self.session.overlay, self.session.picture
        pointer = np.zeros(2) if anywhere and self._pointer is None else self._pointer
        hovering = [] if pointer is None else [np.append(self.viewport.to_photo(pointer), 1)]
        if review is None or overlay is None or not (self._path or hovering):
            return None
        samples = np.array(self._path or hovering)
        gesture = Gesture(
            path=samples[:, :2],
            pressures=samples[:, 2],
            pressed=bool(self._path),
            modifiers=self._modifiers,
            viewport=self.viewport,
            vessels=review.vessels,
            calibers=review.calibers,
            overlay=overlay,
            look=self.look,
            rgb=picture.rgb if picture else None,
        )
        if not self._tool.guided:
            return gesture
        return replace(gesture, guide=self.session.guide(wait=releasing and (self._tool.unfinished or gesture.is_drag)))

    def _refresh(self) -> None:
        gesture = self._gesture()
        if segment := self.keyboard.segment:
            self.pointed.emit(f"{_describe(segment)} · {_CURSOR_HINT}")
        elif gesture and (tag := self._tag_under(gesture)):
            self.pointed.emit(f"{tag.name} · Click to see how it was measured")
        elif gesture and self._blind:
            self.pointed.emit("The overlay is hidden, so a click changes nothing · drag: pan")
        elif gesture and (key := gesture.segment_at(-1)) is not None:
            self.pointed.emit(f"{_describe(gesture.vessels.segments[key])} · {self._tool.hint}")
        else:
            self.pointed.emit(self._tool.hint if self._usable else "")
        self.update()


def _describe(segment: Segment) -> str:
    if segment.vouched or segment.artery_probability is None:
        return f"{segment.label.capitalize()}, {segment.provenance}"
    return f"{segment.label.capitalize()}, {min(1 - segment.doubt, 0.99):.0%} sure"
