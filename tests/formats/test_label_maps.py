"""Label maps as other programs save them, and as people name them."""

import io
from pathlib import Path
from unicodedata import normalize

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from avviewer.formats.data_set import open_data_set, pair_maps, unique_stems, with_labels
from avviewer.formats.label_maps import RefusedMapError, read_label_map, write_label_map
from avviewer.formats.map_colors import PALETTES, AmbiguousPaletteError, colored
from avviewer.vessels.errors import UserError
from avviewer.vessels.label_image import ARTERY, CROSSING, UNDECIDED, UNREVIEWED, VEIN, flags_of

TOLD_BY_COLORS = ["rite", "rrwnet", "vascx", "automorphalyzer"]


def paint(path, colors, kinds, mode="RGB"):
    flags = np.kron([[0, *kinds]], np.ones((4, 4))).astype(np.uint8)
    rgb = np.array([[colors.get(kind, (0, 0, 0)) for kind in row] for row in flags], np.uint8)
    Image.fromarray(rgb).convert(mode, palette=Image.Palette.ADAPTIVE).save(path)
    return flags


@pytest.fixture(scope="module")
def lines():
    """Thin arteries that cross thin veins."""
    masks = np.zeros((2, 200, 200), np.uint8)
    for start in range(20, 180, 50):
        cv2.line(masks[0], (5, start), (195, start + 15), ARTERY, 3)
        cv2.line(masks[1], (start, 5), (start + 15, 195), VEIN, 4)
    return masks[0] | masks[1]


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return [folder / name for name in names]


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P"])
@pytest.mark.parametrize("palette", TOLD_BY_COLORS)
def test_a_palette_is_told_by_its_colors(tmp_path, palette, mode):
    flags = paint(tmp_path / "map.png", PALETTES[palette], PALETTES[palette], mode)
    for given_palette in (None, palette):
        assert np.array_equal(read_label_map(tmp_path / "map.png", flags.shape, given_palette), flags)


@pytest.mark.parametrize(
    ("colors", "palette"),
    [
        ({VEIN: (0, 0, 255), UNDECIDED: (255, 255, 255)}, "rite"),
        ({ARTERY: (255, 0, 0), VEIN: (0, 255, 0)}, "red-green"),
        ({ARTERY: (128, 0, 0), VEIN: (0, 128, 0), CROSSING: (128, 128, 0)}, "red-green"),
        ({ARTERY: (255,) * 3, VEIN: (128,) * 3}, "gray-255-128"),
        ({ARTERY: (127,) * 3, VEIN: (255,) * 3}, "gray-128-255"),
        ({ARTERY: (100,) * 3, VEIN: (200,) * 3}, None),
        ({ARTERY: (255, 0, 0), VEIN: (0, 0, 110)}, None),
        ({ARTERY: (255, 0, 0), VEIN: (0, 255, 255)}, None),
    ],
)
def test_an_unclear_coding_is_a_question_and_never_guessed(tmp_path, colors, palette):
    flags = paint(tmp_path / "map.png", colors, colors)
    with pytest.raises(AmbiguousPaletteError, match="--classes"):
        read_label_map(tmp_path / "map.png", flags.shape)
    if palette:
        assert np.array_equal(read_label_map(tmp_path / "map.png", flags.shape, palette), flags)


def test_automorphalyzer_s_overlaps_are_crossings(tmp_path, lines):
    gray = np.uint8([0, 191, 127, 0])[lines]
    gray[lines == CROSSING] = np.resize([62, 126, 190, 61, 255], np.count_nonzero(lines == CROSSING))
    Image.fromarray(gray).save(tmp_path / "map.png")
    for palette in (None, "automorphalyzer"):
        assert np.array_equal(read_label_map(tmp_path / "map.png", lines.shape, palette), lines)


@pytest.mark.parametrize("palette", ["rite", "automorphalyzer"])
def test_anti_aliased_edges_keep_their_vessel_s_class(tmp_path, lines, palette):
    Image.fromarray(cv2.GaussianBlur(colored(lines, palette), (3, 3), 0.5)).save(tmp_path / "map.png")
    assert np.mean((read_label_map(tmp_path / "map.png", lines.shape) != lines)[lines > 0]) < 0.05


def test_a_map_on_white_and_a_partial_map_in_any_folder_are_read_as_drawn(tmp_path, lines):
    Image.fromarray(np.where(lines[..., None], colored(lines), 255).astype(np.uint8)).save(tmp_path / "white.png")
    assert np.array_equal(read_label_map(tmp_path / "white.png", lines.shape), lines)
    partial = np.where(lines == VEIN, UNREVIEWED, lines).astype(np.uint8)
    Image.fromarray(colored(partial)).save(tmp_path / "partial.png")
    assert np.array_equal(read_label_map(tmp_path / "partial.png", lines.shape), partial)


@pytest.mark.parametrize("name", ["map.jpg", "converted.png"])
@pytest.mark.parametrize("quality", [75, 95])
def test_arteries_and_veins_that_went_through_jpeg_are_refused_but_a_mask_is_read(tmp_path, lines, name, quality):
    def read(rgb):
        Image.fromarray(rgb).save(buffer := io.BytesIO(), "JPEG", quality=quality)
        Image.open(buffer).save(tmp_path / name, quality=100)
        return read_label_map(tmp_path / name, lines.shape)

    for palette in ("rite", "automorphalyzer"):
        with pytest.raises(RefusedMapError, match="JPEG"):
            read(colored(lines, palette))
    assert np.array_equal(read(np.uint8(lines > 0) * 255), (lines > 0) * UNDECIDED)


