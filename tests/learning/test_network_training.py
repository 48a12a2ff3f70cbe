import numpy as np
import pytest

from avviewer.network.inference import NetworkSegmenter
from avviewer.network.training.augment import random_crop
from avviewer.network.training.examples import make_example
from avviewer.photo.field import find_field
from tests.drawn import star


@pytest.fixture(scope="module")
def example():
    rgb, flags, disc = star([14, 18] * 6, size=600, noise=1)
    return make_example(rgb, flags > 0, (flags == 1, flags == 2), disc, (0.8, 1.3), 1)


@pytest.mark.parametrize("seed", range(6))
def test_an_augmented_crop_and_its_targets_stay_aligned(example, seed):
    crop = random_crop(example, 256, np.random.default_rng(seed))
    vessel = crop.vessel[0].reshape(256, 2, 256, 2).mean((1, 3))
    assert np.corrcoef(vessel.ravel(), crop.classes.sum(0).ravel())[0, 1] > 0.98
    assert np.corrcoef(vessel.ravel(), crop.picture[1].ravel())[0, 1] < -0.8


def test_a_stopped_training_resumes_to_the_same_network(example, tmp_path, monkeypatch, fundus):
    pytest.importorskip("torch", reason="training needs the extra 'train'")
    from avviewer.network.training import train  # noqa: PLC0415

    def stop(step):
        if step == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(train, "_CHECKPOINT_STEPS", 2)
    whole = train.train_network([example], 4, tmp_path / "whole.pt", 0, bool)
    with pytest.raises(KeyboardInterrupt):
        train.train_network([example], 4, tmp_path / "parts.pt", 0, stop)
    steps = []
    parts = train.train_network([example], 4, tmp_path / "parts.pt", 0, steps.append)
    first, second = (NetworkSegmenter(each)(fundus, find_field(fundus)).artery_logit for each in (whole, parts))
    assert steps == [3, 4]
    assert first.std() > 0
    assert np.allclose(first, second, atol=1e-6)
