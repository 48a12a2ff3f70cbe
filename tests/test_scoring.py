"""The benchmarks' figures, on cases that can be worked out, and against scorers that share no code with them."""

import runpy
from dataclasses import astuple

import numpy as np
import pytest

from avviewer.analysis.model import shipped_model
from avviewer.analysis.propose import Proposer
from avviewer.formats.data_set import read_data_set
from avviewer.formats.label_maps import write_label_map
from avviewer.photo.details import Details
from avviewer.photo.read import read_photo
from avviewer.vessels.label_image import ARTERY, CROSSING, UNDECIDED, VEIN, flags_of
from benchmarks.scoring import measures
from benchmarks.scoring.maps import av_accuracy, class_dice, score_map
from tests.analysis.test_public_data import DATA

with_scorers = pytest.mark.skipif(not (DATA.parent / "score.py").exists(), reason="the other scorers are not here")


def test_a_crossing_is_of_both_classes_and_an_undecided_vessel_of_neither():
    true = np.array([ARTERY, ARTERY, ARTERY, VEIN, VEIN, CROSSING, UNDECIDED, 0])
    own = np.array([ARTERY, CROSSING, 0, VEIN, VEIN, ARTERY, ARTERY, ARTERY])
    assert av_accuracy(own, true) == (1 / 2 + 1) / 2
    assert class_dice(own, true, ARTERY) == 2 * 3 / (4 + 4)


def test_the_icc_is_the_share_of_the_variance_that_lies_between_eyes():
    random = np.random.default_rng(0)
    photos = [
        measures.MeasuredPhoto(Details(str(patient)), {"avr": str(value)})
        for patient in range(1500)
        for value in random.normal(random.normal(0, 2), 1, random.integers(1, 5))
    ]
    found = measures.repeatability(photos, "avr")
    assert (found["icc"], found["within_sd"]) == pytest.approx((0.8, 1), abs=0.03)


@with_scorers
@pytest.mark.parametrize("name", ["drive-training", "chase"])
def test_a_map_scores_as_by_the_independent_scorer(tmp_path, name):
    item = next(each for each in read_data_set(DATA / name) if each.labels)
    vessels = Proposer(shipped_model(), "matched-filter")(read_photo(item.photo).rgb)  # which leaves much to mend
    write_label_map(tmp_path / f"{item.photo.stem}.png", flags_of(vessels))
    disc = astuple(item.disc or vessels.disc)[:3]
    theirs = runpy.run_path(DATA.parent / "score.py")["score_photo"](DATA / name, tmp_path, item.photo.stem, disc)
    assert theirs["swapped"] > 0
    shared = theirs.keys() - {"tpr", "fpr", "avr_error", "avr_within_0.05"}
    assert score_map(item, vessels) == pytest.approx({key: theirs[key] for key in shared})


@with_scorers
@pytest.mark.parametrize(
    ("name", "script", "figures"), [("grape", "repeats.py", "repeatability"), ("odir", "validity.py", "validity")]
)
def test_measures_score_as_by_the_independent_scorers(name, script, figures):
    random, photos = np.random.default_rng(0), []
    for item in read_data_set(DATA / name):
        value = random.normal(0.01 * len(item.patient), 0.02)
        cells = {"avr": value, "avr_low": value - random.uniform(0, 0.04), "avr_high": value + random.uniform(0, 0.04)}
        cells = dict.fromkeys(cells, "") if random.random() < 0.1 else {key: str(each) for key, each in cells.items()}
        photos.append(measures.MeasuredPhoto(item.details, cells | {"photo": item.photo.name}))
    theirs = runpy.run_path(DATA.parent / script)[figures](DATA / name, [each.cells for each in photos], "avr")
    assert getattr(measures, figures)(photos, "avr") == pytest.approx(theirs, abs=1e-4)
