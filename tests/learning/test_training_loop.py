"""The training of the shipped vessel network."""

import json
from dataclasses import asdict, replace

import numpy as np
import pytest

from avviewer.network.inputs import FIELD_PX
from avviewer.network.weights import design_named, released_weights, shipped_weights, values_hash
from avviewer.photo.field import find_field, frame_field
from avviewer.vessels.segment import Label
from tests.drawn import star

torch = pytest.importorskip("torch", reason="training needs the extra 'train'")

from avviewer.network.training.examples import Layer, Sampling, make_example  # noqa: E402
from training.vessels import examples, train  # noqa: E402
from training.vessels.model_labels import pooled_odds  # noqa: E402
from training.vessels.rebuild import SHIPPED_RECORD  # noqa: E402
from training.vessels.recipes import RECIPES  # noqa: E402

BRIEF = {name: replace(each, steps=4, batches=1, crops=2, side=64, validations=2) for name, each in RECIPES.items()}


@pytest.fixture(scope="module")
def example():
    rgb, flags, disc = star([14, 18] * 6, size=600, noise=1)
    whole = make_example(rgb, frame_field(rgb, find_field(rgb), FIELD_PX), flags, disc)
    return replace(whole, layers=whole.layers[:, 500:756, 400:656].copy(), disc=None)


def trained(example, recipe, work, on_step=bool):
    work.mkdir(exist_ok=True)
    return train.train_network([example], {"drawn": [example]}, recipe, work, on_step)


def stop_at_three(step):
    if step == 3:
        raise KeyboardInterrupt


@pytest.mark.parametrize("name", BRIEF)
def test_a_stopped_training_resumes_to_the_same_network(example, tmp_path, name):
    trained(example, BRIEF[name], tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        trained(example, BRIEF[name], tmp_path / "parts", stop_at_three)
    steps = []
    trained(example, BRIEF[name], tmp_path / "parts", steps.append)
    assert steps == [3, 4]
    whole, parts = (torch.load(tmp_path / each / train.CHECKPOINT) for each in ("whole", "parts"))
    assert all(torch.allclose(value, parts["trainee"][key], atol=1e-6) for key, value in whole["trainee"].items())
    curves = json.loads((tmp_path / "parts" / train.RECORD).read_text())["curves"]
    assert [each["step"] for each in curves] == ([0, 2, 4] if BRIEF[name].start else [2, 4])


def test_a_training_that_does_harm_gives_the_network_that_it_began_with(example, tmp_path):
    weights = trained(example, replace(BRIEF["tuned"], rates=(8, 2)), tmp_path)
    assert values_hash(weights) == values_hash(released_weights(design_named(BRIEF["tuned"].start)))


def test_a_training_stops_at_what_is_no_number_and_keeps_its_last_checkpoint(example, tmp_path):
    own = replace(example)

    def spoil(step):
        if step == 2:
            own.levels = replace(own.levels, brightness=np.nan)

    with pytest.raises(FloatingPointError):
        trained(own, BRIEF["tuned"], tmp_path, spoil)
    assert torch.load(tmp_path / train.CHECKPOINT)["step"] == 2


def test_a_training_does_not_resume_on_other_data_or_by_another_recipe(example, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        trained(example, BRIEF["tuned"], tmp_path, stop_at_three)
    swapped = example.layers.copy()
    swapped[[Layer.ARTERY_ONLY, Layer.VEIN_ONLY]] = example.layers[[Layer.VEIN_ONLY, Layer.ARTERY_ONLY]]
    for own, recipe in (replace(example, layers=swapped), BRIEF["tuned"]), (example, replace(BRIEF["tuned"], seed=1)):
        with pytest.raises(ValueError, match="another recipe or other data"):
            trained(own, recipe, tmp_path)


def test_an_example_comes_back_from_its_file(example, tmp_path):
    example = replace(example, disc=np.array([1.0, 2, 3]), rough_disc=True)
    examples._write(example, tmp_path / "a.npz")
    back = examples._read(Sampling(), tmp_path / "a.npz")
    errors = np.abs(back.layers - example.layers.astype(int))
    assert errors[: Layer.INSIDE].mean() < 1.5
    assert errors[Layer.INSIDE :].max() <= 8
    assert (back.disc.tolist(), back.rough_disc, back.spots) == ([1, 2, 3], True, None)
    assert back.levels.contrast == pytest.approx(example.levels.contrast)


def test_two_clear_visits_overrule_a_poor_one(proposal):
    longest = max(proposal.segments.values(), key=lambda each: each.shape.length * (each.doubt < 0.01))
    is_artery = longest.label is Label.ARTERY
    poor = proposal.updated([replace(longest, artery_probability=0.2 if is_artery else 0.8)])
    assert (pooled_odds([poor])[0][longest.id] > 0) != is_artery
    assert (pooled_odds([proposal, poor, proposal])[1][longest.id] > 0) == is_artery


def test_the_shipped_weights_are_those_that_the_default_recipe_made():
    record = json.loads(SHIPPED_RECORD.read_text())
    assert record["weights"] == values_hash(shipped_weights())
    assert record["recipe"] == json.loads(json.dumps(asdict(RECIPES["tuned"])))
