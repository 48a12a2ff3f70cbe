"""The quick ways with sets of pixels give what the plain ones do."""

from dataclasses import replace

import numpy as np
import pytest

from avviewer.drawing.look import Look
from avviewer.drawing.render import Overlay
from avviewer.drawing.viewport import Viewport
from avviewer.vessels.change import Change
from avviewer.vessels.segment import Label, Segment, Shape
from avviewer.vessels.strokes import Stroke, union, without
from avviewer.vessels.vessel_map import VesselMap

SIZE = (70, 90)


def test_union_and_difference():
    rng = np.random.default_rng(0)
    for _ in range(200):
        first, second = (
            np.unique(rng.integers(30, size=rng.integers(25), dtype=np.int32) + int(rng.integers(30))) for _ in range(2)
        )
        assert union(first, second).tolist() == np.union1d(first, second).tolist()
        assert without(first, second).tolist() == np.setdiff1d(first, second).tolist()


@pytest.mark.parametrize("viewport", [Viewport(80, 60, 1, 44.3, 35.1, 0.83), Viewport(61, 47, 1.75, 30.2, 20.6, 2.37)])
def test_an_edited_overlay_is_drawn_and_hit_like_a_new_one(viewport):
    rng = np.random.default_rng(0)
    vessels = VesselMap(SIZE, np.array([(0, 0), (89, 0), (89, 69), (0, 69)]), {})
    overlay, places = Overlay(vessels), rng.uniform(20, 60, (40, 2))
    for _ in range(60):
        key, label, line = int(rng.integers(8)), list(Label)[rng.integers(4)], rng.uniform(10, 68, (2, 2))
        shape = Shape(line, np.full(2, 10), Stroke(line, np.full(2, 5)).pixels(SIZE), np.zeros((2, 2)))
        if key not in vessels.segments or (step := rng.integers(3)) == 0:
            edited = vessels.updated([Segment(key, shape, label)])
        elif step == 1:
            edited = vessels.updated([replace(vessels.segments[key], label=label)])
        else:
            edited = vessels.updated([], removed=[key])
        overlay.update(edited, Change.between("edit", vessels, edited))
        vessels, new = edited, Overlay(edited)
        assert np.array_equal(overlay.render(viewport, Look()), new.render(viewport, Look()))
        assert [overlay.segment_near(at, 0) for at in places] == [new.segment_near(at, 0) for at in places]
