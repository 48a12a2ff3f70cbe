import shutil

import pytest
from PIL import Image
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox, QMessageBox

from avviewer.workflows.review import worklist as listing
from benchmarks.degraded import blurred
from tests.command_line import run
from tests.drawn import facts
from tests.gui.driver import LEFT


@pytest.fixture(scope="module")
def analyzed(clinic, fundus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cohort")
    shutil.copytree(clinic / "images", folder / "photos")
    Image.fromarray(blurred(fundus, 5)).save(folder / "photos/-soft.png")
    run("analyze", folder / "photos", "--out", folder)
    return folder


@pytest.fixture
def cohort(app, analyzed, tmp_path, monkeypatch):
    monkeypatch.setattr(listing, "make_proposal", lambda *_: pytest.fail("a photo was analyzed again"))
    app.drop(shutil.copytree(analyzed, tmp_path / "cohort"))
    app.wait_for_review()
    return app


def listed(app):
    return [app.session.catalog.entries[key] for key in app.session.catalog.order]


def test_a_cohort_opens_most_doubtful_first_and_is_filtered_by_avr_and_quality(cohort):
    *measured, soft = listed(cohort)
    risks, worklist = [entry.summary.risk for entry in measured], cohort.window.worklist
    assert (risks, soft.name) == (sorted(risks, reverse=True), "-soft.png")
    assert cohort.session.key == measured[0].key
    cohort.wait(lambda: worklist.histogram.plot and worklist.histogram.plot.isVisible())
    plot, surface = worklist.histogram.plot, worklist.histogram.plot.view.viewport()
    QTest.mouseClick(surface, LEFT, pos=plot.position_of(0.41, 0.5))
    assert (listed(cohort), plot.values.text()) == ([], "0 photos\nAVR below 0.425")
    QTest.mousePress(surface, LEFT, pos=plot.position_of(0.5, 0.5))
    QTest.mouseMove(surface, plot.position_of(1, 0.5))
    QTest.mouseRelease(surface, LEFT, pos=plot.position_of(1, 0.5))
    assert listed(cohort) == measured
    QTest.mouseClick(surface, LEFT)
    for _ in range(worklist.kind.findText("Ungradable")):
        QTest.keyClick(worklist.kind, Qt.Key.Key_Down)
    assert listed(cohort) == [soft]
    row = worklist.list.model().index(0)
    cohort.wait(lambda: row.data(Qt.ItemDataRole.AccessibleTextRole).endswith("Ungradable: blurred"))
    assert "Focus on the vessels" in row.data(Qt.ItemDataRole.ToolTipRole)

    cohort.canvas.setFocus()
    cohort.press("PgDown")
    cohort.wait_for_review()
    assert "too blurred" in cohort.window.panel.measures.basis.text()
    assert cohort.window.panel.measures.vessels.hint.startswith("No vessels are measured")
    cohort.press("Return")
    assert sum(each.state.finished for each in cohort.session.catalog.entries.values()) == 1
    cohort.wait(lambda: row.data(Qt.ItemDataRole.AccessibleTextRole).endswith("Ungradable: blurred"))
    cohort.press("R", "Shift+M")
    assert cohort.session.review.calibers.ratio
    cohort.restart()
    cohort.session.show(soft.key)
    cohort.wait_for_review()
    cohort.press("Ctrl+Z")
    assert cohort.session.review.calibers.ratio is None


def test_a_new_order_shows_its_top_and_an_untouched_scale_clears_no_other(cohort):
    worklist, photos = cohort.window.worklist, cohort.session.catalog.study.photos
    worklist.list.setFixedHeight(100)
    QTest.keyClick(worklist.order, Qt.Key.Key_Home)
    cohort.session.show(listed(cohort)[-1].key)
    QTest.keyClick(worklist.order, Qt.Key.Key_Down)
    assert worklist.list.rowAt(0) == 0
    photos.describe([listed(cohort)[0].photo.id], {"um_per_px": 4.5})
    worklist.list.selectAll()
    cohort.answer("F4", "OK")
    assert {photo.um_per_px for photo in photos.all()} == {4.5, None}


def test_an_attached_table_puts_a_patients_eyes_and_visits_side_by_side(cohort, tmp_path):
    rows = "".join(f"{index};P1;{'RL'[index % 2]};{20 + index // 2}.3.2024\n" for index in range(5))
    (tmp_path / "t.csv").write_text(f"Image;Patient;Eye;Visit\n{rows}9;P2;R;\n")
    cohort.answer("Ctrl+T", text=tmp_path / "t.csv")
    cohort.wait_for_jobs()
    assert "5 of the 6 photos" in cohort.banner
    assert "row 7 was left out: there is no photo 9" in cohort.banner
    places = []

    def look():
        window = QApplication.activeModalWidget()
        cohort.wait(lambda: {caption.text()[:6] for caption in window.cards.captions} == {"AVR 0."})
        places.extend((caption.x(), caption.y()) for caption in window.cards.captions)
        window.reject()

    QTimer.singleShot(0, look)
    cohort.press("F3")
    assert [len(set(axis)) for axis in zip(*places, strict=True)] == [3, 2]


def test_columns_that_are_not_understood_can_be_assigned(cohort, tmp_path):
    (tmp_path / "t.csv").write_text("Bild;Alter;Kennung;Auge;px/mm\n0;61;P1;R;250\n")

    def assign():
        if (dialog := QApplication.activeModalWidget()) is None or dialog.windowTitle() != "Columns":
            QTimer.singleShot(10, assign)
            return
        boxes = {box.accessibleName(): box for box in dialog.findChildren(QComboBox)}
        for name, typed in (("Photo", "Bi"), ("Patient code", "Ke"), ("Eye", "Au")):
            QTest.keyClicks(boxes[name], typed)
        QTest.keyClick(dialog, Qt.Key.Key_Return)

    QTimer.singleShot(10, assign)
    cohort.answer("Ctrl+T", text=tmp_path / "t.csv")
    (photo,) = (photo for photo in cohort.session.catalog.study.photos.all() if photo.patient)
    assert (photo.name, photo.patient, photo.eye, photo.um_per_px) == ("0.png", "P1", "OD", 4)
    assert 'only copied to the results: "Alter".' in cohort.banner


def test_a_moved_photo_is_found_and_a_damaged_study_is_restored(sample, tmp_path):
    sample.click(sample.longest(1)[0])
    before, path = facts(sample.vessels), sample.session.catalog.study.path
    (tmp_path / "moved").mkdir()
    sample.session.record.path.rename(tmp_path / "moved/other name.png")
    sample.window.close()
    path.write_bytes(b"\0" * 5000)
    sample.start()
    sample.drop(path)
    assert "damaged" in sample.banner
    sample.answer("Ctrl+Shift+B", "OK")
    sample.wait_for_review()
    assert (facts(sample.vessels), sample.session.picture) == (before, None)
    sample.answer("Ctrl+L", text=tmp_path / "moved")
    sample.wait(lambda: sample.session.picture)
    assert facts(sample.vessels) == before


def test_a_table_that_gives_a_photo_to_another_patient_asks_first(cohort, tmp_path):
    photos = cohort.session.catalog.study.photos
    photos.describe([1], {"patient": "P1"})
    (tmp_path / "t.csv").write_text(f"image,patient\n{photos.get(1).name},P2\n")
    for button, patient in (("Cancel", "P1"), ("Change the patients", "P2")):
        asked = []

        def answer(button=button, asked=asked):
            if isinstance(box := QApplication.activeModalWidget(), QMessageBox):
                asked.append(box.text())
                QTest.mouseClick(next(each for each in box.buttons() if each.text() == button), LEFT)
            elif asked:
                cohort.window.activateWindow()

        (timer := QTimer(interval=10, timeout=answer)).start()
        cohort.answer("Ctrl+T", text=tmp_path / "t.csv")
        cohort.wait_for_jobs()
        timer.stop()
        cohort.activate()
        assert ("from P1 to P2" in asked[0], photos.get(1).patient) == (True, patient)


def test_enter_in_the_search_box_opens_the_photo_that_was_found(cohort):
    last = cohort.session.catalog.entries[cohort.session.catalog.order[-1]]
    assert last.key != cohort.session.key
    QTest.keyClicks(box := cohort.window.worklist.filter, last.name)
    QTest.keyClick(box, "\r")
    assert cohort.session.key == last.key