def test_a_wrong_palette_or_size_is_an_error(tmp_path):
    flags = paint(tmp_path / "map.png", PALETTES["rite"], [1, 2])
    with pytest.raises(UserError, match="do not fit the palette rrwnet"):
        read_label_map(tmp_path / "map.png", flags.shape, "rrwnet")
    with pytest.raises(UserError, match="12×4 pixels, but its photo is 9×5"):
        read_label_map(tmp_path / "map.png", (5, 9))


@given(st.lists(st.sampled_from(["a.jpg", "A.png", "x/a.jpg", "a~1.jpg", "b" * 251 + ".jpg", "é" * 125]), max_size=8))
def test_stems_never_collide_and_always_fit_a_file_s_name(names):
    stems = unique_stems([Path(name) for name in names])
    assert len({stem.casefold() for stem in stems}) == len(names)
    assert all(len(f"{stem}.geojson".encode()) <= 255 for stem in stems)


def test_a_missing_mask_costs_only_its_own_photo(tmp_path, lines):
    for name, flag in (("artery/a.png", ARTERY), ("vein/a.png", VEIN), ("artery/b.png", ARTERY)):
        write_label_map(tmp_path / name, np.uint8(lines & flag > 0) * UNDECIDED)
    whole, lacking = with_labels([Path("a.jpg"), Path("b.jpg")], tmp_path)
    assert np.array_equal(whole.read_labels(lines.shape), lines)
    with pytest.raises(UserError, match="only one of its"):
        lacking.read_labels(lines.shape)


@pytest.mark.parametrize(
    "pairs",
    [
        {"21_training.tif": "21_manual1.gif", "2_training.tif": "2_manual1.gif"},
        {"01_dr.JPG": "01_dr_AVmanual.png", "01_h.jpg": "01_h_AVmanual.png"},
        {"Image_01L.jpg": "Image_01L_1stHO.png", "im0001.ppm": "im0001.ah.ppm", "x y.jpg": "mask-X_Y.png"},
        {normalize("NFD", "Müller.jpg"): normalize("NFC", "müller.png"), "Muller.jpg": "Muller.png"},
        {"p2/OD.tif": "p2/OD.png", "p10/OD.tif": "p10/OD_av.png", "p1/v1/OD.tif": "P1/v1/av/OD.png"},
        {"p1/OD.tif": "p1_OD.png", "p2/OD.tif": "p2_OD.png"},
        {"a.jpg": "a.jpg.png", "a.tif": "a.tif.png", "a_av.jpg": "a_av.png"},
    ],
)
def test_files_pair_as_people_name_them(tmp_path, pairs):
    photos, maps = touch(tmp_path / "Images", *pairs), touch(tmp_path / "AV", *pairs.values())
    data_set = open_data_set(tmp_path)
    assert {item.photo: (item.labels, item.problem) for item in data_set.items} == {
        photo: (labels, "") for photo, labels in zip(photos, maps, strict=True)
    }
    assert not data_set.notes


@pytest.mark.parametrize(
    ("photos", "maps"),
    [
        (["p1/OD.tif", "p2/OD.tif"], ["OD~1.png", "OD~2.png", "OD.png"]),
        (["a.jpg", "a.tif"], ["a.png"]),
        (["21.tif"], ["21_manual1.png", "21_manual2.png"]),
    ],
)
def test_namesakes_never_pair_by_their_order(tmp_path, photos, maps):
    touch(tmp_path / "maps", *maps)
    for item in with_labels(touch(tmp_path / "photos", *photos), tmp_path / "maps"):
        assert "Several photos or label maps" in item.problem


def test_a_results_folder_pairs_by_its_own_table(tmp_path):
    photos = touch(tmp_path, "new/OD.tif", "p1/OD.tif", "p2/OD.tif")
    first, second = touch(tmp_path / "out/labels", "OD~1.png", "OD~2.png")
    (tmp_path / "out/results.csv").write_text("photo,labels\np1/OD.tif,labels/OD~1.png\np2/OD.tif,labels/OD~2.png")
    assert [item.labels for item in with_labels(photos, tmp_path / "out/labels")] == [None, first, second]


def test_what_pairs_with_nothing_is_named(tmp_path):
    photos = touch(tmp_path / "images", "a.jpg", "b.jpg")
    touch(tmp_path / "av", "c.png")
    with pytest.raises(UserError, match=r"The maps are c\.png; the photos are a\.jpg, b\.jpg"):
        pair_maps(photos, tmp_path / "av")
    touch(tmp_path / "av", "a.png")
    (tmp_path / "discs.csv").write_text("image,x,y,diameter\na,1,2,3\nstranger,1,2,3")
    for name, note in zip(("c.png", "b.jpg", "stranger"), open_data_set(tmp_path).notes, strict=True):
        assert name in note


@pytest.mark.parametrize(
    ("palette", "color", "over"),
    [("automorphalyzer", 255, True), ("rite", (255, 255, 0), False), ("rite", (0, 255, 0), True), ("vascx", 3, False)],
)
def test_a_disc_that_is_painted_into_a_map_is_no_vessel(proposal, tmp_path, palette, color, over):
    flags, disc = flags_of(proposal), proposal.disc
    rows, columns = np.indices(flags.shape)
    distance = np.hypot(columns - disc.x, 0.9 * (rows - disc.y)) / (disc.diameter / 2)
    rgb = colored(flags, palette)
    rgb[(distance < 1) & (over | (flags == 0))] = color
    Image.fromarray(rgb).save(tmp_path / "map.png")
    found = read_label_map(tmp_path / "map.png", flags.shape)
    assert not (found > 0)[flags == 0].any()
    unchanged = distance > 1.15 if over else (distance > 1.15) | (flags != CROSSING)
    assert np.array_equal(found[unchanged], flags[unchanged])
