from dataclasses import replace

import numpy as np
import pytest

from avviewer.network.inputs import FIELD_PX, as_batch, network_input
from avviewer.network.overview_input import SIDE_PX, peak, square_of
from avviewer.network.runtime import Runner
from avviewer.network.weights import shipped_design, shipped_weights
from avviewer.photo.field import find_field, frame_field
from avviewer.vessels.picture_kind import PictureKind
from tests.drawn import star

torch = pytest.importorskip("torch", reason="training needs the extra 'train'")

from avviewer.network.training import crops  # noqa: E402
from avviewer.network.training.examples import Sampling, make_example  # noqa: E402
from avviewer.network.training.loss import total_loss  # noqa: E402
from avviewer.network.training.model import Logits, VesselNet, loaded  # noqa: E402
from training.overview.examples import STORED_PX, OverviewExample, random_views  # noqa: E402

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def drawn():
    rgb, flags, disc = star([14, 18] * 6, size=600, noise=1)
    return rgb, frame_field(rgb, find_field(rgb), FIELD_PX), flags, disc


@pytest.fixture(scope="module")
def example(drawn):
    return replace(make_example(*drawn), sampling=Sampling((0.8, 1.3)))


def batch_of(example, side, seed, foreign_share):
    return crops.Cropper([example], CPU).batch([0], side, np.random.default_rng(seed), foreign_share)


@pytest.mark.parametrize("seed", range(4))
def test_an_augmented_crop_and_its_targets_stay_aligned(example, seed):
    batch = batch_of(example, 256, seed, foreign_share=seed % 2)
    vessel = batch.vessel.reshape(256, 2, 256, 2).mean((1, 3)).ravel()
    assert np.corrcoef(vessel, batch.classes.sum(1).ravel())[0, 1] > 0.98
    assert np.corrcoef(vessel, batch.picture[0, 1].ravel())[0, 1] < (-0.5 if seed % 2 else -0.8)


def test_training_sees_a_photo_as_inference_does(drawn, example, monkeypatch):
    monkeypatch.setattr(crops, "_random_view", lambda *_: np.array([[1, 0, 383.5], [0, 1, 383.5]]))
    monkeypatch.setattr(crops, "_BEND_PX", 0)
    wanted = as_batch(network_input(drawn[1].rgb, drawn[1].inside)[0])
    seen = batch_of(example, 768, 0, foreign_share=0).picture.numpy()
    middle = np.s_[..., 130:-130, 130:-130]
    assert np.abs(seen - wanted[..., :768, :768])[middle].mean() < 0.1 * np.abs(wanted[middle]).mean()


def test_a_gap_costs_more_than_as_many_wrong_pixels_at_the_walls(example):
    batch = batch_of(example, 256, 0, foreign_share=0)
    right = Logits(
        12 * batch.vessel - 6, 6 * (batch.classes[:, :1] - batch.classes[:, 1:2]), -6 + 0 * batch.centerline, batch.disc
    )
    solid, rows = batch.vessel > 0.99, torch.arange(512)[:, None] % 64 < 2
    core = torch.nn.functional.interpolate(batch.centerline, scale_factor=2.0) > 0
    gaps = solid & rows
    walls = solid & ~core & ((solid & ~core).flatten().cumsum(0).view(solid.shape) <= gaps.sum())
    assert gaps.sum() == walls.sum() > 0
    broken, ragged = (
        total_loss(right._replace(vessel=right.vessel.masked_fill(each, -6)), batch) for each in (gaps, walls)
    )
    assert broken > ragged + 0.005


def test_the_shipped_graph_computes_what_the_trained_network_does(example):
    picture = batch_of(example, 96, 0, foreign_share=0).picture
    with torch.no_grad():
        wanted = loaded(VesselNet(), shipped_weights())(picture)
    found = Runner(shipped_design().graph, shipped_weights())(picture.numpy(), Logits._fields)
    for one, other in zip(found, wanted, strict=True):
        assert one == pytest.approx(other.numpy(), abs=0.01)


def test_a_view_for_the_overview_network_keeps_its_landmark_on_the_spot(drawn):
    square, fovea = square_of(drawn[1], STORED_PX), np.array([0.2, -0.1])
    layers = torch.from_numpy(square.layers.copy())
    x, y = np.rint((fovea + 1) * STORED_PX / 2).astype(int)
    layers[:3], layers[:3, y - 8 : y + 8, x - 8 : x + 8] = 20, 250
    one = OverviewExample(square, PictureKind.OCT, 1, np.full(3, np.nan), fovea, np.array([1.0, 0]))
    views = random_views([one] * 6, layers.expand(6, -1, -1, -1), np.random.default_rng(0))
    for picture, (disc, target) in zip(views.layers, views.landmarks, strict=True):
        column, row = ((peak(np.log(target.numpy() + 1e-9))[0] + 1) * SIDE_PX / 2).astype(int)
        assert picture[:3, row, column].mean() > 1.5 * picture[:3].mean()
        assert not disc.any()


def test_an_infrared_crop_is_gray_and_its_disc_is_dark(example, monkeypatch):
    x, y, _ = example.disc
    monkeypatch.setattr(crops, "_random_view", lambda *_: np.array([[1, 0, x], [0, 1, y]]))
    monkeypatch.setattr(crops, "_INFRARED_SHARE", 1)
    batch = crops.Cropper([example], CPU).batch([0] * 4, 192, np.random.default_rng(0), 1)
    assert torch.allclose(batch.picture[:, 0], batch.picture[:, 2], atol=1e-4)
    brightness = torch.nn.functional.avg_pool2d(batch.picture[:, 3:], 8)
    assert brightness[batch.disc == 1].mean() < brightness[batch.disc == 0].mean()


def test_the_edge_of_a_models_disc_teaches_nothing(example, monkeypatch):
    x, y, _ = example.disc
    monkeypatch.setattr(crops, "_random_view", lambda *_: np.array([[1, 0, x], [0, 1, y]]))
    exact, rough = (batch_of(replace(example, rough_disc=each), 192, 0, 0) for each in (False, True))
    edge = (exact.disc > 0) & (exact.disc < 1)
    assert exact.disc_weight[edge].all()
    assert not rough.disc_weight[edge].any()
    assert rough.disc_weight[0, 0, 12, 12] == rough.disc[0, 0, 12, 12] == 1
