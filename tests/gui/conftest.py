from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from avviewer.analysis.propose import map_from_labels
from avviewer.gui.widgets.theme import apply_theme
from avviewer.study.codec import encode_map
from avviewer.study.study import Study
from avviewer.vessels.segment import Label, Provenance
from avviewer.workflows.review.review import summarize
from avviewer.workflows.review.worklist import add_photo, study_proposer
from tests.drawn import star
from tests.gui.driver import Driver


@pytest.fixture
def app(qtbot, qapp, tmp_path):
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    if not qapp.styleSheet():
        apply_theme(qapp)
    (tmp_path / "home").mkdir()
    driver = Driver(qtbot, tmp_path / "home")
    yield driver
    driver.window.close()
    driver.window.deleteLater()


def open_proposed(app, tmp_path, rgb, vessels):
    Image.fromarray(rgb).save(tmp_path / "photo.png", compress_level=1)
    with Study(tmp_path / "ready.avstudy", create=True) as study:
        photo = add_photo(study, tmp_path / "photo.png")
        study.photos.store_proposal(photo, study_proposer(study).maker, encode_map(vessels), summarize(vessels))
    app.drop(study.path)
    app.wait_for_review()
    return app


@pytest.fixture
def sample(app, tmp_path, fundus, proposal):
    """The window on the sample photo."""
    return open_proposed(app, tmp_path, fundus, proposal)


@pytest.fixture(scope="session")
def doubtful_star():
    rgb, flags, disc = star([9, 22, 10, 14, 11, 15, 8, 12, 7, 13, 12, 16, 6, 10])
    vessels = map_from_labels(rgb, flags, disc)
    widest = max(vessels.segments.values(), key=lambda segment: segment.shape.width)
    segments = [
        replace(
            each,
            provenance=Provenance.PROPOSED,
            artery_probability=float(np.clip(each.label is Label.ARTERY, 0.001, 0.999)),
        )
        for each in vessels.segments.values()
    ]
    segments[widest.id] = replace(segments[widest.id], label=Label.ARTERY, artery_probability=0.7)
    return rgb, vessels.with_segments(segments)


@pytest.fixture
def doubtful(app, tmp_path, doubtful_star):
    """The window on drawn vessels, of which the widest vein is wrongly proposed as an artery."""
    return open_proposed(app, tmp_path, *doubtful_star)
