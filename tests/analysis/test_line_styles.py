import numpy as np
import pytest

from avviewer.analysis.propose import map_from_labels
from avviewer.drawing.look import Look, Style
from avviewer.drawing.render import Overlay
from avviewer.drawing.viewport import Viewport
from tests.drawn import star

FUNDI = {"orange": (235, 80, 35), "pale": (240, 205, 160), "dark": (45, 20, 12), "gray-green": (110, 115, 90)}


@pytest.fixture(scope="module")
def overlay():
    return Overlay(map_from_labels(*star([6, 9, 7, 10], size=300)))


def luminance(rgb):
    return (np.asarray(rgb) / 255) ** 2.2 @ (0.2126, 0.7152, 0.0722) + 0.05


@pytest.mark.parametrize("color_blind", [False, True])
@pytest.mark.parametrize("style", [Style.OUTLINE, Style.CENTERLINE])
def test_a_line_stands_out_on_any_fundus_and_an_outline_leaves_the_vessel_bare(overlay, style, color_blind):
    viewport = Viewport(300, 300, ratio=2).showing(np.array([(0, 0), (300, 300)]))
    rgba = overlay.render(viewport, Look(style=style, color_blind=color_blind))
    drawn = rgba[rgba[..., 3] > 0]
    for fundus in FUNDI.values():
        ratios = luminance(drawn[:, :3] + (1 - drawn[:, 3:] / 255) * fundus) / luminance(fundus)
        assert np.mean(np.maximum(ratios, 1 / ratios) > 2.3) > 0.3
    if style is Style.OUTLINE:
        assert not rgba[overlay.render_mask(viewport)[..., 0] > 0].any()
