"""A model runs on the network that it was fitted on, or not at all, whatever a later release ships."""

from dataclasses import replace

import numpy as np
import pytest

from avviewer.analysis import model
from avviewer.analysis.model import Model, read_model, shipped_model, write_model
from avviewer.analysis.propose import Proposer
from avviewer.formats.label_maps import read_label_map
from avviewer.network.weights import DESIGNS, Design, released_weights, shapes_hash, shipped_design, shipped_weights
from avviewer.photo.field import find_field
from avviewer.photo.read import read_photo
from avviewer.study.study import Study
from avviewer.vessels.errors import UserError
from avviewer.vessels.label_image import flags_of
from avviewer.workflows.learning.trials import import_model
from avviewer.workflows.rules.models import chosen_name, model_in_use, model_problem
from tests.conftest import FORMATS

OLD = FORMATS / "version-1"


@pytest.fixture
def later_release(tmp_path, monkeypatch):
    """Ships a network of three convolutions, which takes dark lines for vessels. Returns its list of designs."""
    weights = {}
    for output in ("vessel", "artery", "disc"):
        weights |= {f"{output}.weight": np.zeros((1, 4, 3, 3), np.float32), f"{output}.bias": np.float32([-4])}
    weights["vessel.weight"][0, 1] = 0.5
    np.savez(tmp_path / "other.npz", **weights)
    other = Design("other", str(FORMATS / "other-design.onnx"), shapes_hash(weights), str(tmp_path / "other.npz"))
    write_model(Model(shipped_model().ensemble, None, other), tmp_path / "ensemble.npz")
    designs = [*DESIGNS, other]
    for module in ("avviewer.network.weights", "avviewer.analysis.model"):
        monkeypatch.setattr(f"{module}.DESIGNS", designs)
    monkeypatch.setattr(model, "asset", tmp_path.joinpath)
    shipped_model.cache_clear()
    yield designs
    shipped_model.cache_clear()


def test_each_design_fits_its_weights_and_the_shipped_ensemble_was_fitted_on_the_last():
    for design in (each for each in DESIGNS if each.weights):
        assert design.shapes == shapes_hash(released_weights(design))
    assert len({design.name for design in DESIGNS}) == len(DESIGNS)
    assert (shipped_model().design, shipped_model().weights) == (shipped_design(), None)


@pytest.mark.parametrize("name", ["adapted", "retrained"])
def test_a_model_of_format_1_proposes_as_it_did_after_another_network_is_shipped(later_release, name):
    if name == "adapted":
        later_release[0] = replace(later_release[0], weights=None)
    vessels = Proposer(read_model(OLD / f"{name}.avmodel"))(read_photo(OLD / "photos/a.jpg").rgb)
    now = flags_of(vessels)
    then = read_label_map(OLD / f"expected/a-by-{name}.png", vessels.size)
    # Not all of it, since the tracing may improve.
    assert np.mean((now == then)[(now | then) > 0]) > 0.9


def test_a_new_design_runs_its_own_graph_under_a_name_of_its_own(later_release):
    rgb, new = read_photo(OLD / "photos/a.jpg").rgb, shipped_model()
    assert new.network(rgb, find_field(rgb)).artery_logit == pytest.approx(-4)
    assert new.name != replace(new, design=later_release[0]).name
    adapted = Model.from_bytes(Model(new.ensemble, shipped_weights()).to_bytes(), "m")
    assert adapted.design.name == "other"
    later_release.pop()
    with pytest.raises(UserError, match="Update AV Viewer"):
        Model.from_bytes(adapted.to_bytes(), "m")


@pytest.mark.parametrize("change", ["dropped weights", "other weights", "other features", "damage"])
def test_a_model_that_cannot_be_used_is_told_and_never_keeps_its_study_from_opening(
    later_release, version_1, tmp_path, monkeypatch, change
):
    first = later_release[0]
    with Study(version_1 / "study.avstudy") as study:
        assert (model_in_use(study).name, model_problem(study)) == (chosen_name(study), "")
        if change == "dropped weights":
            later_release[0] = replace(first, weights=None)
        elif change == "other weights":
            np.savez(tmp_path / "new.npz", **{name: value / 2 for name, value in released_weights(first).items()})
            later_release[0] = replace(first, weights=str(tmp_path / "new.npz"))
        elif change == "other features":
            shipped_model()
            monkeypatch.setattr(model, "FEATURE_SET", "other")
        else:
            study.database.rows("UPDATE models SET content = substr(content, 1, 999)")
        assert model_in_use(study) is shipped_model()
        assert ("damaged" if change == "damage" else "does not fit this one") in model_problem(study)


def test_importing_a_model_again_mends_the_study_s_damaged_copy(version_1):
    with Study(version_1 / "study.avstudy") as study:
        study.database.rows("UPDATE models SET content = x'00'")
        imported = import_model(study, version_1 / "retrained.avmodel")
        assert (model_in_use(study).name, model_problem(study)) == (imported, "")


@pytest.mark.parametrize("place", [0, 1])
def test_a_saved_model_needs_no_shipped_weights(later_release, place):
    rgb, design = read_photo(OLD / "photos/a.jpg").rgb, later_release[place]
    saved = Model(shipped_model().ensemble, None, design)
    content, then = saved.to_bytes(), saved.network(rgb, find_field(rgb)).vessel > 127
    assert Model.from_bytes(content, "m").network is saved.network
    later_release[place] = replace(design, weights=None, quantized=None)
    for _ in range(2):
        opened = Model.from_bytes(content, "m")
        content = opened.to_bytes(for_this_release=True)
    now = opened.network(rgb, find_field(rgb)).vessel > 127
    assert opened.name == saved.name
    assert (now & then).sum() / (now | then).sum() > 0.95
