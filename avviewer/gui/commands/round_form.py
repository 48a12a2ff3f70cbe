"""The form in which a coordinator sets a round's rules and its model."""

from PySide6.QtWidgets import QCheckBox, QComboBox, QSpinBox, QWidget

from avviewer.gui.widgets import dialogs
from avviewer.study.settings import Assistance
from avviewer.study.study import Study
from avviewer.vessels.errors import UserError
from avviewer.workflows.rules.grading import MOST_READINGS_NEEDED, MOST_REPEATED, Rules, set_rules, study_rules
from avviewer.workflows.rules.models import title_of
from avviewer.workflows.rules.round_models import RoundModel, candidates, vouch_for_model

_ASSISTANCE = {
    Assistance.LABELS: "vessels and labels",
    Assistance.VESSELS: "vessels without labels",
    Assistance.NONE: "the bare photo",
}
_NOTE = "In a round, all graders start from the same proposals, and none sees another's work."


class RoundForm:
    def __init__(self, study: Study) -> None:
        self._study, self._rules = study, study_rules(study)
        self._running, self._shown = QCheckBox("Run a grading round"), QComboBox()
        # A round that was ended is not started again by a mere OK.
        self._running.setChecked(self._rules.in_round or study.settings.in_round is None)
        self._shown.addItems(list(_ASSISTANCE.values()))
        self._shown.setCurrentText(_ASSISTANCE[self._rules.assistance])
        self._repeats = QSpinBox(suffix="%", maximum=round(100 * MOST_REPEATED))
        self._repeats.setValue(round(100 * self._rules.repeat_share))
        self._needed = QSpinBox(minimum=1, maximum=MOST_READINGS_NEEDED, value=self._rules.readings_needed)
        self._candidates, self._model = candidates(study), QComboBox()
        photos = len(study.photos.ids())
        self._model.addItem("the shipped model", "")
        for record, fresh, _ in self._candidates:
            self._model.addItem(f"{title_of(record)}, for {fresh:,} of {photos:,} photos", record.name)
        self._model.setCurrentIndex(max(self._model.findData(self._rules.model), 0))
        self._vouched = QCheckBox("I know that it has learned from none of these patients")
        self._vouched.setToolTip("The study has no full record of this model's training.")
        self._running.setToolTip("Clear this to end the round.")
        self._shown.setToolTip("Without labels, the AVR, Check next and the map's check are hidden too.")
        self._model.setToolTip(
            "A model of your own proposes only photos that nobody has begun, of patients that it has not learned from."
            "\nThe shipped model proposes the others."
        )
        self._repeats.setToolTip("With repeats, the list of photos is shuffled and shows no names.")
        self._needed.setToolTip("So many graders must finish a photo before it is ground truth.")
        self._model.currentIndexChanged.connect(lambda: self._vouched.setChecked(False))
        for signal in (self._running.toggled, self._model.currentIndexChanged):
            signal.connect(self._enable)
        self._enable()

    def ask(self, window: QWidget) -> bool:
        fields: dict[str, QWidget] = {"": self._running, "Graders start from": self._shown, "Proposed by": self._model}
        if not all(each.on_record for each in self._candidates):
            fields[" "] = self._vouched
        fields |= {"Photos that come up again": self._repeats, "Readings that a photo needs": self._needed}
        return dialogs.ask_form(window, "Grading round", _NOTE, fields, self._check)

    def store(self) -> None:
        running, name = self._running.isChecked(), self._model.currentData()
        assistance, repeats = list(_ASSISTANCE)[self._shown.currentIndex()], self._repeats.value() / 100
        with self._study.database.transaction():
            if self._vouched.isEnabled() and self._vouched.isChecked():
                vouch_for_model(self._study, name)
            set_rules(self._study, Rules(running, assistance, repeats, self._needed.value(), name if running else ""))

    def _check(self) -> None:
        unvouched = self._vouched.isEnabled() and not self._vouched.isChecked()
        if unvouched and self._model.currentData() != self._rules.model:
            raise UserError(
                "The study does not know all that this model has learned from."
                " Choose another, or confirm that it has learned from none of these patients."
            )

    def _chosen(self) -> RoundModel | None:
        return self._candidates[self._model.currentIndex() - 1] if self._model.currentIndex() else None

    def _enable(self) -> None:
        running, chosen = self._running.isChecked(), self._chosen()
        for widget in (self._shown, self._model, self._repeats):
            widget.setEnabled(running)
        self._vouched.setEnabled(running and chosen is not None and not chosen.on_record)
