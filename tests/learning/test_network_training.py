from dataclasses import replace

import numpy as np
import pytest

from avviewer.network.inference import NetworkSegmenter
from avviewer.network.inputs import as_batch, network_input
from avviewer.network.overview_input import SIDE_PX, peak, square_of
from avviewer.network.runtime import Runner
from avviewer.network.weights import shipped_design, shipped_weights
from avviewer.photo.field import find_field
from avviewer.vessels.picture_kind import PictureKind
from tests.drawn import star

torch = pytest.importorskip("torch", reason="training needs the extra 'train'")

from avviewer.network.training import crops  # noqa: E402
from avviewer.network.training.examples import Sampling, make_example  # noqa: E402
from avviewer.network.training.loss import total_loss  # noqa: E402
from avviewer.network.training.model import Logits, VesselNet, loaded  # noqa: E402
from training.overview.examples import STORED_PX, OverviewExample, random_views  # noqa: E402
from training.vessels import train  # noqa: E402

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def example():
    rgb, flags, disc = star([14, 18] * 6, size=600, noise=1)
    return make_example(rgb, flags > 0, (flags == 1, flags == 2), disc, Sampling((0.8, 1.3)))


def batch_of(example, side, seed, foreign_share):
    return crops.Cropper([example], CPU).batch([0], side, np.random.default_rng(seed), foreign_share)


@pytest.mark.parametrize("seed", range(4))
def test_an_augmented_crop_and_its_targets_stay_aligned(example, seed):
    batch = batch_of(example, 256, seed, foreign_share=seed % 2)
    vessel = batch.vessel.reshape(256, 2, 256, 2).mean((1, 3)).ravel()
    assert np.corrcoef(vessel, batch.classes.sum(1).ravel())[0, 1] > 0.98
    assert np.corrcoef(vessel, batch.picture[0, 1].ravel())[0, 1] < (-0.5 if seed % 2 else -0.8)


def test_training_sees_a_photo_as_inference_does(example, monkeypatch):
    ticks = (torch.arange(2 * 768) - 0.5) / 2
    unmoved = torch.stack(torch.meshgrid(ticks, ticks, indexing="xy"))[None], torch.ones(1, 1, 1, 1)
    monkeypatch.setattr(crops, "_random_places", lambda *_: unmoved)
    wanted = as_batch(network_input(example.frame.rgb, example.frame.inside)[0])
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


def test_a_view_for_the_overview_network_keeps_its_landmark_on_the_spot(example):
    square, fovea = square_of(example.frame, STORED_PX), np.array([0.2, -0.1])
    layers = torch.from_numpy(square.layers.copy())
    x, y = np.rint((fovea + 1) * STORED_PX / 2).astype(int)
    layers[:3], layers[:3, y - 8 : y + 8, x - 8 : x + 8] = 20, 250
    one = OverviewExample(square, PictureKind.OCT, 1, np.full(3, np.nan), fovea, np.array([1.0, 0]))
    views = random_views([one] * 6, layers.expand(6, -1, -1, -1), np.random.default_rng(0))
    for picture, (disc, target) in zip(views.layers, views.landmarks, strict=True):
        column, row = ((peak(np.log(target.numpy() + 1e-9))[0] + 1) * SIDE_PX / 2).astype(int)
        assert picture[:3, row, column].mean() > 1.5 * picture[:3].mean()
        assert not disc.any()


def test_a_stopped_training_resumes_to_the_same_network(example, tmp_path, monkeypatch, fundus):
    def stop(step):
        if step == 3:
            raise KeyboardInterrupt

    def run(name, on_step):
        # A corner without labels, which the network fills in after its first step.
        frame = replace(example.frame, rgb=example.frame.rgb[300:364, 200:264], inside=np.ones((64, 64), bool))
        layers = example.layers[:, 600:728, 400:528].copy()
        unlabeled = replace(example, frame=frame, layers=layers, has_vessels=False, has_classes=False)
        leg = train.Leg(steps=4, crops=2, side=64, relabel_at=(0.25,))
        weights = train.train_network([example, unlabeled], leg, tmp_path / name, None, on_step)
        assert not np.array_equal(layers, example.layers[:, 600:728, 400:528])
        return weights

    monkeypatch.setattr(train, "_CHECKPOINT_STEPS", 2)
    whole = run("whole.pt", bool)
    with pytest.raises(KeyboardInterrupt):
        run("parts.pt", stop)
    steps = []
    parts = run("parts.pt", steps.append)
    assert steps == [3, 4]
    assert all(np.allclose(whole[name], parts[name], atol=1e-6) for name in whole)
    assert NetworkSegmenter(parts)(fundus, find_field(fundus)).artery_logit.std() > 0
