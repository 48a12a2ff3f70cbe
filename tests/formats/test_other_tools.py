"""Maps as other tools save them. Each means what one clean map does."""

import base64
import io
import json

import cv2
import nibabel
import numpy as np
import pytest
from PIL import Image

from avviewer.formats.data_set import is_data_set, open_data_set
from avviewer.formats.label_maps import RefusedMapError
from avviewer.formats.map_colors import AmbiguousPaletteError
from avviewer.formats.map_values import parse_classes
from avviewer.vessels.errors import UserError

FLAGS = np.zeros((200, 300), np.uint8)
FLAGS[40:46, 20:280] |= 1
FLAGS[10:190, 90:98] |= 2
UNCROSSED = np.where(FLAGS == 3, 1, FLAGS).astype(np.uint8)


@pytest.fixture
def maps(tmp_path):
    save(np.zeros((*FLAGS.shape, 3)), tmp_path / "images/eye.png")
    (tmp_path / "av").mkdir()
    return tmp_path / "av"


def save(pixels, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.asarray(pixels, np.uint8)).save(path)


def read(maps, classes=None):
    found = open_data_set(maps.parent, palette=classes)
    assert found.notes == []
    return found.items[0].read_labels(FLAGS.shape)


def save_shapes(path, *shapes, photo="eye.jpg"):
    path.write_text(json.dumps({"shapes": shapes, "imagePath": photo, "imageHeight": 200, "imageWidth": 300}))


def box(label, left, top, right, bottom):
    return {
        "label": label,
        "shape_type": "polygon",
        "points": [[left, top], [right, top], [right, bottom], [left, bottom]],
    }


def test_ilastik_numbers_the_background_too_so_its_values_are_listed_and_asked_for(maps):
    save(UNCROSSED + 1, maps / "eye_Simple Segmentation.png")
    with pytest.raises(AmbiguousPaletteError, match=r"holds 1 \(95.1%\), 2 \(2.6%\), 3 \(2.3%\).*--classes"):
        read(maps)
    assert (read(maps, "artery=2,vein=3") == UNCROSSED).all()
    assert (read(maps, "vein=3") == UNCROSSED & 2).all()
    for wrong, cause in (("artery=1,vein=2", "takes the background"), ("artery=2,vein=33", "not hold.*the vein")):
        with pytest.raises(UserError, match=cause):
            read(maps, wrong)


@pytest.mark.parametrize("name", ["eye.nii.gz", "eye-label.nii"])
def test_nifti_has_its_columns_first(maps, name):
    nibabel.save(nibabel.Nifti1Image(FLAGS.T[..., None].astype(np.uint16), np.diag([-1, -1, 1, 1])), maps / name)
    assert (read(maps) == FLAGS).all()
    (maps / name).write_bytes((maps / name).read_bytes()[:100])
    with pytest.raises(UserError, match="damaged"):
        read(maps)
    nibabel.save(nibabel.Nifti1Image(np.ones((300, 200, 4), np.uint8), np.eye(4)), maps / name)
    with pytest.raises(UserError, match="300×200×4 voxels"):
        read(maps)


def test_labelme_shapes_keep_their_width_cross_and_go_by_their_labels(maps):
    Image.fromarray(np.ones((180, 8), np.uint8)).save(png := io.BytesIO(), "PNG")
    vein = {"label": "V", "shape_type": "mask", "points": [[90, 10], [97, 189]]}
    vein["mask"] = base64.b64encode(png.getvalue()).decode()
    save_shapes(maps / "eye.json", box("Artery", 20, 40, 280, 46), vein, box("optic disc", 200, 100, 320, 150))
    (maps / "settings.json").write_text("{}")
    assert (read(maps) == FLAGS).all()
    save_shapes(maps / "eye.json", box("rote Ader", 20, 40, 280, 46), vein)
    with pytest.raises(AmbiguousPaletteError, match="rote_ader"):
        read(maps)
    assert (read(maps, "artery=Rote Ader,vein=v") == FLAGS).all()
    save_shapes(maps / "eye.json", box("artery", 20, 40, 280, 46) | {"shape_type": "linestrip"})
    with pytest.raises(UserError, match="no width"):
        read(maps)


def test_a_labelme_folder_goes_by_its_list_of_labels_in_any_order(maps):
    for name in ("img.png", "label_viz.png"):
        save(FLAGS, maps / "eye_json" / name)
    label = Image.fromarray(np.uint8([0, 2, 1])[UNCROSSED])
    label.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0])
    label.save(maps / "eye_json/label.png")
    assert (read(maps, "artery=2,vein=#800000") == UNCROSSED).all()
    (maps / "eye_json/label_names.txt").write_text("_background_\nvein\nartery\n")
    assert (read(maps) == UNCROSSED).all()
    save_shapes(maps / "eye.json", box("artery", 20, 40, 280, 46), box("vein", 90, 10, 98, 190))
    assert (read(maps) == FLAGS).all()


