"""Commands for several graders: who grades, the rules, packets, adjudication and agreement."""

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QPushButton, QSpinBox, QTextBrowser, QVBoxLayout, QWidget

from avviewer.drawing.look import Look
from avviewer.gui.commands.files import Files
from avviewer.gui.compare.adjudication import AdjudicationWindow
from avviewer.gui.state.catalog import Catalog
from avviewer.gui.state.messages import Messages
from avviewer.gui.state.session import Session
from avviewer.gui.widgets import dialogs
from avviewer.jobs.progress import Progress
from avviewer.study.settings import Assistance
from avviewer.workflows.rules.grading import (
    MOST_READINGS_NEEDED,
    MOST_REPEATED,
    Rules,
    enroll,
    rename_grader,
    set_rules,
    study_rules,
)
from avviewer.workflows.rules.truth import standings
from avviewer.workflows.team.agreement import Agreement, measure_agreement
from avviewer.workflows.team.agreement_report import agreement_page, write_agreement
from avviewer.workflows.team.packets import Merged, export_packet, merge_packet

_ASSISTANCE = {
    Assistance.LABELS: "vessels and labels",
    Assistance.VESSELS: "vessels without labels",
    Assistance.NONE: "the bare photo",
}


class TeamCommands(QObject):
    def __init__(self, window: QWidget, session: Session, messages: Messages, files: Files) -> None:
        super().__init__(window)
        self._window, self._session, self._messages, self._files = window, session, messages, files

    def change_grader(self, catalog: Catalog) -> None:
        study = catalog.study
        name, same = dialogs.grader_box(study), QCheckBox(f"This is a new name for “{study.grader.replace('&', '&&')}”")
        note = "Each grader sees only their own readings, notes, states and AVRs."
        if dialogs.ask_form(self._window, "Who is grading?", note, {"Name": name, "": same}):
            self._session.show(None)
            try:
                if same.isChecked():
                    rename_grader(study, name.currentText())
                else:
                    study.settings.grader = enroll(study, name.currentText())
            finally:
                self._session.start_over()

    def change_rules(self, catalog: Catalog) -> None:
        rules = study_rules(catalog.study)
        running, shown, repeats = QCheckBox("A round is under way"), QComboBox(), QSpinBox(suffix="%")
        running.setChecked(True)
        shown.addItems(list(_ASSISTANCE.values()))
        shown.setCurrentText(_ASSISTANCE[rules.assistance])
        repeats.setMaximum(round(100 * MOST_REPEATED))
        repeats.setValue(round(100 * rules.repeat_share))
        needed = QSpinBox(minimum=1, maximum=MOST_READINGS_NEEDED, value=rules.readings_needed)
        for widget in (shown, repeats):
            running.toggled.connect(widget.setEnabled)
        note = (
            "In a round, every grader starts from the shipped model. Without labels, the AVR and Check next are"
            " hidden too. With repeats, the worklist is shuffled and shows no names. Clear the box to end the round."
            "\n\nA photo is ground truth once enough graders have finished it and no contradiction is left."
            " That holds after the round too."
        )
        fields: dict[str, QWidget] = {"": running, "Graders start from": shown, "Photos that come up again": repeats}
        fields["Readings that a photo needs"] = needed
        if dialogs.ask_form(self._window, "Grading round", note, fields):
            self._session.show(None)
            assistance = list(_ASSISTANCE)[shown.currentIndex()]
            set_rules(catalog.study, Rules(running.isChecked(), assistance, repeats.value() / 100, needed.value()))
            self._session.start_over()

    def export_packet(self, catalog: Catalog) -> None:
        name = dialogs.grader_box(catalog.study, "")
        note = "A packet is a folder with coded copies of the photos, this round's rules, and nobody's readings."
        if not dialogs.ask_form(self._window, "Export a packet", note, {"For the grader": name}):
            return
        grader = name.currentText()
        if out := self._files.ask_empty_folder("Write the packet into", "Packet"):

            def done(problems: list[str]) -> None:
                catalog.reload_proposer()
                self._messages.report(f"Send the whole folder {out}. The grader opens packet.avstudy in it.", problems)

            catalog.jobs.start("Packing", lambda progress: export_packet(catalog.study, grader, out, progress), done)

    def merge_packet(self, catalog: Catalog) -> None:
        if path := self._files.ask_study_file("Merge a returned packet"):
            # A merge may continue the very reading that is open, so none is open meanwhile.
            self._session.show(None)

            def done(merged: Merged) -> None:
                self._session.start_over()
                self._messages.report(merged.sentence, merged.problems)

            catalog.jobs.start(
                "Merging", lambda progress: merge_packet(catalog.study, path, progress), done, self._session.start_over
            )

    def adjudicate(self, catalog: Catalog, look: Look) -> None:
        if not any(len(standing.ready) > 1 for standing in standings(catalog.study).values()):
            self._tell_all_agree()
            return
        self._session.show(None)
        dialog = AdjudicationWindow(self._window, catalog.study, look)
        dialog.finished.connect(self._session.start_over)
        dialog.found_nothing.connect(self._tell_all_agree)
        _open(dialog)

    def _tell_all_agree(self) -> None:
        self._messages.tell("There is nothing to adjudicate: no finished readings contradict each other.")

    def show_agreement(self, catalog: Catalog) -> None:

        def work(progress: Progress) -> tuple[Agreement, str]:
            agreement = measure_agreement(catalog.study, progress)
            return agreement, agreement_page(agreement)

        catalog.jobs.start("Comparing", work, lambda result: self._show_page(*result))

    def _show_page(self, agreement: Agreement, page: str) -> None:
        dialog, browser, save = QDialog(self._window), QTextBrowser(), QPushButton("Save the page and the table…")
        dialog.setWindowTitle("Agreement")
        dialog.resize(950, 660)
        browser.setHtml(page)

        def write() -> None:
            if out := self._files.ask_empty_folder("Save into", "Agreement"):
                write_agreement(agreement, page, out)
                dialog.accept()
                self._messages.tell(f"Saved agreement.html and agreement.csv in {out}")

        save.clicked.connect(write)
        layout = QVBoxLayout(dialog)
        layout.addWidget(browser)
        layout.addWidget(save, alignment=Qt.AlignmentFlag.AlignRight)
        _open(dialog)


def _open(dialog: QDialog) -> None:
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()
