from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from avviewer.analysis.propose import map_from_labels
from avviewer.editing.crossings import Crossed
from avviewer.editing.pen import Click, pen_label, pen_stroke, penned
from avviewer.editing.shaping import Shorten, moving, widening
from avviewer.graph.graph import graph_of
from avviewer.graph.trees import trees_of
from avviewer.photo.field import Field
from avviewer.tracing.guide import Guide
from avviewer.vessels.disc import Disc
from avviewer.vessels.label_image import ARTERY, CROSSING, FLAGS, VEIN, flags_of
from avviewer.vessels.segment import Label
from tests.analysis.test_mending import FIELD, SIZE, UPRIGHT, A, V, after, drawn, vessel
from tests.drawn import distance_to


def photo(*lines):
    """Of level vessels, each as its height, width and darkness."""
    dark = sum(
        depth * np.clip(width / 2 + 0.5 - distance_to(SIZE, (20, y), (380, y)), 0, 1) for y, width, depth in lines
    )
    return np.uint8((1 - cv2.GaussianBlur(dark, (0, 0), 1)[..., None] * (0.4, 1, 0.6)) * (210, 120, 60))


def clicks_on(vessels, *points, plain=False):
    def under(point):
        return next(
            (each for each in vessels.segments.values() if point[1] * 400 + point[0] in each.shape.pixels), None
        )

    return [Click(np.array(point, float), under(point), plain) for point in points]


def drawn_through(vessels, rgb, clicks, label=None, over=False):
    guide = Guide(rgb, Field(np.array([[0, 0], [399, 0], [399, 399], [0, 399]], float)))
    label = label or pen_label(clicks, guide)
    return after(penned(pen_stroke(vessels, guide, clicks, label, over=over), label, rgb, over), vessels)


@pytest.mark.parametrize("seen_width", [3, 8, 20])
def test_a_bridge_tapers_between_its_ends_whatever_width_the_photo_shows(seen_width):
    before = drawn(vessel(0, A, (30, 200), (120, 200), 10), vessel(1, A, (280, 200), (370, 200), 6))
    vessels = drawn_through(before, photo((200, seen_width, 0.3)), clicks_on(before, (118, 200), (282, 200)))
    widths = np.count_nonzero(flags_of(vessels)[:, [135, 200, 265]], axis=0)
    assert (widths >= [6, 5, 4]).all()
    assert (widths <= [11, 10, 8]).all()
    assert trees_of(vessels).upstream(1)[-1] == 0


def test_a_branch_is_never_wider_than_its_trunk_and_passes_through_a_crossing():
    before = drawn(UPRIGHT, vessel(1, A, (60, 60), (60, 340), 6))
    vessels = drawn_through(before, photo((200, 16, 0.3)), clicks_on(before, (60, 200), (340, 200)))
    assert 5 <= np.count_nonzero(flags_of(vessels)[:, 280]) <= 7
    assert (flags_of(vessels)[200, 280], flags_of(vessels)[200, 200]) == (ARTERY, CROSSING)


def test_a_plain_curve_goes_through_its_clicks_and_not_along_the_photo():
    clicks = clicks_on(drawn(), (50, 200), (200, 120), (350, 200), plain=True)
    vessels = drawn_through(drawn(), photo((200, 8, 0.3)), clicks, V)
    assert flags_of(vessels)[[120, 200], 200].tolist() == [VEIN, 0]


def test_a_stroke_takes_the_label_that_it_begins_on_or_else_ends_on():
    vessels = drawn(UPRIGHT, vessel(1, A, (60, 60), (60, 340)))
    on_artery, on_vein, beside = clicks_on(vessels, (60, 200), (200, 200), (120, 200))
    pairs = ([on_artery, on_vein], [beside, on_vein], [beside, beside])
    assert [pen_label(each, None) for each in pairs] == [A, V, Label.UNDECIDED]