@pytest.mark.parametrize(("artery", "vein"), [((61, 61, 245), (250, 50, 83)), ((51, 221, 255), (184, 61, 245))])
def test_cvat_goes_by_its_list_of_labels_even_in_colors_that_usually_mean_the_opposite(maps, artery, vein):
    for folder in ("SegmentationClass", "SegmentationObject"):
        save(np.array([(0, 0, 0), artery, vein])[UNCROSSED], maps / folder / "eye.png")
    legend = "# label:color_rgb:parts:actions\nartery:{},{},{}::\nbackground:0,0,0::\nvein:{},{},{}::\n"
    (maps / "labelmap.txt").write_text(legend.format(*artery, *vein))
    assert (read(maps) == UNCROSSED).all()


def test_the_output_folders_of_automorph_and_vascx(maps):
    for folder in ("artery_vein", "vessels", "disc"):
        save(FLAGS, maps / folder / "eye.png")
    assert (read(maps) == FLAGS).all()
    masks = {"artery_binary_process": FLAGS & 1, "vein_binary_process": FLAGS & 2, "artery_binary_skeleton": FLAGS}
    for folder, mask in masks.items():
        save(255 * (mask > 0).repeat(2, 0), maps / "M2/artery_vein" / folder / "eye.png")
    assert (read(maps) == FLAGS).all()


def test_rrwnet_probabilities_are_no_jpeg_but_a_jpeg_of_its_colors_is(maps):
    flags = np.array([np.roll(row, at // 3) for at, row in enumerate(FLAGS)])
    hard = np.dstack([flags & 1, flags & 2, flags]) > 0
    doubt = cv2.GaussianBlur(hard.astype(float), (0, 0), 4) * np.random.default_rng(0).random(hard.shape)
    save(200 * hard + 55 * doubt, maps / "eye.png")
    assert (read(maps) == flags).all()
    Image.fromarray(hard * np.uint8(255)).save(jpeg := io.BytesIO(), "JPEG", quality=75)
    save(Image.open(jpeg), maps / "eye.png")
    with pytest.raises(RefusedMapError, match="JPEG"):
        read(maps)


def test_soft_edges_are_read_in_a_usual_palette_and_refused_in_any_other(maps):
    def save_soft(*colors):
        save(cv2.GaussianBlur(np.uint8([(0, 0, 0), *colors])[UNCROSSED], (3, 3), 0.7), maps / "eye.png")

    save_soft((255, 0, 0), (0, 255, 0))
    assert (read(maps, "artery=#ff0000,vein=#00ff00") == UNCROSSED)[FLAGS > 0].mean() > 0.97
    save_soft((250, 50, 83), (51, 221, 255))
    with pytest.raises(UserError, match="soft edges"):
        read(maps, "artery=#fa3253,vein=#33ddff")


def test_a_second_background_is_no_soft_edge(maps):
    numbers = np.where(UNCROSSED, UNCROSSED + 1, np.where(np.arange(300) < 140, 1, 4))
    save(numbers, maps / "eye.png")
    assert (read(maps, "background=4,background=1,artery=2,vein=3") == UNCROSSED).all()


def test_a_shape_of_background_erases_what_was_drawn_before(maps):
    drawn = box("artery", 20, 40, 290, 46), box("_background_", 280, 0, 300, 99), box("vein", 90, 10, 98, 190)
    save_shapes(maps / "eye.json", box("retina", 0, 0, 250, 200), *drawn)
    assert (read(maps, "artery=artery,vein=vein") == FLAGS).all()


def test_once_the_background_is_named_another_value_is_asked_for(maps):
    save(FLAGS + 1, maps / "eye.png")
    with pytest.raises(AmbiguousPaletteError, match="also holds 4"):
        read(maps, "background=1,artery=2,vein=3")


def test_the_top_folder_of_automorph_is_no_data_set(maps):
    assert is_data_set(maps.parent)
    maps.rmdir()
    save(FLAGS, maps.parent / "Results/M2/artery_vein/artery_binary_process/eye.png")
    assert not is_data_set(maps.parent)


def test_classes_leave_a_partial_map_partial(maps):
    save(np.array([(0, 0, 0), (255, 0, 0), (80, 80, 80)])[UNCROSSED], maps / "eye.png")
    assert (read(maps, "artery=#ff0000,vein=#0000ff") == read(maps)).all()


def test_other_tools_files_nearby_do_not_hide_a_plain_map(maps):
    save(np.array([(0, 0, 0), (255, 0, 0), (0, 0, 255)])[UNCROSSED], maps / "eye.png")
    save_shapes(maps / "eye.json", box("artery", 20, 40, 280, 46), box("vein", 90, 10, 98, 190))
    (maps / "artery_vein").mkdir()
    (maps.parent / "labelmap.txt").write_text("background:0,0,0::\ncar:1,2,3::\n")
    assert (read(maps) == UNCROSSED).all()
    save_shapes(maps / "eye.json", box("artery", 20, 40, 280, 46), box("vein", 90, 10, 98, 190), photo="eye.png")
    assert (read(maps) == FLAGS).all()


def test_classes_of_16_bits_are_not_merged(maps):
    Image.fromarray(UNCROSSED * np.uint16(1000)).save(maps / "eye.png")
    with pytest.raises(UserError, match="above 255"):
        read(maps)


def test_classes_as_people_type_them():
    assert parse_classes(" Artery = 01; vein=#00FF00, artery=4,") == {"1": "artery", "#00ff00": "vein", "4": "artery"}
    for text in ("arterie=1", "artery", "artery=1,vein=1", "artery=#f00", "background=0", ""):
        with pytest.raises(UserError):
            parse_classes(text)
