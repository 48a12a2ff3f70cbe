from dataclasses import replace

import numpy as np
import pytest

from avviewer.editing.candidates import open_suggestions
from avviewer.editing.crossings import Crossed
from avviewer.editing.kept_ties import with_ties_kept
from avviewer.editing.mending import mend_at
from avviewer.editing.snapping import Measured
from avviewer.editing.zone.steering import LabelVessel
from avviewer.graph.trees import trees_of
from avviewer.measure.calibers.avr import measure_calibers
from avviewer.vessels.disc import Disc
from avviewer.vessels.edits import Relabel
from avviewer.vessels.label_image import ARTERY, CROSSING, flags_of
from avviewer.vessels.segment import Label, Provenance, Segment, Shape
from avviewer.vessels.strokes import Stroke
from avviewer.vessels.vessel_map import VesselMap
from tests.drawn import distance_to, facts

A, V, REJECTED = Label.ARTERY, Label.VEIN, Label.NOT_VESSEL
SIZE, MIDDLE = (400, 400), np.array([200.0, 200.0])
FIELD = np.array([[-300, -300], [724, -300], [724, 724], [-300, 724]], float)


def vessel(key, label, start, stop, width=6, **facts):
    line = Stroke(np.array([start, stop], float), np.full(2, width / 2)).resampled(2)
    walls = np.full(line.path.shape, np.nan, np.float32)
    shape = Shape(line.path.astype(np.float32), np.float32(2 * line.radii), line.pixels(SIZE), walls)
    return Segment(key, shape, label, **facts)


def drawn(*segments, suggestions=()):
    """No pixel is shared: the first to claim it keeps it. The disc lies at the left."""
    taken, kept = np.zeros(0, np.int32), {}
    for each in segments:
        kept[each.id] = replace(each, shape=replace(each.shape, pixels=np.setdiff1d(each.shape.pixels, taken)))
        taken = np.union1d(taken, each.shape.pixels)
    return VesselMap(SIZE, FIELD, kept, Disc(20, 200, 60), suggestions={each.id: each for each in suggestions})


def after(edit, vessels):
    return with_ties_kept(edit.change(vessels), vessels).applied_to(vessels)


UPRIGHT = vessel(0, V, (200, 60), (200, 340), 10)


def cut_by_upright(left=V, right=V, gap=5, **facts):
    return drawn(
        UPRIGHT, vessel(1, left, (30, 200), (200 - gap, 200)), vessel(2, right, (200 + gap, 200), (340, 200), **facts)
    )


@pytest.mark.parametrize("turn", [90, 60, 35])
def test_relabeling_leads_a_cut_vessel_through_the_other_and_vouches_for_nothing_else(turn):
    along = np.array([np.sin(np.radians(turn)), np.cos(np.radians(turn))])
    edge = 5 / along[0]
    halves = (
        vessel(key, V, MIDDLE + side * edge * along, MIDDLE + side * 120 * along) for key, side in ((1, -1), (2, 1))
    )
    half_done = after(Crossed(Relabel({1: A})), drawn(UPRIGHT, *halves))
    assert CROSSING not in flags_of(half_done)
    vessels = after(Crossed(Relabel({2: A})), half_done)
    way = distance_to(SIZE, MIDDLE - 100 * along, MIDDLE + 100 * along)
    assert (flags_of(vessels)[way < 1.5] & ARTERY).all()
    assert flags_of(vessels)[200, 200] == CROSSING
    assert not (flags_of(vessels)[way > 4] == CROSSING).any()
    assert not vessels.segments[0].vouched


def test_thin_vessels_that_meet_in_one_point_cross_too():
    tips = [(203, 100), (197, 300), (100, 230), (300, 170)]
    arms = drawn(*(vessel(key, V, tip, MIDDLE, 1.2) for key, tip in enumerate(tips)))
    assert flags_of(after(Crossed(Relabel({2: A, 3: A})), arms))[200, 200] == CROSSING


def test_relabeling_the_vessel_that_cut_another_makes_a_crossing_too():
    vessels = after(Crossed(Relabel({0: A})), cut_by_upright())
    assert flags_of(vessels)[200, 200] == CROSSING
    assert [each.vouched for each in vessels.segments.values()] == [True, False, False]


@pytest.mark.parametrize(
    "others",
    [
        [vessel(1, V, (200, 200), (340, 150))],
        [vessel(1, V, (300, 80), (207, 200)), vessel(2, V, (207, 200), (300, 320))],
        [vessel(1, V, (207, 100), (207, 300))],
        [vessel(1, V, (30, 170), (200, 170)), vessel(2, V, (200, 205), (340, 205))],
    ],
    ids=["fork", "touch", "side by side", "two branches"],
)
def test_what_does_not_cross_gets_no_crossing(others):
    vessels = drawn(UPRIGHT, *others)
    for keys in ([0], [each.id for each in others]):
        assert CROSSING not in flags_of(after(Crossed(Relabel(dict.fromkeys(keys, A))), vessels))


def test_an_answer_about_a_vessel_of_the_zone_keeps_its_crossings_right():
    before = cut_by_upright(V, A)
    asked = next(each for each in measure_calibers(before).vessels if each.course.segments[0].id == 1)
    assert flags_of(after(LabelVessel(asked, (1,), A), before))[200, 200] == CROSSING


