"""What `analyze` and the reports do to a folder that already holds something."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from avviewer import api
from avviewer.formats.label_maps import Origin, read_stamp
from avviewer.formats.report_folder import report_folder
from avviewer.study.results import Result
from avviewer.study.study import Study
from avviewer.vessels.errors import UserError
from avviewer.workflows.cohort.earlier_rows import free_name
from tests.command_line import run, table
from tests.conftest import FORMATS

VERSION_1 = FORMATS / "version-1"


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def two_sites(tmp_path_factory, fundus):
    """A folder in which site A has been analyzed, and site B has a photo of the same name."""
    folder = tmp_path_factory.mktemp("sites")
    for site, rgb in (("A", fundus), ("B", np.fliplr(fundus))):
        (folder / site).mkdir()
        Image.fromarray(rgb).save(folder / site / "eye.png", compress_level=1)
    assert run("analyze", folder / "A", "--um-per-px", 20, "--out", folder) == 0
    return folder


@pytest.fixture
def sites(two_sites, tmp_path):
    shutil.copytree(two_sites, tmp_path, dirs_exist_ok=True)


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def rows():
    return table(Path("results.csv"))


def exported(column):
    shutil.rmtree("export", ignore_errors=True)
    assert run("export", "cohort.avstudy", "--out", "export") == 0
    return sorted(float(row[column] or 0) for row in table(Path("export/results.csv")))


@pytest.mark.parametrize("name", ["results.csv", "labels/eye.png"])
def test_analyze_never_replaces_the_users_table_or_maps(photos, name, capsys):
    Path("set/labels").mkdir(parents=True)
    Path("set", name).write_text("mine")
    assert run("analyze", photos, "--out", "set") == 2
    assert contents("set") == {Path("set", name): b"mine"}
    assert "Choose another folder" in capsys.readouterr().err


@pytest.mark.parametrize("scale", [("--um-per-px", 5), ("--disc-um", 1800)])
def test_a_second_site_leaves_the_rows_scale_and_maps_of_the_first(sites, scale, capsys):
    (first,), maps = rows(), contents("labels")
    assert run("analyze", "B", *scale, "--out", ".") == 0
    kept, second = rows()
    assert (kept, second["photo"], second["labels"]) == (first, "B/eye.png", "labels/eye~1.png")
    assert maps.items() < contents("labels").items()
    assert exported("crae_um") == pytest.approx(sorted(float(row["crae_um"]) for row in (first, second)), rel=1e-3)
    assert run("analyze", "A", "--um-per-px", 20, "--out", ".") == 0
    assert "1 were done already" in capsys.readouterr().out
    assert rows() == [first, second]


def test_a_corrected_scale_reaches_the_study(sites):
    assert run("analyze", "A", "--um-per-px", 10, "--out", ".") == 0
    with Study(Path("cohort.avstudy")) as study:
        assert [photo.um_per_px for photo in study.photos.all()] == [10]


def test_a_moved_photo_keeps_its_row_and_a_removed_one_loses_it(sites, capsys):
    before = rows()
    Path("A").rename("moved")
    assert run("analyze", "moved", "--um-per-px", 20, "--out", ".") == 0
    assert (rows(), "1 were done already" in capsys.readouterr().out) == (before, True)
    Path("moved/eye.png").unlink()
    Path("moved/empty.png").touch()
    assert run("analyze", "moved", "--out", ".") == 1
    (row,) = rows()
    assert row["photo"] == "empty.png"
    assert "moved" not in row["reason"]
    Path("moved").rename("again")
    assert (run("analyze", "again", "--out", "."), rows()) == (1, [row])


def test_photos_from_unrelated_places_are_not_named_by_their_whole_paths():
    wanted = Result("home/ada/Smith/OD.jpg", Path("/home/ada/Smith/OD.jpg"), "", "", None)
    assert [free_name(wanted, None, taken) for taken in ([], ["OD.jpg"])] == ["OD.jpg", "Smith/OD.jpg"]


def test_a_table_or_map_that_was_edited_is_kept(sites, capsys):
    (before,) = rows()
    with Path("results.csv").open("a") as file:
        file.write("my note\n")
    Image.new("RGB", (800, 800), "red").save("labels/eye.png")
    edited = [Path(name).read_bytes() for name in ("results.csv", "labels/eye.png")]
    assert run("analyze", "A", "--um-per-px", 20, "--out", ".") == 0
    assert [Path(name).read_bytes() for name in ("results edited 1.csv", "labels/eye.png")] == edited
    assert rows() == [before | {"labels": "labels/eye~1.png"}]
    assert capsys.readouterr().err.count("has been changed") == 2


def test_a_folder_of_the_first_release_keeps_its_rows_and_is_gone_on_with(tmp_path):
    shutil.copytree(VERSION_1 / "results", tmp_path, dirs_exist_ok=True)
    (old,) = rows()
    Path("other.png").touch()
    assert run("analyze", "other.png", "--out", ".") == 1
    assert old.items() <= rows()[1].items()
    assert run("analyze", "photos", "--out", ".") == 0
    assert [(row["photo"], row["labels"]) for row in rows()] == [("other.png", ""), ("a.jpg", "labels/a.png")]
    assert (list(contents("labels")), list(Path().glob("*edited*"))) == ([Path("labels/a.png")], [])


def test_given_maps_never_pass_for_the_models_proposal(sites):
    assert run("analyze", "A", "--labels", "labels", "--out", "given") == 0
    with Study(Path("given/cohort.avstudy")) as study:
        assert (study.database.rows("SELECT * FROM proposals"), study.readings.all()) == ([], [])
    assert run("export", "given/cohort.avstudy", "--out", "export") == 0
    assert [(row["state"], row["model"]) for row in table(Path("export/results.csv"))] == [("new", rows()[0]["model"])]
    assert not list(Path("export").glob("av*"))


def test_another_eyes_map_gets_no_number_unless_that_is_overruled(sites):
    Path("theirs").mkdir()
    shutil.copy("labels/eye.png", "theirs")
    assert run("analyze", "B", "--labels", "theirs", "--out", "given") == 1
    (row,) = table(Path("given/results.csv"))
    assert (row["avr"], row["labels"], "--overrule" in row["reason"]) == ("", "", True)
    with pytest.raises(UserError, match="does not fit"):
        api.analyze("B/eye.png", labels="theirs/eye.png")
    assert run("analyze", "B", "--labels", "theirs", "--out", "given", "--overrule") == 0
    assert [row["status"] for row in table(Path("given/results.csv"))] == ["overruled"]


def test_the_maps_that_are_measured_are_never_replaced(sites):
    maps = contents("labels")
    assert run("analyze", "A", "--labels", "labels", "--out", ".") == 2
    assert contents("labels") == maps
    assert read_stamp(Path("labels/eye.png")).origin is Origin.PROPOSAL


def write_report(text, names=("report.html", "roc.csv")):
    with report_folder(Path("out"), ["report.html"]) as draft:
        for name in names:
            (draft / name).write_text(text)


def test_a_report_replaces_only_an_earlier_one_that_is_unchanged():
    write_report("first")
    write_report("second")
    assert Path("out/roc.csv").read_text() == "second"
    Path("out/roc.csv").write_text("mine")
    with pytest.raises(UserError, match="The new report is in"):
        write_report("third")
    assert sorted(path.read_text() for path in Path("out").rglob("roc.csv")) == ["mine", "third"]


def test_agreement_leaves_a_table_of_the_users(clinic_study):
    Path("agreement.csv").write_text("mine")
    assert run("agreement", clinic_study, "--out", ".") == 2
    assert Path("agreement.csv").read_text() == "mine"


def test_a_report_of_the_first_release_is_replaced():
    Path("out").mkdir()
    Path("out/roc.csv").write_text("old")
    Path("out/report.html").write_text(
        '<!DOCTYPE html><html lang="en"><head><meta charset="utf-8"><title>Finding vessels</title>'
        "<style>body { font-family: sans-serif; max-width: 75em; margin: 2em auto }"
    )
    write_report("new")
    assert Path("out/roc.csv").read_text() == "new"


@pytest.mark.parametrize("typed", ["", "P7"])
def test_cells_that_were_typed_into_the_first_releases_table_are_kept(version_1, typed):
    results = version_1 / "results/results.csv"
    results.write_bytes(edited := results.read_bytes().replace(b"db030e20,,", f"db030e20,{typed},".encode()))
    run("analyze", version_1 / "results/photos", "--out", version_1 / "results")
    assert [path.read_bytes() for path in results.parent.glob("results edited*")] == ([edited] if typed else [])
