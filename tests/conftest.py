import os

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

import cv2
import numpy as np
import pytest
from hypothesis import settings
from PIL import Image

from avviewer.assets import asset
from avviewer.photo.read import read_photo
from avviewer.study.codec import encode_map
from avviewer.study.photos import Summary
from avviewer.study.readings import ReadingKey
from avviewer.study.study import Study
from avviewer.workflows.batch import use_one_thread
from avviewer.workflows.propose import Proposer, shipped_model
from avviewer.workflows.review import Review

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
use_one_thread()


@pytest.fixture(scope="session")
def fundus():
    return cv2.resize(read_photo(asset("sample.jpg")).rgb, (800, 800), interpolation=cv2.INTER_AREA)


@pytest.fixture(scope="session")
def proposal(fundus):
    return Proposer(shipped_model())(fundus)


@pytest.fixture
def photos(tmp_path, fundus):
    """A folder with two different photos."""
    folder = tmp_path / "photos"
    folder.mkdir()
    Image.fromarray(fundus).save(folder / "a.png", compress_level=1)
    Image.fromarray(np.fliplr(fundus)).save(folder / "b.png", compress_level=1)
    return folder


@pytest.fixture
def study(tmp_path):
    with Study(tmp_path / "test.avstudy", create=True) as study:
        yield study


def start_review(study, vessels, name="photo"):
    """A fresh review of `vessels`, as if a model had proposed them."""
    photo = study.photos.add(name, study.path.with_name(f"{name}.png"))
    study.photos.store_proposal(photo, "maker", encode_map(vessels), Summary())
    return Review.open(study, ReadingKey(photo, study.grader), "maker")
