import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from avviewer.analysis.propose import map_from_labels
from avviewer.measure.calibers.avr import measure_calibers, temporal_avr
from avviewer.measure.calibers.check_next import questions_for_avr
from avviewer.measure.calibers.knudtson import central_equivalent
from avviewer.measure.calibers.zone import Zone
from avviewer.measure.calibers.zone_vessels import Omission
from avviewer.vessels.disc import Disc
from avviewer.vessels.edits import Exclude, MoveWall, Relabel
from avviewer.vessels.landmarks import Side
from avviewer.vessels.segment import Concern, Counting, Label, Provenance
from tests.drawn import ARTERIES, VEINS, radial, star, zone_map

A, V = Label.ARTERY, Label.VEIN
EVERY = frozenset(range(99))


def edited(vessels, edit):
    return edit.change(vessels).applied_to(vessels)


def eye(*extra, arteries=ARTERIES, veins=VEINS):
    """The worked example at a tenth of its widths, around a disc that a person placed."""
    return replace(zone_map(np.divide(arteries, 10), np.divide(veins, 10), extra), disc=Disc(300, 300, 100, True))


def widths(vessels, label, zone=Zone.B):
    return [round(each.width, 2) for each in measure_calibers(vessels, zone).of(label) if each.counted]


def avr(vessels):
    return measure_calibers(vessels).ratio.avr


def vessel_with(vessels, key):
    (found,) = (each for each in measure_calibers(vessels).vessels if key in [part.id for part in each.segments])
    return found


def changed(vessels, key, **facts):
    return vessels.updated([replace(vessels.segments[key], **facts)])


def with_widths(segment, widths):
    walls = np.float32(np.broadcast_to(widths, len(segment.shape.widths))[:, None] * (-0.5, 0.5))
    return replace(segment, shape=replace(segment.shape, walls=walls))


def forked(at):
    trunk = radial(20, A, 12, 5.5, (60, at))
    return eye(trunk, radial(21, A, 9, 5.5, (at, 190)), radial(22, A, 7.2, 5.55, (at, 190)))


def concerns(vessels):
    calibers = measure_calibers(vessels)
    first = questions_for_avr(vessels, calibers)[0]
    return calibers.settled, first.concern, first.shown


def test_the_worked_example():
    vessels = zone_map(veins=(*VEINS, 55))
    ratio = measure_calibers(vessels).ratio
    assert (round(ratio.crae_px, 2), round(ratio.crve_px, 2), round(ratio.avr, 3)) == (143.49, 223.62, 0.642)
    assert round(avr(edited(vessels, Relabel({6: A}))), 3) == 0.872


@given(st.lists(st.floats(1, 200), min_size=4, max_size=9), st.floats(0.1, 10))
def test_equivalents_scale_with_the_widths_and_ignore_their_order(sizes, factor):
    assert central_equivalent(factor * np.array(sizes[::-1]), A) == pytest.approx(factor * central_equivalent(sizes, A))


@pytest.mark.parametrize(("arteries", "veins"), [(4, 4), (5, 5), (6, 4), (5, 6)])
def test_fewer_than_six_vessels_widen_the_range_and_hardly_move_the_ratio(arteries, veins):
    whole, fewer = (
        measure_calibers(each).ratio for each in (eye(), eye(arteries=ARTERIES[:arteries], veins=VEINS[:veins]))
    )
    assert fewer.count == min(arteries, veins)
    assert fewer.avr == pytest.approx(whole.avr, abs=0.012)
    assert fewer.high - fewer.low > whole.high - whole.low


@pytest.mark.parametrize(
    ("vessels", "reason"),
    [
        (replace(eye(), disc=None), "No optic disc"),
        (eye(veins=VEINS[:3]), "veins: 3"),
        (eye(arteries=(), veins=()), "arteries: 0"),
        (eye().with_segments(with_widths(each, np.nan) for each in eye().segments.values()), "arteries: 0"),
        (eye(radial(20, Label.UNDECIDED, 6.5, 5.5)), "no label yet"),
        (replace(eye(), field_outline=np.array([[340, 0], [599, 0], [599, 599], [340, 599]])), "Only 39% of zone B"),
    ],
)
def test_no_ratio_comes_with_its_reason(vessels, reason):
    calibers = measure_calibers(vessels)
    assert calibers.ratio is None
    assert reason in calibers.reason


@pytest.mark.parametrize("resumes", [120, 134])
def test_a_vessel_of_several_segments_counts_once_even_over_a_gap(resumes):
    pieces = eye(radial(20, A, 12, 5.5, (60, 120)), radial(21, A, 12, 5.5, (resumes, 190)))
    assert avr(pieces) == pytest.approx(avr(eye(radial(20, A, 12, 5.5))))


def test_a_segment_that_runs_through_the_disc_is_two_vessels():
    apart = eye(radial(20, A, 12, 5.5, (0, 190)), radial(21, A, 12, 5.5 - np.pi, (0, 190)))
    assert avr(eye(radial(20, A, 12, 5.5, (-190, 190)))) == pytest.approx(avr(apart))


