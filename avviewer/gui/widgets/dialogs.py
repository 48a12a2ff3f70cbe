"""The few questions that the window asks."""

from collections.abc import Callable
from importlib.metadata import version

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QMessageBox,
    QPlainTextEdit,
    QVBoxLayout,
    QWidget,
)

from avviewer.gui.widgets.form_fields import prepare_for_typing
from avviewer.gui.widgets.theme import WARNING, plain_label
from avviewer.study.study import Study
from avviewer.vessels.errors import UserError


def confirm(parent: QWidget, question: str, details: str, verb: str) -> bool:
    box = QMessageBox(QMessageBox.Icon.Warning, "AV Viewer", f"{question}\n\n{details}", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    yes = box.addButton(verb, QMessageBox.ButtonRole.DestructiveRole)
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
    box.exec()
    box.deleteLater()
    return box.clickedButton() is yes


def ask_form(
    parent: QWidget, title: str, note: str, fields: dict[str, QWidget], check: Callable[[], object] = lambda: None
) -> bool:
    """Show `fields` beside their names. They can be read until control returns to the event loop.

    A widget without a name takes a whole row. While `check` raises a UserError, the form stays open and shows it.
    """
    dialog = QDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setMinimumWidth(420)
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
    buttons.button(QDialogButtonBox.StandardButton.Ok).setProperty("primary", True)
    problem = plain_label()
    problem.setStyleSheet(f"color: {WARNING}")

    def fit() -> None:
        """Qt gives a wrapped text too few lines."""
        dialog.resize(dialog.width(), form.totalHeightForWidth(dialog.width()))

    def accept() -> None:
        try:
            check()
        except UserError as error:
            problem.setText(str(error))
            form.setRowVisible(problem, True)
            fit()
        else:
            dialog.accept()

    buttons.accepted.connect(accept)
    buttons.rejected.connect(dialog.reject)
    form = QFormLayout(dialog)
    form.addRow(plain_label(note))
    for name, field in fields.items():
        field.setAccessibleName(name)
        prepare_for_typing(field)
        if name:
            form.addRow(name, field)
        else:
            form.addRow(field)
    form.addRow(problem)
    form.setRowVisible(problem, False)
    form.addRow(buttons)
    dialog.adjustSize()
    fit()
    accepted = dialog.exec() == QDialog.DialogCode.Accepted
    dialog.deleteLater()
    return accepted


def show_text(parent: QWidget, title: str, text: str) -> None:
    """A long text, which can be scrolled and copied."""
    dialog = QDialog(parent)
    dialog.setWindowTitle(title)
    dialog.resize(680, 380)
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
    buttons.rejected.connect(dialog.reject)
    layout = QVBoxLayout(dialog)
    layout.addWidget(QPlainTextEdit(text, readOnly=True))
    layout.addWidget(buttons)
    buttons.setFocus()
    dialog.exec()
    dialog.deleteLater()


def grader_box(study: Study, name: str | None = None) -> QComboBox:
    box = QComboBox(editable=True)
    box.addItems(study.readings.graders())
    box.setCurrentText(study.grader if name is None else name)
    return box


def selected_photos(count: int) -> str:
    return "the selected photo" if count == 1 else f"the {count} selected photos"


def show_about(parent: QWidget) -> None:
    QMessageBox.about(
        parent,
        "About AV Viewer",
        f"AV Viewer {version('avviewer')}\n\nResearch software, not a certified medical device.\n\n"
        "Built on the methods of Hatami and Goldbaum, and of Zabihi, Delgir and Pourreza."
        " Trained on the public data sets that the manual credits, whose terms limit the models to research."
        " Uses Qt under the LGPL 3.",
    )
