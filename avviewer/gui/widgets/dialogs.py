"""The few questions that the window asks."""

from importlib.metadata import version

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QFormLayout,
    QMessageBox,
    QPlainTextEdit,
    QVBoxLayout,
    QWidget,
)

from avviewer.gui.widgets.form_fields import prepare_for_typing
from avviewer.gui.widgets.theme import plain_label
from avviewer.measure.scale import Scale
from avviewer.study.study import Study


def confirm(parent: QWidget, question: str, details: str, verb: str) -> bool:
    box = QMessageBox(QMessageBox.Icon.Warning, "AV Viewer", f"{question}\n\n{details}", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    yes = box.addButton(verb, QMessageBox.ButtonRole.DestructiveRole)
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
    box.exec()
    box.deleteLater()
    return box.clickedButton() is yes


def ask_form(parent: QWidget, title: str, note: str, fields: dict[str, QWidget]) -> bool:
    """Show `fields` under their names. They can be read until control returns to the event loop."""
    dialog = QDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setMinimumWidth(420)
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
    buttons.button(QDialogButtonBox.StandardButton.Ok).setProperty("primary", True)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    form = QFormLayout(dialog)
    form.addRow(plain_label(note))
    for name, field in fields.items():
        field.setAccessibleName(name)
        prepare_for_typing(field)
        form.addRow(name, field)
    form.addRow(buttons)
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


def ask_scale(parent: QWidget, scale: Scale, photos: int) -> Scale | None:
    exact = QDoubleSpinBox(decimals=4, maximum=1000, suffix=" µm")
    of_camera, own = (QDoubleSpinBox(decimals=0, maximum=5000, singleStep=50, suffix=" µm") for _ in range(2))
    exact.setSpecialValueText("Not known")
    exact.setValue(scale.um_per_px or 0)
    for box, value in ((of_camera, scale.camera_disc_um), (own, scale.disc_um)):
        box.setSpecialValueText("None")
        box.setValue(value or 0)
    note = (
        f"The size of a pixel holds for the selected photos ({photos}). Where it is not known, micrometers"
        " can be estimated for the whole study from an assumed disc diameter, such as 1800 µm. A camera's mean disc"
        " gives all its photos one scale, which is far steadier than each photo's own disc. Empty a field to clear it."
    )
    fields: dict[str, QWidget] = {"One pixel": exact, "Each camera's mean disc": of_camera, "Each photo's disc": own}
    if ask_form(parent, "Scale", note, fields):
        return Scale(exact.value() or None, own.value() or None, camera_disc_um=of_camera.value() or None)
    return None


def show_about(parent: QWidget) -> None:
    QMessageBox.about(
        parent,
        "About AV Viewer",
        f"AV Viewer {version('avviewer')}\n\nResearch software, not a certified medical device.\n\n"
        "Built on the methods of Hatami and Goldbaum, and of Zabihi, Delgir and Pourreza."
        " Trained on the DRIVE, RITE, HRF, STARE and CHASE_DB1 data sets, whose terms limit the models to research."
        " Uses Qt under the LGPL 3.",
    )