@settings(max_examples=15)
@given(st.randoms(use_true_random=False))
def test_no_direction_of_drawing_moves_the_ratio(random):
    vessels, segments = forked(124), []
    for each in vessels.segments.values():
        shape = replace(each.shape, centerline=each.shape.centerline[:: random.choice((1, -1))])
        segments.append(replace(each, shape=shape))
    assert avr(vessels.with_segments(segments)) == pytest.approx(avr(vessels))


def test_the_ratio_glides_while_a_fork_passes_through_the_zone_or_the_disc_moves():
    passing = [avr(forked(at)) for at in range(90, 162, 2)]
    assert passing[-1] - passing[0] > 0.02
    assert np.abs(np.diff(passing)).max() < 0.004
    moving = [avr(replace(forked(102), disc=Disc(300 + shift, 300, 100))) for shift in range(-6, 7)]
    assert np.abs(np.diff(moving)).max() < 0.002


def test_threads_may_measure_around_one_disc_at_the_same_time():
    maps, interval = [forked(124) for _ in range(40)], sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert len(set(pool.map(avr, maps))) == 1
    finally:
        sys.setswitchinterval(interval)


def test_zone_c_reaches_farther():
    vessels = eye(with_widths(radial(20, A, 12, 5.5, (60, 280)), np.where(np.arange(111) < 58, 12, 10.5)))
    assert widths(vessels, A)[0] == pytest.approx(12, abs=0.15)
    assert vessel_with(vessels, 20).width > measure_calibers(vessels, Zone.C).of(A)[0].width + 0.5


def test_every_vessel_has_a_name_and_a_share_or_a_reason():
    stub = with_widths(radial(23, A, 13, 5.9, (110, 120)), np.nan)
    extra = (radial(20, A, 3, 5.4), radial(21, Label.NOT_VESSEL, 20, 5.55), radial(22, Label.UNDECIDED, 2, 5.7), stub)
    found = measure_calibers(edited(eye(*extra, veins=(*VEINS, 50)), Exclude({6: EVERY}))).vessels
    assert {each.name: each.omission for each in found if not each.counted} == {
        "A1": Omission.TOO_SHORT,
        "A8": Omission.NARROW,
        "V1": Omission.EXCLUDED,
        "U1": Omission.NO_LABEL,
        "X1": Omission.REJECTED,
    }
    assert [sum(each.share for each in found if each.label is label) for label in (A, V)] == pytest.approx([1, 1])


def test_excluding_a_stretch_keeps_the_rest_and_moving_a_wall_changes_the_width():
    vessels = eye(radial(20, A, 12, 5.5, (60, 134)), radial(21, A, 11, 5.5, (134, 190)))
    assert widths(edited(vessels, Exclude({20: EVERY})), A)[0] == 11
    assert widths(edited(vessels, Exclude({21: EVERY})), A)[0] == 12
    assert avr(edited(vessels, Exclude({20: EVERY, 21: EVERY}))) == pytest.approx(avr(eye()))
    assert widths(edited(vessels, MoveWall({20: 0, 21: 1}, 2.5)), A)[0] == pytest.approx(
        widths(vessels, A)[0] + 2.5, abs=0.02
    )


def test_a_grader_may_say_where_to_measure_and_what_counts():
    tapering = eye(with_widths(radial(20, A, 12, 5.5), np.linspace(16, 9.5, 66)))
    assert vessel_with(changed(tapering, 20, pinned=frozenset(range(19, 22))), 20).width == pytest.approx(14)
    narrow = changed(eye(radial(20, A, 3, 5.5)), 20, counting=Counting.ALWAYS)
    assert avr(narrow) == pytest.approx(avr(eye(arteries=(*ARTERIES[:5], 30))))
    branches = changed(edited(forked(124), Exclude({20: EVERY})), 22, counting=Counting.WHOLE_ZONE)
    assert avr(branches) == pytest.approx(avr(eye(arteries=(90, 72, *ARTERIES))))


def test_a_branch_that_is_said_to_go_on_is_not_carried_inward():
    broken = eye(radial(20, A, 12, 5.5, (120, 134), counting=Counting.OUTWARD))
    assert avr(broken) == pytest.approx(avr(eye(radial(20, A, 12, 5.5, (120, 190)))))


def cut_at(vessels, x):
    segments = []
    for each in vessels.segments.values():
        shape, seen = each.shape, each.shape.centerline[:, 0] < x
        shape = replace(shape, centerline=shape.centerline[seen], widths=shape.widths[seen], walls=shape.walls[seen])
        segments += [replace(each, shape=shape)] if seen.sum() > 1 else []
    return replace(vessels, field_outline=np.array([[0, 0], [x, 0], [x, 599], [0, 599]])).with_segments(segments)


def test_vessels_that_leave_the_field_inside_the_zone_still_count():
    calibers = measure_calibers(cut_at(eye(), 405))
    assert calibers.share_in_view < 0.9
    assert calibers.ratio.avr == pytest.approx(avr(eye()), abs=0.007)


