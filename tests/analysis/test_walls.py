from dataclasses import replace

import cv2
import numpy as np
import pytest

from avviewer.analysis.follow_up import compare
from avviewer.analysis.model import shipped_model, shipped_network
from avviewer.analysis.propose import Proposer, map_from_labels
from avviewer.jobs.progress import quietly
from avviewer.measure.widths import wall_finder
from avviewer.measure.widths.half_depth import half_depth_shapes
from avviewer.measure.widths.sections import Sections
from avviewer.measure.widths.walls import measure_more, measure_walls
from avviewer.photo.field import find_field
from avviewer.vessels.label_image import flags_of
from avviewer.vessels.segment import Label, Segment, Shape
from avviewer.vessels.vessel_map import VesselMap
from benchmarks.widths import side_by_side

WIDTHS = np.array([5, 7, 10, 14, 20, 28, 40.0])


def widths_of(shapes):
    return np.concatenate([np.diff(shape.walls)[:, 0] for shape in shapes])


def medians(shapes):
    return np.array([np.nanmedian(np.diff(shape.walls)) for shape in shapes])


@pytest.fixture(scope="module")
def wide(fundus, proposal):
    """The sample's main vessels, as they are measured alone."""
    least = 0.04 * proposal.disc.diameter
    segments = [each for each in proposal.segments.values() if each.shape.width > least and each.label.decided]
    shapes = measure_walls(fundus, [each.shape for each in segments])[0]
    return shapes, np.repeat([each.label is Label.ARTERY for each in segments], [len(each.widths) for each in shapes])


def change(wide, rgb, shapes=None, scale=1):
    """Of the arteries and of the veins, as shares."""
    before, is_artery = wide
    ratios = widths_of(measure_walls(rgb, shapes or before)[0]) / scale / widths_of(before)
    return np.array([np.nanmedian(ratios[is_artery]), np.nanmedian(ratios[~is_artery])]) - 1


@pytest.mark.parametrize(
    ("drawing", "share"),
    [
        ({}, 0.03),
        ({"contrast": 0.12}, 0.04),
        ({"blur": 1.5}, 0.04),
        ({"reflex": 0.3}, 0.07),
        ({"cylinder": True}, 0.07),
    ],
)
def test_drawn_vessels_have_their_known_widths(drawing, share):
    assert medians(measure_walls(*side_by_side(WIDTHS, **drawing))[0]) == pytest.approx(
        WIDTHS, rel=share, abs=4 * share + 0.2
    )


@pytest.mark.parametrize(("scale", "shift"), [(0.5, 0), (0.6, 0.15), (1.6, 0), (1, -0.25)])
def test_the_walls_do_not_follow_a_mask_that_is_drawn_amiss(scale, shift):
    rgb, shapes = side_by_side(WIDTHS, reflex=0.3)
    amiss = [
        replace(each, widths=scale * each.widths, centerline=each.centerline + shift * each.width * each.normals)
        for each in shapes
    ]
    right, found = measure_walls(rgb, shapes)[0], measure_walls(rgb, amiss)[0]
    assert medians(found) == pytest.approx(medians(right), rel=0.03)
    assert [np.nanmean(each.walls) for each in found] == pytest.approx(-shift * WIDTHS, abs=0.4)


def test_real_widths_hardly_depend_on_the_masks_width(fundus, wide):
    thin = [replace(each, widths=0.6 * each.widths) for each in wide[0]]
    assert change(wide, fundus, thin) == pytest.approx(0, abs=0.01)


def test_real_widths_keep_the_scale_of_half_depth(fundus, proposal, wide):
    ratios = widths_of(wide[0]) / widths_of(half_depth_shapes(fundus, wide[0], proposal.blur_px))
    assert np.nanmedian(ratios) == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize(
    "copy",
    [
        lambda rgb: rgb // 2,
        lambda rgb: cv2.GaussianBlur(rgb, (0, 0), 1),
        lambda rgb: cv2.imdecode(cv2.imencode(".jpg", rgb[..., ::-1], [1, 70])[1], cv2.IMREAD_COLOR_RGB),
    ],
    ids=["dimmed", "blurred", "jpeg"],
)
def test_a_copy_has_the_same_widths(fundus, wide, copy):
    arteries, veins = change(wide, copy(fundus))
    assert (arteries, veins, arteries - veins) == pytest.approx((0, 0, 0), abs=0.02)


def test_real_vessels_that_are_a_tenth_narrower_measure_so(fundus, wide):
    size = fundus.shape[:2]
    small = cv2.warpAffine(fundus, np.eye(2, 3) * 0.9, size[::-1], flags=cv2.INTER_LANCZOS4)

    def moved(shape):
        y, x = np.rint(0.9 * np.array(np.unravel_index(shape.pixels, size))).astype(int)
        return replace(shape, centerline=0.9 * shape.centerline, pixels=np.unique(y * size[1] + x))

    assert change(wide, small, [moved(each) for each in wide[0]]) == pytest.approx(-0.1, abs=0.01)


def test_the_direction_of_a_centerline_only_swaps_the_walls():
    rgb, shapes = side_by_side(WIDTHS[:3], reflex=0.3)
    backward = [replace(each, centerline=each.centerline[::-1]) for each in shapes]
    for one, other in zip(measure_more(rgb, shapes, (), 1, ()), measure_more(rgb, backward, (), 1, ()), strict=True):
        assert -other.walls[::-1, ::-1] == pytest.approx(one.walls, abs=0.05)


