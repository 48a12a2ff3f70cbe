"""Importing and exporting through the window's dialogs."""

from pathlib import Path

import numpy as np
from pypdf import PdfReader
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QDesktopServices
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox, QLineEdit, QListWidget, QMessageBox

from avviewer.editing.zone.steering import ExcludeVessel
from avviewer.formats.label_maps import write_label_map
from avviewer.gui.state.messages import News
from avviewer.study.codec import encode_map
from avviewer.study.photos import Summary
from avviewer.study.readings import ReadingKey
from avviewer.vessels.label_image import flags_of
from avviewer.vessels.reading import State
from avviewer.workflows.rules.grading import Rules, set_rules
from tests.analysis.test_follow_up import rephotographed
from tests.command_line import table
from tests.gui.driver import LEFT


def test_an_export_has_coded_names_unless_the_dialog_is_told_to_keep_them(doubtful, tmp_path, monkeypatch):
    def keep_names():
        dialog = QApplication.activeModalWidget()
        QTest.keyClick(dialog.findChild(QComboBox), Qt.Key.Key_Down)
        dialog.findChild(QLineEdit).setText(str(tmp_path))
        QTest.keyClick(dialog.findChild(QLineEdit), Qt.Key.Key_Return)

    doubtful.answer("Ctrl+E", text=tmp_path / "coded")
    doubtful.wait_for_jobs()
    assert "coded-key.csv" in doubtful.banner
    banner, canvas, opened = doubtful.window.banner, doubtful.canvas, []
    assert canvas.rect().contains(canvas.mapFromGlobal(banner.mapToGlobal(banner.rect().bottomRight())))
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(Path(url.toLocalFile())) or True)
    QTest.mouseClick(banner.offer, LEFT)
    assert opened == [tmp_path / "coded"]
    ((row,), (key,)) = table(tmp_path / "coded/results.csv"), table(tmp_path / "coded-key.csv")
    assert row["photo"] == key["photo"] != key["original_photo"] == "photo.png"

    QTimer.singleShot(0, keep_names)
    doubtful.press("Ctrl+E")
    doubtful.wait_for_jobs()
    (out,) = tmp_path.glob("Export *")  # a new folder inside one that is not empty
    assert table(out / "results.csv")[0]["photo"] == "photo.png"


def test_the_dialog_exports_a_workbook_with_the_ticked_columns(doubtful, tmp_path):
    def choose():
        dialog = QApplication.activeModalWidget()
        columns, contents = dialog.findChild(QListWidget), dialog.findChildren(QComboBox)[1]
        columns.setCurrentRow(1)
        QTest.keyClick(columns, Qt.Key.Key_Space)
        for _ in range(2):
            QTest.keyClick(contents, Qt.Key.Key_Down)
        dialog.findChild(QLineEdit).setText(str(tmp_path / "out"))
        QTest.keyClick(dialog.findChild(QLineEdit), Qt.Key.Key_Return)

    others = (("name", "Ada"), ("age", "61"))
    doubtful.session.catalog.study.photos.describe([doubtful.session.entry.photo.id], {"others": others})
    QTimer.singleShot(0, choose)
    doubtful.press("Ctrl+E")
    doubtful.wait_for_jobs()
    (row,) = table(tmp_path / "out/results.csv")
    assert (row["age"], "name" in row) == ("61", False)
    assert [(tmp_path / "out" / name).exists() for name in ("tables.xlsx", "labels")] == [True, False]


def test_the_report_has_the_visit_an_excluded_vessel_and_the_change_by_the_graders_own_maps(sample, proposal, tmp_path):
    session, catalog = sample.session, sample.session.catalog
    study, maker = catalog.study, catalog.proposer.maker
    earlier = study.photos.add("earlier", tmp_path / "earlier.png")
    study.photos.store_proposal(earlier, maker, encode_map(rephotographed(proposal, arteries=1.25)), Summary())
    study.settings.grader = study.grader
    study.readings.add_grader(study.grader)
    study.readings.start(ReadingKey(earlier, "Other"), encode_map(proposal), State.ACCEPTED, Summary())
    for photo, visit in ((earlier, "baseline"), (session.entry.photo.id, "month 6")):
        study.photos.describe([photo], {"patient": "P1", "eye": proposal.side, "visit": visit})
    session.reload_details()
    session.review.apply(ExcludeVessel(session.review.calibers.counted[0]))
    sample.answer("Ctrl+P", text=tmp_path / "report.pdf")
    sample.wait_for_jobs()
    text = " ".join(word for page in PdfReader(tmp_path / "report.pdf").pages for word in page.extract_text().split())
    wanted = (
        "Visit: month 6",
        "last visit (baseline",
        "The arteries are narrower",
        "px left out",
        f"({proposal.side})",
    )
    assert [each for each in wanted if each not in text] == []

    set_rules(study, Rules(in_round=True, repeat_share=0.5))
    catalog.reload()
    sample.wait_for_review()
    sample.answer("Ctrl+P", text=tmp_path / "coded.pdf")
    sample.wait_for_jobs()
    text = "".join(page.extract_text() for page in PdfReader(tmp_path / "coded.pdf").pages)
    assert [each for each in ("Photo", "P1", "month", "baseline", "photo.png") if each in text] == ["Photo"]


def test_a_shifted_map_is_imported_only_when_its_refusal_is_overruled(doubtful, tmp_path):
    asked, timer = [], QTimer(interval=20)

    def overrule():
        if isinstance(box := QApplication.activeModalWidget(), QMessageBox):
            asked.append((box.text(), doubtful.session.catalog.study.readings.all()))
            QTest.mouseClick(next(each for each in box.buttons() if each.text() == "Import anyway"), LEFT)

    flags = flags_of(doubtful.vessels)
    write_label_map(tmp_path / "maps/photo_av.png", np.roll(flags, 20, axis=0))
    timer.timeout.connect(overrule)
    timer.start()
    doubtful.answer("Ctrl+I", text=tmp_path / "maps", then="Grader 1")
    doubtful.wait(lambda: "Label maps imported: 1." in doubtful.banner)
    timer.stop()
    ((question, readings_before),) = asked
    assert "is shifted" in question
    assert not readings_before
    assert doubtful.window.banner.message.news is News.NOTICE  # nothing failed
