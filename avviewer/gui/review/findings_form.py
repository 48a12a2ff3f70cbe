"""Ask for the clinician's findings in one photo."""

from typing import NamedTuple

from PySide6.QtWidgets import QCheckBox, QComboBox, QGridLayout, QPlainTextEdit, QWidget

from avviewer.editing.marking import SetFindings
from avviewer.gui.widgets import dialogs
from avviewer.vessels.signs import Finding, Grade, Signs

_ROWS = 5
_NOTE = (
    "Your own findings in {photo}, by Wong and Mitchell's classification. They go into the report and the export."
    " If you have signed the photo, a change of the grade or the signs signs it anew."
)


class Entered(NamedTuple):
    findings: SetFindings
    note: str


def ask_findings(parent: QWidget, photo: str, signs: Signs, note: str) -> Entered | None:
    grade, comment = QComboBox(), QPlainTextEdit(note, tabChangesFocus=True)
    for text, value in (("Not graded", None), *((each.capitalize(), each) for each in Grade)):
        grade.addItem(text, value)
    grade.setCurrentIndex(max(grade.findData(signs.grade), 0))
    comment.setFixedHeight(4 * comment.fontMetrics().height())
    grid, boxes = QGridLayout(ticks := QWidget()), {each: QCheckBox(each.capitalize()) for each in Finding}
    grid.setContentsMargins(0, 0, 0, 0)
    for index, (finding, box) in enumerate(boxes.items()):
        box.setChecked(finding in signs.seen)
        if finding in signs.marked:
            box.setEnabled(False)
            box.setToolTip("You have marked it on the photo.")
        grid.addWidget(box, *reversed(divmod(index, _ROWS)))
    fields: dict[str, QWidget] = {"Hypertensive retinopathy": grade, "Signs": ticks, "Note": comment}
    if not dialogs.ask_form(parent, "Findings", _NOTE.format(photo=photo), fields):
        return None
    ticked = frozenset(
        each for each, box in boxes.items() if box.isChecked() and (box.isEnabled() or each in signs.findings)
    )
    return Entered(
        SetFindings(Grade(chosen) if (chosen := grade.currentData()) else None, ticked), comment.toPlainText().strip()
    )
