import io
import subprocess
import sys
from itertools import permutations
from unicodedata import normalize

import numpy as np
import pydicom
import pytest
from PIL import Image
from pypdf import PdfReader
from PySide6.QtCore import QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QCheckBox, QComboBox, QPlainTextEdit

from avviewer.editing.marking import SetFindings, agreed_signs
from avviewer.formats.dicom_report import encapsulated
from avviewer.measure.reference import Reference
from avviewer.study.study import Study
from avviewer.vessels.errors import UserError
from avviewer.vessels.reading import State
from avviewer.vessels.signs import Finding, Grade
from avviewer.workflows.review.worklist import add_photo
from tests.analysis.test_reference import NORMAL
from tests.command_line import run, table
from tests.gui.driver import LEFT
from tests.photo.forms import dicom


def words(pdf, page=0):
    return " ".join(normalize("NFKC", PdfReader(pdf).pages[page].extract_text()).split())


def enter_findings(app, grade, sign, note):
    def fill():
        form = QApplication.activeModalWidget()
        QTest.keyClicks(form.findChild(QComboBox), grade)
        QTest.keyClick(next(each for each in form.findChildren(QCheckBox) if each.text() == sign), " ")
        QTest.keyClicks(form.findChild(QPlainTextEdit), note)
        form.accept()

    QTimer.singleShot(0, fill)
    app.press("Ctrl+F")
    app.activate()


def test_from_two_named_photos_to_a_signed_report_on_both_eyes(app, tmp_path, fundus):
    (folder := tmp_path / "today").mkdir()
    for side, rgb in (("OS", fundus), ("OD", fundus[:, ::-1])):
        Image.fromarray(rgb).save(folder / f"P7_{side}_2026-05-04.png", compress_level=1)
    app.drop(folder)
    app.wait_for_review()
    app.wait_for_jobs()
    assert "eyes that were graded normal" in app.window.panel.measures.meaning.text()
    app.answer("Shift+F2", "OK")
    assert {(each.patient, each.photo.visit) for each in app.session.catalog.entries.values()} == {("P7", "2026-05-04")}
    app.wait_for_review()
    key = app.session.key
    app.session.finish(State.CHECKED)
    app.session.show(key)
    app.wait_for_review()
    enter_findings(app, "Mod", "Hemorrhages", "BP <b>150</b>")
    app.answer("Ctrl+P", text=tmp_path / "report.pdf")
    app.wait_for_jobs()
    text = words(tmp_path / "report.pdf")
    wanted = (
        *("Patient: P7", "not a certified medical device", "two eyes' AVRs differ by 0.0"),
        *("Hypertensive retinopathy: moderate.", "Signs: hemorrhages.", "Note: BP <b>150</b>", "Not signed: nobody"),
        f"Signed by {key.grader} on 20",
    )
    assert [each for each in wanted if each not in text] == []
    assert text.index("Right eye (OD)") < text.index("Left eye (OS)")
    assert ("Share" in text, "Share" in words(tmp_path / "report.pdf", 1)) == (False, True)

    path = app.session.catalog.study.path
    app.window.close()
    assert run("export", path, "--out", tmp_path / "out", "--tables-only") == 0
    found = {
        (row["retinopathy_grade"], row["findings"], bool(row["avr_percentile"]))
        for row in table(tmp_path / "out/results.csv")
    }
    assert found == {("moderate", "hemorrhages", True), ("", "", True)}


def test_the_command_writes_a_dicom_report_into_the_photos_own_study(tmp_path, fundus):
    tags = {"StudyInstanceUID": "1.2.3.4", "PatientName": "Müller^Ada", "SpecificCharacterSet": "ISO_IR 100"}
    (photo := tmp_path / "a.dcm").write_bytes(content := dicom(np.ascontiguousarray(fundus), **tags))
    with Study(tmp_path / "s.avstudy", create=True) as study:
        add_photo(study, photo)
    command = [sys.executable, "-m", "avviewer", "report", study.path, "--patient", "P-7", "--out", tmp_path / "r.dcm"]
    subprocess.run(command, check=True)
    report = pydicom.dcmread(tmp_path / "r.dcm")
    assert (report.StudyInstanceUID, report.PatientID, report.PatientName) == ("1.2.3.4", "P-7", "Müller^Ada")
    assert report.SourceInstanceSequence[0].ReferencedSOPInstanceUID == "1.2.3"
    assert "AVR 0." in words(io.BytesIO(report.EncapsulatedDocument))
    for patient, out in (("P-8", "x.pdf"), ("P-7", "x.png"), ("P-7", "a.dcm")):
        assert run("report", study.path, "--patient", patient, "--out", tmp_path / out) == 2
    assert photo.read_bytes() == content


