"""What `analyze` and `export` write besides a row for each photo."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import cv2
import pytest
from openpyxl import load_workbook
from PIL import Image

from avviewer import api
from avviewer.editing.zone.steering import ExcludeVessel
from avviewer.jobs.progress import quietly
from avviewer.photo.details import When
from avviewer.photo.find import find_photos
from avviewer.reports.page import cohort_page
from avviewer.reports.summary import MOST_SHOWN, CohortSummary
from avviewer.study.readings import ReadingKey
from avviewer.study.study import Study
from avviewer.vessels.edits import PlaceDisc
from avviewer.workflows.cohort import batch
from avviewer.workflows.exchange.export import Contents, export_study
from avviewer.workflows.review.review import Review
from avviewer.workflows.review.worklist import study_proposer
from avviewer.workflows.rules.changes import Shot, compare_pair, later_pairs
from resources import column_docs
from tests.command_line import run, table

HEADER = "image,patient,eye,visit,scale,Name,site,quality,sphere\n"
PATIENTS = HEADER + "a,Smith,,visit 10,20,=Ada Smith,007,good,-2.5\nb,Smith,,visit 9,,Ada Smith,12,poor,1\n"
ANALYZE = ("analyze", "photos", "--out", "out")


@pytest.fixture(scope="module")
def analyzed(tmp_path_factory, fundus):
    """Two shots of one eye, of which b is the earlier."""
    folder = tmp_path_factory.mktemp("visits")
    (folder / "photos").mkdir()
    turned = cv2.warpAffine(fundus, cv2.getRotationMatrix2D((400, 400), 5, 1), (800, 800), flags=cv2.INTER_CUBIC)
    for name, rgb in (("a", fundus), ("b", turned)):
        Image.fromarray(rgb).save(folder / f"photos/{name}.png", compress_level=1)
    (folder / "patients.csv").write_text(PATIENTS)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setattr(batch, "run_locally", lambda work, tasks, _: ((task, work(task)) for task in tasks))
        assert run(*ANALYZE, "--patients", "patients.csv") == 0
    return folder


@pytest.fixture
def out(analyzed, tmp_path, monkeypatch):
    shutil.copytree(analyzed, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return Path("out")


def assert_columns_are_explained(folder):
    explained = {row["column"] for row in table(folder / "columns.csv") if row["meaning"]}
    headers = (path.read_text("utf-8-sig").partition("\n")[0] for path in folder.glob("*.csv"))
    assert {name for header in headers for name in header.split(",")} == explained


def test_analyze_compares_by_visit_and_keeps_the_users_columns(analyzed):
    (change,), (first, _) = (table(analyzed / "out" / name) for name in ("changes.csv", "results.csv"))
    assert (change["photo"], change["baseline"], change["same_eye"], change["reason"]) == ("a.png", "b.png", "yes", "")
    assert (change["patient"], change["visit"], change["baseline_visit"]) == (first["patient"], "visit 10", "visit 9")
    assert float(change["avr_change_pct_low"]) < 0 < float(change["avr_change_pct_high"])
    assert list(first.items())[-5:] == [
        *(("visit", "visit 10"), ("Name", "'=Ada Smith"), ("site", "007")),
        *(("table_quality", "good"), ("sphere", "-2.5")),
    ]
    assert float(first["crae_um"]) == pytest.approx(20 * float(first["crae_px"]), rel=1e-4)
    arteries = [
        row for row in table(analyzed / "out/vessels.csv") if (row["photo"], row["label"]) == ("a.png", "artery")
    ]
    assert (arteries[0]["vessel"], arteries[0]["counted"]) == ("A1", "yes")
    assert sum(float(row["share"] or 0) for row in arteries) == pytest.approx(1, abs=1e-3)
    assert re.search("A pixel was 20 µm.*formulas of Hubbard", (analyzed / "out/cohort.html").read_text("utf-8"))
    assert re.search(
        "half the vessel's depth.*filled in at 85%.*out of view",
        (analyzed / "out/cohort.html").read_text("utf-8").replace("&#x27;", "'"),
    )
    assert_columns_are_explained(analyzed / "out")


def test_another_table_and_overlays_need_no_new_analysis(out, capsys):
    Path("patients.csv").write_text("image,patient,visit,scale,age\na,P1,1,10,61\nb,P1,2,,62\n")
    assert run(*ANALYZE, "--patients", "patients.csv", "--overlays") == 0
    assert "2 were done already" in capsys.readouterr().out
    first, _ = rows = table(out / "results.csv")
    assert (first["age"], "Name" in first, table(out / "changes.csv")[0]["baseline"]) == ("61", False, "a.png")
    assert float(first["crae_um"]) == pytest.approx(10 * float(first["crae_px"]), rel=1e-4)
    with Study(out / "cohort.avstudy") as study:
        assert {(each.patient, each.um_per_px) for each in study.photos.all()} == {("P1", 10), ("P1", None)}
        assert study.photos.other_headings() == ["age"]
        assert [study.photo_facts.shared(each.id) for each in study.photos.all()] == [{}, {}]
    assert sorted(path.name for path in (out / "overlays").iterdir()) == ["a.png", "b.png"]
    assert not [path for path in find_photos([Path()]) if "overlays" in path.parts]

    for name in ("vessels.csv", "overlays/a.png"):
        (out / name).write_text("mine")
    assert run(*ANALYZE, "--overlays") == 0
    assert table(out / "results.csv") == rows
    assert [(out / name).read_text() for name in ("vessels edited 1.csv", "overlays/a.png")] == ["mine", "mine"]
    assert [path.name for path in out.glob("*edited*")] == ["vessels edited 1.csv"]
    assert (out / "overlays/a~1.png").exists()


@pytest.mark.parametrize("name", ["changes.csv", "cohort.html", "overlays/a.png"])
def test_a_folder_with_such_a_file_of_the_users_is_refused(analyzed, tmp_path, name):
    (tmp_path / "overlays").mkdir()
    (tmp_path / name).write_text("mine")
    assert run("analyze", analyzed / "photos", "--out", tmp_path, "--overlays") == 2
    assert [path.read_text() for path in tmp_path.rglob("*.*")] == ["mine"]


def test_a_coded_workbook_has_the_reading_that_stands_and_only_the_picked_columns(out):
    before = table(out / "results.csv")[0]
    with Study(out / "cohort.avstudy") as study:
        photo = next(each for each in study.photos.all() if each.name == "a.png")
        review = Review.open(study, ReadingKey(photo.id, study.grader), study_proposer(study).maker)
        review.apply(PlaceDisc(replace(review.vessels.disc, x=review.vessels.disc.x + 2)))
        review.apply(ExcludeVessel(review.calibers.counted[0]))
        export_study(study, Path("coded"), quietly, contents=Contents(True, True, ("site,Sphere",)))
    assert sorted(path.name for path in Path("coded").iterdir()) == [
        *("changes.csv", "cohort.html", "columns.csv", "results.csv", "tables.xlsx", "vessels.csv")
    ]
    book = {sheet.title: list(sheet.values) for sheet in load_workbook("coded/tables.xlsx")}
    text = "".join([repr(book), *(path.read_text("utf-8") for path in Path("coded").glob("*.[ch]*"))])
    assert re.findall(r"Smith|\b[ab]\.png|table_quality", text) == []
    row = next(
        row for cells in book["results"] if (row := dict(zip(book["results"][0], cells, strict=True)))["edits"] == 2
    )
    assert (row["site"], row["sphere"], row["disc_moved"]) == ("007", -2.5, "yes")
    assert row["avr_automatic"] == pytest.approx(float(before["avr"]), abs=1e-3) != row["avr"]
    assert book["results"][0][:6] == ("photo", "patient", "eye", "visit", "state", "avr")
    (change,) = table(Path("coded/changes.csv"))
    assert (change["photo"], change["patient"]) == (row["photo"], row["patient"])
    (excluded,) = (each for each in table(Path("coded/vessels.csv")) if each["omission"] == "excluded")
    assert (excluded["photo"], excluded["counted"], excluded["edited"]) == (row["photo"], "no", "yes")
    assert_columns_are_explained(Path("coded"))


def test_an_export_with_names_has_all_columns_and_the_same_changes_and_vessels(out, capsys):
    assert run("export", out / "cohort.avstudy", "--out", "named", "--columns", "height") == 2
    assert "It has Name, site" in capsys.readouterr().err
    assert run("export", out / "cohort.avstudy", "--out", "named", "--keep-names", "--workbook") == 0
    assert table(Path("named/changes.csv")) == table(out / "changes.csv")
    assert len(table(Path("named/vessels.csv"))) == len(table(out / "vessels.csv"))
    cells = [cell for row in load_workbook("named/tables.xlsx")["results"] for cell in row]
    assert [cell.data_type for cell in cells if cell.value == "=Ada Smith"] == ["s"]
    assert_columns_are_explained(Path("named"))


def test_the_api_gives_the_same_vessels_and_comparison(analyzed):
    later = api.analyze(analyzed / "photos/a.png")
    change = api.compare(analyzed / "photos/b.png", later)
    (row,) = table(analyzed / "out/changes.csv")
    assert list(change) == list(row)
    assert change["avr_change_pct"] == pytest.approx(float(row["avr_change_pct"]), abs=0.05)
    assert later.vessels[0]["width_px"] == float(table(analyzed / "out/vessels.csv")[0]["width_px"])


def test_the_first_photo_that_can_be_measured_takes_the_place_of_an_ungradable_baseline():
    statuses = ("ungradable", "ok", "ok", "unreadable")
    shots = [
        Shot(str(at), "P", "OD", When(str(at)), str(at), "", status, Path("map")) for at, status in enumerate(statuses)
    ]
    pairs = later_pairs(shots)
    assert [(pair.later.name, pair.baseline.name) for pair in pairs] == [("1", "0"), ("2", "1"), ("3", "1")]
    assert compare_pair(pairs[2]) == {"reason": "The later photo could not be read."}
    assert "not its very first" in pairs[1].row({"reason": ""})["reason"]


def test_the_page_counts_by_reason_escapes_text_and_states_the_settings():
    measured = {"status": "ok", "avr": 0.7, "zone": "C", "model": "matched-filter 1", "settled": "no"}
    rows = [{"photo": f"<i>{number}", **measured} for number in range(20)]
    rows += [{"photo": str(at), "status": "ok", "reason": f"Only {at}% of zone C is in view."} for at in (30, 40)]
    asked = []
    page = cohort_page(CohortSummary(rows, []), asked.append, [])
    wanted = ("20 of 22 photos", "<td>2</td><td>Too little of zone C", "a matched filter", "zone C, 0.5 to 2 disc")
    assert ([text for text in wanted if text not in page], "<i>" in page, len(asked)) == ([], False, MOST_SHOWN)


def test_the_docs_list_the_columns_as_they_are():
    assert column_docs.PAGE.read_text("utf-8") == column_docs.page(), "Run python -m resources.column_docs"
