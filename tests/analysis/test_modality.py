"""Color, red-free and infrared photos."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from avviewer import api
from avviewer.analysis.follow_up import compare
from avviewer.analysis.model import shipped_model
from avviewer.analysis.other_pictures import why_no_fundus
from avviewer.analysis.propose import Proposer
from avviewer.measure.photo_wording import quality_in_words
from avviewer.network.inputs import FIELD_PX
from avviewer.network.overview import overview_of
from avviewer.photo.details import When
from avviewer.photo.field import find_field, frame_field
from avviewer.photo.modality import find_modality
from avviewer.photo.quality import DRAWN_ON, IN_BGR
from avviewer.reports.page import cohort_page
from avviewer.reports.summary import CohortSummary
from avviewer.study.codec import decode_map, encode_map
from avviewer.vessels.modality import Modality
from avviewer.workflows.rules.changes import Shot, later_pairs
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


@pytest.mark.parametrize("tint", [(0, 1, 0), (0.93, 1, 0.95), (0.5, 0.8, 1)])
def test_a_tint_makes_no_color_photo(fundus, proposal, tint):
    assert modality_of(as_jpeg((red_free(fundus) * tint).astype(np.uint8)), proposal.disc) is Modality.RED_FREE


@pytest.mark.parametrize("blue", [1, 4])
def test_an_array_in_the_order_of_opencv_gets_no_number(fundus, blue):
    measures = api.analyze(fundus[..., ::-1] // np.uint8([blue, 1, 1])).measures
    assert (measures["avr"], measures["reason"]) == (None, IN_BGR)


def test_without_a_disc_a_gray_photo_goes_by_its_outline(fundus):
    gray = red_free(fundus)
    assert [modality_of(rgb, None) for rgb in (gray, gray[250:600, 250:600])] == [Modality.RED_FREE, Modality.INFRARED]


def test_a_square_photo_is_red_free_only_if_its_disc_is_bright(fundus, proposal):
    square, faint = red_free(fundus)[250:600, 60:410], replace(proposal.disc, x=250, y=80)
    assert (
        modality_of(square, replace(proposal.disc, x=proposal.disc.x - 60, y=proposal.disc.y - 250))
        is Modality.RED_FREE
    )
    assert modality_of(square, faint) is Modality.INFRARED


def test_a_map_keeps_its_modality(proposal):
    assert decode_map(encode_map(proposal)).modality is Modality.COLOR


def test_a_change_between_two_modalities_gets_no_number(proposal):
    later = moved(proposal)
    assert compare(proposal, later).avr is not None
    found = compare(proposal, replace(later, modality=Modality.INFRARED))
    assert (found.same_eye, found.arteries, found.veins, found.avr, found.vessels) == (True, None, None, None, [])
    assert "The first photo is color, and the later one infrared, so" in found.reason


def test_nor_does_one_against_earlier_widths_that_could_not_be_measured_anew(proposal):
    found = compare(replace(proposal, modality=None, earlier_widths=True), moved(proposal))
    assert (found.avr, "measured the first photo" in found.reason) == (None, True)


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


def test_a_grainy_infrared_photo_is_told_from_an_ultra_widefield_one_by_its_disc(fundus, proposal):
    field = find_field(fundus)
    seen = replace(overview_of(frame_field(fundus, field, FIELD_PX)), kinds=np.array([0.1, 0, 0, 0.9, 0]))
    small = replace(proposal.disc, diameter=0.05 * field.diameter)
    cases = (Modality.INFRARED, proposal.disc), (Modality.INFRARED, small), (Modality.COLOR, proposal.disc)
    assert ["ultra-widefield" in why_no_fundus(seen, *each, field) for each in cases] == [False, True, True]


def test_the_panel_and_the_report_name_a_photo_that_is_not_in_color(proposal):
    assert quality_in_words(replace(proposal, quality=0.8)) == "Quality: good (0.80)"
    assert "Infrared" in quality_in_words(replace(proposal, modality=Modality.INFRARED))


def test_a_cohorts_page_pools_no_two_modalities():
    row = {"photo": "a", "status": "ok", "zone": "B", "avr": 0.6, "modality": "color"}
    rows = [row, row, row | {"photo": "b", "avr": 0.9, "modality": "infrared"}]
    changes = [{"photo": "a", "avr_change_pct": 2.0}, {"photo": "b", "avr_change_pct": 8.0}]
    page = cohort_page(CohortSummary(rows, changes), lambda _: None, [])
    assert all(f"n = 1, mean {each}" in page for each in ("2.0", "8.0"))
    assert page.index("Color photos") < page.index("n = 2, mean 0.600") < page.index("Infrared photos")
    assert "n = 3" not in page
    assert "color (2 photos) or infrared (1 photo)" in page


def test_the_dark_corners_of_a_scanned_photo_belong_to_its_field(fundus):
    ticks = np.linspace(-1, 1, 350)
    dark = (
        red_free(fundus)[250:600, 250:600] * (0.35 * np.exp(-0.9 * (ticks**2 + (ticks[:, None] + 0.5) ** 2)))[..., None]
    )
    assert find_field(dark.astype(np.uint8)).mask(dark.shape).mean() > 0.97


@pytest.mark.parametrize(("lines", "flaw"), [(np.s_[400], ""), (np.s_[250:550:12], DRAWN_ON)])
def test_a_raster_of_scan_lines_is_refused_and_one_line_is_not(fundus, lines, flaw):
    gray = red_free(fundus).copy()
    gray[lines, 150:650] = (0, 255, 0)
    assert Proposer(shipped_model())(gray).flaw == flaw


def test_a_later_photo_is_compared_with_the_first_of_its_modality():
    shots = [
        Shot(str(at), "P", "OD", When(f"visit {at}"), str(at), "", "ok", Path("map"), modality)
        for at, modality in enumerate(["color", "infrared", "infrared", "color"], 1)
    ]
    assert [pair.baseline.name for pair in later_pairs(shots)] == ["1", "2", "1"]
