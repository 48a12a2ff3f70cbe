import itertools
import os
import shutil
from datetime import datetime
from pathlib import Path

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if os.name == "nt":  # where that platform finds no fonts by itself
    os.environ.setdefault("QT_QPA_FONTDIR", "C:/Windows/Fonts")

import cv2
import numpy as np
import pytest
from hypothesis import settings
from PIL import Image

from avviewer.analysis.model import shipped_model, write_model
from avviewer.analysis.propose import Proposer
from avviewer.assets import asset
from avviewer.formats.data_set import read_data_set
from avviewer.jobs.progress import quietly
from avviewer.jobs.workers import use_one_thread
from avviewer.photo.read import read_photo
from avviewer.study.codec import encode_map
from avviewer.study.photos import Summary
from avviewer.study.readings import ReadingKey
from avviewer.study.study import Study
from avviewer.vessels.label_image import flags_of
from avviewer.workflows.exchange.importing import import_items
from avviewer.workflows.review.review import Review
from avviewer.workflows.rules.models import adopt_model
from tests import shortcuts
from tests.clinic import weak_model, write_clinic

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
use_one_thread()

FORMATS = Path(__file__).with_name("formats")


@pytest.fixture(scope="session")
def qapp_cls():
    from avviewer.gui.shell.application import Application  # noqa: PLC0415 - the other tests run without Qt

    return Application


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


@pytest.fixture(scope="session")
def clinic(tmp_path_factory, fundus, proposal):
    """A data set of five patients, and `weak.avmodel`."""
    flags = flags_of(proposal)
    folder = write_clinic(tmp_path_factory.mktemp("clinic"), fundus, flags, 5)
    write_model(weak_model(), folder / "weak.avmodel")
    with Study(folder / "clinic.avstudy", create=True) as study:
        import_items(study, read_data_set(folder), study.grader, quietly)
        adopt_model(study, weak_model(), "Imported")
        study.settings.learning_minutes = 0
    return folder


@pytest.fixture
def clinic_study(clinic, tmp_path):
    """The path of a study of that clinic's accepted readings, with the weak model in use."""
    return shutil.copytree(clinic, tmp_path / "clinic") / "clinic.avstudy"


@pytest.fixture
def version_1(tmp_path):
    """A copy of all that the first release stored. Its script, formats/make_version_1.py, tells what is in it."""
    return shutil.copytree(FORMATS / "version-1", tmp_path / "version-1")


@pytest.fixture
def version_2(tmp_path):
    """Likewise of release 0.2.0, by formats/make_version_2.py."""
    return shutil.copytree(FORMATS / "version-2", tmp_path / "version-2")


@pytest.fixture
def backups_apart(monkeypatch):
    """Call it with the time that is to pass before each backup."""

    def install(step):
        ticks = itertools.count(1)

        class Clock(datetime):
            @classmethod
            def now(cls):
                return datetime(2024, 1, 1) + next(ticks) * step

        monkeypatch.setattr("avviewer.study.file.backups.datetime", Clock)

    return install


@pytest.fixture(scope="session", autouse=True)
def _shortcuts():
    with pytest.MonkeyPatch.context() as patch:
        shortcuts.install(patch)
        yield
