import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from avviewer.photo.enhance import enhance, stretch_colors
from avviewer.photo.field import NoFieldError, find_field, frame_field
from avviewer.photo.find import find_photos
from avviewer.photo.lbp import cell_histograms, window_codes
from avviewer.photo.read import UnreadablePhotoError, read_photo


@pytest.mark.parametrize("surround", [0, 128, 255])
@pytest.mark.parametrize("height", [700, 480])
def test_the_field_is_found_despite_surround_notch_text_and_cut(surround, height):
    rgb = np.full((height, 900, 3), surround, np.uint8)
    cv2.circle(rgb, (480, height // 2), 300, (190, 90, 40), -1)
    cv2.circle(rgb, (750, height // 2 - 140), 25, (190, 90, 40), -1)
    cv2.putText(rgb, "OD 2020", (10, 60), cv2.FONT_HERSHEY_SIMPLEX, 1, (250, 250, 0), 2)
    field = find_field(rgb)
    assert field.diameter == pytest.approx(600, abs=5)
    assert field.mask(rgb.shape)[height // 2, [175, 185, 775, 785]].tolist() == [False, True, True, False]


@pytest.mark.parametrize(("across", "down"), [(1, 0.99), (1, 0.98), (1, 0.97), (0.97, 1), (1, 0.8)])
@pytest.mark.parametrize("cut", [0, 130])
def test_a_field_that_is_out_of_round_is_found_whole(across, down, cut):
    rgb = np.zeros((1100, 1100, 3), np.uint8)
    cv2.ellipse(rgb, (550, 550), (round(520 * across), round(520 * down)), 0, 0, 360, (190, 90, 40), -1)
    rgb = rgb[cut : 1100 - cut]
    assert np.mean(find_field(rgb).mask(rgb.shape) != rgb.any(2)) < 0.005


def framed(rgb, color, top, bottom, left, right):
    return cv2.copyMakeBorder(rgb, top, bottom, left, right, cv2.BORDER_CONSTANT, value=color)


def in_a_window(rgb):
    pane = cv2.putText(framed(rgb, (240, 240, 240), 0, 40, 120, 30), "OD", (5, 50), cv2.FONT_HERSHEY_SIMPLEX, 1, 0, 2)
    return framed(framed(pane, (0, 90, 200), 30, 0, 0, 0), (20, 120, 120), 50, 50, 50, 50)


@pytest.mark.parametrize(
    ("page", "corner"),
    [
        (lambda rgb: framed(rgb, (255, 255, 255), 1, 1, 1, 1), (1, 1)),
        (lambda rgb: framed(rgb, (255, 255, 255), 10, 10, 10, 10), (10, 10)),
        (lambda rgb: framed(rgb, (240, 240, 240), 151, 300, 333, 600), (333, 151)),
        (lambda rgb: framed(rgb, (255, 255, 255), 0, 0, 200, 0), (200, 0)),
        (lambda rgb: framed(rgb, (45, 45, 48), 80, 80, 80, 80), (80, 80)),
        (in_a_window, (170, 80)),
    ],
)
def test_a_photo_within_margins_has_the_very_field_of_the_photo_alone(fundus, page, corner):
    cut_off = fundus[80:720]
    assert np.array_equal(find_field(page(cut_off)).outline - corner, find_field(cut_off).outline)


@pytest.mark.parametrize(
    "together",
    [
        lambda rgb: np.hstack([rgb, rgb[:, ::-1]]),
        lambda rgb: np.vstack([rgb, rgb]),
        lambda rgb: np.hstack([rgb[:, 40:-40]] * 2),
        lambda rgb: np.hstack([framed(rgb, (255, 255, 255), 20, 20, 20, 20)] * 2),
        lambda rgb: np.tile(rgb[::2, ::2], (2, 2, 1)),
    ],
)
def test_photos_side_by_side_are_refused(fundus, together):
    with pytest.raises(NoFieldError, match="more than one photo"):
        find_field(together(fundus))


@pytest.mark.parametrize("width", [30, 150])
def test_a_shadow_across_the_field_does_not_make_two_photos_of_it(fundus, width):
    shaded = fundus.copy()
    shaded[:, 400 - width // 2 : 400 + width // 2] = 0
    assert find_field(shaded).diameter > 700


def test_a_photo_without_surround_is_all_field(fundus):
    crop = fundus[250:550, 150:550]
    assert find_field(crop).mask(crop.shape).all()


@pytest.mark.parametrize("value", [0, 90, 255])
def test_a_blank_picture_has_no_field(value):
    with pytest.raises(NoFieldError):
        find_field(np.full((300, 300, 3), value, np.uint8))


@pytest.mark.parametrize("diameter", [300, 1500])
def test_a_frame_and_its_photo_agree_on_where_things_are(fundus, diameter):
    frame = frame_field(fundus, find_field(fundus), diameter)
    spot = np.zeros(fundus.shape[:2], np.uint8)
    spot[200:221, 500:521] = 255
    moments = cv2.moments(frame.cut(spot))
    center = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    assert frame.to_photo(center) == pytest.approx([510, 210], abs=0.1)
    assert frame.from_photo(frame.to_photo(center)) == pytest.approx(center)


@given(st.tuples(*[st.integers(1, 255)] * 3), st.floats(0.3, 6))
def test_enhancement_keeps_the_direction_of_a_color_even_at_overflow(color, gain):
    stretched = stretch_colors(np.full((8, 8, 3), color, np.uint8), np.full((8, 8), gain, np.float32))[0, 0]
    assert stretched == pytest.approx(np.array(color) * min(gain, 255 / max(color)), abs=0.51)


def test_enhancement_raises_the_contrast_of_vessels(fundus):
    def contrast(rgb):
        green = rgb[200:600, 200:600, 1].astype(np.float32)
        return np.abs(green - cv2.GaussianBlur(green, (0, 0), 8)).mean()

    assert contrast(enhance(fundus, find_field(fundus))) > 1.5 * contrast(fundus)


def test_window_histograms_do_not_change_with_rotation_or_brightness():
    window = np.random.default_rng(0).integers(0, 10_000, (10, 10))
    histograms = cell_histograms(window_codes(np.stack([window, np.rot90(window), 2 * window + 7, -window])), 1)
    assert histograms[0].sum() == pytest.approx(1)
    assert [np.allclose(histograms[0], other) for other in histograms[1:]] == [True, True, False]


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_photo_is_read_upright(tmp_path, orientation):
    image = Image.fromarray(np.arange(72, dtype=np.uint8).reshape(4, 6, 3))
    image.getexif()[0x0112] = orientation
    image.save(tmp_path / "photo.png", exif=image.getexif())
    assert np.array_equal(read_photo(tmp_path / "photo.png").rgb, ImageOps.exif_transpose(image))


def test_deep_gray_is_scaled_and_not_clipped(tmp_path):
    Image.fromarray(np.array([[0, 1365, 4095]], np.uint16)).save(tmp_path / "deep.png")
    assert read_photo(tmp_path / "deep.png").rgb[0, :, 1].tolist() == [0, 85, 255]


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".ppm"])
def test_a_truncated_file_is_refused_by_name(tmp_path, fundus, suffix):
    path = tmp_path / f"cut{suffix}"
    Image.fromarray(fundus).save(path)
    path.write_bytes(path.read_bytes()[:20_000])
    for reader in (read_photo, lambda path: read_photo(path, for_thumbnail=True)):
        with pytest.raises(UnreadablePhotoError, match=f"cut{suffix} is cut short"):
            reader(path)


def test_too_many_pixels_are_refused_from_the_header(tmp_path):
    (tmp_path / "huge.ppm").write_bytes(b"P6 9000 9000 255\n")
    with pytest.raises(UnreadablePhotoError, match="80 million pixels"):
        read_photo(tmp_path / "huge.ppm")


def test_a_folder_gives_its_photos_once_and_no_litter(tmp_path):
    (tmp_path / "sub").mkdir()
    for name in ("A.JPG", "._A.JPG", "Thumbs.db", "sub/b.tif"):
        (tmp_path / name).touch()
    assert [path.name for path in find_photos([tmp_path, tmp_path / "A.JPG"])] == ["A.JPG", "b.tif"]
