"""What every tool is given, and what it may answer."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPen

from avviewer.drawing.look import Look
from avviewer.drawing.render import Overlay
from avviewer.drawing.viewport import Viewport
from avviewer.editing.zone.steering import distances_from
from avviewer.gui.widgets.painting.marks import polygon
from avviewer.measure.calibers.avr import Calibers
from avviewer.measure.calibers.zone_vessels import ZoneVessel
from avviewer.tracing.guide import Guide
from avviewer.vessels.arrays import Bytes, Floats
from avviewer.vessels.edits import Edit
from avviewer.vessels.segment import Label, SegmentId
from avviewer.vessels.vessel_map import VesselMap

_TOLERANCE = 9  # screen units
_CLICK = 6  # a hand may slip this far and still mean a click


@dataclass(frozen=True)
class Gesture:
    """The pointer's way since the button went down, or just its place while it hovers."""

    path: Floats  # (points, 2) in the photo
    pressures: Floats  # from 0 to 1; a mouse presses fully
    pressed: bool
    modifiers: Qt.KeyboardModifier
    viewport: Viewport
    vessels: VesselMap
    calibers: Calibers
    overlay: Overlay
    look: Look
    rgb: Bytes | None
    guide: Guide | None = None  # for a tool that is `guided`; a preview may come before it is made

    @property
    def is_drag(self) -> bool:
        return self.reach > _CLICK

    @property
    def reach(self) -> float:
        """How far the pointer has gone, in screen units."""
        return float(np.abs(self.path - self.path[0]).max() * self.viewport.zoom)

    def has_left(self, point: Floats) -> bool:
        """Whether the pointer is farther from it than a click may slip."""
        return bool(np.abs(self.path[-1] - point).max() * self.viewport.zoom > _CLICK)

    @property
    def zone_vessel(self) -> ZoneVessel | None:
        """The one that it begins on."""
        key = self.segment_at(0)
        holding = (each for each in self.calibers.vessels if any(part.id == key for part in each.course.segments))
        return min(holding, key=lambda each: distances_from(each, self.vessels, self.path[0]).min(), default=None)

    @property
    def tolerance_px(self) -> float:
        return _TOLERANCE / self.viewport.zoom

    def segment_at(self, index: int) -> SegmentId | None:
        return self.overlay.segment_near(self.path[index], self.tolerance_px)


class Tool:
    hint = ""
    edits = True
    draws = False  # it has settings in the panel
    needs_only_the_photo = False  # it works while the overlay is hidden
    guided = False  # it follows the vessels of the photo
    searches = False  # its preview takes long enough to hold up the showing of an edit
    repeats = False  # the second click of a double click counts

    def edit(self, gesture: Gesture) -> Edit | None:
        """What releasing the button now would do."""
        raise NotImplementedError

    def preview(self, painter: QPainter, gesture: Gesture) -> None:
        """Show that."""
        raise NotImplementedError

    def release(self, gesture: Gesture) -> Edit | None:
        return self.edit(gesture)

    def reset(self) -> None:
        """Forget an unfinished gesture of several clicks."""

    @property
    def unfinished(self) -> bool:
        """Whether it has a click that `take_back` would forget."""
        return False

    @property
    def takes_enter(self) -> bool:
        """Whether that key goes to `finish`, and not to finishing the photo."""
        return False

    def take_back(self) -> None:
        """Forget the last click of an unfinished gesture."""

    def take_label(self, label: Label) -> None:
        """For the gesture that is unfinished, or else the next."""

    def widen(self, steps: float) -> None:
        """What an unfinished gesture draws."""

    def finish(self, gesture: Gesture) -> Edit | None:
        """End an unfinished gesture at its last click."""
        return None


class NoTool(Tool):
    """Where the toolbar shows none."""

    hint = "Choose Review or Draw to change the map"
    edits = False

    def edit(self, gesture: Gesture) -> None:
        return None

    def preview(self, painter: QPainter, gesture: Gesture) -> None:
        pass


def draw_path(painter: QPainter, gesture: Gesture, points: Floats) -> None:
    painter.setPen(QPen(QColor("white"), 1, Qt.PenStyle.DashLine))
    painter.drawPolyline(polygon(gesture.viewport.to_screen(points)))
