"""Nothing here is given its gain: a model learns from drawn photos, and is then tried on another."""

import importlib.util
from dataclasses import replace

import cv2
import numpy as np
import pytest

from avviewer.analysis.model import Model, shipped_model
from avviewer.analysis.propose import Proposer
from avviewer.classify.kinds import Kind
from avviewer.jobs.progress import quietly
from avviewer.measure.calibers.avr import measure_calibers
from avviewer.network.thresholds import Thresholds
from avviewer.network.training.examples import reading_example
from avviewer.network.weights import shipped_weights
from avviewer.photo.field import find_field
from avviewer.vessels.errors import UserError
from avviewer.vessels.label_image import label_image
from avviewer.vessels.truth import Truth
from avviewer.workflows.learning.retrain import retrain
from avviewer.workflows.learning.sources import Material, Source
from tests.drawn import star


def drawn(seed):
    """Its grader draws vessels two pixels narrower than they are."""
    rgb, flags, disc = star([6, 8] * 8, size=500, turn=0.1 * seed, noise=2, seed=seed)
    return rgb, Truth.of_label_map(cv2.erode(flags, np.ones((3, 3), np.uint8)), False, disc)


def wrong_pixels(model, rgb, truth):
    return np.count_nonzero(label_image(rgb.shape[:2], Proposer(model)(rgb).segments.values()) != truth.shown)


def test_the_quick_stage_learns_how_a_clinic_draws():
    sources = [Source(str(seed), str(seed), "", True, lambda seed=seed: drawn(seed)) for seed in range(3)]
    outcome = retrain(Material(sources), Proposer(shipped_model()), Kind.RANDOM_FOREST, quietly)
    assert outcome.passed
    assert wrong_pixels(outcome.model, *drawn(7)) < 0.7 * wrong_pixels(shipped_model(), *drawn(7))


@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="adapting needs the extra 'train'")
def test_the_network_learns_from_a_map_what_it_got_wrong(monkeypatch):
    from avviewer.network.training import adapt  # noqa: PLC0415 - this imports torch

    monkeypatch.setattr(adapt, "_CROP_PX", 96)
    rgb, truth = drawn(0)
    example = reading_example(rgb, truth, shipped_model().network(rgb, find_field(rgb)))
    weights = adapt.adapt_weights(shipped_weights(), [example], lambda steps: steps / 40, seed=0)
    tuned = replace(shipped_model(), weights=weights)
    assert wrong_pixels(tuned, *drawn(7)) < 0.7 * wrong_pixels(shipped_model(), *drawn(7))


def test_a_learned_way_of_drawing_moves_neither_the_avr_nor_the_quality(fundus, proposal):
    thin = Proposer(replace(shipped_model(), thresholds=Thresholds(-0.5, -1)))(fundus)
    areas = [sum(len(each.shape.pixels) for each in vessels.segments.values()) for vessels in (thin, proposal)]
    assert areas[0] < 0.85 * areas[1]
    assert thin.quality == proposal.quality
    assert measure_calibers(thin).ratio.avr == pytest.approx(measure_calibers(proposal).ratio.avr, abs=0.01)


def test_thresholds_are_kept_in_a_models_file_and_absurd_ones_are_refused():
    model = replace(shipped_model(), thresholds=Thresholds(1.5, -0.5))
    again = Model.from_bytes(model.to_bytes(), "m")
    assert (again.thresholds, again.name) == (model.thresholds, model.name) != (model.thresholds, shipped_model().name)
    with pytest.raises(UserError, match="damaged"):
        Model.from_bytes(replace(model, thresholds=Thresholds(np.nan, 0)).to_bytes(), "m")
