"""Importing and exporting through the window's dialogs."""

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox, QLineEdit, QMessageBox

from avviewer.formats.label_maps import write_label_map
from avviewer.vessels.label_image import label_image
from tests.command_line import table
from tests.gui.driver import LEFT


def test_an_export_has_coded_names_unless_the_dialog_is_told_to_keep_them(doubtful, tmp_path):
    def keep_names():
        dialog = QApplication.activeModalWidget()
        QTest.keyClick(dialog.findChild(QComboBox), Qt.Key.Key_Down)
        dialog.findChild(QLineEdit).setText(str(tmp_path))
        QTest.keyClick(dialog.findChild(QLineEdit), Qt.Key.Key_Return)

    doubtful.answer("Ctrl+E", text=tmp_path / "coded")
    doubtful.wait_for_jobs()
    assert "coded-key.csv" in doubtful.banner
    ((row,), (key,)) = table(tmp_path / "coded/results.csv"), table(tmp_path / "coded-key.csv")
    assert row["photo"] == key["photo"] != key["original_photo"] == "photo.png"

    QTimer.singleShot(0, keep_names)
    doubtful.press("Ctrl+E")
    doubtful.wait_for_jobs()
    (out,) = tmp_path.glob("Export *")  # a new folder inside one that is not empty
    assert table(out / "results.csv")[0]["photo"] == "photo.png"


def test_a_shifted_map_is_imported_only_when_its_refusal_is_overruled(doubtful, tmp_path):
    asked, timer = [], QTimer(interval=20)

    def overrule():
        if isinstance(box := QApplication.activeModalWidget(), QMessageBox):
            asked.append((box.text(), doubtful.session.catalog.study.readings.all()))
            QTest.mouseClick(next(each for each in box.buttons() if each.text() == "Import anyway"), LEFT)

    flags = label_image(doubtful.vessels.size, doubtful.vessels.segments.values())
    write_label_map(tmp_path / "maps/photo_av.png", np.roll(flags, 20, axis=0))
    timer.timeout.connect(overrule)
    timer.start()
    doubtful.answer("Ctrl+I", text=tmp_path / "maps", then="Grader 1")
    doubtful.wait(lambda: "Label maps imported: 1." in doubtful.banner)
    timer.stop()
    ((question, readings_before),) = asked
    assert "is shifted" in question
    assert not readings_before
