import json
import shutil

import numpy as np
import pytest
from PIL import Image

from avviewer.analysis.matching import match_photo
from avviewer.analysis.model import shipped_model
from avviewer.formats.data_set import read_data_set
from avviewer.formats.label_maps import read_label_map, write_label_map
from avviewer.formats.map_colors import PALETTES
from avviewer.measure.calibers.knudtson import central_equivalent
from avviewer.photo.field import find_field
from avviewer.photo.read import hash_file
from avviewer.study.readings import ReadingKey
from avviewer.study.study import Study
from avviewer.vessels.edits import Relabel
from avviewer.vessels.reading import State
from avviewer.vessels.segment import Label
from avviewer.workflows.learning.sources import data_set_material, study_material
from avviewer.workflows.review.review import Review
from avviewer.workflows.review.worklist import make_proposal, study_proposer
from avviewer.workflows.rules.models import proposer_in_use
from tests.command_line import pixels, run, table
from tests.drawn import star

WIDTHS = [8, 12, 9, 14, 10, 15, 7, 11, 6, 10, 11, 16]


@pytest.fixture
def data_set(tmp_path):
    folder = tmp_path / "set"
    (folder / "images").mkdir(parents=True)
    rgb, flags, disc = star(WIDTHS, size=600, noise=1)
    flags[298:303, 550:556], flags[50:52, 290:310] = 3, 4
    exif = Image.Exif()
    exif[0x010E] = "Patient Name"
    Image.fromarray(rgb).save(folder / "images/star.png", exif=exif)
    write_label_map(folder / "av/star.png", flags)
    (folder / "discs.csv").write_text(f"image,x,y,diameter\nstar,{disc.x},{disc.y},{disc.diameter}\n")
    (folder / "patients.csv").write_text("image,patient\nstar,P7\n")
    return folder


def test_analyze_gives_every_file_a_row_and_no_map_overwrites_another(photos, tmp_path):
    (photos / "sub").mkdir()
    (photos / "b.png").rename(photos / "sub/A.png")
    (photos / "cut.png").write_bytes((photos / "a.png").read_bytes()[:5000])
    Image.new("RGB", (400, 400)).save(photos / "blank.jpg")
    out = photos / "out"
    assert run("analyze", photos, "--out", out, "--jobs", 2) == 1
    rows = {row["photo"]: row for row in table(out / "results.csv")}
    statuses = {"a.png": "ok", "blank.jpg": "ungradable", "cut.png": "unreadable", "sub/A.png": "ok"}
    assert {name: row["status"] for name, row in rows.items()} == statuses
    assert all(row["reason"] for row in rows.values() if not row["avr"])
    first, second = (pixels(out / rows[name]["labels"]) for name in ("a.png", "sub/A.png"))
    assert first.shape == (800, 800, 3)
    assert not np.array_equal(first, second)

    assert run("analyze", photos, "--out", out, "--jobs", 1) == 1
    assert table(out / "results.csv") == list(rows.values())


