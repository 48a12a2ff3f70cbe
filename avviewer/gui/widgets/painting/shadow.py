"""Thin lines that can be seen on a pale, an orange and a dark fundus alike."""

from collections.abc import Callable

from PySide6.QtGui import QColor, QPainter, QPen

_OFFSET = 0.9  # screen units
_OPACITY = 0.6  # of the line's own


def draw_shadowed(painter: QPainter, pen: QPen, draw: Callable[[], object]) -> None:
    """Call `draw` with `pen`, over a shadow: a dark one for a light line, and a light one for a dark line."""
    color = pen.color()
    shade = QColor("black" if color.lightnessF() > 0.3 else "white")
    shade.setAlphaF(_OPACITY * color.alphaF())
    # Qt draws a hairline many times faster than a wider one.
    painter.setPen(QPen(shade, 0, pen.style()))
    for offset in (_OFFSET, -_OFFSET):
        painter.translate(offset, offset)
        draw()
        painter.translate(-offset, -offset)
    painter.setPen(pen)
    draw()