def test_a_reference_from_a_file_is_used_saved_and_put_away(sample, tmp_path):
    meaning, commands = sample.window.panel.measures.meaning, sample.window.commands
    shipped, own = meaning.text(), Reference(**vars(NORMAL) | {"mean": 1.2})
    (tmp_path / "own.avreference").write_text(own.to_text())
    sample.answer(commands["open_reference"].trigger, text=tmp_path / "own.avreference")
    assert meaning.text().startswith("Lower than in 9 of 10")
    sample.answer(commands["save_reference"].trigger, text=tmp_path / "copy.avreference")
    assert Reference.from_text((tmp_path / "copy.avreference").read_text()) == own
    commands["make_reference"].trigger()
    assert "at least 30" in sample.banner
    commands["shipped_reference"].trigger()
    assert meaning.text() == shipped


def test_a_caliper_is_kept_with_enter_survives_a_restart_and_one_click_gives_micrometers(doubtful):
    app = doubtful
    app.press("Ctrl+D")
    app.drag((100, 400), (150, 400), (200, 400))
    app.press("Return")
    app.restart()
    (caliper,) = app.vessels.signs.calipers
    assert (caliper.length_px, app.session.review.state) == (pytest.approx(100, abs=2), State.IN_PROGRESS)
    QTest.mouseClick(app.window.panel.measures.micrometers, LEFT)
    assert "µm" in app.window.panel.measures.crae.value.text()
    app.press("Ctrl+D")
    app.drag((200, 400))
    assert not app.vessels.signs.calipers


def test_the_crossings_are_judged_with_buttons(sample):
    sample.press("Shift+N")
    first, buttons = sample.canvas.tour.place, sample.canvas.tour.buttons
    for text in ("Nicked", "Not nicked", "Stop"):
        QTest.mouseClick(buttons[text], LEFT)
    assert ([mark.place for mark in sample.vessels.signs.marks], sample.canvas.tour.place) == ([first], None)


def test_two_graders_findings_count_where_they_agree(proposal):
    def entered(grade, *findings):
        return SetFindings(grade, frozenset(findings)).change(proposal).applied_to(proposal)

    mild = entered(Grade.MILD, Finding.NICKING)
    differing, alone = (agreed_signs(each, mild) for each in (entered(Grade.MODERATE, *Finding), proposal))
    assert [(each.grade, each.seen) for each in (differing, alone)] == [(None, ["nicking"]), ("mild", ["nicking"])]
    moderate = entered(Grade.MODERATE)
    assert [agreed_signs(*order).grade for order in permutations((mild, mild, moderate))] == [None] * 6


def test_a_dicom_report_is_never_filed_by_another_photo_or_under_another_patient(tmp_path, fundus):
    (old := tmp_path / "old.dcm").write_bytes(dicom(np.ascontiguousarray(fundus[:64, :64]), StudyInstanceUID="1.2.3.4"))
    Image.fromarray(fundus[:64, :64]).save(new := tmp_path / "new.png")
    report = pydicom.dcmread(io.BytesIO(encapsulated(b"%PDF", "Report", "P-7", [new, old])))
    assert (report.PatientID, report.StudyInstanceUID == "1.2.3.4") == ("P-7", False)
    with pytest.raises(UserError, match="names the patient P-7"):
        encapsulated(b"%PDF", "Report", "P-8", [new, old])


def test_a_report_has_the_findings_of_its_whole_visit_and_nothing_of_a_later_one(app, tmp_path, fundus):
    (folder := tmp_path / "photos").mkdir()
    for shift, name in enumerate(("P7_OD_2020-05-04_a", "P7_OD_2020-05-04_b", "P7_OS_2026-05-04_a")):
        Image.fromarray(fundus[shift:]).save(folder / f"{name}.png", compress_level=1)
    app.drop(folder)
    app.wait_for_review()
    app.wait_for_jobs()
    app.answer("Shift+F2", "OK")
    app.wait_for_review()
    enter_findings(app, "Mal", "Hemorrhages", "URGENT")
    app.session.finish(State.UNGRADABLE, "Cataract")
    app.wait_for_review()
    assert app.session.entry.name.endswith("2020-05-04_b.png")
    app.answer("Ctrl+P", text=tmp_path / "report.pdf")
    app.wait_for_jobs()
    text = words(tmp_path / "report.pdf")
    assert ("Note: URGENT" in text, "None were entered" in text, "Left eye" in text) == (True, False, False)
    path = app.session.catalog.study.path
    app.window.close()
    run("export", path, "--out", tmp_path / "out", "--tables-only")
    assert ("ungradable", "malignant") in {
        (row["status"], row["retinopathy_grade"]) for row in table(tmp_path / "out/results.csv")
    }


def test_giving_ones_own_name_keeps_the_photo_in_view(app, photos):
    app.drop(photos)
    app.wait_for_review()
    key = app.session.key
    app.session.finish(State.CHECKED)
    app.session.show(key)
    app.wait_for_review()

    def rename():
        form = QApplication.activeModalWidget()
        form.findChild(QComboBox).setCurrentText("Dr Ada")
        QTest.keyClick(form.findChild(QCheckBox), " ")
        form.accept()

    QTimer.singleShot(0, rename)
    app.press("Ctrl+G")
    app.wait_for_review()
    assert (app.session.key, app.session.review.state.finished) == (key._replace(grader="Dr Ada"), True)
