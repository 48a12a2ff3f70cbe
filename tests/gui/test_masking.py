"""Every command of the window, in a masked round: nothing that it shows holds a secret."""

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QApplication,
    QDialog,
    QFileDialog,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QTextEdit,
)

from avviewer.gui.compare.agreement import AgreementWindow
from avviewer.gui.shell.manual import Manual
from avviewer.study.codec import encode_map
from avviewer.study.photos import Summary
from avviewer.study.readings import ReadingKey
from avviewer.study.study import Study
from avviewer.vessels.edits import Relabel
from avviewer.vessels.reading import State
from avviewer.workflows.review.worklist import add_photo
from avviewer.workflows.rules.grading import Rules, enroll, set_rules

SECRETS = ("Hidden", "adjudicate them", "has finished", "conflict between")
# These leave the study or the window.
LEAVING = {"quit", "sample", "guide"}
ROLES = (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole, Qt.ItemDataRole.AccessibleTextRole)


@pytest.fixture
def masked(app, photos, proposal, tmp_path):
    """Cy grades. Ada and Bo contradict each other on both photos, of which one is missing."""
    folder = photos.rename(tmp_path / "Hidden folder")
    longest = max(proposal.segments.values(), key=lambda each: each.shape.length)
    other = Relabel({longest.id: longest.label.opposite}).change(proposal).applied_to(proposal)
    with Study(tmp_path / "round.avstudy", create=True) as study:
        for stem in "ab":
            photo = add_photo(study, (folder / f"{stem}.png").rename(folder / f"Hidden {stem}.png"))
            study.photos.describe([photo], {"patient": "Hidden patient", "visit": f"Hidden visit {stem}"})
            for grader, vessels in (("Ada", proposal), ("Bo", other)):
                study.readings.start(ReadingKey(photo, grader), encode_map(vessels), State.ACCEPTED, Summary())
        study.settings.grader, study.settings.learning_minutes = enroll(study, "Cy"), 0
        set_rules(study, Rules(True, repeat_share=0.5))
    (folder / "Hidden b.png").unlink()
    app.answer(lambda: app.drop(study.path))
    app.wait(lambda: app.session.review or app.session.problem)
    return app


def texts_in(window):
    yield window.windowTitle()
    for widget in window.findChildren(QLabel) + window.findChildren(QAbstractButton) + window.findChildren(QLineEdit):
        yield from (widget.text(), widget.toolTip())
    for widget in window.findChildren(QTextEdit) + window.findChildren(QPlainTextEdit):
        yield widget.toPlainText()
    for view in window.findChildren(QAbstractItemView):
        if (model := view.model()) is not None:
            indices = (model.index(row, column) for row in range(50) for column in range(10))
            yield from (str(index.data(role)) for index in indices if index.isValid() for role in ROLES)


def test_no_command_shows_a_name_a_patient_or_that_colleagues_disagree(masked):
    seen, window = set(), masked.window
    window.messages.sent.connect(lambda message: seen.update([message.text, *message.problems]))

    def read_and_close():
        for dialog in QApplication.topLevelWidgets():
            if isinstance(dialog, QDialog) and dialog.isVisible():
                if not isinstance(dialog, QFileDialog | Manual):
                    seen.update(texts_in(dialog))
                dialog.reject()

    timer = QTimer(interval=30)
    timer.timeout.connect(read_and_close)
    timer.start()
    for key in list(masked.session.catalog.entries):
        masked.session.show(key)
        masked.wait(lambda: masked.session.review or masked.session.problem)
        seen.update([masked.session.problem, *texts_in(window)])
    readable = next(key for key, entry in masked.session.catalog.entries.items() if entry.photo.path.exists())
    for name in window.commands.keys() - LEAVING:
        if masked.session.key != readable or masked.session.review is None:
            masked.session.show(readable)
            masked.wait_for_review()
        window.commands[name].trigger()
        masked.wait_for_jobs()
        read_and_close()
        seen.update(texts_in(window))
    timer.stop()
    assert [text for text in seen if any(secret in text for secret in SECRETS)] == []
    for expected in ("A photo is missing from its folder", "The model in use stays", "Are you done grading?"):
        assert any(expected in text for text in seen), expected


def test_export_first_asks_a_masked_grader_whether_they_are_done(masked, tmp_path):
    masked.answer("Ctrl+E", "Cancel")
    assert masked.session.catalog.masking.files
    masked.answer("F8", "Show me everything")
    masked.wait_for_jobs()
    masked.window.findChild(AgreementWindow).reject()
    masked.activate()
    masked.answer("Ctrl+E", text=tmp_path / "export")
    masked.wait_for_jobs()
    assert "Hidden a.png was left out. Its readings are not settled" in masked.banner
