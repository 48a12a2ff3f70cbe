"""A double click on a study, as macOS reports it."""

from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QDialog

from avviewer.study.study import Study


def test_a_double_clicked_study_opens_once_no_dialog_is_in_the_way(app, qapp, qtbot, tmp_path):
    first, second = tmp_path / "Müller #1.avstudy", tmp_path / "second.avstudy"
    for path in (first, second):
        Study(path, create=True).close()
    qapp.files_opened.connect(app.window.open)

    qapp.sendEvent(qapp, QFileOpenEvent(str(first)))
    app.wait(lambda: app.session.catalog)
    assert app.session.catalog.study.path == first

    dialog = QDialog(app.window, modal=True)
    dialog.show()
    with qtbot.assertNotEmitted(qapp.files_opened, wait=250):
        qapp.sendEvent(qapp, QFileOpenEvent(str(second)))
    dialog.reject()
    app.wait(lambda: app.session.catalog.study.path == second)


def test_photos_that_are_opened_together_arrive_together(qapp, qtbot, tmp_path):
    photos = [tmp_path / "a.jpg", tmp_path / "b.jpg"]
    with qtbot.waitSignal(qapp.files_opened) as opened:
        for photo in photos:
            qapp.sendEvent(qapp, QFileOpenEvent(str(photo)))
    assert opened.args == [photos]