@pytest.mark.parametrize("direction", [1, -1])
def test_drawing_the_second_of_a_fused_pair_makes_two_vessels_each_on_its_own_tree(direction):
    rgb, labels = photo((193, 12, 0.38), (207, 9, 0.22)), np.zeros(SIZE, np.uint8)
    labels[188:199, 20:380], labels[203:212, 20:380], labels[188:212, 130:270] = VEIN, ARTERY, VEIN
    before = replace(map_from_labels(rgb, labels, Disc(20, 200, 60)), field_outline=FIELD, blur_px=1.0)
    vessels = drawn_through(before, rgb, clicks_on(before, (122, 207), (278, 207))[::direction])
    assert (flags_of(vessels)[193, 30:370] == VEIN).all()
    assert (flags_of(vessels)[207, 150:250] == ARTERY).all()
    arteries = {each.id for each in vessels.segments.values() if each.label is A}
    assert arteries <= set(trees_of(vessels).tree(min(arteries)))


def test_painting_over_relabels_a_stretch_where_drawing_would_put_a_second_vessel():
    before = drawn(vessel(0, V, (30, 200), (370, 200), 8))
    clicks = clicks_on(before, (120, 200), (280, 200))
    beside, over = (
        set(flags_of(drawn_through(before, photo((200, 8, 0.3)), clicks, A, each))[:, 200]) for each in (False, True)
    )
    assert ({ARTERY, VEIN} <= beside, over) == (True, {0, ARTERY})


@given(st.integers(1, 3), st.floats(-30, 30), st.floats(-30, 30), st.floats(1, 25), st.booleans())
def test_a_handle_changes_no_pixel_beyond_its_neighbors_and_leaves_the_vessel_whole(place, x, y, width, moves):
    ragged = vessel(0, A, (40, 200), (360, 200))
    bumps = np.arange(40, 360, 7, dtype=np.int32) + 204 * 400
    before = drawn(replace(ragged, shape=replace(ragged.shape, pixels=np.union1d(ragged.shape.pixels, bumps))))
    segment, handles = before.segments[0], [0, 40, 80, 120, 160]
    at = handles[place]
    edit = (
        moving(segment, handles, at, segment.shape.centerline[at] + (x, y))
        if moves
        else widening(segment, handles, at, width)
    )
    new = flags_of(after(edit, before))
    changed = np.flatnonzero((new != flags_of(before)).any(0))
    assert (np.abs(changed - (40 + 2 * at)) <= 80 + 6).all()
    assert cv2.connectedComponents(new)[0] == 2


def test_a_vessel_that_was_pulled_far_takes_a_branch_anywhere_and_keeps_its_marks():
    short = replace(vessel(0, A, (40, 200), (48, 200)), pinned=frozenset({4}), excluded=frozenset(range(5)))
    before = drawn(short, vessel(1, A, (150, 203), (150, 300)))
    vessels = after(moving(short, [0, 4], 4, np.array([360, 200])), before)
    pulled = vessels.segments[0]
    assert pulled.shape.centerline[list(pulled.pinned)].tolist() == [[360, 200]]
    assert pulled.excluded == set(range(len(pulled.shape.centerline)))
    graph = graph_of(vessels)
    assert [{each.id for each in graph.both(joint)} for joint in graph.joints] == [{0, 1}]


@pytest.mark.parametrize(("end", "kept"), [(0, slice(205, None)), (160, slice(195))])
def test_shortening_keeps_the_rest_exactly_and_its_id(end, kept):
    before = drawn(vessel(7, A, (40, 200), (360, 200)))
    vessels = after(Shorten(7, end, 80), before)
    assert list(vessels.segments) == [7]
    assert np.array_equal(flags_of(vessels)[:, kept], flags_of(before)[:, kept])
    assert np.count_nonzero(flags_of(vessels)) == pytest.approx(np.count_nonzero(flags_of(before)) / 2, rel=0.03)


@pytest.mark.parametrize("factor", [0.6, 1.1])
def test_setting_a_width_parts_no_tree(proposal, factor):
    def trees(vessels, label):
        stats = cv2.connectedComponentsWithStats((flags_of(vessels) & FLAGS[label] > 0).view(np.uint8))[2]
        return np.count_nonzero(stats[:, cv2.CC_STAT_AREA] > 30)

    for segment in sorted(proposal.segments.values(), key=lambda each: -each.shape.length)[:40]:
        vessels = after(Crossed(widening(segment, [], None, factor * segment.shape.width)), proposal)
        assert trees(vessels, segment.label) <= trees(proposal, segment.label)
