"""Nothing here is given its gain: a model learns from drawn photos, and is then tried on another."""

import importlib.util
import itertools
from dataclasses import replace

import cv2
import numpy as np
import pytest

from avviewer.analysis.model import Model, shipped_model
from avviewer.analysis.propose import Proposer
from avviewer.jobs.clock import Clock
from avviewer.jobs.progress import quietly
from avviewer.measure.calibers.avr import measure_calibers
from avviewer.network.inputs import FINER_FIELD_PX
from avviewer.network.thresholds import Thresholds
from avviewer.network.weights import shipped_weights
from avviewer.vessels.errors import UserError
from avviewer.vessels.label_image import label_image
from avviewer.vessels.truth import Truth
from avviewer.workflows.learning.candidate import Plan, learn
from avviewer.workflows.learning.sources import Material, Source
from tests.drawn import star


def drawn(seed):
    """Its grader draws vessels two pixels narrower than they are."""
    rgb, flags, disc = star([6, 8] * 8, size=500, turn=0.1 * seed, noise=2, seed=seed)
    return rgb, Truth.of_label_map(cv2.erode(flags, np.ones((3, 3), np.uint8)), False, disc)


def wrong_pixels(model, rgb, truth):
    return np.count_nonzero(label_image(rgb.shape[:2], Proposer(model)(rgb).segments.values()) != truth.shown)


def material():
    return Material([Source(str(seed), str(seed), "", True, lambda seed=seed: drawn(seed)) for seed in range(3)])


def test_without_the_network_it_learns_how_a_clinic_draws():
    outcome = learn(material(), Proposer(shipped_model()), Plan(), quietly)
    assert outcome.passed
    assert wrong_pixels(outcome.model, *drawn(7)) < 0.8 * wrong_pixels(shipped_model(), *drawn(7))


@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="adapting needs the extra 'train'")
def test_the_network_learns_in_its_own_process_and_the_model_that_takes_over_has_those_weights(monkeypatch):
    """It goes by steps instead of the clock, so that every machine learns as much."""
    steps = itertools.count()
    monkeypatch.setattr(Clock, "until", lambda *_: lambda: next(steps) / 60)
    outcome = learn(material(), Proposer(shipped_model()), Plan(minutes=1), quietly)
    assert outcome.passed
    assert outcome.candidate.trial.looks.keys().isdisjoint(outcome.candidate.learned)
    weights_alone = replace(Model.from_bytes(outcome.model.to_bytes(), "m"), thresholds=Thresholds())
    assert wrong_pixels(weights_alone, *drawn(7)) < 0.8 * wrong_pixels(replace(weights_alone, weights=None), *drawn(7))


def test_a_model_that_sees_finer_keeps_that_in_its_file_and_has_the_usual_disc(fundus, proposal):
    finer = replace(shipped_model(), weights=shipped_weights(), field_px=FINER_FIELD_PX)
    again = Model.from_bytes(finer.to_bytes(), "m")
    assert (again.field_px, again.name) == (FINER_FIELD_PX, finer.name)
    assert finer.name != replace(finer, field_px=768).name
    vessels = Proposer(again)(fundus)
    assert (vessels.disc, vessels.quality) == (proposal.disc, proposal.quality)
    assert measure_calibers(vessels).ratio.avr == pytest.approx(measure_calibers(proposal).ratio.avr, abs=0.03)
    with pytest.raises(UserError, match="damaged"):
        Model.from_bytes(replace(finer, field_px=90_000).to_bytes(), "m")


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
