import re
from dataclasses import replace
from types import SimpleNamespace

from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QSignalSpy, QTest
from PySide6.QtWidgets import QApplication, QCheckBox, QLineEdit

from avviewer.analysis.model import read_model, shipped_model, write_model
from avviewer.assets import asset
from avviewer.gui.state.backups import Backups
from avviewer.gui.state.learner import Learner
from avviewer.network.thresholds import Thresholds
from avviewer.study.codec import encode_map
from avviewer.study.models import ModelRecord
from avviewer.study.photos import Summary
from avviewer.study.readings import ReadingKey
from avviewer.study.study import Study
from avviewer.vessels.errors import UserError
from avviewer.vessels.reading import State
from avviewer.workflows.review.worklist import add_photo
from avviewer.workflows.rules.grading import enroll_other
from avviewer.workflows.rules.models import model_problem
from tests.clinic import weak_model
from tests.gui.driver import LEFT


def test_learning_by_itself_tells_its_verdict_and_one_click_switches_back(app, clinic_study, monkeypatch):
    def tick_the_box():
        dialog = QApplication.activeModalWidget()
        QTest.keyClick(dialog.findChild(QCheckBox), Qt.Key.Key_Space)
        dialog.accept()

    battery, breaks = (
        SimpleNamespace(power_plugged=False),
        QSignalSpy((idle := app.window.findChild(Learner)._idle).timeout),
    )
    monkeypatch.setattr("psutil.sensors_battery", lambda: battery)
    idle.setInterval(50)
    app.drop(clinic_study)
    app.wait_for_review()
    QTimer.singleShot(0, tick_the_box)
    app.press("Ctrl+Alt+R")
    app.activate()
    app.press("R")
    app.accept()
    enough = breaks.count() + 3
    app.wait(lambda: breaks.count() > enough)
    assert app.window.commands["learn"].isEnabled()
    battery.power_plugged = True
    app.wait(lambda: "Learning from 3 finished photos" in app.banner)
    app.wait_for_jobs()
    assert "takes over. On 2 photos that it had not seen, the wrongly drawn area fell" in app.banner
    assert app.session.catalog.proposer.model.name != weak_model().name
    seen = []

    def look_at_preview():
        preview = QApplication.activeModalWidget()
        app.wait(lambda: preview.comparison)
        preview.activateWindow()
        app.wait(preview.isActiveWindow)
        app.press("N")
        seen.append(preview.note.text())
        preview.reject()

    def switch_back():
        window = QApplication.activeModalWidget()
        seen.append([window.table.topLevelItem(row).text(1) for row in range(window.table.topLevelItemCount())])
        QTimer.singleShot(0, look_at_preview)
        QTest.mouseClick(window.preview, LEFT)
        QTest.mouseClick(
            window.table.viewport(), LEFT, pos=window.table.visualItemRect(window.table.topLevelItem(1)).center()
        )
        QTest.mouseClick(window.use, LEFT)
        window.accept()

    QTimer.singleShot(0, switch_back)
    app.press("F9")
    assert seen[0] == ["In use", "", ""]
    assert seen[1].startswith("Difference 1 of")
    assert app.session.catalog.proposer.model.name == weak_model().name


def test_an_imported_model_proposes_and_a_damaged_one_is_refused(sample, clinic, tmp_path):
    (tmp_path / "bad.avmodel").write_text("nothing")
    sample.answer("Shift+F9", text=tmp_path / "bad.avmodel")
    sample.wait_for_jobs()
    assert "bad.avmodel is not an AV Viewer model" in sample.banner
    assert sample.session.catalog.proposer.model.name == shipped_model().name
    sample.answer("Shift+F9", text=clinic / "weak.avmodel")
    sample.wait_for_jobs()
    sample.wait_for_review()
    assert sample.vessels.model == f"network {weak_model().name}"


def test_the_worklist_is_ordered_again_once_a_new_model_has_proposed(app, clinic):
    app.drop(clinic / "images")
    app.wait_for_review()
    app.wait_for_jobs()
    catalog, worklist = app.session.catalog, app.window.worklist
    worklist.order.setCurrentText("Most to teach first")
    app.canvas.setFocus()
    app.answer("Shift+F9", text=clinic / "weak.avmodel")
    app.wait_for_jobs()
    app.wait(lambda: all(entry.summary for entry in catalog.entries.values()))
    doubts = [catalog.entries[key].summary.doubt for key in catalog.order]
    assert doubts == sorted(set(doubts), reverse=True)


def test_a_study_whose_model_cannot_be_used_opens_says_so_and_lets_the_shipped_one_be_chosen(app, tmp_path):
    with Study(tmp_path / "s.avstudy", create=True) as study:
        study.models.add(ModelRecord("0badf00d", "Imported"), b"PK, and no more")
        study.settings.model = "0badf00d"
    app.drop(study.path)
    assert "Model 0badf00d in s.avstudy is cut short or damaged" in app.banner
    assert app.session.catalog.proposer.model is shipped_model()
    seen = []

    def choose_shipped():
        window = QApplication.activeModalWidget()
        rows = [window.table.topLevelItem(row) for row in range(2)]
        seen.extend(row.text(1) for row in rows)
        QTest.mouseClick(window.table.viewport(), LEFT, pos=window.table.visualItemRect(rows[1]).center())
        QTest.mouseClick(window.use, LEFT)
        window.accept()

    QTimer.singleShot(0, choose_shipped)
    app.press("F9")
    assert (seen, model_problem(app.session.catalog.study)) == (["Cannot be used", "In use"], "")


