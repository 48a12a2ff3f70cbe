import json

import numpy as np
import pytest
from PIL import Image

from avviewer import api
from avviewer.formats import nnunet
from avviewer.formats.label_maps import read_label_map
from avviewer.photo.quality import A_MASK, TOO_BLURRED
from avviewer.study.study import Study
from avviewer.vessels.reading import State, ground_truth
from avviewer.workflows.rules.truth import load_reading
from benchmarks.degraded import blurred
from tests.command_line import run


def numbered(clinic, folder, name, numbers):
    """One of the clinic's photos, with its map in other numbers."""
    for part in ("images", "av"):
        (folder / part).mkdir(parents=True)
    (photo := Image.open(clinic / "images" / name)).save(folder / "images" / name, compress_level=1)
    flags = read_label_map(clinic / "av" / name, photo.size[::-1])
    Image.fromarray(np.uint8(numbers)[flags]).save(folder / "av" / name)
    return folder


def test_a_study_remembers_classes_but_only_for_maps_that_hold_no_other_value(clinic, tmp_path, capsys):
    into = ("--into", tmp_path / "s.avstudy")
    first, second = (numbered(clinic, tmp_path / name, name, [1, 3, 2, 3, 1]) for name in ("0.png", "1.png"))
    assert run("import", first, *into) == 1
    assert "--classes" in capsys.readouterr().err
    assert run("import", first, *into, "--classes", "artery=3, vein=2") == 0
    assert run("import", second, *into) == 0
    assert "was taken for 1.png" in capsys.readouterr().err
    assert run("import", numbered(clinic, tmp_path / "other", "2.png", [1, 3, 4, 3, 1]), *into) == 1


def test_remembered_classes_come_before_a_usual_palette(clinic, tmp_path):
    into = ("--into", tmp_path / "s.avstudy")
    first, second = (numbered(clinic, tmp_path / name, name, [0, 2, 1, 2, 0]) for name in ("0.png", "1.png"))
    assert run("import", first, *into, "--classes", "artery=2,vein=1") == 0
    assert run("import", second, *into) == 0


def test_ground_truth_does_not_seem_to_become_a_proposal(clinic, tmp_path, capsys):
    maps = numbered(clinic, tmp_path / "maps", "0.png", [0, 1, 2, 1, 0])
    command = ("import", maps, "--into", tmp_path / "s.avstudy")
    assert (run(*command), run(*command, "--proposals")) == (0, 1)
    assert "as ground truth, which was kept" in capsys.readouterr().err


def test_our_own_map_comes_in_as_a_proposal_and_no_proposal_vouches_for_a_poor_photo(fundus, tmp_path):
    for part in ("images", "av"):
        (tmp_path / part).mkdir()
    api.analyze(fundus).save_labels(tmp_path / "av/a.png")
    Image.fromarray(blurred(fundus, 6)).save(tmp_path / "images/a.png", compress_level=1)
    assert run("import", tmp_path, "--into", tmp_path / "s.avstudy", "--proposals") == 0
    with Study(tmp_path / "s.avstudy") as study:
        assert load_reading(study, *study.readings.all())[0].flaw == TOO_BLURRED


def test_another_models_maps_are_no_ground_truth(clinic, tmp_path):
    maps = numbered(clinic, tmp_path / "maps", "0.png", [0, 1, 2, 1, 0])
    assert run("import", maps, "--into", tmp_path / "s.avstudy", "--proposals") == 0
    with Study(tmp_path / "s.avstudy") as study:
        vessels, state = load_reading(study, *study.readings.all())
    assert (state, ground_truth(vessels, state)) == (State.IN_PROGRESS, [])
    other = numbered(clinic, tmp_path / "other", "0.png", [0, 1, 2, 2, 0])
    assert [run("import", each, "--into", study.path, "--proposals") for each in (maps, other)] == [0, 1]
    assert {"artery", "vein"} <= {each.label for each in vessels.segments.values()}


def test_nnunet_gets_numbered_maps_and_no_patient_on_both_sides_of_a_fold(clinic_study, tmp_path):
    with Study(clinic_study) as study:
        study.photos.describe([1, 4], {"patient": "both eyes"})
    out = tmp_path / "out"
    assert run("export", clinic_study, "--out", out, "--nnunet", "--keep-names") == 0
    folder = out / nnunet.FOLDER
    splits = json.loads((folder / "splits_final.json").read_text())
    assert [each["val"] for each in splits] == [["0", "3"], ["1"], ["2"], ["4"], ["0", "3"]]
    assert all(sorted(each["train"] + each["val"]) == list("01234") for each in splits)
    assert json.loads((folder / "dataset.json").read_text())["numTraining"] == len(
        list(folder.glob("imagesTr/*_0000.png"))
    )
    numbers = np.asarray(Image.open(folder / "labelsTr/1.png"))
    assert (numbers == read_label_map(out / "av/1.png", numbers.shape)).all()


def test_an_array_and_a_folder_are_measured_like_a_file(photos, fundus):
    (photos / "c.png").write_text("no photo")
    heard, alone = [], api.analyze(photos / "a.png").measures
    rows = api.analyze_many(photos, progress=lambda *counts: heard.append(counts))
    assert [(row["photo"], row["status"]) for row in rows] == [
        ("a.png", "ok"),
        ("b.png", "ok"),
        ("c.png", "unreadable"),
    ]
    assert (rows[0], heard) == (alone, [(1, 3), (2, 3), (3, 3)])
    assert api.analyze(fundus).measures == alone | {"photo": "array"}
    with pytest.raises(ValueError, match="uint8"):
        api.analyze(fundus / 255)
    with pytest.raises(ValueError, match="one of rite"):
        api.analyze(fundus, labels=photos / "a.png", palette="ilastik")


def test_a_mask_among_the_photos_is_called_one_and_a_burnt_out_photo_is_not(fundus):
    burnt_out, mask = np.minimum(fundus * np.uint16(6), 255).astype(np.uint8), (fundus[..., 0] > 20) * np.uint8(255)
    assert [api.analyze(each).measures["reason"] == A_MASK for each in (mask, burnt_out)] == [True, False]
