"""Ask whose photos these are, of which eye and visit, and for a note."""

from collections.abc import Sequence

from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from avviewer.formats.dates import Typed, day_of, read_dates
from avviewer.formats.tables import tidy
from avviewer.gui.widgets import dialogs
from avviewer.study.photos import PhotoRecord
from avviewer.vessels.errors import UserError


def ask_details(parent: QWidget, photos: Sequence[PhotoRecord], note: str | None) -> dict[str, str] | None:
    """What the user changed, of `patient`, `eye`, `visit`, `date` and `note`. None if they cancel.

    Without `photos` it asks for the note alone, and without a `note` for the rest alone.
    """
    patient = _field({photo.patient for photo in photos}, "A code, not a name")
    visit = _field({photo.visit for photo in photos}, "Such as baseline, or month 6")
    stated = {photo.taken for photo in photos}
    hint = f"The file says {min(stated)}" if len(stated) == 1 and any(stated) else "Such as 2024-03-25"
    date = _field({photo.date for photo in photos}, hint)
    eye, eyes, remark = QComboBox(), {photo.eye for photo in photos}, QLineEdit(note or "")
    eye.addItems(["", "OD", "OS"])
    eye.setCurrentIndex(shown := eye.findText(min(eyes)) if len(eyes) == 1 else -1)
    fields: dict[str, QWidget] = {"Patient code": patient, "Eye": eye, "Visit": visit, "Date": date} if photos else {}
    fields |= {} if note is None else {"Your note": remark}

    def changed() -> dict[str, str]:
        found = {}
        if patient.isModified():
            found["patient"] = patient.text().strip()
        if eye.currentIndex() != shown:
            found["eye"] = eye.currentText()
        if visit.isModified():
            found["visit"] = day_of(*read_dates([Typed("Visit", tidy(visit.text()))])) or tidy(visit.text())
        if date.isModified():
            (found["date"],) = read_dates([Typed("Date", tidy(date.text()))])
            if tidy(date.text()) and not found["date"]:
                raise UserError("Write the date like 2024-03-25, or like 2024-03-25 09:30.")
        if note is not None and remark.text() != note:
            found["note"] = remark.text()
        return found

    text = f"These hold for {dialogs.selected_photos(len(photos))}. The code ties a patient's eyes and visits together."
    text = text if photos else "Your note on this photo."
    return changed() if dialogs.ask_form(parent, "Patient, eye and note", text, fields, changed) else None


def _field(values: set[str], hint: str) -> QLineEdit:
    if len(values) == 1:
        return QLineEdit(min(values), placeholderText=hint)
    return QLineEdit(placeholderText="Several; left as they are")
