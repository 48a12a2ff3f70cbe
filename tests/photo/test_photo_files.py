from contextlib import suppress

import cv2
import numpy as np
import pytest
from PIL import Image
from pydicom import uid

from avviewer.analysis.model import shipped_model
from avviewer.analysis.propose import Proposer
from avviewer.jobs.progress import quietly
from avviewer.measure.calibers.avr import measure_calibers
from avviewer.photo.find import find_photos
from avviewer.photo.read import UnreadablePhotoError, read_photo
from avviewer.study.study import Study
from avviewer.vessels.label_image import flags_of
from avviewer.workflows.team.packets import export_packet
from benchmarks import degraded
from tests.command_line import run, table
from tests.photo import forms


@pytest.fixture
def small(fundus):
    return np.ascontiguousarray(fundus[::4, :750:3])


def read(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert find_photos([tmp_path]) == [tmp_path / name]
    return read_photo(tmp_path / name).rgb


@pytest.mark.parametrize("name", forms.EXACT)
def test_a_lossless_form_gives_the_very_same_pixels(small, tmp_path, name):
    assert np.array_equal(read(tmp_path, name, forms.EXACT[name](small)), small)


@pytest.mark.parametrize("name", forms.NEARLY_EXACT)
def test_a_stream_or_profile_gives_the_photos_colors_whatever_the_tags_say(small, tmp_path, name):
    assert np.abs(read(tmp_path, name, forms.NEARLY_EXACT[name](small)) - small.astype(int)).mean() < 1.5


@pytest.mark.parametrize("name", forms.SEVERAL)
def test_a_file_with_several_photos_is_refused(small, tmp_path, name):
    with pytest.raises(UnreadablePhotoError, match=f"{name} holds more than one photo"):
        read(tmp_path, name, forms.SEVERAL[name](small))


@pytest.mark.parametrize(
    ("size", "tags", "spacing_um"),
    [
        ((800, 600), {"PixelSpacing": [0.016, 0.012]}, 12),
        ((640, 800), {"PixelSpacing": [0.012, 0.015]}, 12),
        ((800, 600), {"PixelAspectRatio": [4, 3]}, None),
    ],
)
def test_oblong_pixels_are_made_square(fundus, tmp_path, size, tags, spacing_um):
    (path := tmp_path / "a.dcm").write_bytes(
        forms.dicom(cv2.resize(fundus, size, interpolation=cv2.INTER_AREA), **tags)
    )
    assert np.abs(read_photo(path).rgb - fundus.astype(int)).mean() < 1
    assert read_photo(path).details.spacing_um == pytest.approx(spacing_um)


JPEG_KINDS = [{}, {"optimize": True}, {"progressive": True}, {"restart_marker_rows": 1, "optimize": True}]


@pytest.mark.parametrize("options", JPEG_KINDS)
@pytest.mark.parametrize(("start", "end", "filler"), [(0.67, 1, b"\0"), (0.4, 0.6, b"\0"), (0.5, 1, b"")])
def test_a_jpeg_with_a_stretch_zeroed_or_lost_is_refused(fundus, tmp_path, options, start, end, filler):
    whole = forms.saved(fundus, "JPEG", quality=90, **options)
    start, end = (round(share * (len(whole) - 2)) for share in (start, end))
    damaged = whole[:start] + filler * (end - start) + whole[end:]
    for content in (damaged, forms.jpeg_dicom(fundus, damaged, "YBR_FULL_422")):
        (tmp_path / "a").write_bytes(content)
        for for_thumbnail in (False, True):
            with pytest.raises(UnreadablePhotoError, match="damaged"):
                read_photo(tmp_path / "a", for_thumbnail)


@pytest.mark.parametrize("options", JPEG_KINDS)
@pytest.mark.parametrize("surround", [0, 128])
def test_a_whole_jpeg_with_a_wide_flat_surround_or_padding_is_read(small, tmp_path, options, surround):
    rgb = np.pad(small, ((400, 400), (200, 200), (0, 0)), constant_values=surround)
    whole = forms.saved(rgb, "JPEG", quality=90, **options)
    padded_inside = [] if options else [whole[:-2] + bytes(2000) + whole[-2:]]  # as some cameras write
    for content in (whole, whole + bytes(2000), *padded_inside):
        assert np.abs(read(tmp_path, "a.jpg", content) - rgb.astype(int)).mean() < 1


@pytest.mark.parametrize(
    "form",
    [
        lambda rgb: forms.deep(rgb, ".png", 65535),
        lambda rgb: forms.deep(rgb, ".tif", 4095),
        lambda rgb: forms.dicom(rgb.astype(np.uint16) * 16 + np.arange(250, dtype="u2")[:, None] % 16, BitsStored=12),
    ],
)
def test_a_deep_photo_that_is_too_dark_is_as_dark_as_its_twin(small, tmp_path, form):
    assert np.array_equal(read(tmp_path, "a.png", form(small // 16)), small // 16)


def link(path, target):
    with suppress(OSError):
        path.symlink_to(target)
    if not path.is_symlink():
        pytest.skip("Windows lets few users make links, and Wine makes none")


def test_a_link_to_itself_costs_its_own_row(tmp_path):
    link(tmp_path / "loop.jpg", "loop.jpg")
    assert run("analyze", tmp_path, "--out", tmp_path / "out", "--jobs", 1) == 1
    assert "leads back to itself" in table(tmp_path / "out/results.csv")[0]["reason"]


def test_a_palette_photo_gives_its_own_colors(small, tmp_path):
    image = Image.fromarray(small).quantize()
    assert np.array_equal(read(tmp_path, "a.png", forms.saved(image, "PNG")), image.convert("RGB"))


@pytest.mark.parametrize("name", forms.RED_FREE)
def test_every_form_of_a_red_free_photo_gives_the_same_gray(small, tmp_path, name):
    assert np.array_equal(read(tmp_path, name, forms.RED_FREE[name](small[..., 1].copy())), degraded.red_free(small))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_is_read_upright_at_every_depth(small, tmp_path, orientation):
    stored, exif = forms.turned(small, orientation)
    for content in (
        forms.saved(stored, "TIFF", exif=exif),
        forms.deep_png_with_exif(stored, exif),
        forms.planar(stored.astype(np.uint16) * 257, extratags=[(0x0112, "H", 1, orientation)]),
    ):
        assert np.array_equal(read(tmp_path, "a.png", content), small)
    assert (
        np.abs(read(tmp_path, "a.png", forms.saved(stored, "JPEG", quality=98, exif=exif)) - small.astype(int)).mean()
        < 2
    )


def assert_same_result(vessels, clean, shift=(0, 0)):
    flags, wanted = (flags_of(each) for each in (vessels, clean))
    flags = cv2.warpAffine(flags, np.float32([[1, 0, -shift[0]], [0, 1, -shift[1]]]), wanted.shape[::-1])
    assert vessels.flaw == ""
    assert np.mean((flags == wanted)[(flags > 0) & (wanted > 0)]) > 0.9
    assert np.mean(wanted[flags > 0] > 0) > 0.8
    assert measure_calibers(vessels).ratio.avr == pytest.approx(measure_calibers(clean).ratio.avr, abs=0.05)


@pytest.mark.parametrize("name", forms.LOSSY)
def test_a_lossy_form_gives_the_same_result(fundus, proposal, tmp_path, name):
    rgb = read(tmp_path, name, forms.LOSSY[name](fundus))
    assert np.abs(rgb - fundus.astype(int)).mean() < 1.5
    assert_same_result(Proposer(shipped_model())(rgb), proposal)


@pytest.mark.parametrize("surround", [0, 110, 255])
def test_a_field_off_center_cut_off_and_notched_beside_text_gives_the_same_result(fundus, proposal, surround):
    rgb = np.full((800, 1100, 3), surround, np.uint8)
    lit = cv2.circle(np.zeros((800, 800), np.uint8), (400, 400), 392, 1, -1) > 0
    rgb[:, 240:1040][lit] = fundus[lit]
    cv2.circle(rgb, (975, 190), 22, (170, 70, 40), -1)
    cv2.putText(rgb, "OD 2024-03-25", (10, 110), cv2.FONT_HERSHEY_SIMPLEX, 0.9, (250, 250, 0), 2)
    assert_same_result(Proposer(shipped_model())(np.ascontiguousarray(rgb[50:750])), proposal, (240, -50))


@pytest.mark.parametrize(("change", "step"), [(degraded.exposed, 0.35), (degraded.hazy, 0.5), (degraded.red_free, 0)])
def test_a_dark_washed_out_or_red_free_photo_gives_the_same_result(fundus, proposal, change, step):
    assert_same_result(Proposer(shipped_model())(change(fundus, step)), proposal)


@pytest.mark.parametrize(
    ("change", "step", "reason"),
    [(degraded.blurred, 4, "blurred"), (degraded.exposed, 0.06, "dark"), (degraded.exposed, 4, "overexposed")],
)
def test_a_useless_photo_has_a_reason_and_no_avr(fundus, change, step, reason):
    calibers = measure_calibers(Proposer(shipped_model())(change(fundus, step)))
    assert calibers.ratio is None
    assert reason in calibers.reason


def test_what_is_no_fundus_photo_is_ungradable_without_any_number(fundus, tmp_path):
    for name, rgb in degraded.impostors(fundus).items():
        (tmp_path / f"{name}.png").write_bytes(forms.saved(rgb, "PNG", compress_level=1))
    assert run("analyze", tmp_path, "--out", tmp_path / "out", "--jobs", 1) == 0
    rows = table(tmp_path / "out/results.csv")
    assert [(row["status"], row["avr"], row["artery_density"], bool(row["reason"])) for row in rows] == [
        ("ungradable", "", "", True)
    ] * 9


def test_dicom_gives_eye_code_and_a_plausible_scale_and_never_a_name(fundus, tmp_path):
    (folder := tmp_path / "in").mkdir()
    (folder / "a").write_bytes(forms.dicom(fundus, PixelSpacing=[0.016, 0.016]))
    (folder / "b").write_bytes(forms.dicom(fundus, PixelSpacing=[0.1, 0.1], PatientID="SECRETSON-19510203"))
    (folder / "c").write_bytes(forms.dicom(fundus)[:-999])
    assert run("analyze", folder, "--out", tmp_path / "out", "--jobs", 1) == 1
    first, second, cut = table(tmp_path / "out/results.csv")
    assert (first["patient"], first["eye"], cut["status"]) == ("P-7", "OS", "unreadable")
    assert float(first["crae_um"]) == pytest.approx(16 * float(first["crae_px"]), rel=1e-3)
    assert (second["crae_um"], len(second["patient"])) == ("", 10)
    run("export", tmp_path / "out/cohort.avstudy", "--out", tmp_path / "out/export")
    assert {row["crae_um"] for row in table(tmp_path / "out/export/results.csv")} == {first["crae_um"], ""}
    with Study(tmp_path / "out/cohort.avstudy") as study:
        export_packet(study, "Bo", tmp_path / "out/packet", quietly)
    written = b"".join(path.read_bytes() for path in (tmp_path / "out").rglob("*") if path.is_file()).lower()
    assert b"secretson" not in written
    assert b"19510203" not in written


@pytest.mark.parametrize(
    ("tags", "message"), [({"Rows": 60_000, "Columns": 60_000}, "limit"), ({"NumberOfFrames": 49}, "frames")]
)
def test_a_huge_dicom_or_a_scan_is_refused_from_its_header(small, tmp_path, tags, message):
    with pytest.raises(UnreadablePhotoError, match=message):
        read(tmp_path, "a.dcm", forms.dicom(small, **tags))


def test_litter_is_passed_over_but_linked_folders_and_unknown_formats_are_not(tmp_path):
    for name in ("in/Thumbs.db", "in/._x.jpg", "in/__MACOSX/x.jpg", "in/README", "in/phone.HEIC", "far/眼 é.JPG"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("x")
    assert [path.name for path in find_photos([tmp_path / "in"])] == ["phone.HEIC"]
    link(tmp_path / "in/link", tmp_path / "far")
    link(tmp_path / "far/loop", tmp_path / "in")
    assert [path.name for path in find_photos([tmp_path / "in"])] == ["phone.HEIC", "眼 é.JPG"]


def test_white_text_on_a_12_bit_photo_does_not_darken_it(small, tmp_path):
    values = small.astype(np.uint16) * 16
    values[:20, :40] = 65535
    assert np.array_equal(
        read(tmp_path, "a.png", cv2.imencode(".png", values[..., ::-1])[1].tobytes())[20:], small[20:]
    )


@pytest.mark.parametrize(
    ("name", "code", "kept"),
    [
        *[("Secretson^Ada", code, False) for code in ("03.02.1951", "510203-1234", "SECR-7")],
        *[("Mueller^J", "MULLER_J", False), ("Li^Na", "LiNa", False)],
        *[("P007", "P007", True), ("Patient^007", "patient-007", True), ("Anonymous", "ANON12", True)],
    ],
)
def test_a_patient_id_is_replaced_only_if_it_tells_the_name_or_the_birth_date(small, tmp_path, name, code, kept):
    (tmp_path / "a.dcm").write_bytes(forms.dicom(small, PatientName=name, PatientID=code))
    assert (read_photo(tmp_path / "a.dcm").details.patient == code) is kept


@pytest.mark.parametrize(
    ("transform", "tags"),
    [
        (1, {"PhotometricInterpretation": "YBR_FULL"}),
        (0, {"PhotometricInterpretation": "YBR_FULL_422"}),
        (1, {"Rows": 90, "Columns": 100}),
        (1, {"PixelRepresentation": 1}),
        (1, {"SamplesPerPixel": 1, "PhotometricInterpretation": "MONOCHROME1"}),
    ],
)
def test_a_jpeg_2000_stream_outranks_its_tags(fundus, tmp_path, transform, tags):
    rgb = np.ascontiguousarray(fundus[::8, ::9])
    stream = forms.saved(rgb, "JPEG2000", no_jp2=True, mct=transform)
    (tmp_path / "a.dcm").write_bytes(forms.dicom(rgb, "RGB", uid.JPEG2000Lossless, stream, **tags))
    assert np.array_equal(read_photo(tmp_path / "a.dcm").rgb, rgb)


def test_an_archive_or_a_document_among_the_photos_is_listed_with_what_to_do(tmp_path):
    for name in ("a.ZIP", "b.pdf", "notes.txt"):
        (tmp_path / name).write_text("anything")
    archive, document = find_photos([tmp_path])
    for path, advice in ((archive, "Unpack it"), (document, "Export the photo itself")):
        with pytest.raises(UnreadablePhotoError, match=advice):
            read_photo(path)