def test_a_failed_open_leaves_no_backup_timer_and_no_lock(app, tmp_path, monkeypatch):
    def refuse(*_):
        raise UserError("The worklist cannot be read.")

    Study(path := tmp_path / "s.avstudy", create=True).close()
    monkeypatch.setattr("avviewer.gui.state.catalog.entries", refuse)
    app.drop(path)
    assert app.banner == "The worklist cannot be read."
    assert app.window.findChildren(Backups) == []
    Study(path).close()


def test_a_name_typed_without_its_ending_replaces_no_file_unasked(app, tmp_path):
    (tmp_path / "mine.avmodel").touch()
    app.answer(lambda: app.window.commands.guarded(lambda: app.window.files.ask_new_model("m")), text=tmp_path / "mine")
    assert "mine.avmodel exists already" in app.banner


def test_a_candidate_is_judged_on_each_finished_photo_takes_over_and_proposes_the_open_photo_anew(
    app, clinic_study, tmp_path
):
    with Study(clinic_study) as study:
        for reading in study.readings.all()[1:]:
            study.readings.update(reading.id, State.IN_PROGRESS, 0, reading.summary)
        add_photo(study, asset("sample.jpg"))
    write_model(better := replace(shipped_model(), thresholds=Thresholds(0, 0.01)), tmp_path / "better.avmodel")
    app.drop(clinic_study)
    app.wait_for_review()
    app.answer("Shift+F9", text=tmp_path / "better.avmodel")
    app.wait(lambda: "is on trial" in app.banner)
    seen = []

    def look():
        view = (window := QApplication.activeModalWidget()).prospects
        app.wait(lambda: "judged on 1 patient" in view.next_step.text())
        seen.extend([window.table.topLevelItem(0).text(1), view.next_step.text()])
        window.accept()

    QTimer.singleShot(0, look)
    QTest.mouseClick(app.window.banner.offer, LEFT)
    assert seen[0] == "On trial"
    assert re.match(r"Imported model of \d+ \w+ \d{4}, \S+ is on trial, and has been judged on 1 patient\.", seen[1])
    assert app.session.catalog.proposer.model.name == weak_model().name
    app.window.activateWindow()
    app.wait(app.window.isActiveWindow)
    for _ in range(4):
        app.accept()
        app.wait_for_review()
    app.wait(lambda: "takes over. On" in app.banner)
    app.wait_for_jobs()
    app.wait_for_review()
    assert (app.session.record.path.name, app.vessels.model) == ("sample.jpg", f"network {better.name}")
    assert app.session.entry.avr == app.session.review.calibers.ratio.avr


def test_the_window_tells_what_is_still_needed_what_was_left_out_and_what_each_photo_took(app, photos):
    app.drop(photos)
    app.wait_for_review()
    app.click(app.longest(1)[0])
    app.accept()
    app.wait_for_review()
    app.answer("Shift+U")
    seen = []

    def look():
        view = (window := QApplication.activeModalWidget()).prospects
        app.wait(lambda: view.found)
        app.qtbot.wait(50)
        QTest.mouseClick(view.plot.view.viewport(), LEFT, pos=view.plot.position_of(1, 1))
        seen.extend([view.next_step.text(), view.found.left_out, view.plot.values.text(), view.learn.isVisible()])
        window.accept()

    QTimer.singleShot(0, look)
    app.press("F9")
    assert seen[0].startswith("Finish the photos of 2 more patients")
    assert seen[1:] == [["b.png was left out: it is ungradable."], "a.png: 1 correction\nShipped model", False]


def test_the_open_window_follows_a_training_and_accounts_for_a_round_and_for_every_model(doubtful, tmp_path):
    app, study, seen = doubtful, doubtful.session.catalog.study, []
    for photo in [1, *(study.photos.add(name, tmp_path / name) for name in "ab")]:
        key = ReadingKey(photo, enroll_other(study, "Expert"))
        study.readings.put(key, [encode_map(app.vessels)], State.ACCEPTED, Summary())
    app.session.catalog.reload_proposer()

    def name_the_file():
        chooser = QApplication.activeModalWidget()
        field = chooser.findChild(QLineEdit, "fileNameEdit")
        field.setText(str(tmp_path / "shared.avmodel"))
        QTest.keyClick(field, Qt.Key.Key_Return)

    def look():
        view = (window := QApplication.activeModalWidget()).prospects
        app.wait(lambda: view.found)
        seen.extend([view.round.isVisible(), view.next_step.text()])
        for name in "xyz":
            record = ModelRecord(name, "Learning", shipped_model().name, passed=False)
            study.models.add(record, b"", [photo.hash for photo in study.photos.all()])
        app.window.findChild(Learner).changed.emit()
        app.wait(lambda: view.next_step.text() != seen[-1])
        seen.extend([view.next_step.text(), [window.table.topLevelItem(row).text(0)[:10] for row in (0, 1)]])
        seen.append(window.table.selected.name)
        QTest.keyClick(window.table, "S")
        QTimer.singleShot(0, name_the_file)
        QTest.mouseClick(window.export, LEFT)
        app.wait(lambda: window.note.text() == "Saved shared.avmodel.")
        window.accept()

    QTimer.singleShot(0, look)
    app.press("F9")
    assert seen[:2] == [True, "AV Viewer can learn from the finished photos."]
    assert seen[2].startswith("The last learning found nothing better.")
    assert seen[3:] == [["Your model", "Shipped mo"], "z"]
    assert read_model(tmp_path / "shared.avmodel").name == shipped_model().name
