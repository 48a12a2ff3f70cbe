"""A measured distance over the photo."""

from functools import partial

import numpy as np
from PySide6.QtCore import QLineF
from PySide6.QtGui import QColor, QPainter, QPen

from avviewer.drawing.viewport import Viewport
from avviewer.gui.widgets.painting.marks import draw_caption
from avviewer.gui.widgets.painting.shadow import draw_shadowed
from avviewer.measure.scale import Scale
from avviewer.vessels.arrays import Floats
from avviewer.vessels.vessel_map import VesselMap

_TICK = 5  # screen units to each side of an end


def draw_caliper(painter: QPainter, viewport: Viewport, ends: Floats, words: str) -> None:
    start, end = viewport.to_screen(ends)
    across = (end - start)[::-1] * (-_TICK, _TICK) / max(np.hypot(*(end - start)), 1)
    lines = [QLineF(*start, *end), *(QLineF(*(each - across), *(each + across)) for each in (start, end))]
    draw_shadowed(painter, QPen(QColor("white"), 1.5), partial(painter.drawLines, lines))
    draw_caption(painter, viewport, ends[1] - 18 / viewport.zoom, words)


def draw_calipers(painter: QPainter, viewport: Viewport, vessels: VesselMap, scale: Scale) -> None:
    """Those that are kept on the photo."""
    for caliper in vessels.signs.calipers:
        draw_caliper(painter, viewport, np.reshape(caliper, (2, 2)), scale.describe(caliper.length_px, vessels.disc))
