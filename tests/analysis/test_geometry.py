import numpy as np
import pytest

from avviewer.measure.geometry import measure_geometry
from avviewer.measure.scale import Scale
from avviewer.vessels.segment import Label, Segment, Shape
from tests.drawn import zone_map

A, V = Label.ARTERY, Label.VEIN


def curve(key, points, parent=None):
    line = np.float32(points)
    return Segment(key, Shape(line, np.ones(len(line)), np.arange(100), np.zeros_like(line)), A, parent=parent)


def test_a_half_circle_has_a_tortuosity_of_half_pi_and_the_dimension_of_a_line():
    turns = np.linspace(0, np.pi, 900)
    vessels = zone_map((), (), [curve(0, 300 + 280 * np.column_stack([np.cos(turns), np.sin(turns)]))])
    geometry = measure_geometry(vessels, A)
    assert geometry.tortuosity == pytest.approx(np.pi / 2, abs=1e-3)
    assert geometry.fractal_dimension == pytest.approx(1, abs=0.1)
    assert geometry.density == pytest.approx(100 / 599**2)
    assert geometry.branching_angle_deg is measure_geometry(vessels, V).tortuosity is None


def test_the_branching_angle_is_between_the_two_branches_whichever_way_they_are_drawn():
    fork = (300, 300)
    lines = [np.linspace((100, 300), fork), np.linspace(fork, (400, 300)), np.linspace((400, 400), fork)]
    vessels = zone_map((), (), [curve(0, lines[0]), curve(1, lines[1], 0), curve(2, lines[2], 0)])
    assert measure_geometry(vessels, A).branching_angle_deg == pytest.approx(45, abs=0.1)


def test_micrometers_need_a_scale_and_an_estimate_is_marked():
    disc = zone_map().disc
    scales = (Scale(), Scale(um_per_px=4, disc_um=1800), Scale(disc_um=1800))
    assert [scale.describe(10, disc) for scale in scales] == ["10.0 px", "40 µm", "≈180 µm"]