def test_a_hidden_sector_widens_the_range_and_leaves_the_temporal_ratio_whole():
    segments = [radial(key, (A, V)[key % 2], (8, 12)[key % 2] + key / 9, 0.35 * key) for key in range(18)]
    whole = replace(eye(arteries=(), veins=()).with_segments(segments), side=Side.OD)
    before, after = (measure_calibers(each).ratio for each in (whole, cut_at(whole, 355)))
    assert after.high - after.low > 1.3 * (before.high - before.low)
    assert temporal_avr(cut_at(whole, 355)) == pytest.approx(temporal_avr(whole), abs=0.002)
    assert temporal_avr(replace(cut_at(whole, 355), side=Side.OS)) is temporal_avr(replace(whole, side=None)) is None


def test_check_next_weighs_doubt_by_effect_and_confirming_narrows_the_range():
    vessels = changed(changed(eye(veins=(*VEINS, 55)), 6, artery_probability=0.2), 12, artery_probability=0.45)
    before = measure_calibers(vessels)
    assert concerns(vessels) == (False, Concern.LABEL, (6,))
    assert before.ratio.high > 0.85

    vessels = edited(vessels, Relabel(dict.fromkeys(range(13), V) | dict.fromkeys(range(6), A)))
    after = measure_calibers(vessels)
    assert after.settled
    assert after.ratio.low < after.ratio.avr == before.ratio.avr < after.ratio.high < 0.72
    assert questions_for_avr(vessels, after) == []


SURE = {"provenance": Provenance.CONFIRMED}


@pytest.mark.parametrize(
    ("segment", "concern"),
    [
        (radial(20, V, 15, 5.5, (50, 104), **SURE), Concern.BREAKS_OFF),
        (radial(20, V, 15, 5.5, (104, 190), **SURE), Concern.LOOSE),
        (with_widths(radial(20, V, 16, 5.5, **SURE), np.nan), Concern.NO_WALLS),
        (with_widths(radial(20, V, 15, 5.5, **SURE), np.where(np.arange(66) < 32, 19, 11)), Concern.WIDTH_JUMPS),
        (radial(20, A, 17, 5.5, **SURE), Concern.FUSED),
    ],
)
def test_whatever_could_move_the_ratio_is_asked_about_until_it_is_dismissed(segment, concern):
    vessels = eye(segment)
    assert vessel_with(vessels, 20).counted
    assert concerns(vessels) == (False, concern, (20,))
    assert measure_calibers(changed(vessels, 20, dismissed=frozenset({concern}))).settled


def test_a_wide_vessel_that_ends_just_before_the_zone_is_listed_and_asked_about():
    vessels = eye(radial(20, V, 15, 5.5, (50, 96), **SURE))
    assert vessel_with(vessels, 20).omission is Omission.ENDS_EARLY
    assert concerns(vessels) == (False, Concern.BREAKS_OFF, (20,))
    assert avr(changed(vessels, 20, counting=Counting.OUTWARD)) == pytest.approx(avr(eye(radial(20, V, 15, 5.5))))


def test_a_disc_that_does_not_suit_its_vessels_is_asked_about():
    assert concerns(zone_map())[:2] == (False, Concern.DISC)
    assert measure_calibers(replace(zone_map(), disc=Disc(300, 300, 100, vouched=True))).settled


def test_a_wide_vessel_that_a_grader_cannot_tell_is_not_asked_again_and_leaves_the_ratio_unsettled():
    vessels = edited(eye(veins=(*VEINS, 55)), Relabel({6: Label.UNDECIDED}))
    calibers = measure_calibers(vessels)
    assert calibers.ratio
    assert not calibers.settled
    assert all(question.shown != (6,) for question in questions_for_avr(vessels, calibers))


def test_a_flip_takes_the_branches_along_but_not_what_was_vouched_for():
    branches = [radial(key, V, 9, 2.7 + (key - 20) / 50, (190, 250)) for key in (20, 21)]
    vessels = edited(changed(eye(*branches), 6, artery_probability=0.4), Relabel({21: V}))
    assert questions_for_avr(vessels, measure_calibers(vessels))[0].flipped == (6, 20)


@pytest.mark.parametrize(("blur", "reflex", "turn"), [(0.8, 0, 0), (1.5, 0, 0.3), (0.8, 0.2, 0.11)])
def test_drawn_widths_are_measured_to_a_fraction_of_a_pixel(blur, reflex, turn):
    drawn = [4, 7, 5.5, 9.3, 8, 14, 11.6, 19, 16, 24.5, 21, 30]
    vessels = map_from_labels(*star(drawn, turn=turn, blur=blur, reflex=reflex, noise=1.5))
    assert widths(vessels, A) == pytest.approx(sorted(drawn[::2], reverse=True), abs=0.3)
    assert widths(vessels, V) == pytest.approx(sorted(drawn[1::2], reverse=True), abs=0.3)
    known = central_equivalent(drawn[::2], A) / central_equivalent(drawn[1::2], V)
    assert avr(vessels) == pytest.approx(known, abs=0.01)
