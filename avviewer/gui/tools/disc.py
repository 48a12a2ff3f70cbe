"""Place, move and resize the disc, and with it the zone. The fovea can be dragged too."""

import math

from PySide6.QtGui import QPainter

from avviewer.gui.tools.fovea import FoveaTool, holds_fovea
from avviewer.gui.tools.tool import Gesture, Tool
from avviewer.gui.widgets.painting.marks import draw_disc
from avviewer.vessels.disc import Disc
from avviewer.vessels.edits import PlaceDisc, PlaceFovea

_LEAST_DIAMETER_PX = 10
_LEAST_NUDGE = 2  # screen units: most corrections of a disc are shorter than what counts as a drag elsewhere


class DiscTool(Tool):
    hint = (
        "Drag the disc or the fovea to move it, or a ring to resize · elsewhere, drag across the disc from edge to edge"
    )

    def edit(self, gesture: Gesture) -> PlaceDisc | PlaceFovea | None:
        if gesture.reach <= _LEAST_NUDGE:
            return None
        if holds_fovea(gesture):
            return FoveaTool().edit(gesture) if gesture.is_drag else None
        start, end = complex(*gesture.path[0]), complex(*gesture.path[-1])
        if old := gesture.vessels.disc:
            middle = complex(old.x, old.y)
            grip = abs(start - middle)
            rings = (old.diameter / 2, *gesture.calibers.zone.radii(old))
            reach = min(gesture.tolerance_px, old.diameter / 5)
            if any(math.isclose(grip, ring, abs_tol=reach) for ring in rings):
                return _placed(middle, old.diameter * abs(end - middle) / grip)
            if grip < rings[-1]:
                return _placed(middle + end - start, old.diameter)
        return _placed((start + end) / 2, abs(end - start)) if gesture.is_drag else None

    def preview(self, painter: QPainter, gesture: Gesture) -> None:
        match self.edit(gesture):
            case PlaceDisc(Disc() as disc):
                draw_disc(painter, gesture.viewport, disc, gesture.calibers.zone)
            case PlaceFovea():
                FoveaTool().preview(painter, gesture)


def _placed(center: complex, diameter: float) -> PlaceDisc:
    return PlaceDisc(Disc(center.real, center.imag, max(diameter, _LEAST_DIAMETER_PX), vouched=True))
