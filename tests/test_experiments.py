import colorsys
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from sklearn.utils.estimator_checks import check_estimator

from avviewer.classify.estimators import RotationForest
from avviewer.experiments.classifiers.contestants import haar
from avviewer.experiments.classifiers.estimators import BayesianNetwork, ClusterMembership, RandomSubset
from avviewer.experiments.contourlet import enhance_by_contourlet, subband_filters
from avviewer.experiments.setting import patient_folds
from avviewer.formats.label_maps import write_label_map
from avviewer.photo.enhance import enhancement_gain, stretch_colors
from tests.command_line import run, table
from tests.drawn import star


@pytest.fixture(scope="module")
def drawn_set(tmp_path_factory):
    (folder := tmp_path_factory.mktemp("drawn")).joinpath("images").mkdir()
    for index in range(3):
        rgb, flags, _ = star([5, 6, 7, 5, 6, 7] * 2, size=400, turn=index / 5, noise=2, seed=index)
        Image.fromarray(rgb).save(folder / f"images/{index}.png")
        write_label_map(folder / f"av/{index}.png", flags)
    return folder


def report_of(name, data_set, out, *options):
    assert run("experiment", name, data_set, "--out", out, "--quick", "--jobs", 1, *options) == 0
    page = (out / "report.html").read_text(encoding="utf-8")
    assert page.count('src="data:image/png') == page.count("src=") == len(list(out.glob("*.png"))) > 0
    assert page.count("<svg") == len([ElementTree.parse(each) for each in out.glob("*.svg")])
    return page


def test_the_classifiers_tell_drawn_arteries_from_veins_under_both_protocols(drawn_set, tmp_path):
    assert "the order MS-RI LBP &gt; LBP &gt; the rest" in report_of("classifiers", drawn_set, tmp_path)
    assert table(tmp_path / "recognition-the-paper.csv")[6]["MS-RI LBP"] == "90.7"
    for protocol in ("shuffled-folds", "folds-by-patient"):
        *rows, average, rank = table(tmp_path / f"recognition-{protocol}.csv")
        assert (len(rows), len(rank)) == (13, 13)
        assert float(average["AV Viewer's"]) > 85


def test_every_segmenter_finds_drawn_vessels_and_a_second_observer_is_scored(drawn_set, tmp_path):
    shutil.copytree(drawn_set, own := tmp_path / "set")
    shutil.copytree(own / "av", own / "vessels2")
    report_of("segmentation", own, tmp_path / "out", "--train", drawn_set)
    dice = {row["Method"]: float(row["Dice"] or 0) for row in table(tmp_path / "out/segmentation.csv")}
    assert dice["Second observer"] == 1
    assert min(dice[name] for name in ("lbp-mlp", "network", "matched-filter")) > 0.55


def test_enhancement_raises_contrast(drawn_set, tmp_path, monkeypatch):
    # Ten perceptrons are trained on the way. How good they are is not the point here.
    monkeypatch.setattr("avviewer.segmenters.lbp_mlp.PAPER_FIELD_PX", 180)
    monkeypatch.setattr("avviewer.segmenters.lbp_mlp._SAMPLES_PER_PHOTO", 1000)
    report_of("enhancement", drawn_set, tmp_path)
    none, *others = (float(row["Contrast"]) for row in table(tmp_path / "enhancement.csv"))
    assert len(others) == 4
    assert min(others) > none > 0


@pytest.mark.parametrize(
    ("name", "fault", "message"),
    [
        ("classifiers", "labels", "no artery and vein labels"),
        ("segmentation", "labels", "no vessel masks"),
        ("classifiers", "patients", "at least 3 patients"),
        ("enhancement", "patients", "at least 3 patients"),
    ],
)
def test_missing_labels_and_too_few_patients_are_named(drawn_set, tmp_path, capsys, name, fault, message):
    shutil.copytree(
        drawn_set, own := tmp_path / "set", ignore=shutil.ignore_patterns("av" if fault == "labels" else "")
    )
    (own / "patients.csv").write_text("image,patient\n0,A\n1,A\n2,B\n")
    assert run("experiment", name, own, "--out", tmp_path / "out") == 2
    assert message in capsys.readouterr().err


@given(
    st.lists(st.sampled_from("abcdef"), min_size=2).filter(lambda patients: len(set(patients)) > 1), st.integers(0, 9)
)
def test_no_patient_is_on_both_sides_of_a_fold_and_everyone_is_tested_once(patients, seed):
    folds = patient_folds(patients, 4, seed)
    assert all({patients[at] for at in train}.isdisjoint(patients[at] for at in test) for train, test in folds)
    assert sorted(at for _, test in folds for at in test) == list(range(len(patients)))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator", [RotationForest(3), BayesianNetwork(), RandomSubset(), ClusterMembership(2)], ids=repr
)
def test_our_estimators_pass_scikit_learns_checks(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert [(each["check_name"], each["exception"]) for each in results if each["status"] == "failed"] == []


def test_the_bayesian_network_learns_what_only_two_features_together_tell():
    rows = np.random.default_rng(0).normal(size=(600, 4))
    labels = rows[:, 1] * rows[:, 3] > 0
    assert BayesianNetwork().fit(rows[:400], labels[:400]).score(rows[400:], labels[400:]) > 0.85


def test_the_wavelet_transform_keeps_lengths():
    rows = np.random.default_rng(0).normal(size=(5, 192))
    assert np.linalg.norm(haar(rows), axis=1) == pytest.approx(np.linalg.norm(rows, axis=1))
    assert np.count_nonzero(haar(np.ones((1, 192))).round(9)) == 3


def test_the_contourlet_bands_give_the_picture_back_and_spare_noise():
    noise = np.random.default_rng(0).normal(size=(64, 81))
    assert np.allclose(sum(subband_filters(noise.shape)), 1)
    assert enhance_by_contourlet(noise, 1).std() == pytest.approx(1, abs=0.03)


@given(st.integers(0, 1000))
def test_enhancement_keeps_hue_and_saturation_also_where_a_channel_would_overflow(seed):
    random = np.random.default_rng(seed)
    rgb = (random.integers((170, 80, 20), (256, 130, 60), (40, 40, 3))).astype(np.uint8)
    rgb[18:22, 18:22] = (255, 190, 110)
    gain = enhancement_gain(rgb, np.ones((40, 40), bool))
    enhanced = stretch_colors(rgb, gain)
    assert (rgb[..., 0] * gain > 256).any()
    # Rounding to whole values shifts the hue of a nearly black pixel.
    bright = enhanced[..., 0] > 100
    before, after = (
        np.array([colorsys.rgb_to_hsv(*color / 255) for color in each[bright]]) for each in (rgb, enhanced)
    )
    assert np.abs(before - after)[:, :2].max() < 0.01
