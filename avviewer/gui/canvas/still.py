"""A photo with its labels, as a picture that is not worked on."""

import numpy as np
from PySide6.QtGui import QPainter

from avviewer.drawing.look import Look
from avviewer.drawing.render import Overlay, Pyramid
from avviewer.drawing.viewport import Viewport
from avviewer.gui.widgets.painting.marks import draw_disc, draw_fovea, draw_pixels
from avviewer.workflows.review.review import Review


def draw_still(
    painter: QPainter, viewport: Viewport, picture: Pyramid | None, overlay: Overlay, review: Review, look: Look
) -> None:
    photo = picture.render(viewport) if picture else np.zeros((*viewport.device_size[::-1], 3))
    labels = overlay.render(viewport, look) * look.opacity
    draw_pixels(painter, (photo * (1 - labels[..., 3:] / 255) + labels[..., :3]).astype(np.uint8), viewport)
    if review.vessels.fovea:
        draw_fovea(painter, viewport, review.vessels.fovea)
    if review.vessels.disc:
        draw_disc(painter, viewport, review.vessels.disc, review.calibers.zone)