def test_a_vessel_between_two_close_neighbors_is_measured():
    rgb, shapes = side_by_side([14, 9, 14], gap=0.4)
    assert medians(measure_more(rgb, shapes, (), 1.2, ())) == pytest.approx([14, 9, 14], abs=0.6)


def test_a_focal_narrowing_shows():
    rgb, shapes = side_by_side([14])
    rgb[50:90] = side_by_side([9])[0][50:90]
    found = widths_of(measure_more(rgb, shapes, (), 1.2, ()))
    assert np.nanmin(found) == pytest.approx(9, abs=0.7)
    assert found[2:6] == pytest.approx(14, abs=0.7)


@pytest.mark.parametrize("picture", ["black", "white", "noise", "step"])
def test_a_stroke_where_there_is_no_vessel_gets_no_walls(picture):
    rgb, shapes = side_by_side([10], contrast=0)
    if picture == "step":
        rgb[:, : round(shapes[0].centerline[:, 0].mean())] //= 2
    elif picture != "noise":
        rgb[:] = 0 if picture == "black" else 255
    assert np.isnan(widths_of(measure_walls(rgb, shapes)[0])).mean() > (0.8 if picture == "step" else 0.95)


def test_an_overexposed_background_gives_no_walls():
    rgb, shapes = side_by_side([10])
    assert np.isnan(widths_of(measure_walls((2.4 * rgb).clip(0, 255).astype(np.uint8), shapes)[0])).all()


def test_a_stroke_of_two_points_is_measured():
    rgb, (shape,) = side_by_side([10])
    short = Shape(shape.centerline[20:22], shape.widths[20:22], shape.pixels, shape.walls[20:22])
    assert widths_of(measure_more(rgb, [short], (), 0, ())) == pytest.approx(10, abs=0.5)


def test_averaging_stays_within_each_segment():
    sections = Sections.of(side_by_side([5, 20])[1])
    assert sections.averaging(5) @ sections.widths == pytest.approx(sections.widths, rel=1e-5)


def test_training_teaches_the_finder_that_runs_in_numpy(monkeypatch):
    pytest.importorskip("torch", reason="training needs the extra 'train'")
    from training.walls.rebuild import ProposedPhoto, train_wall_finder  # noqa: PLC0415

    rgb, shapes = side_by_side([8, 12])
    segments = {key: Segment(key, shape, Label.VEIN) for key, shape in enumerate(shapes)}
    vessels = VesselMap(rgb.shape[:2], np.array([[0, 0], [999, 999]]), segments, None, blur_px=1.2)
    weights = train_wall_finder([[ProposedPhoto(rgb, vessels)]], 6, 40, quietly)
    monkeypatch.setattr(wall_finder, "_weights", lambda: weights)
    rgb, shapes = side_by_side([16])
    finder, count = wall_finder.WallFinder(rgb, Sections.of(shapes), 1.2), len(shapes[0].widths)
    for guess in (12, 21):
        found = np.median(np.diff(finder.look(np.zeros(count), np.full(count, guess)).walls))
        assert abs(found - 16) < abs(guess - 16) / 2


@pytest.fixture(scope="module")
def soft(fundus):
    """A blurred copy of the sample, and its proposal."""
    rgb = cv2.GaussianBlur(fundus, (0, 0), 0.0015 * len(fundus))
    return rgb, Proposer(shipped_model())(rgb)


def test_the_outline_makes_the_widths_of_a_photo_steadier_along_each_vessel(fundus, proposal):
    def unevenness(shapes):
        return np.nanmedian(np.concatenate([np.abs(np.diff(np.log(widths_of([each])[::4]))) for each in shapes]))

    shapes = [each.shape for each in proposal.segments.values()]
    assert unevenness(shapes) < 0.9 * unevenness(measure_walls(fundus, shapes)[0])


def test_a_given_map_measures_as_the_proposal_that_it_was_made_from(soft):
    rgb, proposed = soft
    given = map_from_labels(rgb, flags_of(proposed), proposed.disc)
    change = compare(proposed, given)
    assert (change.arteries.value, change.veins.value) == pytest.approx((0, 0), abs=1.5)


def test_a_vessel_that_joins_a_map_is_measured_at_the_scale_of_its_peers(soft):
    rgb, proposed = soft
    shapes = [each.shape for each in proposed.segments.values() if each.label is Label.ARTERY]
    errors = []
    for shape in sorted(shapes, key=lambda each: -each.length)[:12]:
        peers = [each for each in shapes if each is not shape]
        found = (measure_more(rgb, [shape], (), proposed.blur_px, own) for own in ((), peers))
        errors.append([np.nanmedian(np.log(widths_of(each) / widths_of([shape]))) for each in found])
    alone, with_peers = np.abs(np.nanmean(errors, 0))
    assert with_peers < 0.04 < alone


def test_a_map_that_is_drawn_too_wide_measures_the_same(fundus, proposal):
    shapes, seen = [each.shape for each in proposal.segments.values()], shipped_network()(fundus, find_field(fundus))
    usual, wide = (
        measure_walls(fundus, [replace(each, widths=factor * each.widths) for each in shapes], seen)[0]
        for factor in (1, 1.4)
    )
    main = np.argsort([-each.width * each.length for each in shapes])[:20]
    assert medians([wide[at] for at in main]) == pytest.approx(medians([usual[at] for at in main]), rel=0.07)
