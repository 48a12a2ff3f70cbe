from dataclasses import replace

import numpy as np

from avviewer.vessels.label_image import ARTERY, CROSSING, VEIN
from tests.analysis.test_mending import SIZE, A, V, drawn, flags, vessel
from tests.drawn import facts, parent
from tests.gui.conftest import open_proposed


def test_each_mend_is_shown_beforehand_and_is_one_gesture_and_one_step(app, tmp_path):
    vessels = drawn(
        vessel(0, V, (200, 40), (200, 300), 10),
        vessel(1, A, (30, 200), (185, 200)),
        vessel(2, A, (215, 200), (340, 200)),
        vessel(3, A, (80, 80), (195, 80)),
        vessel(4, V, (205, 80), (320, 80)),
        vessel(5, V, (60, 350), (340, 350), 20),
        suggestions=[vessel(9, A, (300, 215), (330, 290), 3)],
    )
    open_proposed(app, tmp_path, np.full((*SIZE, 3), (200, 110, 60), np.uint8), replace(vessels, disc=None))
    start, plain = facts(app.vessels), app.picture()
    app.press("Shift+Y")
    assert app.picture() != plain
    app.press("Shift+Y")
    assert app.picture() == plain

    app.click(app.vessels.segments[4])
    assert flags(app.vessels)[80, 200] == CROSSING

    app.press("Shift+Q")
    for place, expected in (((200, 200), CROSSING), ((315, 252), ARTERY)):
        app.hover((40, 300))
        before = app.picture()
        app.hover(place)
        assert app.picture() != before
        app.drag(place)
        assert flags(app.vessels)[place[::-1]] == expected
    assert all(parent(app.vessels, each) is not None for each in app.vessels.segments.values() if each.shape.width == 3)

    app.drag((120, 350), (200, 351), (280, 349))
    assert sorted(flags(app.vessels)[[344, 356], 200]) == [ARTERY, VEIN]
    app.press(*["Ctrl+Z"] * 4)
    assert facts(app.vessels) == start
