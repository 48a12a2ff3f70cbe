from types import SimpleNamespace

import pytest
from PySide6.QtCore import QLocale, QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QApplication,
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QLabel,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QRadioButton,
    QWidget,
)

from avviewer.gui.cohort.details_form import ask_details
from avviewer.gui.cohort.scale_form import ask_scale
from avviewer.gui.commands.round_form import RoundForm
from avviewer.gui.widgets import dialogs
from avviewer.gui.widgets.keys import key_name
from avviewer.gui.widgets.theme import ACCENT, apply_theme
from avviewer.measure.scale import Scale
from avviewer.workflows.rules.grading import Rules, set_rules, study_rules
from tests.gui.driver import LEFT


@pytest.fixture
def parent(qtbot, qapp):
    if not qapp.styleSheet():
        apply_theme(qapp)
    qtbot.addWidget(widget := QWidget())
    return widget


def fill_in(act):
    """In the next dialog: act, press Enter once, and cancel it if it is still there."""

    def respond():
        dialog = QApplication.activeModalWidget()
        act(dialog)
        QTest.keyClick(dialog.focusWidget(), Qt.Key.Key_Return)
        if dialog.isVisible():
            dialog.reject()

    QTimer.singleShot(0, respond)


@pytest.mark.parametrize(("typed", "taken"), [("", "Anna"), ("Ann", "Ann"), ("Bo", "Bo")])
def test_one_enter_takes_a_name_as_it_was_filled_in_or_typed(parent, typed, taken):
    name = QComboBox(editable=True)
    name.addItems(["Anna", "Bo"])
    fill_in(lambda dialog: (name.setFocus(), QTest.keyClicks(name, typed)))
    assert dialogs.ask_form(parent, "Who is grading?", "", {"Name": name})
    assert name.currentText() == taken


@pytest.mark.parametrize(
    ("place", "typed", "locale", "scale"),
    [
        (0, "3.5", "en_US", Scale(3.5)),
        (0, "3,5", "en_US", Scale(3.5)),
        (0, "3.5", "de_DE", Scale(3.5)),
        (2, "1800", "en_US", Scale(disc_um=1800)),
        (1, "1,800", "en_US", Scale(camera_disc_um=1800)),
    ],
)
def test_a_number_is_typed_over_none(parent, place, typed, locale, scale):
    def act(dialog):
        box = dialog.findChildren(QDoubleSpinBox)[place]
        box.setLocale(QLocale(locale))
        box.setFocus()
        QTest.mouseClick(box.findChild(QLineEdit), LEFT, pos=QPoint(15, 8))
        QTest.keyClicks(box, typed)

    fill_in(act)
    assert ask_scale(parent, Scale(), 1) == scale


@pytest.mark.parametrize(
    ("typed", "stored"),
    [("25/03/2024", "2024-03-25"), ("2.11.2024", "2024-11-02"), ("5 Mar 2024", "2024-03-05"), ("week 6", "week 6")],
)
def test_a_typed_date_gets_its_year_first_and_an_ambiguous_one_keeps_the_form_open(parent, typed, stored):
    said = []

    def act(dialog):
        visit = dialog.findChildren(QLineEdit)[1]
        visit.setFocus()
        QTest.keyClicks(visit, "2/11/2024")
        QTest.keyClick(visit, Qt.Key.Key_Return)
        said.extend(each.text() for each in dialog.findChildren(QLabel) if each.isVisible())
        visit.selectAll()
        QTest.keyClicks(visit, typed)

    fill_in(act)
    assert ask_details(parent, [SimpleNamespace(patient="P1", eye="OD", visit="", date="", taken="")], "") == {
        "visit": stored
    }
    assert "the day could come first or second" in " ".join(said)


def test_an_emptied_scale_is_cleared(parent):
    def act(dialog):
        box = dialog.findChild(QDoubleSpinBox)
        box.setFocus()
        box.selectAll()
        QTest.keyClick(box, Qt.Key.Key_Backspace)

    fill_in(act)
    assert ask_scale(parent, Scale(3.5), 1) == Scale()


def test_a_ticked_box_has_a_box_and_a_tick(parent):
    image = QCheckBox(parent, checked=True).grab().toImage()
    colors = [image.pixelColor(x, y) for x in range(16) for y in range(14)]
    assert ACCENT in {each.name() for each in colors}
    assert max(each.lightness() for each in colors) > 220


def test_what_is_not_ticked_can_be_seen(parent):
    listed = QListWidget(parent)
    QListWidgetItem("", listed).setCheckState(Qt.CheckState.Unchecked)
    for widget in (QCheckBox(parent), QRadioButton(parent), listed):
        image = widget.grab().toImage()
        assert max(image.pixelColor(x, y).lightness() for x in range(16) for y in range(14)) > 120


@pytest.mark.parametrize(("before", "after"), [(None, True), (True, True), (False, False)])
def test_ok_alone_starts_the_first_round_but_never_one_that_was_ended(parent, study, before, after):
    if before is not None:
        set_rules(study, Rules(in_round=before))
    form = RoundForm(study)
    fill_in(lambda dialog: dialog.findChild(QCheckBox).setFocus())
    assert form.ask(parent)
    form.store()
    assert study_rules(study).in_round is after


def test_arrow_keys_are_named_by_their_arrows(qapp):
    assert key_name("Left") == "←"
    assert key_name("Ctrl+Right").endswith("→")
    assert key_name("Ctrl++").endswith("+")