def test_a_new_branch_leaves_the_rest_of_its_trunk_and_that_trunks_crossings_alone():
    trunk, twig = vessel(1, A, (30, 200), (340, 200)), vessel(5, A, (120, 190), (140, 120), 3)
    before = drawn(UPRIGHT, trunk, suggestions=[twig])
    change = mend_at(before, np.array([130.0, 155.0]), 6).change(before)
    assert len(trees_of(change.applied_to(before)).tree(1)) == 4
    assert CROSSING not in flags_of(change.applied_to(before))
    assert (
        [each.shape.width for each in change.meant] == [each.shape.width for each in change.inverse().meant] == [3, 3]
    )


def test_rejecting_one_of_two_crossing_vessels_leaves_no_hole():
    assert (flags_of(after(Crossed(Relabel({0: REJECTED})), cut_by_upright(A, A)))[200, 40:330] == ARTERY).all()


def test_a_rejected_piece_of_a_vessel_stays_a_gap():
    pieces = (
        vessel(key, A, (x, 200), (x + length, 200)) for key, x, length in ((0, 30, 150), (1, 180, 30), (2, 210, 90))
    )
    assert flags_of(after(Crossed(Relabel({1: REJECTED})), drawn(*pieces)))[200, 195] == 0


@pytest.mark.parametrize("labels", [{2: V}, {2: REJECTED}, {1: V, 2: V}, {0: A}])
def test_a_crossing_goes_when_the_vessels_no_longer_cross(labels):
    crossed = after(Crossed(Relabel({1: A, 2: A})), cut_by_upright())
    vessels = after(Crossed(Relabel(labels)), crossed)
    assert CROSSING not in flags_of(vessels)
    assert flags_of(vessels)[70:330, 197:204].all()


def test_a_click_carries_a_vessel_to_its_other_end_at_its_own_width():
    before = cut_by_upright(A, A, gap=18)
    vessels = after(mend_at(before, MIDDLE + 2, 6), before)
    assert (flags_of(vessels)[200, 40:330] & ARTERY).all()
    assert np.count_nonzero(flags_of(vessels)[:, 200] == CROSSING) in (5, 6, 7)
    assert trees_of(vessels).upstream(2) == [2, 3, 1]
    assert [each.vouched for each in vessels.segments.values()] == [False, False, False, True]
    assert mend_at(vessels, MIDDLE, 6) is None


def test_a_wrongly_labeled_other_end_is_taken_off_the_crossed_vessel():
    before = cut_by_upright(A, V)
    vessels = after(mend_at(before, MIDDLE, 6), before)
    assert (vessels.segments[2].label, trees_of(vessels).upstream(2)[-1], trees_of(vessels).tree(0)) == (A, 1, [0])


def test_a_label_that_a_grader_judged_is_not_overruled():
    before = cut_by_upright(A, V, provenance=Provenance.CONFIRMED)
    assert mend_at(before, MIDDLE, 6) is None


def with_faint_tree():
    tree = [
        vessel(7, V, (160, 200), (240, 200), 4, artery_probability=0.4),
        *(vessel(key, V, (240, 200), (300, y), 4) for key, y in ((8, 150), (9, 250))),
    ]
    lone = vessel(10, V, (100, 350), (200, 350), 3)
    return drawn(vessel(0, A, (30, 200), (140, 200), 4), suggestions=[*tree, lone])


def test_a_suggestion_comes_with_its_tree_and_takes_the_label_of_the_vessel_it_joins():
    before = with_faint_tree()
    change = mend_at(before, np.array([270.0, 226.0]), 6).change(before)
    vessels = change.applied_to(before)
    assert sorted(trees_of(vessels).downstream(0)) == sorted(vessels.segments) == [0, 1, 2, 3, 4]
    assert set(np.unique(flags_of(vessels))) == {0, ARTERY}
    assert flags_of(vessels)[200, 40:240].all()
    assert [each.id for each in open_suggestions(vessels, MIDDLE[None], 400)] == [10]
    undone = change.inverse().applied_to(vessels)
    assert facts(undone) == facts(before)
    assert len(open_suggestions(undone, MIDDLE[None], 400)) == 4


@pytest.mark.parametrize(("place", "ink", "label"), [((150, 350), None, V), ((150, 350), A, A), ((200, 200), V, V)])
def test_a_suggestion_that_joins_nothing_has_the_ink_or_else_its_own_label(place, ink, label):
    before = with_faint_tree()
    vessels = after(mend_at(before, np.array(place, float), 6, ink), before)
    assert (vessels.segments[1].label, trees_of(vessels).tree(0)) == (label, [0])


def test_random_mends_keep_the_trees_whole_and_can_be_undone():
    chance, rgb, made = np.random.default_rng(0), np.full((*SIZE, 3), 128, np.uint8), 0
    for _ in range(4):
        lines = chance.uniform(120, 280, (12, 2, 2))
        segments = [vessel(key, (A, V)[key % 2], *line, chance.uniform(2, 12)) for key, line in enumerate(lines)]
        vessels = drawn(*segments[:8], suggestions=segments[8:])
        for line in chance.permutation(lines):
            key = int(chance.choice(list(vessels.segments)))
            mend = mend_at(vessels, line[0] + chance.normal(0, 4, 2), 6)
            relabel = Crossed(Relabel({key: list(Label)[chance.integers(4)]}))
            edit = (mend and Measured(mend, rgb), relabel)[chance.integers(2)]
            if edit:
                change, made = edit.change(vessels), made + 1
                before, vessels = vessels, change.applied_to(vessels)
                assert facts(change.inverse().applied_to(vessels)) == facts(before)
                in_trees = [each for root in trees_of(vessels).roots for each in trees_of(vessels).downstream(root)]
                assert sorted(in_trees) == sorted(vessels.segments)
                assert all((np.diff(each.shape.pixels) > 0).all() for each in change.after)
    assert made > 20
