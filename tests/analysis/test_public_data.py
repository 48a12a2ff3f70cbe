"""On experts' maps, which are far less tidy than drawn ones."""

import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest

from avviewer.analysis.map_fit import Fit
from avviewer.formats.data_set import read_data_set
from avviewer.photo.field import find_field
from avviewer.photo.read import read_photo
from tests.command_line import pixels, run
from training.public_data import training_items, validation_items

DATA = Path(__file__).parents[3] / "shared/data"
pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="the public data sets are not at ../shared/data")


@pytest.mark.parametrize("names", [["grape"], ["mexico", "mexico-repeats"]])
def test_no_patient_is_both_trained_on_and_kept_for_validation(names):
    trained, kept = (
        {item.patient for name in names for item in items(DATA, name)} for items in (training_items, validation_items)
    )
    assert min(len(trained), len(kept)) > 5
    assert trained.isdisjoint(kept)


@pytest.mark.parametrize(("name", "photo"), [("drive-training", "25_training.tif"), ("hrf", "14_dr.JPG")])
def test_an_expert_s_map_comes_back_pixel_for_pixel(tmp_path, name, photo):
    (tmp_path / "set/images").mkdir(parents=True)
    shutil.copyfile(DATA / name / "images" / photo, tmp_path / "set/images" / photo)
    assert run("import", tmp_path / "set", "--into", tmp_path / "study", "--labels", DATA / name / "av") == 0
    assert run("export", tmp_path / "study", "--out", tmp_path / "out") == 0
    (exported,) = (tmp_path / "out/av").iterdir()
    expected = pixels(DATA / name / "av" / f"{Path(photo).stem}.png")
    expected[(expected == (255, 0, 255)).all(2)] = (0, 255, 0)  # RITE has a few crossing pixels in magenta
    assert np.array_equal(pixels(exported), expected)


@pytest.mark.parametrize(("name", "maps"), [("drive-training", "av"), ("gave", "av"), ("stare", "vessels2")])
def test_an_expert_s_map_fits_its_own_photo_and_not_the_next(name, maps):
    first, second = read_data_set(DATA / name, DATA / name / maps)[:2]
    rgb = read_photo(first.photo).rgb
    own, other = (Fit(rgb, find_field(rgb), item.read_labels(rgb.shape)) for item in (first, second))
    assert (own.misplacement(), own.arteries_are_darker()) == ("", False)
    assert "another eye's" in other.misplacement()


def test_a_soft_photo_whose_field_is_cut_off_on_all_sides_is_not_taken_for_blank():
    rgb = read_photo(next((DATA / "mexico-repeats/images").glob("1320_OD_f_3.*"))).rgb
    assert find_field(cv2.GaussianBlur(rgb, (0, 0), 1)).diameter == pytest.approx(find_field(rgb).diameter, rel=0.02)
