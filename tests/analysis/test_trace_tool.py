import numpy as np
import pytest
from scipy.spatial import KDTree

from avviewer.editing.painting import Paint
from avviewer.editing.reshaping import Erase
from avviewer.editing.snapping import trace_stroke
from avviewer.graph.trees import trees_of
from avviewer.photo.evidence import Evidence
from avviewer.photo.field import Field, Frame
from avviewer.tracing.guide import Guide
from avviewer.vessels.label_image import ARTERY, CROSSING, VEIN, flags_of
from avviewer.vessels.strokes import as_points, share_out
from tests.analysis.test_editing import TRUNK, A, V, at, drawn, edited, stroke

SIZE = (260, 1000)
ALONG = np.linspace(0, 1, 600)
# An artery and a darker vein that cross twice, a hairpin that the network missed, and a bow from rim to rim.
WINDING = np.column_stack([40 + 300 * ALONG, 60 + 35 * np.sin(np.pi * ALONG)])
STRAIGHT = np.column_stack([30 + 320 * ALONG, np.full(600, 75)])
HAIRPIN = np.column_stack([450 + 90 * np.sin(np.pi * ALONG), 130 - 22 * np.cos(np.pi * ALONG)])
BOW = np.column_stack([700 + 120 * ALONG, 8 + 70 * np.sin(np.pi * ALONG)])


@pytest.fixture(scope="module")
def guide():
    grid = np.mgrid[: SIZE[0], : SIZE[1]][::-1].reshape(2, -1).T
    artery, vein, hairpin, bow = (
        np.clip(radius + 0.5 - KDTree(line).query(grid, distance_upper_bound=8)[0], 0, 1).reshape(SIZE)
        for line, radius in ((WINDING, 3), (STRAIGHT, 5), (HAIRPIN, 2.5), (BOW, 2))
    )
    darkness = np.maximum(0.15 * (artery + hairpin + bow), 0.4 * vein)
    darkness[3:8] = 0.4
    noise = np.random.default_rng(0).normal(0, 1.5, (*SIZE, 3))
    rgb = ((1 - darkness)[..., None] * (200, 120, 60) + noise).astype(np.uint8)
    seen = (255 * np.maximum(artery, vein)).astype(np.uint8)
    logits = (6 * (artery - vein)).astype(np.float32), (12 * artery * vein - 6).astype(np.float32)
    evidence = Evidence(Frame(rgb, seen >= 0, (0, 0, 1000, 260)), seen, logits[0], None, seen, logits[1])
    return Guide(rgb, Field(np.array([[0, 0], [999, 0], [999, 259], [0, 259]])), evidence)


def astray_px(traced, line):
    return KDTree(line).query(traced.path)[0].max()


def test_a_trace_keeps_to_its_class_and_its_width_through_crossings(guide):
    traced = trace_stroke(guide, WINDING[[5, -5]] + (1, -2), A)
    assert astray_px(traced, WINDING) < 2
    assert 2 * traced.radii == pytest.approx(6, abs=1.6)


def test_the_same_clicks_take_the_vein_with_its_ink(guide):
    clicks = np.array([[82.0, 75], [298, 75]])
    assert astray_px(trace_stroke(guide, clicks, V), STRAIGHT) < 2
    assert astray_px(trace_stroke(guide, clicks, A), WINDING) < 3


def test_a_waypoint_overrules_the_class_until_it_is_taken_back(guide):
    clicks = np.array([[82.0, 75], [190, 95], [298, 75]])
    assert astray_px(trace_stroke(guide, clicks, V), WINDING) < 4
    assert astray_px(trace_stroke(guide, clicks[::2], V), STRAIGHT) < 2


def test_a_hairpin_that_the_network_missed_is_followed_through_a_waypoint(guide):
    traced = trace_stroke(guide, HAIRPIN[[20, 300, -20]], A)
    assert astray_px(traced, HAIRPIN) < 2.5
    assert traced.path[:, 0].max() > 537


def test_a_trace_does_not_take_the_dark_rim(guide):
    assert trace_stroke(guide, BOW[[25, -25]], A).path[:, 1].max() > 74


def test_any_clicks_give_a_stroke(guide):
    random = np.random.default_rng(0)
    for count in (2, 2, 3, 5):
        clicks = random.uniform(-300, 1200, (count, 2))
        for waypoints in (clicks, clicks[[0, 0]]):
            traced = trace_stroke(guide, waypoints, V)
            assert np.isfinite(traced.path).all()
            assert (traced.radii > 0).all()


def test_painting_over_relabels_a_stretch_and_keeps_its_edges():
    vessels = edited(TRUNK, Paint(stroke((100, 102), (180, 99), radius=9), V, over=True))
    assert np.array_equal(flags_of(vessels) > 0, flags_of(TRUNK) > 0)
    assert [at(vessels, x, 100).label for x in (80, 105, 175, 200)] == [A, V, V, A]
    assert [at(vessels, x, 100).shape.length > 70 for x in (80, 140, 200)] == [True] * 3


def test_painting_over_leaves_a_vessel_that_it_crosses():
    vessels = edited(TRUNK, Paint(stroke((120, 40), (170, 160)), V, over=True))
    assert np.array_equal(flags_of(vessels) & ARTERY, flags_of(TRUNK))
    assert flags_of(vessels)[100, 145] == CROSSING


def test_painting_over_a_flank_takes_only_the_pixels_under_the_stroke():
    vessels = edited(TRUNK, Paint(stroke((100, 105), (180, 105)), V, over=True))
    assert flags_of(vessels)[[100, 103, 107], 140].tolist() == [ARTERY, VEIN, VEIN]


def test_a_stretch_that_is_painted_over_joins_the_vessel_of_its_new_label():
    before = drawn(((5, 100), (140, 100), VEIN), ((149, 100), (290, 100), ARTERY))
    vessels = edited(before, Paint(stroke((140, 100), (220, 100), radius=4), V, over=True))
    assert at(vessels, 50, 100).id in trees_of(vessels).upstream(at(vessels, 200, 100).id)


def test_the_eraser_takes_one_label_at_a_crossing():
    before = drawn(((5, 100), (290, 100), ARTERY), ((150, 20), (150, 180), VEIN))
    vessels = edited(before, Erase(stroke((150, 80), (150, 120), radius=9), V))
    assert np.array_equal(flags_of(vessels) & ARTERY, flags_of(before) & ARTERY)
    assert not (flags_of(vessels)[80:120] & VEIN).any()


def test_many_pixels_each_go_to_the_nearest_line():
    lines, pixels = [WINDING, STRAIGHT, HAIRPIN], np.arange(20_000, 150_000, 13)
    nearest = np.argmin([KDTree(line).query(as_points(pixels, SIZE))[0] for line in lines], axis=0)
    for index, share in enumerate(share_out(pixels, lines, SIZE)):
        assert np.array_equal(share, pixels[nearest == index])


def test_the_guide_tells_the_label_of_a_way_only_where_the_network_saw_it(guide):
    ways = (WINDING[[200, 400]], STRAIGHT[[200, 400]], HAIRPIN[[20, 200]])
    assert [guide.likelier_label(ends) for ends in ways] == [A, V, None]
