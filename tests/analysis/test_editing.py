from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from avviewer.analysis.propose import map_from_labels
from avviewer.editing.painting import MarkCrossing, Paint
from avviewer.editing.reshaping import Erase, Merge, Split
from avviewer.editing.snapping import Measured, trace_stroke
from avviewer.graph.trees import trees_of
from avviewer.measure.calibers.avr import measure_calibers
from avviewer.photo.field import Field, Frame
from avviewer.tracing.from_labels import segments_from_labels
from avviewer.tracing.guide import Guide
from avviewer.vessels.disc import Disc
from avviewer.vessels.edits import Relabel
from avviewer.vessels.errors import UserError
from avviewer.vessels.label_image import ARTERY, CROSSING, FLAGS, VEIN, flags_of
from avviewer.vessels.segment import Label, Provenance
from avviewer.vessels.strokes import Stroke
from avviewer.vessels.vessel_map import VesselMap
from tests.drawn import distance_to, parent, star

SIZE = (200, 300)
A, V = Label.ARTERY, Label.VEIN


def drawn(*lines):
    flags, disc = np.zeros(SIZE, np.uint8), Disc(0, 100, 30)
    for start, end, flag in lines:
        flags[distance_to(SIZE, start, end) <= 4] |= flag
    grid = Frame(np.zeros((*SIZE, 3), np.uint8), np.ones(SIZE, bool), (0, 0, SIZE[1], SIZE[0]))
    field = np.array([[-350, -260], [-350, 460], [650, 460], [650, -260]], float)
    return VesselMap(SIZE, field, {}, disc).with_segments(segments_from_labels(flags, grid))


TRUNK = drawn(((5, 100), (290, 100), ARTERY))
BUSY = drawn(((5, 100), (290, 100), ARTERY), ((100, 100), (200, 20), ARTERY), ((5, 130), (290, 40), VEIN))


def stroke(*points, radius=3):
    return Stroke(np.array(points, float), np.full(len(points), float(radius)))


def edited(vessels, *edits):
    for edit in edits:
        vessels = edit.change(vessels).applied_to(vessels)
    return vessels


def at(vessels, x, y):
    return next(each for each in vessels.segments.values() if y * SIZE[1] + x in each.shape.pixels)


spots = st.tuples(st.floats(-20, 320), st.floats(-20, 220))
strokes = st.builds(
    lambda path, radius: stroke(*path, radius=radius), st.lists(spots, min_size=2, max_size=4), st.floats(0.5, 20)
)


@given(st.lists(st.tuples(strokes, st.sampled_from([A, V, None])), min_size=1, max_size=4))
def test_a_stroke_changes_its_own_pixels_and_no_others(steps):
    vessels = BUSY
    for line, label in steps:
        expected = flags_of(vessels).ravel()
        expected[line.pixels(SIZE)] = expected[line.pixels(SIZE)] | FLAGS[label] if label else 0
        vessels = edited(vessels, Paint(line, label) if label else Erase(line))
        assert np.array_equal(flags_of(vessels).ravel(), expected)


def test_a_stroke_is_as_wide_as_the_brush():
    assert len(stroke((50, 50), (250, 70), radius=6).pixels(SIZE)) == pytest.approx(201 * 12 + 36 * np.pi, rel=0.06)


def test_a_stroke_from_the_middle_of_a_vessel_becomes_its_branch_at_a_new_fork():
    vessels = edited(TRUNK, Paint(stroke((150, 100), (220, 30)), A))
    trunk, rest, branch = at(vessels, 20, 100), at(vessels, 280, 100), at(vessels, 220, 30)
    assert (trunk.id, parent(vessels, rest), parent(vessels, branch), branch.provenance) == (
        0,
        0,
        0,
        Provenance.CORRECTED,
    )


def test_a_stroke_along_a_vessel_widens_it_and_one_across_the_other_class_crosses_it():
    wider = edited(TRUNK, Paint(stroke((100, 105), (200, 105)), A))
    assert (len(wider.segments), at(wider, 150, 107).id) == (1, 0)
    crossed = edited(TRUNK, Paint(stroke((150, 20), (150, 180)), V))
    assert flags_of(crossed)[[90, 100], 150].tolist() == [VEIN, CROSSING]
    assert crossed.segments[0] is TRUNK.segments[0]


