from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from avviewer.analysis.propose import map_from_labels
from avviewer.measure.avr import measure_calibers
from avviewer.measure.check_next import questions_for_avr, questions_for_map
from avviewer.measure.geometry import measure_geometry
from avviewer.measure.knudtson import equivalents
from avviewer.measure.scale import Scale
from avviewer.measure.zone import Zone
from avviewer.vessels.edits import Exclude, MoveWall, Relabel
from avviewer.vessels.segment import Label, Segment, Shape
from tests.drawn import ARTERIES, VEINS, radial, star, zone_map

A, V = Label.ARTERY, Label.VEIN


def edited(vessels, edit):
    return edit.change(vessels).applied_to(vessels)


def widths(vessels, label, zone=Zone.B):
    return [round(vessel.width, 3) for vessel in measure_calibers(vessels, zone).of(label)]


def doubting(vessels, probabilities):
    return vessels.with_segments(
        replace(each, artery_probability=probabilities.get(key, each.artery_probability))
        for key, each in vessels.segments.items()
    )


def test_the_worked_example():
    vessels = zone_map(veins=(*VEINS, 55))
    ratio = measure_calibers(vessels).ratio
    assert (round(ratio.crae_px, 2), round(ratio.crve_px, 2), round(ratio.avr, 3)) == (143.49, 223.62, 0.642)
    assert round(measure_calibers(edited(vessels, Relabel({6: A}))).ratio.avr, 3) == 0.872


@given(st.lists(st.floats(1, 200), min_size=4, max_size=9), st.floats(0.1, 10))
def test_equivalents_scale_with_the_widths_and_ignore_their_order(sizes, factor):
    crae, crve, _ = equivalents(sizes, sizes)
    assert equivalents([factor * size for size in sizes[::-1]], sorted(sizes))[:2] == pytest.approx(
        (factor * crae, crve)
    )


def test_the_ratio_rests_on_equal_counts():
    ratio = measure_calibers(zone_map(veins=VEINS[:4])).ratio
    assert ratio.count == 4
    assert ratio.avr == measure_calibers(zone_map(ARTERIES[:4], VEINS[:4])).ratio.avr


@pytest.mark.parametrize(
    ("vessels", "reason"),
    [
        (replace(zone_map(), disc=None), "No optic disc"),
        (zone_map(veins=VEINS[:3]), "veins: 3"),
        (zone_map(extra=[radial(20, Label.UNDECIDED, 65, 5.5)]), "no label yet"),
        (
            replace(zone_map(), field_outline=np.array([[340, 0], [599, 0], [599, 599], [340, 599]])),
            "Only 39% of zone B",
        ),
    ],
)
def test_no_ratio_comes_with_its_reason(vessels, reason):
    calibers = measure_calibers(vessels)
    assert calibers.ratio is None
    assert reason in calibers.reason


def test_a_vessel_of_several_segments_counts_once():
    pieces = [radial(20, A, 120, 5.5, (60, 120)), radial(21, A, 120, 5.5, (120, 190), parent=20)]
    assert widths(zone_map(extra=pieces), A) == [120, *ARTERIES]


@pytest.mark.parametrize(("fork", "expected"), [(124, [120]), (90, [110, 105])])
def test_the_trunk_is_measured_unless_it_forks_before_the_zone(fork, expected):
    branches = [radial(21, A, 110, 5.5, (fork, 190), parent=20), radial(22, A, 105, 5.6, (fork, 190), parent=20)]
    assert widths(zone_map(extra=[radial(20, A, 120, 5.5, (60, fork)), *branches]), A) == [*expected, *ARTERIES]


def test_zone_c_reaches_farther():
    pieces = [radial(20, A, 120, 5.5, (60, 152)), radial(21, A, 110, 5.5, (152, 280), parent=20)]
    assert [widths(zone_map(extra=pieces), A, zone)[0] for zone in Zone] == [120, 110]


def test_excluding_a_vessel_or_a_stretch_and_moving_a_wall_change_the_widths():
    pieces = [radial(20, A, 120, 5.5, (60, 134)), radial(21, A, 110, 5.5, (134, 190), parent=20)]
    vessels, every = zone_map(extra=pieces), frozenset(range(99))
    assert widths(edited(vessels, Exclude({20: every})), A)[0] == 110
    assert widths(edited(vessels, Exclude({20: every, 21: every})), A) == list(ARTERIES)
    assert widths(edited(vessels, MoveWall({20: 0, 21: 1}, 2.5)), A)[0] == 122.5


def test_check_next_weighs_doubt_by_effect_and_confirming_narrows_the_range():
    vessels = doubting(zone_map(veins=(*VEINS, 55)), {6: 0.2, 12: 0.45})
    before = measure_calibers(vessels)
    assert questions_for_avr(vessels, before)[0].shown == (6,)
    assert not before.settled
    assert before.ratio.high > 0.85

    vessels = edited(vessels, Relabel(dict.fromkeys(range(12), V) | dict.fromkeys(range(6), A)))
    after = measure_calibers(vessels)
    assert after.settled
    assert after.ratio.low < after.ratio.avr == before.ratio.avr < after.ratio.high < 0.72
    assert questions_for_avr(vessels, after) == []


def test_an_artery_wider_than_every_vein_is_asked_about_however_sure_the_model_is():
    vessels = zone_map(arteries=(150, *ARTERIES))
    calibers = measure_calibers(vessels)
    assert (calibers.settled, questions_for_avr(vessels, calibers)[0].shown) == (False, (0,))


def test_a_wide_vein_that_breaks_off_in_the_zone_stretches_the_range():
    whole, broken = (measure_calibers(zone_map(extra=extra)) for extra in ([], [radial(20, V, 150, 5.5, (60, 102))]))
    assert (whole.broken, broken.broken, broken.ratio.avr) == (False, True, whole.ratio.avr)
    assert broken.ratio.low < whole.ratio.low - 0.05


def test_a_flip_takes_the_branches_along_but_not_what_was_vouched_for():
    branches = [radial(key, V, 9, 2.7 + key / 100, (190, 250), parent=6) for key in (20, 21)]
    vessels = edited(doubting(zone_map(extra=branches), {6: 0.4}), Relabel({21: V}))
    assert questions_for_avr(vessels, measure_calibers(vessels))[0].flipped == (6, 20)


def test_the_whole_map_is_checked_by_expected_wrong_length():
    short = radial(20, A, 9, 5.5, (200, 220), artery_probability=0.5)
    assert [each.shown for each in questions_for_map(doubting(zone_map(extra=[short]), {2: 0.8}))] == [(2,), (20,)]


@pytest.mark.parametrize(("blur", "reflex", "turn"), [(0.8, 0, 0), (1.5, 0, 0.3), (0.8, 0.2, 0.11)])
def test_drawn_widths_are_measured_to_a_fraction_of_a_pixel(blur, reflex, turn):
    drawn = [4, 7, 5.5, 9.3, 8, 14, 11.6, 19, 16, 24.5, 21, 30]
    vessels = map_from_labels(*star(drawn, turn=turn, blur=blur, reflex=reflex, noise=1.5))
    assert widths(vessels, A) == pytest.approx(sorted(drawn[::2], reverse=True), abs=0.3)
    assert widths(vessels, V) == pytest.approx(sorted(drawn[1::2], reverse=True), abs=0.3)
    crae, crve, _ = equivalents(drawn[::2], drawn[1::2])
    assert measure_calibers(vessels).ratio.avr == pytest.approx(crae / crve, abs=0.01)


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
