import numpy as np
import pytest

from avviewer.drawing.render import Pyramid
from avviewer.drawing.viewport import Viewport
from avviewer.photo.enhance import enhance
from avviewer.photo.field import find_field
from tests.drawn import distance_to, star


@pytest.mark.parametrize("view", ["even", "enhanced"])
def test_a_dark_side_is_lit_like_the_rest_without_a_halo_at_the_rim_or_the_disc(view):
    rgb, flags, _ = star([6, 8] * 4, size=400)
    radii = distance_to(flags.shape, (200, 200), (200.001, 200))
    rgb[radii < 30] = (250, 200, 110)
    rgb = (rgb * np.interp(np.arange(400), (40, 200), (0.25, 1))[:, None]).astype(np.uint8)
    whole = Viewport(400, 400, x=199.5, y=199.5)
    shown = Pyramid(rgb).render(whole, even=True) if view == "even" else enhance(rgb, find_field(rgb))
    green, ground = shown[..., 1].astype(float), (flags == 0) & (radii > 36) & (radii < 192)
    usual = np.median(green[ground])
    for part in (np.arange(400) < 90, radii < 50, radii > 186):
        assert np.median(green[ground & part]) == pytest.approx(usual, rel=0.12)
    assert green[200, 50] < 0.85 * usual < 1.3 * usual < green[200, 200]
    assert not shown[radii > 198].any()