def test_a_stroke_over_a_gap_joins_the_loose_piece_to_the_tree():
    broken = drawn(((5, 100), (100, 100), ARTERY), ((200, 100), (290, 100), ARTERY))
    vessels = edited(broken, Paint(stroke((205, 100), (95, 100)), A))
    assert trees_of(vessels).upstream(at(vessels, 280, 100).id) == [at(vessels, x, 100).id for x in (280, 150, 20)]


def test_erasing_across_a_vessel_breaks_it_and_erasing_all_of_it_removes_it():
    vessels = edited(TRUNK, Erase(stroke((150, 80), (150, 120), radius=1)))
    assert (at(vessels, 20, 100).id, at(vessels, 280, 100).id, len(vessels.segments)) == (0, 1, 2)
    assert not edited(TRUNK, Erase(stroke((0, 100), (299, 100), radius=9))).segments


def test_split_and_merge_keep_every_pixel():
    halves = edited(TRUNK, Split(0, np.array([150, 100])))
    assert (at(halves, 145, 100).id, parent(halves, at(halves, 155, 100))) == (0, 0)
    whole = edited(halves, Merge(1, 0))
    assert np.array_equal(whole.segments[0].shape.pixels, TRUNK.segments[0].shape.pixels)
    assert (len(whole.segments), whole.segments[0].shape.length) == (1, pytest.approx(TRUNK.segments[0].shape.length))
    with pytest.raises(UserError, match="same label"):
        edited(halves, Relabel({1: V}), Merge(0, 1))
    unvouched = halves.updated([replace(halves.segments[1], provenance=Provenance.PROPOSED)])
    assert not edited(unvouched, Merge(0, 1)).segments[0].vouched


def test_marking_a_crossing_shares_the_pixels_under_the_stroke():
    vessels = drawn(((5, 100), (290, 100), ARTERY), ((150, 20), (150, 91), VEIN), ((150, 109), (150, 180), VEIN))
    marked = flags_of(edited(vessels, MarkCrossing(stroke((150, 97), (150, 103), radius=4))))
    assert marked[100, [150, 160]].tolist() == [CROSSING, ARTERY]
    assert np.array_equal(marked > 0, flags_of(vessels) > 0)
    with pytest.raises(UserError, match="an artery and a vein"):
        edited(TRUNK, MarkCrossing(stroke((150, 97), (150, 103))))


def test_a_trace_follows_a_winding_vessel_past_a_darker_one():
    y, x = np.mgrid[:300, :400]
    middle = 150 + 25 * np.sin(x / 35)
    across = np.abs(y - middle) / np.hypot(1, 25 / 35 * np.cos(x / 35))
    darkness = 0.15 * np.clip(4 - across, 0, 1) + 0.4 * (np.abs(x - 200 - (y - 150) / 3) < 7)
    rgb = ((1 - darkness)[..., None] * (200, 120, 60) + np.random.default_rng(0).normal(0, 2, (300, 400, 3))).astype(
        np.uint8
    )
    traced = trace_stroke(
        Guide(rgb, Field(np.array([[0, 0], [399, 0], [399, 299], [0, 299]]))),
        np.array([[40, middle[0, 40] + 3], [360, middle[0, 360] - 3]]),
        A,
    )
    columns, rows = np.rint(traced.path).astype(int).T
    assert np.percentile(across[rows, columns], 90) < 1.2
    assert np.median(2 * traced.radii) == pytest.approx(7, abs=0.5)


def test_a_traced_vessel_is_measured_and_enters_the_avr():
    rgb, labels, disc = star([14, 18, 9, 14, 10, 15, 8, 12, 7, 13, 12, 16], noise=1)
    whole = map_from_labels(rgb, labels, disc)
    labels[430:470, 560:] = 0
    traced = trace_stroke(Guide(rgb, Field(whole.field_outline)), np.array([[595, 452], [840, 447]]), A)
    vessels = edited(map_from_labels(rgb, labels, disc), Measured(Paint(traced, A), rgb))
    assert measure_calibers(vessels).ratio.avr == pytest.approx(measure_calibers(whole).ratio.avr, abs=0.003)
