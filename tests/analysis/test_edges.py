from dataclasses import replace

import cv2
import numpy as np
import pytest

from avviewer.analysis.propose import map_from_labels
from avviewer.editing.edges import ChooseOutline, Outlines
from avviewer.measure.calibers.avr import measure_calibers
from avviewer.vessels.label_image import ARTERY, CROSSING, VEIN, flags_of
from avviewer.vessels.segment import Provenance
from tests.analysis.test_editing import BUSY, at, drawn, edited
from tests.drawn import SetEdges, star


def dice(first, second):
    return 2 * np.count_nonzero((first == second) & (first > 0)) / (np.count_nonzero(first) + np.count_nonzero(second))


def pieces(vessels):
    return [cv2.connectedComponents(flags_of(vessels) & flag)[0] - 1 for flag in (ARTERY, VEIN)]


@pytest.mark.parametrize("percent", [50, 80, 97, 104, 130])
def test_the_area_follows_the_percentage_and_forks_and_crossings_stay_whole(percent):
    vessels = edited(BUSY, SetEdges(percent))
    assert np.count_nonzero(flags_of(vessels)) / np.count_nonzero(flags_of(BUSY)) == pytest.approx(
        percent / 100, rel=0.03
    )
    assert pieces(vessels) == [1, 1]
    assert (flags_of(vessels) == CROSSING).any()


def test_narrowing_again_and_again_breaks_nothing_and_a_branch_keeps_its_hold_on_a_narrowed_trunk():
    assert pieces(edited(BUSY, *[SetEdges(50)] * 5)) == [1, 1]
    branch = at(BUSY, 190, 28)
    vessels = edited(BUSY, SetEdges(50, frozenset(BUSY.segments) - {branch.id}))
    assert vessels.segments[branch.id] is branch
    assert pieces(vessels) == [1, 1]


def test_back_and_forth_keeps_the_outline_and_the_same_outlines_bring_it_back_exactly():
    assert SetEdges(100).change(BUSY).empty
    assert dice(flags_of(edited(BUSY, *[SetEdges(80), SetEdges(125)] * 4)), flags_of(BUSY)) > 0.95
    outlines = Outlines(BUSY)
    assert np.array_equal(
        flags_of(edited(BUSY, ChooseOutline(outlines, 60), ChooseOutline(outlines, 100))), flags_of(BUSY)
    )


def test_neighbors_that_widen_neither_take_each_others_pixels_nor_cross():
    pair = drawn(((5, 100), (290, 100), ARTERY), ((5, 110), (290, 110), VEIN))
    wider, before = flags_of(edited(pair, SetEdges(150))), flags_of(pair)
    assert np.array_equal(wider[before > 0], before[before > 0])
    assert wider[[94, 116], 150].tolist() == [ARTERY, VEIN]
    assert not (wider == CROSSING).any()


def test_snapping_finds_the_walls_of_a_map_drawn_too_wide_and_off_center_and_changes_no_measure_or_label():
    rgb, truth, disc = star([14, 18, 9, 14, 10, 15, 8, 12], size=500, noise=1)
    vessels = map_from_labels(rgb, np.roll(cv2.dilate(truth, np.ones((3, 3), np.uint8)), 2, 0), disc)
    segments = [replace(each, provenance=Provenance.PROPOSED) for each in vessels.segments.values()]
    segments[0].shape.walls[10:20] = np.nan
    vessels = vessels.with_segments(segments)
    snapped = edited(vessels, SetEdges(to_walls=True))
    assert dice(flags_of(vessels), truth) < 0.9 < 0.95 < dice(flags_of(snapped), truth)
    assert dice(flags_of(edited(snapped, SetEdges(to_walls=True))), flags_of(snapped)) > 0.995
    assert measure_calibers(snapped).ratio.avr == measure_calibers(vessels).ratio.avr
    assert not any(each.vouched for each in snapped.segments.values())
