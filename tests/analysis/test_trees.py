"""The right answer for small drawn vessels. Each stroke is start, end, width and artery logit."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage
from scipy.special import expit

from avviewer.analysis.propose import labeled
from avviewer.classify.joint import Links, joint_logits, links_of
from avviewer.graph.faults import leads_somewhere
from avviewer.graph.trees import trees_of
from avviewer.photo.evidence import Evidence
from avviewer.photo.field import Frame
from avviewer.tracing.faint import faint_shapes
from avviewer.tracing.from_labels import segments_from_labels
from avviewer.tracing.trace import trace_evidence
from avviewer.vessels.disc import Disc
from avviewer.vessels.label_image import ARTERY, CROSSING, VEIN, label_image
from avviewer.vessels.segment import Label
from avviewer.vessels.vessel_map import VesselMap
from tests.drawn import distance_to, parent

SIZE = (200, 300)
GRID = Frame(np.zeros((*SIZE, 3), np.uint8), np.ones(SIZE, bool), (0, 0, SIZE[1], SIZE[0]))
DISC = Disc(0, 100, 20)
# Its upper edge is the picture's, and a pixel is one of the tracing grid.
FIELD = np.array([[-212, 0], [512, 0], [512, 724], [-212, 724]], float)


def trace(*strokes, sees_crossings=True):
    """A later stroke lies over an earlier one."""
    logit, covered = np.zeros(SIZE, np.float32), np.zeros((2, *SIZE), bool)
    for start, end, width, evidence in strokes:
        own = distance_to(SIZE, start, end) <= width / 2
        covered[int(evidence > 0)] |= own
        logit[own] = evidence
    crossing = np.where(covered.all(0) & sees_crossings, 3, -6).astype(np.float32)
    vessel = covered.any(0).astype(np.uint8) * 255
    return trace_evidence(Evidence(GRID, vessel, logit, None, vessel, crossing), GRID, SIZE), logit


def traced_map(segments):
    return VesselMap(SIZE, FIELD, {}, DISC).with_segments(segments)


def propose(*strokes, sees_crossings=True):
    segments, logit = trace(*strokes, sees_crossings=sees_crossings)
    alone = np.array([np.median(logit.ravel()[each.shape.pixels]) for each in segments])
    joint = joint_logits(alone, links_of(traced_map(segments)))
    return traced_map(labeled([each.shape for each in segments], expit(joint)))


def at(vessels, x, y):
    (segment,) = (each for each in vessels.segments.values() if y * SIZE[1] + x in each.shape.pixels)
    return segment


@pytest.mark.parametrize(("reach", "sees_crossings"), [(0, False), (60, False), (120, False), (0, True), (120, True)])
def test_an_artery_stays_one_vessel_under_a_vein(reach, sees_crossings):
    strokes = ((10, 100), (290, 100), 8, 3), ((150 - reach, 20), (150 + reach, 180), 8, -3)
    vessels = propose(*strokes, sees_crossings=sees_crossings)
    assert [(each.label, round(each.shape.length, -2)) for each in vessels.segments.values()] == [
        (Label.ARTERY, 300),
        (Label.VEIN, round(np.hypot(2 * reach, 160), -2)),
    ]
    assert label_image(SIZE, vessels.segments.values())[100, 150] == CROSSING


def test_both_vessels_are_whole_through_a_crossing_of_twelve_degrees():
    vessels = propose(((10, 100), (290, 100), 6, 3), ((10, 70), (290, 130), 6, -3))
    assert (at(vessels, 20, 100), at(vessels, 10, 70)) == (at(vessels, 280, 100), at(vessels, 290, 130))
    assert (at(vessels, 20, 100).label, at(vessels, 10, 70).label) == (Label.ARTERY, Label.VEIN)
    flags = label_image(SIZE, vessels.segments.values())
    assert [ndimage.label(flags & flag, np.ones((3, 3)))[1] for flag in (ARTERY, VEIN)] == [1, 1]


@pytest.mark.parametrize("reach", [0, 60, 120])
def test_two_arteries_that_cross_stay_two_trees(reach):
    vessels = propose(((10, 100), (290, 100), 8, 3), ((150 - reach, 20), (150 + reach, 180), 8, 3))
    left, right, top, bottom = (
        at(vessels, *point) for point in [(20, 100), (280, 100), (150 - reach, 20), (150 + reach, 180)]
    )
    assert trees_of(vessels).tree(left.id) == [left.id, right.id]
    assert set(trees_of(vessels).tree(top.id)) == {top.id, bottom.id}
    assert sum(100 * SIZE[1] + 150 in each.shape.pixels for each in vessels.segments.values()) == 2


def test_a_short_change_of_label_along_a_vessel_is_overridden():
    vessels = propose(((10, 100), (290, 100), 6, 3), ((140, 100), (160, 100), 6, -0.5), sees_crossings=False)
    assert [each.label for each in vessels.segments.values()] == [Label.ARTERY]


def test_a_vessel_that_leads_nowhere_is_told_from_those_that_lead_to_the_disc_or_out_of_the_field():
    strokes = {
        (50, 100): ((5, 100), (200, 100), 3, 3),  # from the disc
        (100, 130): ((100, 106), (100, 150), 3, 3),  # its branch, cut off by a gap
        (250, 30): ((250, 0), (250, 50), 4, -3),  # comes back into the field
        (150, 80): ((150, 70), (150, 130), 4, -3),  # only passes under the artery
        (240, 160): ((220, 160), (260, 160), 4, -3),  # alone
        (60, 2): ((20, 2), (190, 2), 4, -3),  # the rim
    }
    segments = trace(*strokes.values())[0]
    leading = leads_somewhere(traced_map(segments))
    kept = np.concatenate([each.shape.pixels for each, leads in zip(segments, leading, strict=True) if leads])
    assert [y * SIZE[1] + x in kept for x, y in strokes] == [True, True, True, False, False, False]


def test_a_faint_stretch_is_a_candidate_and_the_halo_of_a_vessel_is_not():
    probability = np.zeros(SIZE, np.uint8)
    for row, width, value in [(40, 8, 60), (40, 5, 250), (100, 4, 60), (160, 4, 20)]:
        probability[distance_to(SIZE, (50, row), (250, row)) <= width / 2] = value
    (shape,) = faint_shapes(probability, probability, GRID, SIZE)
    assert shape.centerline[:, 1] == pytest.approx(100, abs=1.5)
    assert shape.length == pytest.approx(200, abs=8)
    assert 100 * SIZE[1] + 150 in shape.pixels


def test_a_faint_vessel_that_crosses_an_artery_is_taken_for_a_vein():
    vessels = propose(((150, 20), (150, 180), 6, 0.1), ((10, 100), (290, 100), 8, 3))
    assert at(vessels, 150, 30).label is Label.VEIN


def test_a_weak_branch_follows_its_trunk():
    vessels = propose(((150, 100), (220, 170), 6, -0.4), ((10, 100), (290, 100), 9, 3), sees_crossings=False)
    branch = at(vessels, 220, 170)
    assert (branch.label, parent(vessels, branch)) == (Label.ARTERY, at(vessels, 20, 100).id)


def test_a_branching_is_one_tree_rooted_at_the_disc():
    vessels = propose(((150, 100), (280, 160), 6, 3), ((150, 100), (280, 50), 7, 3), ((10, 100), (150, 100), 9, 3))
    trunk, upper, lower = at(vessels, 20, 100), at(vessels, 280, 50), at(vessels, 280, 160)
    assert [parent(vessels, each) for each in (trunk, upper, lower)] == [None, trunk.id, trunk.id]
    assert {each.label for each in vessels.segments.values()} == {Label.ARTERY}
    assert sum(len(each.shape.pixels) for each in vessels.segments.values()) == np.count_nonzero(
        label_image(SIZE, vessels.segments.values())
    )


def test_two_branches_that_leave_together_are_no_crossing():
    vessels = propose(((10, 100), (290, 100), 9, 3), ((150, 100), (230, 30), 5, 3), ((150, 100), (230, 170), 5, 3))
    assert len(trees_of(vessels).roots) == 1


def test_a_loop_becomes_one_tree_without_a_cycle():
    corners = [(80, 100), (150, 55), (220, 100), (150, 145), (80, 100)]
    ring = [(start, end, 6, -3) for start, end in itertools.pairwise(corners)]
    vessels = propose(((10, 100), (80, 100), 8, -3), *ring, ((220, 100), (290, 100), 6, -3))
    assert trees_of(vessels).roots == [at(vessels, 15, 100).id]
    assert sorted(trees_of(vessels).tree(at(vessels, 285, 100).id)) == sorted(vessels.segments)


def test_a_small_gap_is_bridged_and_a_wide_one_is_not():
    vessels = propose(
        ((10, 100), (100, 100), 6, 3), ((118, 100), (170, 100), 6, -0.3), ((240, 100), (290, 100), 6, -0.3)
    )
    assert parent(vessels, at(vessels, 150, 100)) == at(vessels, 50, 100).id
    assert [at(vessels, x, 100).label for x in (150, 260)] == [Label.ARTERY, Label.VEIN]


def test_a_fused_pair_becomes_two_vessels():
    artery = [((10, 60), (90, 96), 8, 3), ((90, 96), (210, 96), 8, 3), ((210, 96), (290, 60), 8, 3)]
    vein = [((10, 140), (90, 104), 8, -3), ((90, 104), (210, 104), 8, -3), ((210, 104), (290, 140), 8, -3)]
    vessels = propose(*artery, *vein)
    assert label_image(SIZE, vessels.segments.values())[[95, 105], 150].tolist() == [ARTERY, VEIN]
    assert at(vessels, 285, 62).id in trees_of(vessels).tree(at(vessels, 15, 62).id)
    assert len(trees_of(vessels).roots) == 2


def test_specks_and_spurs_make_no_segments():
    vessels = propose(((10, 100), (290, 100), 8, 3), ((150, 100), (150, 94), 3, 3), ((40, 30), (42, 30), 4, 3))
    assert len(vessels.segments) == 1
    flags = label_image(SIZE, vessels.segments.values())
    assert (flags[94, 150], flags[30, 41]) == (ARTERY, 0)


points = st.tuples(st.integers(-10, 310), st.integers(-10, 210))


@settings(max_examples=60)
@given(st.lists(st.tuples(points, points, st.integers(1, 14), st.sampled_from([1, 2, 4])), max_size=9))
def test_segments_give_any_label_map_back_pixel_for_pixel(strokes):
    flags = np.zeros(SIZE, np.uint8)
    for start, end, width, flag in strokes:
        flags[distance_to(SIZE, start, (end[0] + 0.1, end[1])) <= width / 2] |= flag
    assert np.array_equal(label_image(SIZE, segments_from_labels(flags, GRID)), flags)


@given(st.lists(st.tuples(st.floats(-4, 4), st.floats(0.1, 5), st.integers(0, 99)), min_size=1, max_size=7))
def test_joint_labels_on_a_tree_equal_those_from_trying_every_labeling(nodes):
    logits = np.array([logit for logit, _, _ in nodes])
    later, (_, odds, picks) = np.arange(1, len(nodes)), np.array(nodes)[1:].T
    links = Links(later, picks.astype(int) % later, odds)
    states = np.array(list(itertools.product((0, 1), repeat=len(nodes))))
    agreement = (states[:, links.first] == states[:, links.second]) @ links.odds
    weights = np.exp(states @ logits + agreement)
    assert expit(joint_logits(logits, links)) == pytest.approx(weights @ states / weights.sum())


def test_a_very_long_vessel_needs_no_recursion():
    links = Links(np.arange(4999), np.arange(1, 5000), np.full(4999, 20))
    assert (joint_logits(np.tile([3, -1], 2500), links) > 2).all()
