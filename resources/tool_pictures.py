"""Remake the pictures of the drawing tools: the real window on the sample photo, before and after a gesture."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageQt
from PySide6.QtCore import QPoint, QPointF, QRect, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from scipy.spatial import KDTree

from avviewer.editing.painting import Paint
from avviewer.editing.reshaping import Erase
from avviewer.gui.shell.window import Window
from avviewer.vessels.arrays import Floats
from avviewer.vessels.label_image import CROSSING, flags_of
from avviewer.vessels.segment import Label, Segment
from avviewer.vessels.strokes import Stroke, as_points, runs
from avviewer.vessels.vessel_map import VesselMap
from avviewer.workflows.review.map_check import Topic
from benchmarks.window import gaps_until
from resources.screenshots import sample_window

_CROP = (380, 230)
_LEFT, _PLAIN, _SHIFT = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ShiftModifier


@dataclass
class Studio:
    window: Window

    def choose(self, *actions: str) -> None:
        for name in actions:
            self.window.commands[name].trigger()

    def look_at(self, point: Floats, zoom: float) -> None:
        canvas = self.window.canvas
        canvas.viewport, canvas.fitted = replace(canvas.viewport, x=point[0], y=point[1], zoom=zoom), False
        canvas.redraw()

    def drag(self, *points: Floats, modifier: Qt.KeyboardModifier = _PLAIN) -> None:
        QTest.mousePress(self.window.canvas, _LEFT, modifier, self._screen(points[0]))
        for point in points[1:]:
            at = QPointF(self._screen(point))
            move = QMouseEvent(QMouseEvent.Type.MouseMove, at, at, Qt.MouseButton.NoButton, _LEFT, modifier)
            QApplication.sendEvent(self.window.canvas, move)
        QTest.mouseRelease(self.window.canvas, _LEFT, modifier, self._screen(points[-1]))

    def save(self, name: str, gesture: Callable[[], object]) -> None:
        """Before and after, side by side. Then all edits are taken back."""
        before = self.crop()
        gesture()
        self.window.canvas.forget_pointer()
        gaps_until(lambda: not self.window.canvas.flash.caption)
        both = Image.new("RGB", (2 * _CROP[0] + 6, _CROP[1]), "white")
        both.paste(before)
        both.paste(self.crop(), (_CROP[0] + 6, 0))
        both.save(Path(__file__).with_name(f"{name}.jpg"), quality=85)
        while (review := self.window.session.review) and review.next_undo:
            self.window.session.undo()

    def crop(self) -> Image.Image:
        gaps_until(lambda: not self.window.canvas.flash.caption)
        box = QRect(0, 0, *_CROP)
        box.moveCenter(self.window.canvas.rect().center())
        return ImageQt.fromqpixmap(self.window.canvas.grab(box)).convert("RGB")

    def _screen(self, point: Floats) -> QPoint:
        return QPointF(*self.window.canvas.viewport.to_screen(point)).toPoint()


def main() -> None:
    with sample_window() as window:
        studio = Studio(window)
        studio.choose("brush", "style_filled")
        _mending(studio)
        _drawing(studio)
        _whole_map(studio)


def _wide_vein(vessels: VesselMap) -> Segment:
    veins = (each for each in vessels.segments.values() if each.label is Label.VEIN)
    return max(veins, key=lambda each: min(each.shape.length, 200) * min(each.shape.width, 9))


def _middle(segment: Segment) -> Floats:
    return segment.shape.centerline[len(segment.shape.widths) // 2].astype(float)


def _mending(studio: Studio) -> None:
    session = studio.window.session
    assert session.review is not None
    vessels = session.review.vessels
    crossings = as_points(np.flatnonzero(flags_of(vessels) == CROSSING), vessels.size)
    crossing = crossings[np.hypot(*(crossings - _middle(_wide_vein(vessels))).T).argsort()[:40]].mean(0)
    studio.look_at(crossing, 3)
    studio.choose("eraser", "ink", *["larger"] * 11)
    studio.save("eraser", lambda: studio.drag(crossing, crossing + 1))
    session.apply(Erase(Stroke(np.array([crossing, crossing + 1]), np.full(2, 18.0)), only=Label.ARTERY))
    studio.choose("pen")
    studio.save("carry", lambda: studio.drag(crossing))

    middle = _middle(max(vessels.suggestions.values(), key=lambda each: each.shape.length))
    studio.look_at(middle, 2)
    studio.choose("suggestions")
    studio.save("faint", lambda: studio.drag(middle))
    studio.choose("suggestions")

    # Where an artery and a vein run side by side, a broad stroke fuses them.
    wide = [each for each in vessels.segments.values() if each.shape.width > 5]
    veins = np.concatenate([each.shape.centerline for each in wide if each.label is Label.VEIN])
    pairs = []
    for line in (each.shape.centerline for each in wide if each.label is Label.ARTERY):
        distances, nearest = KDTree(veins).query(line)
        pairs += [(line[run], veins[nearest[run]]) for run in runs((distances > 7) & (distances < 19))]
    artery, vein = max(pairs, key=lambda pair: len(pair[0]))
    between = Stroke((artery + vein) / 2, np.hypot(*(artery - vein).T) / 2 + 4)
    session.apply(Erase(between))
    session.apply(Paint(between, Label.VEIN))
    studio.look_at(between.path.mean(0), 2.5)
    studio.choose("ink")
    studio.save("separate", lambda: studio.drag(artery[0], artery[-1]))
    studio.choose(*["ink"] * 3)


def _drawing(studio: Studio) -> None:
    session = studio.window.session
    assert session.review is not None
    segment = _wide_vein(session.review.vessels)
    line = segment.shape.centerline.astype(float)
    middle = _middle(segment)
    stretch = line[np.hypot(*(line - middle).T) < 45]
    studio.look_at(middle, 2.2)

    session.apply(Erase(Stroke(stretch, np.full(len(stretch), segment.shape.width))))
    studio.choose("pen")
    gaps_until(lambda: session.guides.complete)
    ends = line[np.hypot(*(line - middle).T) < 58][[0, -1]]
    studio.save("pen", lambda: [studio.drag(end) for end in ends])

    session.apply(Paint(Stroke(stretch, np.full(len(stretch), 6.0)), Label.ARTERY, over=True))
    studio.choose("brush", *["smaller"] * 8)
    studio.save("brush", lambda: studio.drag(*stretch, modifier=_SHIFT))

    studio.choose("shape", "style_outline")
    studio.drag(middle)
    studio.crop().save(Path(__file__).with_name("shape.jpg"), quality=85)
    studio.choose("style_filled")

    def split_and_swap() -> None:
        studio.drag(middle)
        studio.choose("swap")
        studio.drag(stretch[-1])

    studio.choose("scissors")
    studio.save("split", split_and_swap)

    arteries = (each for each in session.review.vessels.segments.values() if each.label is Label.ARTERY)
    short = max((each for each in arteries if 50 < each.shape.length < 80), key=lambda each: _middle(each)[0])
    studio.look_at(_middle(short), 2)
    studio.window.canvas.forget_pointer()
    studio.choose("cursor_next", "vein")
    studio.save("cursor", lambda: studio.choose("artery"))


def _whole_map(studio: Studio) -> None:
    window = studio.window
    studio.choose("edges")
    QApplication.processEvents()
    width = window.toolbar.widgetForAction(window.commands["edges"]).geometry().right() + 8
    window.toolbar.grab(QRect(0, 0, width, window.toolbar.height())).save(str(Path(__file__).with_name("draw-bar.png")))
    gaps_until(lambda: window.edges.outlines)
    studio.look_at(np.array([330.0, 430]), 1.3)
    studio.save("edges", lambda: window.panel.edges.width_slider.setValue(65))
    studio.choose("swap", "hidden")
    studio.look_at(np.full(2, 705.0), 0.16)
    studio.save("even", lambda: studio.choose("view_even"))
    studio.choose("view_original", "hidden", "style_outline", "whole_map")
    while (item := window.attention.question) and item.topic is Topic.DOUBT:
        window.attention.ask_next()
    gaps_until(lambda: not window.canvas.flash.caption)
    picture = ImageQt.fromqpixmap(window.grab()).convert("RGB").crop((420, window.centralWidget().y(), 1366, 745))
    picture.save(Path(__file__).with_name("map-check.jpg"), quality=82)


if __name__ == "__main__":
    main()
