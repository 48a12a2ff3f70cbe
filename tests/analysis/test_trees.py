"""The right answer for small drawn vessels. Each stroke is start, end, width and artery logit."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from avviewer.analysis.propose import labeled
from avviewer.classify.joint import joint_logits
from avviewer.photo.field import Frame
from avviewer.tracing.from_labels import segments_from_labels
from avviewer.tracing.trace import trace_evidence
from avviewer.tracing.trees import grow_trees
from avviewer.vessels.disc import Disc
from avviewer.vessels.label_image import ARTERY, CROSSING, VEIN, label_image
from avviewer.vessels.link import Link
from avviewer.vessels.segment import Label
from avviewer.vessels.vessel_map import VesselMap
from tests.drawn import distance_to

SIZE = (200, 300)
GRID = Frame(np.zeros((*SIZE, 3), np.uint8), np.ones(SIZE, bool), (0, 0, SIZE[1], SIZE[0]))
DISC = Disc(0, 100, 20)


def propose(*strokes):
    mask, logit = np.zeros(SIZE, bool), np.zeros(SIZE, np.float32)
    for start, end, width, evidence in strokes:
        own = distance_to(SIZE, start, end) <= width / 2
        mask |= own
        logit[own] = evidence
    tracing = trace_evidence(mask.astype(np.uint8) * 255, logit, GRID, SIZE)
    alone = np.array([logit.ravel()[shape.pixels].mean() for shape in tracing.shapes])
    segments = labeled(tracing.shapes, expit(joint_logits(alone, tracing.links)))
    return VesselMap(SIZE, np.zeros((0, 2)), {}).with_segments(grow_trees(segments, tracing.links, DISC))


def at(vessels, x, y):
    (segment,) = (each for each in vessels.segments.values() if y * SIZE[1] + x in each.shape.pixels)
    return segment


@pytest.mark.parametrize("reach", [0, 60, 120])
@pytest.mark.parametrize("other", [3, -3])
def test_both_vessels_are_carried_through_a_crossing(reach, other):
    vessels = propose(((10, 100), (290, 100), 8, 3), ((150 - reach, 20), (150 + reach, 180), 8, other))
    left, right, top, bottom = (
        at(vessels, *point) for point in [(20, 100), (280, 100), (150 - reach, 20), (150 + reach, 180)]
    )
    assert len(vessels.segments) == 4
    assert vessels.tree(left.id) == [left.id, right.id]
    assert set(vessels.tree(top.id)) == {top.id, bottom.id}
    assert sum(100 * SIZE[1] + 150 in each.shape.pixels for each in vessels.segments.values()) == 2
    assert label_image(SIZE, vessels.segments.values())[100, 150] == (CROSSING if other < 0 else ARTERY)


def test_a_faint_vessel_that_crosses_an_artery_is_taken_for_a_vein():
    vessels = propose(((150, 20), (150, 180), 6, 0.1), ((10, 100), (290, 100), 8, 3))
    assert at(vessels, 150, 30).label is Label.VEIN


def test_a_branching_is_one_tree_rooted_at_the_disc_and_its_weak_branch_follows_the_trunk():
    vessels = propose(((150, 100), (280, 160), 6, -0.4), ((150, 100), (280, 50), 7, 3), ((10, 100), (150, 100), 9, 3))
    trunk, upper, lower = at(vessels, 20, 100), at(vessels, 280, 50), at(vessels, 280, 160)
    assert (trunk.parent, upper.parent, lower.parent) == (None, trunk.id, trunk.id)
    assert {each.label for each in vessels.segments.values()} == {Label.ARTERY}
    assert sum(len(each.shape.pixels) for each in vessels.segments.values()) == np.count_nonzero(
        label_image(SIZE, vessels.segments.values())
    )


def test_two_branches_that_leave_together_are_no_crossing():
    vessels = propose(((10, 100), (290, 100), 9, 3), ((150, 100), (230, 30), 5, 3), ((150, 100), (230, 170), 5, 3))
    assert len(vessels.children[None]) == 1


def test_a_loop_becomes_one_tree_without_a_cycle():
    corners = [(80, 100), (150, 55), (220, 100), (150, 145), (80, 100)]
    ring = [(start, end, 6, -3) for start, end in itertools.pairwise(corners)]
    vessels = propose(((10, 100), (80, 100), 8, -3), *ring, ((220, 100), (290, 100), 6, -3))
    assert vessels.children[None] == [at(vessels, 15, 100).id]
    assert sorted(vessels.tree(at(vessels, 285, 100).id)) == sorted(vessels.segments)


def test_a_small_gap_is_bridged_and_a_wide_one_is_not():
    vessels = propose(
        ((10, 100), (100, 100), 6, 3), ((118, 100), (180, 100), 6, -0.3), ((240, 100), (290, 100), 6, -0.3)
    )
    assert at(vessels, 150, 100).parent == at(vessels, 50, 100).id
    assert [at(vessels, x, 100).label for x in (150, 260)] == [Label.ARTERY, Label.VEIN]


def test_an_artery_and_a_vein_that_touch_are_parted():
    artery = [((10, 60), (90, 96), 8, 3), ((90, 96), (210, 96), 8, 3), ((210, 96), (290, 60), 8, 3)]
    vein = [((10, 140), (90, 104), 8, -3), ((90, 104), (210, 104), 8, -3), ((210, 104), (290, 140), 8, -3)]
    vessels = propose(*artery, *vein)
    assert label_image(SIZE, vessels.segments.values())[[95, 105], 150].tolist() == [ARTERY, VEIN]
    assert at(vessels, 285, 62).id in vessels.tree(at(vessels, 15, 62).id)
    assert len(vessels.children[None]) == 2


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
    assert np.array_equal(label_image(SIZE, segments_from_labels(flags, GRID, DISC)), flags)


@given(st.lists(st.tuples(st.floats(-4, 4), st.floats(0.1, 5), st.integers(0, 99)), min_size=1, max_size=7))
def test_joint_labels_on_a_tree_equal_those_from_trying_every_labeling(nodes):
    logits = np.array([logit for logit, _, _ in nodes])
    links = [Link((index, 0), (pick % index, 1), strength) for index, (_, strength, pick) in enumerate(nodes) if index]
    states = np.array(list(itertools.product((0, 1), repeat=len(nodes))))
    agreement = sum(link.strength * (states[:, link.first[0]] == states[:, link.second[0]]) for link in links)
    weights = np.exp(states @ logits + agreement)
    assert expit(joint_logits(logits, links)) == pytest.approx(weights @ states / weights.sum())


def test_a_very_long_vessel_needs_no_recursion():
    links = [Link((index, 1), (index + 1, 0), 20) for index in range(4999)]
    assert (joint_logits(np.tile([3, -1], 2500), links) > 2).all()
