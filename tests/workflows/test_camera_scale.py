from dataclasses import replace

import pytest

from avviewer.measure.scale import Scale
from avviewer.study.study import Study
from avviewer.vessels.disc import Disc
from avviewer.workflows.rules.camera_scale import seen_disc, settle_cameras
from tests.drawn import zone_map

MAP = zone_map((), ())
DISC = MAP.disc


@pytest.fixture
def study(tmp_path):
    with Study(tmp_path / "cohort.avstudy", create=True) as study:
        yield study


def photo(diameter, field=1.0):
    return replace(MAP, disc=Disc(300, 300, diameter), field_outline=field * MAP.field_outline)


def cohort(diameters, field=1.0, length=None):
    return [seen_disc(photo(each, field), "", "", length) for each in diameters]


def factor(study, vessels, length=None):
    scale = Scale(camera_disc_um=1800, cameras=study.settings.cameras, axial_length_mm=length)
    return scale.on(vessels).factor(vessels.disc)


def test_micrometers_need_a_scale_and_an_estimate_is_marked():
    scales = (Scale(), Scale(um_per_px=4, disc_um=1800), Scale(disc_um=1800))
    assert [scale.describe(10, DISC) for scale in scales] == ["10.0 px", "40 µm", "≈180 µm"]


def test_a_camera_has_one_scale_that_later_photos_do_not_move(study):
    settle_cameras(study, cohort([90, 110] * 5) + cohort([60] * 10, field=0.8))
    assert factor(study, photo(80)) == factor(study, photo(120, field=1.01)) == pytest.approx(18)
    assert factor(study, photo(80, field=0.8)) == pytest.approx(30)
    assert factor(study, replace(photo(80), size=(600, 900))) is None
    settle_cameras(study, cohort([150] * 50))
    assert factor(study, photo(80)) == pytest.approx(18)


def test_many_photos_of_few_eyes_give_no_scale_and_say_why(study):
    (note,) = settle_cameras(study, [seen_disc(MAP, f"p{each % 3}", "OD", None) for each in range(30)])
    assert "needs 10 eyes, and they show 3" in note
    assert factor(study, MAP) is None


def test_equal_discs_in_short_and_long_eyes_come_out_equal(study):
    short, long = 2200 / (22 - 1.82), 2200 / (27 - 1.82)
    settle_cameras(study, cohort([short] * 6, length=22) + cohort([long] * 6, length=27))
    assert short * factor(study, MAP, 22) == pytest.approx(1800)
    assert long * factor(study, MAP, 27) == pytest.approx(1800)


def test_lengths_that_come_later_leave_the_cohorts_mean_eye_as_it_was(study):
    settle_cameras(study, cohort([100] * 10))
    settle_cameras(study, cohort([100] * 10, length=22))
    assert factor(study, MAP, 22) == pytest.approx(18)


def test_only_a_scale_that_assumes_a_usual_eye_is_corrected_for_axial_length():
    given, own, spacing = (
        Scale(**{each: 18}, axial_length_mm=26.647) for each in ("um_per_px", "disc_um", "spacing_um")
    )
    assert (given.factor(DISC), own.factor(DISC), spacing.factor(DISC)) == pytest.approx((18, 0.18, 18 * 1.1))
    assert ["axial length" in each.source(DISC) for each in (given, own, spacing)] == [False, False, True]


@pytest.mark.parametrize(("known", "eyes"), [(1, 10), (10, 100)])
def test_a_few_long_eyes_are_not_taken_for_the_cameras_mean_eye(study, known, eyes):
    settle_cameras(study, cohort([86] * known, length=28) + cohort([100] * (eyes - known)))
    assert factor(study, MAP, 24.39) == factor(study, MAP) == pytest.approx(18, rel=0.01)


def test_a_camera_of_format_2_forgets_a_length_that_one_eye_gave_it(version_2):
    with Study(version_2 / "camera.avstudy") as study:
        (camera,) = study.settings.cameras
    assert (camera.axial_length_mm, camera.disc_px) == (None, pytest.approx(85, abs=1))


def test_a_files_spacing_is_an_estimate_and_gives_way_to_any_scale_that_the_user_chose():
    stated = Scale(spacing_um=20)
    assert stated.describe(10, DISC) == "≈200 µm"
    chosen = (replace(stated, um_per_px=4), replace(stated, disc_um=1800), replace(stated, camera_disc_um=1800))
    assert [scale.factor(DISC) for scale in chosen] == [4, 18, None]
