from dataclasses import replace

from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel, QLineEdit

from avviewer.drawing.look import View
from avviewer.gui.cohort.progress import ProgressWindow
from avviewer.gui.compare.adjudication import AdjudicationWindow
from avviewer.study.codec import encode_map
from avviewer.study.photos import Summary
from avviewer.study.readings import ReadingKey
from avviewer.study.remarks import Remarks
from avviewer.vessels.reading import State
from avviewer.vessels.segment import Label
from avviewer.workflows.rules.grading import enroll_other
from tests.command_line import table
from tests.gui.driver import LEFT, PLAIN


def test_a_coordinator_finds_a_conflict_in_the_table_and_settles_it_blind(doubtful, tmp_path):
    app, study, (segment,) = doubtful, doubtful.session.catalog.study, doubtful.longest(1)
    for grader, label in (("Ada", Label.ARTERY), ("Bo", Label.VEIN)):
        key, vessels = ReadingKey(1, enroll_other(study, grader)), app.vessels.updated([replace(segment, label=label)])
        study.readings.put(key, [encode_map(vessels)], State.ACCEPTED, Summary())
        study.notebook.set_remarks(key, Remarks(f"<b>{label}", seconds=75))
    enroll_other(study, "Typo")
    app.answer("Ctrl+Alt+G", button="OK")
    assert "Typo" not in study.readings.graders()
    app.session.catalog.reload()
    assert "Finished by 2 others" in app.window.worklist.list.model().index(0).data(Qt.ItemDataRole.AccessibleTextRole)

    app.press("Shift+F8")
    progress = app.window.findChild(ProgressWindow)

    def listed():
        app.wait(progress.save.isEnabled)
        return [progress.rows.index(0, column).data() for column in range(2, progress.rows.columnCount())]

    assert listed() == ["Hidden from you", "", "", "", *["Finished", "", ""] * 2, ""]
    QTest.mouseClick(progress.coordinating, LEFT, PLAIN, QPoint(8, 8))
    assert listed() == ["Conflict", *["Accepted", "1:15", "0"] * 2, "Ada: <b>artery | Bo: <b>vein"]

    def name_the_file():
        chooser = QApplication.activeModalWidget()
        field = chooser.findChild(QLineEdit, "fileNameEdit")
        field.setText(str(tmp_path / "saved.csv"))
        QTest.keyClick(field, Qt.Key.Key_Return)

    QTimer.singleShot(0, name_the_file)
    QTest.mouseClick(progress.save, LEFT)
    assert [(row["grader"], row["seconds"]) for row in table(tmp_path / "saved.csv")] == [("Ada", "75"), ("Bo", "75")]
    QTest.keyClicks(progress.filter, "nowhere")
    assert not progress.rows.rows
    progress.filter.clear()

    at = progress.table.visualRect(progress.rows.index(0, 0)).center()
    for click in (QTest.mouseClick, QTest.mouseDClick):
        click(progress.table.viewport(), LEFT, PLAIN, at)
    dialog = app.window.findChild(AdjudicationWindow)
    app.wait(lambda: dialog.case and dialog.isActiveWindow())
    assert not any(name in label.text() for label in dialog.findChildren(QLabel) for name in ("Ada", "Bo"))
    assert dialog.notes.text() == "A grader's note: <b>artery\nA grader's note: <b>vein"
    QTest.keyClicks(dialog, "4x")
    merged = dialog.panes[2]
    app.wait(lambda: merged.merged and merged.merged.segments[segment.id].label is Label.NOT_VESSEL)
    assert merged.look.view is View.GREEN
    QTest.keyPress(dialog.focusWidget(), Qt.Key.Key_Space)
    assert merged.look.hidden
    QTest.keyClick(dialog, Qt.Key.Key_Return)
    assert listed()[:2] == ["Adjudicated", "Accepted"]
    QTest.keyClick(progress, Qt.Key.Key_Escape)
    app.activate()

    study.photos.set_origin(1, "original")
    app.wait_for_review()
    app.accept()
    assert "send this file back" in app.banner
