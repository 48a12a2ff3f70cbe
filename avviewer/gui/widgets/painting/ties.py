"""A grader's cuts and joins, which change the measures and no pixel of the map."""

import numpy as np
from PySide6.QtCore import QLineF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from avviewer.drawing.viewport import Viewport
from avviewer.graph.graph import JointKind, graph_of
from avviewer.gui.widgets.painting.shadow import draw_shadowed
from avviewer.vessels.strokes import as_xy
from avviewer.vessels.vessel_map import VesselMap

_COLOR = QColor("white")
_ARM = 5  # screen units


def draw_ties(painter: QPainter, viewport: Viewport, vessels: VesselMap) -> None:
    """A cross at each cut, and a dashed line along each join."""
    if not vessels.ties:
        return
    graph = graph_of(vessels)
    ends, joins = graph.layout.ends, [each for each in graph.joints if each.kind is JointKind.JOINED]
    joined = {each.end for each in joins}
    cuts = viewport.to_screen(as_xy(ends.tip[[end for end in graph.cuts if end not in joined]]))
    crosses = [QLineF(*(at - arm), *(at + arm)) for at in cuts for arm in _ARM * np.array([(1, 1), (1, -1)])]
    ways = [QLineF(*viewport.to_screen(as_xy([ends.anchor[each.end], each.target])).ravel()) for each in joins]
    draw_shadowed(painter, QPen(_COLOR, 2), lambda: painter.drawLines(crosses))
    draw_shadowed(painter, QPen(_COLOR, 2, Qt.PenStyle.DashLine), lambda: painter.drawLines(ways))
