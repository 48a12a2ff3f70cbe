"""Color, red-free and infrared photos."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

from avviewer import api
from avviewer.analysis.follow_up import compare
from avviewer.network.inputs import FIELD_PX
from avviewer.photo.field import find_field, frame_field
from avviewer.photo.modality import find_modality
from avviewer.study.codec import decode_map, encode_map
from avviewer.vessels.modality import Modality
from benchmarks.degraded import red_free
from tests.command_line import run, table
from tests.visits import moved


def with_dark_disc(rgb, disc):
    y, x = np.indices(rgb.shape[:2])
    radii = np.hypot(x - disc.x, y - disc.y) / (disc.diameter / 2)
    return (red_free(rgb) * np.interp(radii, (0.95, 1.05), (0.25, 1))[..., None]).astype(np.uint8)


def modality_of(rgb, disc):
    return find_modality(frame_field(rgb, find_field(rgb), FIELD_PX), disc)


def as_jpeg(rgb):
    return cv2.imdecode(cv2.imencode(".jpg", rgb, [cv2.IMWRITE_JPEG_QUALITY, 60])[1], cv2.IMREAD_COLOR)


@pytest.mark.parametrize("saved", [np.copy, as_jpeg, lambda rgb: rgb // 4])
def test_the_three_are_told_apart_however_they_were_saved(fundus, proposal, saved):
    photos = fundus, red_free(fundus), with_dark_disc(fundus, proposal.disc)
    assert [modality_of(saved(rgb), proposal.disc) for rgb in photos] == list(Modality)


def test_without_a_disc_a_gray_photo_goes_by_its_outline(fundus):
    gray = red_free(fundus)
    assert [modality_of(rgb, None) for rgb in (gray, gray[250:600, 250:600])] == [Modality.RED_FREE, Modality.INFRARED]


def test_a_map_keeps_its_modality(proposal):
    assert decode_map(encode_map(proposal)).modality is Modality.COLOR


def test_a_change_between_two_modalities_gets_no_number(proposal):
    later = moved(proposal)
    assert compare(proposal, later).avr is not None
    found = compare(proposal, replace(later, modality=Modality.INFRARED))
    assert (found.same_eye, found.arteries, found.veins, found.avr, found.vessels) == (True, None, None, None, [])
    assert "The first photo is color, and the later one infrared." in found.reason


def test_the_table_and_the_api_say_what_a_photo_is(fundus, tmp_path):
    for name, rgb in (("a.png", fundus), ("b.png", red_free(fundus))):
        Image.fromarray(rgb).save(tmp_path / name, compress_level=1)
    assert run("analyze", tmp_path / "a.png", tmp_path / "b.png", "--out", tmp_path / "out") == 0
    assert [row["modality"] for row in table(tmp_path / "out/results.csv")] == ["color", "red-free"]
    change = api.compare(tmp_path / "a.png", tmp_path / "b.png")
    assert "red-free" in change["reason"]
    assert not any(value for column, value in change.items() if column.endswith("_pct"))


def test_a_reading_of_an_earlier_release_is_exported_with_its_modality(version_2, tmp_path):
    assert run("export", version_2 / "study.avstudy", "--out", tmp_path / "out") in (0, 1)
    read = [row for row in table(tmp_path / "out/results.csv") if row["grader"] and row["status"] == "ok"]
    assert {row["modality"] for row in read} == {"color"}
