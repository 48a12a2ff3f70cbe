import numpy as np
import pytest

from avviewer.measure.more.geometry import measure_geometry
from avviewer.vessels.segment import Label, Segment, Shape
from tests.drawn import zone_map

A, V = Label.ARTERY, Label.VEIN


def curve(key, points):
    line = np.float32(points)
    return Segment(key, Shape(line, np.ones(len(line)), np.arange(100), np.zeros_like(line)), A)


def test_an_arc_has_the_tortuosity_of_half_a_disc_diameter_of_it_and_the_dimension_of_a_line():
    turns = np.linspace(0, np.pi, 900)
    vessels = zone_map((), (), [curve(0, 300 + 280 * np.column_stack([np.cos(turns), np.sin(turns)]))])
    geometry = measure_geometry(vessels, A)
    half_angle = 50 / 280 / 2
    wobble = 0.0004  # is taken off
    assert geometry.tortuosity == pytest.approx(half_angle / np.sin(half_angle) - wobble, abs=5e-5)
    assert geometry.fractal_dimension == pytest.approx(1, abs=0.1)
    assert geometry.density == pytest.approx(100 / 599**2)
    assert geometry.branching_angle_deg is measure_geometry(vessels, V).tortuosity is None


def test_the_branching_angle_is_between_the_two_branches_whichever_way_they_are_drawn():
    fork = (400, 300)
    lines = [np.linspace((300, 300), fork), np.linspace(fork, (500, 300)), np.linspace((500, 400), fork)]
    vessels = zone_map((), (), [curve(0, lines[0]), curve(1, lines[1]), curve(2, lines[2])])
    assert measure_geometry(vessels, A).branching_angle_deg == pytest.approx(45, abs=0.1)


def dimension(*lines):
    return measure_geometry(zone_map((), (), [curve(*each) for each in enumerate(lines)]), A).fractal_dimension


def koch(depth):
    points = np.array([20 + 200j, 580 + 200j])
    for _ in range(depth):
        shape = np.array([0, 1, 1 + np.exp(1j * np.pi / 3), 2]) / 3
        points = np.append(points[:-1, None] + np.diff(points)[:, None] * shape, points[-1])
    return np.column_stack([points.real, points.imag])


def gasket(depth):
    triangles = np.array([[20 + 20j, 580 + 20j, 300 + 505j]])
    for _ in range(depth):
        triangles = ((triangles[:, None, :] + triangles[:, :, None]) / 2).reshape(-1, 3)
    return np.stack([triangles.real, triangles.imag], -1)[:, [0, 1, 2, 0]]


@pytest.mark.parametrize("degrees", [0, 10, 30, 45, 90, 117])
def test_a_straight_line_has_the_dimension_one_and_never_less(degrees):
    step = 250 * np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    assert 1 <= dimension([300 - step, 300 + step]) < 1.08


def test_fractals_and_a_filled_plane_have_their_known_dimensions():
    assert dimension(koch(6)) == pytest.approx(np.log(4) / np.log(3), abs=0.06)
    assert dimension(*gasket(7)) == pytest.approx(np.log(3) / np.log(2), abs=0.06)
    assert dimension(*([(20, y), (580, y)] for y in range(20, 581, 2))) == pytest.approx(2, abs=0.01)


def test_specks_and_a_stub_have_no_dimension():
    specks = np.random.default_rng(0).uniform(20, 580, (12, 1, 2)) + np.array([[0, 0], [6, 3]])
    assert dimension(*specks) is dimension([(300, 300), (330, 300)]) is None
