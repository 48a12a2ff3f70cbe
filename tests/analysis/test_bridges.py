"""Drawn vessels with gaps. Each stroke is start, end, probability and artery logit."""

import numpy as np
import pytest
from scipy import ndimage

from avviewer.photo.evidence import Evidence
from avviewer.photo.field import Frame
from avviewer.tracing.trace import trace_evidence
from avviewer.vessels.disc import Disc
from avviewer.vessels.label_image import ARTERY, VEIN, label_image
from tests.drawn import distance_to

SIZE = (201, 301)
GRID = Frame(np.zeros((*SIZE, 3), np.uint8), np.ones(SIZE, bool), (0, 0, SIZE[1], SIZE[0]))


def traced(*strokes, disc=None):
    """A later stroke lies over an earlier one."""
    probability, logit = np.zeros(SIZE, np.uint8), np.zeros(SIZE, np.float32)
    for start, end, chance, evidence in strokes:
        own = distance_to(SIZE, start, end) <= 3
        probability[own], logit[own] = 255 * chance, evidence
    evidence = Evidence(GRID, probability, logit, disc, probability, np.full(SIZE, -6, np.float32))
    return label_image(SIZE, trace_evidence(evidence, GRID, SIZE))


def pieces(flags, flag):
    return ndimage.label(flags & flag, np.ones((3, 3)))[1]


def with_gap(length, chance):
    return traced(((10, 100), (290, 100), 1, 4), ((100, 100), (100 + length, 100), chance, 4))


def test_a_vessel_is_carried_through_haze_at_its_own_width():
    flags = with_gap(30, 0.3)
    assert pieces(flags, ARTERY) == 1
    assert abs(np.count_nonzero(flags[:, 115]) - np.count_nonzero(flags[:, 50])) <= 1


@pytest.mark.parametrize(("length", "chance"), [(10, 0), (90, 0.3), (40, 0.1)])
def test_no_bridge_is_drawn_where_the_network_sees_too_little(length, chance):
    assert pieces(with_gap(length, chance), ARTERY) == 2


def test_an_artery_is_not_joined_to_a_vein_in_line_with_it():
    flags = traced(((100, 100), (120, 100), 0.3, 0), ((10, 100), (100, 100), 1, 4), ((120, 100), (290, 100), 1, -4))
    assert not flags[:, 110].any()


def test_a_branch_passes_under_a_vein_to_its_trunk():
    flags = traced(((10, 50), (290, 50), 1, 4), ((150, 50), (150, 190), 1, 4), ((10, 60), (290, 60), 1, -4))
    assert (pieces(flags, ARTERY), pieces(flags, VEIN)) == (1, 1)


def test_two_arteries_on_either_side_of_a_vein_stay_apart():
    flags = traced(((10, 93), (200, 93), 1, 4), ((100, 107), (290, 107), 1, 4), ((120, 100), (180, 100), 1, -4))
    assert pieces(flags, ARTERY) == 2


def test_a_bridge_closes_no_loop():
    ring = [((50, 50), (250, 50)), ((250, 50), (250, 150)), ((250, 150), (50, 150)), ((50, 150), (50, 50))]
    flags = traced(*((*each, 1, 4) for each in ring), ((145, 150), (155, 150), 0.3, 4), ((140, 50), (160, 50), 0.3, 4))
    assert (flags[:100, 150].any(), flags[100:, 150].any()) == (False, True)


@pytest.mark.parametrize("row", [56, 57])
def test_a_twig_that_all_but_touches_its_trunk_is_joined_to_it(row):
    strokes = (
        ((150, 50), (150, 70), 0.3, 4),
        ((10, 50 + row % 2), (290, 50 + row % 2), 1, 4),
        ((150, row + 2), (150, 190), 1, 4),
    )
    assert pieces(traced(*strokes), ARTERY) == 1


def test_no_bridge_runs_far_along_the_other_class():
    assert pieces(traced(((10, 100), (290, 100), 1, 4), ((100, 100), (190, 100), 1, -4)), ARTERY) == 2


def test_a_vessel_is_led_onto_the_disc():
    strokes = ((30, 100), (290, 100), 0.3, -4), ((90, 100), (290, 100), 1, -4)
    assert not traced(*strokes)[:, 70].any()
    assert traced(*strokes, disc=Disc(30, 100, 60))[100, 70] == VEIN


@pytest.mark.parametrize("seed", range(5))
def test_a_thin_vessel_stays_in_one_piece_in_a_photo_smaller_than_the_grid(seed):
    small, (start, end) = (67, 100), np.random.default_rng(seed).uniform((10, 10), (290, 190), (2, 2))
    vessel = np.uint8(255) * (distance_to(SIZE, start, end + 40) <= 1.1)
    grid = Frame(GRID.rgb, GRID.inside, (0, 0, *small[::-1]))
    logit = np.full(SIZE, 4, np.float32)
    segments = trace_evidence(Evidence(grid, vessel, logit, None, vessel, -logit), grid, small)
    assert pieces(label_image(small, segments), ARTERY) == 1
