"""Remake the pictures of a cohort, a grading round and an export, from altered copies of the sample photo.

The picture of the cohort report needs the program wkhtmltoimage.
"""

import subprocess
import tempfile
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from PySide6.QtCore import QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit, QSpinBox, QWidget

from avviewer.assets import asset
from avviewer.cli.main import main as command_line
from avviewer.gui.compare.adjudication import AdjudicationWindow
from avviewer.gui.shell.window import Window
from avviewer.photo.read import read_photo
from avviewer.vessels.edits import Relabel
from avviewer.vessels.reading import State
from avviewer.vessels.segment import Label
from avviewer.vessels.vessel_map import VesselMap
from avviewer.workflows.rules.grading import enroll_other
from benchmarks.accuracy import rotated
from benchmarks.visits.changes import narrowed
from benchmarks.window import gaps_until
from resources.screenshots import sample_window, save

_ARTERY_FACTORS = (1.0, 0.9, 1.04, 0.96, 1.0, 0.84, 0.94, 1.1, 0.98)  # of their widths, in each copy
_BLUR_PX = 8  # enough for a refusal
_REPORT_PX = (1040, 532)
_REPORT_QUALITY = 74


def main() -> None:
    with sample_window() as window, tempfile.TemporaryDirectory() as scratch:
        review = window.session.review
        assert review is not None
        _more_measures(window)
        _dialogs(window)
        _adjudication(window)
        results = _analyzed_cohort(Path(scratch), review.vessels)
        _report(results / "cohort.html")
        _worklist(window, results)
        window.close()


def _save(widget: QWidget, name: str) -> None:
    QTest.qWait(500)
    save(widget, name)


def _more_measures(window: Window) -> None:
    measures = window.panel.measures
    measures.tabs.setCurrentWidget(measures.more)
    measures.more.region.setCurrentText("In the posterior pole")
    measures.more.table.setCurrentCell(0, 0)
    _save(window, "more-measures")
    measures.tabs.setCurrentIndex(0)


def _dialogs(window: Window) -> None:
    def picture(name: str) -> None:
        dialog = QApplication.activeModalWidget()
        assert dialog is not None
        for field in dialog.findChildren(QWidget):
            if isinstance(field, QLineEdit) and field.accessibleName() == "Folder":
                field.setText("Export for the statistician")
            elif isinstance(field, QSpinBox) and field.accessibleName() == "Readings that a photo needs":
                field.setValue(2)
        _save(dialog, name)
        dialog.close()

    for command, name in (("rules", "round"), ("export", "export")):
        QTimer.singleShot(0, lambda name=name: picture(name))
        window.commands[command].trigger()


def _adjudication(window: Window) -> None:
    """One reading is the proposal. The other takes its widest artery for a vein."""
    session = window.session
    assert session.catalog is not None
    study = session.catalog.study
    session.finish(State.ACCEPTED)
    study.settings.grader = enroll_other(study, "Second grader")
    session.show(None)
    session.start_over()
    gaps_until(lambda: session.review)
    assert session.review is not None
    arteries = (each for each in session.review.vessels.segments.values() if each.label is Label.ARTERY)
    session.apply(Relabel({max(arteries, key=lambda each: each.shape.width**3 * each.shape.length).id: Label.VEIN}))
    session.finish(State.ACCEPTED)
    dialog = AdjudicationWindow(window, study, window.canvas.look)
    dialog.resize(1366, 600)
    dialog.show()
    gaps_until(lambda: dialog.panes[2].shown)
    _save(dialog, "adjudication")
    dialog.reject()


def _analyzed_cohort(folder: Path, vessels: VesselMap) -> Path:
    rgb, photos, results = read_photo(asset("sample.jpg")).rgb, folder / "photos", folder / "results"
    copies = [narrowed(rgb, vessels, Label.ARTERY, factor=factor) for factor in _ARTERY_FACTORS]
    copies.insert(3, np.asarray(cv2.GaussianBlur(rgb, (0, 0), _BLUR_PX), np.uint8))
    photos.mkdir()
    rows = ["image,patient,visit"]
    for number, copy in enumerate(copies, 1):
        name = f"copy-{number:02}.jpg"
        Image.fromarray(rotated(copy, 2 * number - 10, cv2.INTER_CUBIC)).save(photos / name, quality=95)
        rows.append(f"{name},P{number:02},baseline")
    (table := folder / "patients.csv").write_text("\n".join(rows), "utf-8")
    command_line(["analyze", str(photos), "--patients", str(table), "--out", str(results), "--jobs", "1"])
    return results


def _report(page: Path) -> None:
    size = ("--width", str(_REPORT_PX[0]), "--height", str(_REPORT_PX[1]))
    picture = Path(__file__).with_name("cohort-report.jpg")
    subprocess.run(["wkhtmltoimage", "--quiet", "--quality", str(_REPORT_QUALITY), *size, page, picture], check=True)


def _worklist(window: Window, results: Path) -> None:
    window.open([results])
    gaps_until(lambda: window.session.review and window.worklist.histogram.plot)
    window.worklist.order.setCurrentText("By name")
    window.banner.hide()
    _save(window, "cohort")


if __name__ == "__main__":
    main()
