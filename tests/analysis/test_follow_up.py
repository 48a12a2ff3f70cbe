from dataclasses import replace

import numpy as np
import pytest

from avviewer.align.alignment import align
from avviewer.analysis.follow_up import NOT_THE_SAME_EYE, compare
from avviewer.vessels.disc import Disc
from avviewer.vessels.segment import Label


def rephotographed(vessels, degrees=0.0, scale=1.0, mirror=1, arteries=1.0, veins=1.0):
    """The map as another shot would give it, with a little noise in its widths and an error in its disc."""
    turn, random = np.radians(degrees), np.random.default_rng(0)
    matrix = scale * np.array([[mirror * np.cos(turn), np.sin(turn)], [-mirror * np.sin(turn), np.cos(turn)]])

    def moved(points):
        return (np.asarray(points) - 700) @ matrix + (1540, 1470)

    segments = []
    for each in vessels.segments.values():
        shape, factor = each.shape, scale * (arteries if each.label is Label.ARTERY else veins)
        walls = shape.walls * factor * random.normal(1, 0.05, (len(shape.walls), 1))
        shape = replace(shape, centerline=moved(shape.centerline), widths=shape.widths * scale, walls=walls)
        segments.append(replace(each, shape=shape))
    disc = Disc(*moved((vessels.disc.x + 6, vessels.disc.y)), 1.1 * scale * vessels.disc.diameter)
    facts = {"field_outline": moved(vessels.field_outline), "disc": disc, "blur_px": scale * vessels.blur_px}
    return replace(vessels, **facts).with_segments(segments[::-1])


def percents(comparison):
    return [comparison.arteries.value, comparison.veins.value, comparison.avr.value]


@pytest.mark.parametrize(("degrees", "scale"), [(0, 1), (7, 0.6), (-130, 1.9)])
def test_a_turn_or_a_magnification_is_no_change(proposal, degrees, scale):
    comparison = compare(proposal, rephotographed(proposal, degrees, scale))
    assert percents(comparison) == pytest.approx([0, 0, 0], abs=0.7)
    assert not any(each.exceeds_noise for each in (comparison.arteries, comparison.veins, comparison.avr))


def test_photos_without_a_disc_are_aligned_too_and_the_warp_leads_back(proposal):
    later = replace(rephotographed(proposal, 9, 1.3), disc=None)
    warp = align(proposal, later).warp
    before, after = (each.segments[0].shape.centerline for each in (proposal, later))
    assert np.abs(warp(after) - before).max() < 0.5
    assert np.abs(warp.back(before) - after).max() < 0.5


@pytest.mark.parametrize(("veins", "expected"), [(1, [-10, 0, -10]), (0.9, [-10, -10, 0])])
def test_narrowing_is_reported_for_the_class_that_has_it(proposal, veins, expected):
    comparison = compare(proposal, rephotographed(proposal, 4, 1.1, arteries=0.9, veins=veins))
    assert percents(comparison) == pytest.approx(expected, abs=0.8)
    assert (comparison.arteries.exceeds_noise, comparison.veins.exceeds_noise) == (True, veins < 1)
    widest = next(each for each in comparison.vessels if each.label is Label.ARTERY)
    assert widest.change.low < comparison.arteries.low < -10 < comparison.arteries.high < widest.change.high
    assert not any(each.stands_out for each in comparison.vessels)


def test_a_vessel_stands_out_only_from_the_noise_that_the_others_show(proposal):
    def widened(factors):
        pairs = zip(proposal.segments.values(), factors, strict=True)
        return proposal.with_segments(
            replace(each, shape=replace(each.shape, walls=each.shape.walls * factor)) for each, factor in pairs
        )

    noisy = compare(proposal, widened(np.random.default_rng(0).lognormal(0, 0.15, len(proposal.segments))))
    assert np.mean([each.change.exceeds_noise for each in noisy.vessels]) < 0.2
    one = noisy.vessels[0].baseline
    focal = compare(proposal, widened([0.85 if key in one else 1 for key in proposal.segments]))
    assert next(each for each in focal.vessels if each.baseline.keys() == one.keys()).change.exceeds_noise


def test_the_other_eye_is_caught(proposal):
    comparison = compare(proposal, rephotographed(proposal, mirror=-1))
    assert (comparison.same_eye, comparison.reason, comparison.avr) == (False, NOT_THE_SAME_EYE, None)


def test_what_cannot_be_compared_gets_a_reason_and_no_number(proposal):
    assert compare(proposal, replace(proposal, flaw="Too dark.")).reason == "The later photo is ungradable."
    begun = compare(proposal, proposal.with_segments([proposal.segments[0]]))
    assert (begun.same_eye, begun.reason) == (None, "The later photo's map has too few vessels to be compared.")
    swapped = proposal.with_segments(replace(each, label=each.label.opposite) for each in proposal.segments.values())
    comparison = compare(proposal, swapped)
    assert (comparison.same_eye, comparison.avr) == (True, None)
    assert "Too little artery" in comparison.reason
