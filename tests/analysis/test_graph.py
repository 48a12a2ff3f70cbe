"""Which segments are one vessel. The disc lies at (20, 200), and is 60 pixels wide."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from avviewer.editing.kept_ties import with_ties_kept
from avviewer.editing.mending import mend_at
from avviewer.editing.merging.differences import compare
from avviewer.editing.painting import Paint
from avviewer.editing.reshaping import Erase, Merge, Split
from avviewer.graph.courses import vessel_courses
from avviewer.graph.crossings import branchings_of, crossings_of
from avviewer.graph.faults import Anomaly, faults_of
from avviewer.graph.graph import graph_of
from avviewer.graph.ties import Cut, Join
from avviewer.graph.trees import trees_for_relabeling, trees_of
from avviewer.measure.calibers.avr import measure_calibers
from avviewer.measure.more.junctions import forks
from avviewer.study.codec import decode_change, decode_map, encode_change, encode_map
from avviewer.vessels.edits import Relabel
from avviewer.vessels.errors import UserError
from avviewer.vessels.segment import Label
from avviewer.vessels.strokes import Stroke
from tests.analysis.test_mending import A, V, after, drawn, vessel
from tests.drawn import facts, radial, zone_map

TRUNK = vessel(0, A, (30, 200), (200, 200))
FORKED = [TRUNK, vessel(1, A, (200, 200), (370, 170)), vessel(2, A, (200, 200), (300, 320), 4)]


def parents(vessels):
    return dict(sorted(trees_of(vessels).parents.items()))


def courses(vessels):
    return sorted([each.id for each in course.segments] for course in vessel_courses(vessels, vessels.disc, np.inf))


def test_a_course_goes_on_in_the_likelier_branch_and_across_a_gap():
    vessels = drawn(*FORKED, vessel(3, A, (322, 346), (360, 392), 4))
    assert (parents(vessels), courses(vessels)) == ({0: None, 1: 0, 2: 0, 3: 2}, [[0, 1], [2, 3]])
    ((place, trunk, branches),) = branchings_of(vessels)
    assert (place, trunk.id, {each.id for each in branches}) == (200 + 200j, 0, {1, 2})


@pytest.mark.parametrize("key", [0, 1, 2])
def test_a_wrong_label_does_not_part_a_tree(key):
    assert parents(after(Relabel({key: V}), drawn(*FORKED))) == {0: None, 1: 0, 2: 0}


@pytest.mark.parametrize(("label", "roots"), [(A, 1), (Label.UNDECIDED, 2)])
def test_two_forks_that_touch_are_one_tree_unless_they_may_be_a_crossing(label, roots):
    first = vessel(0, label, (30, 200), (200, 200)), vessel(1, label, (200, 200), (190, 60))
    second = vessel(2, label, (207, 200), (370, 200)), vessel(3, label, (207, 200), (220, 340))
    assert len(trees_of(drawn(*first, *second)).roots) == roots


def test_swapping_a_segment_back_takes_its_own_tree_and_not_the_one_that_it_has_joined():
    artery = (replace(each, artery_probability=0.9) for each in (TRUNK, vessel(1, A, (200, 200), (370, 200))))
    swapped = after(Relabel({1: V}), drawn(*artery, vessel(2, V, (30, 215), (390, 203))))
    assert (trees_of(swapped).tree(1), trees_for_relabeling(swapped, 1).tree(1)) == ([2, 1], [0, 1])


def test_a_vessel_that_ends_on_the_other_class_is_not_its_branch():
    assert parents(drawn(TRUNK, vessel(1, V, (120, 203), (150, 300)))) == {0: None, 1: None}


def test_a_cut_counts_in_the_trees_the_courses_and_the_forks_and_outlasts_a_split():
    whole = drawn(*FORKED)
    cut = after(Cut(1), whole)
    assert (parents(cut), courses(cut)) == ({0: None, 1: None, 2: 0}, [[0, 2], [1]])
    assert (len(forks(whole, A)), len(forks(cut, A))) == (1, 0)
    assert parents(after(Split(1, np.array([300, 182])), cut)) == {0: None, 1: None, 2: 0, 3: 1}
    assert parents(after(Join(1, 0), cut)) == parents(whole)


def test_a_join_and_a_cut_move_the_avr():
    inner, outer = radial(20, A, 20, 5.5, (60, 108)), radial(21, A, 20, 5.8, (142, 190))
    apart = zone_map((12,) * 6, (15,) * 6, [inner, outer])
    joined = after(Join(21, 20), apart)
    before, whole, again = (measure_calibers(each).ratio.avr for each in (apart, joined, after(Cut(21), joined)))
    assert whole > before + 0.05
    assert again == pytest.approx(before)


def test_a_join_brings_a_loose_piece_along_whichever_end_was_its_root():
    vessels = drawn(TRUNK, vessel(1, A, (90, 300), (200, 330)), vessel(2, A, (200, 330), (215, 240)))
    assert parents(vessels) == {0: None, 1: None, 2: 1}
    assert parents(after(Join(2, 0), vessels)) == {0: None, 1: 2, 2: 0}


def test_a_branch_that_is_joined_to_the_side_of_another_vessel_leaves_its_trunk():
    vessels = after(Join(2, 3), drawn(*FORKED, vessel(3, V, (30, 215), (390, 390))))
    assert parents(vessels) == {0: None, 1: 0, 2: 3, 3: None}
    with pytest.raises(UserError, match="its own branches"):
        Join(0, 1).change(vessels)


@pytest.mark.parametrize("trunk", [0, 1])
def test_a_join_at_a_gap_leaves_the_gap_bridged(trunk):
    vessels = drawn(TRUNK, vessel(1, A, (220, 200), (370, 200)), vessel(2, A, (200, 230), (200, 380), 4))
    joined = after(Join(2, trunk), vessels)
    assert (parents(joined), courses(joined)) == ({0: None, 1: 0, 2: 0}, [[0, 1], [2]])


def test_a_trunk_never_hangs_on_the_piece_that_was_joined_to_it():
    piece = vessel(0, A, (120, 100), (200, 100)), vessel(1, A, (200, 100), (300, 100))
    assert parents(after(Join(1, 2), drawn(*piece, vessel(2, A, (310, 140), (310, 390))))) == {0: 1, 1: 2, 2: None}


def line(start, stop, radius):
    return Stroke(np.array([start, stop], float), np.full(2, float(radius)))


def test_a_cut_outlasts_erasing_its_end_but_not_a_merge():
    cut = after(Cut(1), drawn(TRUNK, vessel(1, A, (200, 200), (370, 200))))
    assert parents(after(Erase(line((200, 200), (201, 200), 8)), cut)) == {0: None, 1: None}
    assert parents(after(Split(0, np.array([200, 200])), after(Merge(0, 1), cut))) == {0: None, 1: 0}
    assert after(Erase(line((210, 200), (370, 200), 20)), cut).ties == ()


def test_a_join_outlasts_the_merging_and_shortening_of_its_trunk():
    vessels = drawn(TRUNK, vessel(1, A, (200, 200), (370, 200)), vessel(2, A, (202, 280), (202, 380), 4))
    joined = after(Join(2, 0), vessels)
    assert parents(vessels)[2] is None
    for edit in (Merge(1, 0), Erase(line((190, 200), (370, 200), 10))):
        assert parents(after(edit, joined))[2] == 0


def test_what_is_drawn_onto_a_cut_end_joins_it():
    cut = after(Cut(1), drawn(TRUNK, vessel(1, A, (230, 200), (370, 200))))
    for edit in (mend_at(cut, np.array([215.0, 200]), 8), Paint(line((195, 200), (235, 200), 3), A)):
        assert parents(after(edit, cut)) == {0: None, 1: 2, 2: 0}


def test_a_reference_has_the_cuts_of_both_graders():
    whole = drawn(*FORKED)
    assert parents(compare(after(Cut(1), whole), after(Cut(2), whole)).resolved([])) == {0: None, 1: None, 2: None}


def test_vessels_cross_also_in_a_gap_but_not_where_one_ends():
    veins = [vessel(1, V, (100, 100), (100, 190)), vessel(2, V, (100, 210), (100, 300))]
    (crossing,) = crossings_of(drawn(TRUNK, *veins, vessel(3, V, (160, 100), (160, 202))))
    assert crossing.place == pytest.approx(100 + 200j)
    assert not crossings_of(drawn(TRUNK, vessel(3, V, (160, 100), (160, 202))))


@pytest.mark.parametrize(
    ("more", "anomalies"),
    [
        ([], set()),
        ([vessel(3, V, (100, 300), (160, 380))], {Anomaly.LOOSE}),
        ([vessel(3, V, (300, 320), (350, 380), 4)], {Anomaly.CHANGE_OF_CLASS}),
        ([vessel(3, A, (370, 170), (300, 320), 4)], {Anomaly.LOOP}),
        ([vessel(3, A, (30, 180), (300, 60)), vessel(4, A, (300, 60), (290, 260), 4)], {Anomaly.OWN_CROSSING}),
        ([vessel(3, A, (300, 320), (350, 380), 14)], {Anomaly.BULGE}),
    ],
)
def test_the_graph_knows_what_cannot_be_so_in_a_retina(more, anomalies):
    assert {fault.anomaly for fault in faults_of(drawn(*FORKED, *more))} == anomalies


def random_edit(vessels, random):
    one, other = (random.choice(list(vessels.segments)) for _ in range(2))
    place = vessels.segments[one].shape.centerline[len(vessels.segments[one].shape.widths) // 2]
    stroke = Stroke(np.array([place, place + np.array([random.uniform(-90, 90) for _ in "xy"])]), np.full(2, 3.0))
    label = random.choice(list(Label))
    edits = [Cut(one), Join(one, other), Split(one, place), Relabel({one: label}), Paint(stroke, A), Erase(stroke)]
    return random.choice([*edits, *([Merge(one, other)] if one != other else [])])


def views(vessels):
    crossings = [(place, first.id, second.id) for place, first, second in crossings_of(vessels)]
    return parents(vessels), courses(vessels), crossings, faults_of(vessels)


@settings(max_examples=30, deadline=None)
@given(st.randoms(use_true_random=True))
def test_under_any_edits_the_graph_is_a_forest_and_equals_one_that_is_built_afresh(random):
    vessels = drawn(*FORKED, vessel(3, V, (30, 215), (390, 100)), vessel(4, V, (100, 300), (160, 380)))
    for _ in range(8):
        try:
            change = with_ties_kept((edit := random_edit(vessels, random)).change(vessels), vessels)
        except UserError:
            continue
        before, vessels = vessels, change.applied_to(vessels)
        trees = trees_of(vessels)
        assert sorted(key for root in trees.roots for key in trees.downstream(root)) == sorted(vessels.segments)
        assert len(graph_of(vessels).joints) + len(graph_of(vessels).roots) <= len(vessels.segments)
        assert all(len({trees.upstream(key)[-1] for key in course}) == 1 for course in courses(vessels))
        if isinstance(edit, Join):
            assert {edit.parent, *trees_of(before).downstream(edit.segment)} <= set(trees.tree(edit.segment))
        if isinstance(edit, Cut) and not change.empty:
            assert set(trees.tree(edit.segment)) <= set(trees_of(before).downstream(edit.segment))
        assert views(decode_map(encode_map(vessels))) == views(vessels)
        assert decode_change(encode_change(change), before).applied_to(before).ties == vessels.ties
        assert facts(undone := change.inverse().applied_to(vessels)) == facts(before)
        assert parents(undone) == parents(before)


def test_a_disc_that_moves_by_a_pixel_changes_no_course_around_it(proposal):
    """Farther out, a twig may run at right angles to the disc, and so change its direction."""

    def beyond(disc):
        outer = {key for key, far in zip(proposal.segments, graph_of(proposal).from_disc, strict=True) if 0.8 < far < 2}
        return {tuple(key for key in course if key in outer) for course in courses(replace(proposal, disc=disc))} - {()}

    assert beyond(replace(proposal.disc, x=proposal.disc.x + 1)) == beyond(proposal.disc)
