from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from avviewer.study.data_set import unique_stems, with_labels
from avviewer.study.palettes import PALETTES, AmbiguousPaletteError, read_label_map, write_label_map
from avviewer.study.photo_tables import read_details, read_discs
from avviewer.study.tables import write_table
from avviewer.vessels.disc import Disc
from avviewer.vessels.errors import UserError


def paint(path, palette, kinds, mode="RGB"):
    flags = np.kron([[0, *kinds]], np.ones((4, 4))).astype(np.uint8)
    rgb = np.array([[PALETTES[palette].get(kind, (0, 0, 0)) for kind in row] for row in flags], np.uint8)
    Image.fromarray(rgb).convert(mode, palette=Image.Palette.ADAPTIVE).save(path)
    return flags


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P"])
@pytest.mark.parametrize("palette", PALETTES)
def test_every_palette_is_told_by_its_colors(tmp_path, palette, mode):
    flags = paint(tmp_path / "map.png", palette, PALETTES[palette], mode)
    for given_palette in (None, palette):
        assert np.array_equal(read_label_map(tmp_path / "map.png", flags.shape, given_palette), flags)


def test_blue_and_white_alone_are_never_guessed(tmp_path):
    flags = paint(tmp_path / "map.png", "rite", [2, 4])
    with pytest.raises(AmbiguousPaletteError):
        read_label_map(tmp_path / "map.png", flags.shape)
    assert np.array_equal(read_label_map(tmp_path / "map.png", flags.shape, "rite"), flags)


def test_a_wrong_palette_or_size_is_an_error(tmp_path):
    flags = paint(tmp_path / "map.png", "rite", [1, 2])
    with pytest.raises(UserError, match="do not fit the palette rrwnet"):
        read_label_map(tmp_path / "map.png", flags.shape, "rrwnet")
    with pytest.raises(UserError, match="12×4 pixels, but its photo is 9×5"):
        read_label_map(tmp_path / "map.png", (5, 9))


@pytest.mark.parametrize(
    "text",
    [
        "image,x,y,diameter\np1.OD,10.5,20,30\n",
        "\ufeffImage;Diameter;X;Y\r\n\r\nP1.od.JPG;30;10,5;20\r\n;;;\r\n",
        'Discs, spring\n\n image \tx\ty\tdiameter\tnote\n"eyes\\p1.OD.jpg"\t10.5\t20\t30\tfine\n',
    ],
)
def test_a_table_is_read_as_people_save_it(tmp_path, text):
    (tmp_path / "discs.csv").write_bytes(text.encode())
    discs = read_discs(tmp_path / "discs.csv", [Path("eyes/p1.OD.jpg"), Path("eyes/p1.OS.jpg")])
    assert discs.values == {Path("eyes/p1.OD.jpg"): Disc(10.5, 20, 30, vouched=True)}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ('a,"1,234",2,3', "row 2: 1,234 could be"),
        ("a,1,5,2,3", "more cells"),
        ("a,nan,2,3", "not a number"),
        ("a,1,2,0", "above zero"),
        ("a,1,2,3\nA,1,2,4", "row 3: A is listed twice"),
    ],
)
def test_an_ambiguous_table_names_the_cause(tmp_path, rows, message):
    (tmp_path / "discs.csv").write_text(f"image,x,y,diameter\n{rows}")
    with pytest.raises(UserError, match=message):
        read_discs(tmp_path / "discs.csv", [])


@pytest.mark.parametrize("cell", ["2,645.0", "2.645,0", "2\xa0645", "2645"])
def test_thousands_are_read_where_they_leave_no_doubt(tmp_path, cell):
    (tmp_path / "discs.csv").write_text(f"image;x;y;diameter\na;{cell};2;3", encoding="utf-8")
    assert read_discs(tmp_path / "discs.csv", [Path("a.png")]).values[Path("a.png")].x == 2645


def test_text_stays_text_in_a_spreadsheet_and_comes_back_as_it_was(tmp_path):
    write_table(tmp_path / "patients.csv", ("image", "patient"), [{"image": "é", "patient": "=1+1"}])
    assert (tmp_path / "patients.csv").read_text("utf-8") == "\ufeffimage,patient\né,'=1+1\n"
    assert read_details(tmp_path / "patients.csv", [Path("é.png")]).values[Path("é.png")].patient == "=1+1"


@given(st.lists(st.sampled_from(["a.jpg", "A.png", "x/a.jpg", "a~1.jpg", "a~2.jpg", "b.jpg"]), max_size=8))
def test_stems_never_collide(names):
    assert len({stem.casefold() for stem in unique_stems([Path(name) for name in names])}) == len(names)


def test_a_missing_mask_costs_only_its_own_photo(tmp_path):
    for name in ("artery/a.png", "vein/a.png", "artery/b.png"):
        write_label_map(tmp_path / name, np.full((2, 2), 4, np.uint8))
    whole, lacking = with_labels([Path("a.jpg"), Path("b.jpg")], tmp_path)
    assert (whole.read_labels((2, 2)) == 3).all()
    with pytest.raises(UserError, match="only one of its"):
        lacking.read_labels((2, 2))