def test_analyze_measures_given_maps_with_given_discs(data_set, tmp_path):
    given = ["--labels", data_set / "av", "--discs", data_set / "discs.csv", "--um-per-px", 10]
    assert run("analyze", data_set / "images", "--out", tmp_path / "out", *given) == 0
    (row,) = table(tmp_path / "out/results.csv")
    crae, crve = central_equivalent(WIDTHS[::2], Label.ARTERY), central_equivalent(WIDTHS[1::2], Label.VEIN)
    assert float(row["avr"]) == pytest.approx(crae / crve, abs=0.01)
    assert float(row["avr_low"]) < float(row["avr"]) < float(row["avr_high"])
    assert float(row["crae_um"]) == pytest.approx(10 * crae, abs=5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("analyze nowhere --out out", "no file or folder named nowhere"),
        ("analyze set/images --out out --model set/discs.csv", "not an AV Viewer model"),
        ("analyze set/images --out out --discs set/patients.csv", "needs a header row"),
        ("import set/av --into s.avstudy", "no folder named images"),
        ("export s.avstudy --out out", "no study"),
    ],
)
def test_a_wrong_call_says_why_and_writes_nothing(data_set, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(data_set.parent)
    assert run(*arguments.split()) == 2
    assert message in capsys.readouterr().err
    assert list(data_set.parent.iterdir()) == [data_set]


def test_the_command_line_offers_every_palette(capsys):
    with pytest.raises(SystemExit):
        run("import", "--help")
    assert ",".join(PALETTES) in capsys.readouterr().out


def test_an_imported_data_set_is_exported_as_it_was_but_for_the_metadata(data_set, tmp_path):
    study, out = tmp_path / "s.avstudy", tmp_path / "out"
    assert run("import", data_set, "--into", study, "--grader", "Ada") == 0
    assert run("import", data_set, "--into", study, "--grader", "Ada") == 0
    assert run("export", study, "--out", out, "--keep-names") == 0
    for name in ("av/star.png", "images/star.png"):
        assert np.array_equal(pixels(out / name), pixels(data_set / name))
    assert b"Patient Name" not in (out / "images/star.png").read_bytes()
    assert [(row["patient"], row["state"], row["grader"]) for row in table(out / "results.csv")] == [
        ("P7", "accepted", "Ada")
    ]
    assert run("export", study, "--out", out) == 2


def test_import_never_replaces_a_reading_and_export_never_picks_between_two(data_set, tmp_path, capsys):
    study = tmp_path / "s.avstudy"
    (tmp_path / "other").mkdir()
    Image.fromarray(pixels(data_set / "av/star.png")[..., ::-1]).save(tmp_path / "other/star.png")
    run("import", data_set, "--into", study)
    assert run("import", data_set, "--into", study, "--labels", tmp_path / "other", "--overrule") == 1
    assert "was kept" in capsys.readouterr().err
    assert run("import", data_set, "--into", study, "--labels", tmp_path / "other", "--grader", "Bo", "--overrule") == 0
    assert run("export", study, "--out", tmp_path / "out") == 1
    assert not (tmp_path / "out/av").exists()


def test_only_ground_truth_trains_also_after_export_and_import(photos, tmp_path, capsys):
    (tmp_path / "set").mkdir()
    (photos / "b.png").unlink()
    shutil.move(photos, tmp_path / "set/images")
    first, second = tmp_path / "1.avstudy", tmp_path / "2.avstudy"
    run("import", tmp_path / "set", "--into", first)
    with Study(first) as study:
        make_proposal(study, study.photos.get(1), study_proposer(study))

    def vouch(rank, label):
        with Study(first) as study:
            review = Review.open(study, ReadingKey(1, study.grader), study_proposer(study).maker)
            longest = sorted(review.vessels.segments.values(), key=lambda segment: -segment.shape.length)
            review.set_state(State.IN_PROGRESS)
            review.apply(Relabel({longest[rank].id: label}))
            review.set_state(State.CHECKED)

    vouch(0, Label.ARTERY)
    vouch(1, Label.VEIN)
    run("export", first, "--out", tmp_path / "out")
    run("import", tmp_path / "out", "--into", second)
    assert not (tmp_path / "out/av").exists()
    assert run("import", tmp_path / "out", "--into", second, "--labels", tmp_path / "out/labels") == 2
    run("import", tmp_path / "out", "--into", tmp_path / "3.avstudy", "--labels", tmp_path / "out/av_partial")
    with Study(tmp_path / "3.avstudy") as study:
        assert [reading.state for reading in study.readings.all()] == [State.IN_PROGRESS]
    with Study(first) as original, Study(second) as copy:
        materials = [study_material(each, proposer_in_use(each)) for each in (original, copy)]
        for material in (*materials, data_set_material(read_data_set(tmp_path / "out"))):
            (source,) = material.sources
            rgb, truth = source.load()
            evidence = shipped_model().evidence(rgb, field := find_field(rgb))
            assert sorted(match_photo(rgb, field, evidence, truth).samples.is_artery) == [False, True]


def test_an_export_has_other_palettes_masks_segments_centerlines_and_a_manifest(data_set, tmp_path):
    study, out = tmp_path / "s.avstudy", tmp_path / "out"
    run("import", data_set, "--into", study, "--grader", "Ada")
    assert run("export", study, "--out", out, "--palette", "vascx", "--keep-names") == 0
    flags = read_label_map(data_set / "av/star.png", (600, 600))
    assert np.array_equal(pixels(out / "av_vascx/star.png")[..., 0], flags & 3)
    assert np.array_equal(pixels(out / "masks/vein/star.png") > 0, flags & 2 > 0)
    features = json.loads((out / "centerlines/star.geojson").read_text())["features"]
    assert [feature["properties"]["label"] for feature in features] == [
        row["label"] for row in table(out / "segments.csv")
    ]
    (entry,) = table(out / "manifest.csv")
    hashes = [hash_file(folder / "images/star.png") for folder in (out, data_set)]
    assert [entry[column] for column in ("sha256", "original_sha256", "graders")] == [*hashes, "Ada"]
