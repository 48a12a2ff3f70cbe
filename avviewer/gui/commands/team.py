"""Commands for several graders: who grades, the rules, progress, packets, adjudication and agreement."""

import re

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QWidget

from avviewer.drawing.look import Look
from avviewer.formats.file_errors import explain
from avviewer.gui.cohort.progress import ProgressWindow
from avviewer.gui.commands.files import Files
from avviewer.gui.commands.round_form import RoundForm
from avviewer.gui.commands.unmasking import ask_to_unmask
from avviewer.gui.compare.adjudication import AdjudicationWindow
from avviewer.gui.compare.agreement import AgreementWindow
from avviewer.gui.state.catalog import Catalog
from avviewer.gui.state.messages import Messages
from avviewer.gui.state.session import Session
from avviewer.gui.widgets import dialogs
from avviewer.jobs.progress import Progress
from avviewer.study.photos import PhotoId
from avviewer.study.readings import FIRST, REFERENCE, ReadingKey
from avviewer.vessels.errors import UserError
from avviewer.workflows.rules.grading import enroll, removable_graders, remove_grader, rename_grader
from avviewer.workflows.rules.masking import masked_photos
from avviewer.workflows.rules.truth import standings
from avviewer.workflows.team.agreement import Agreement, measure_agreement
from avviewer.workflows.team.agreement_report import agreement_page, write_agreement, write_columns
from avviewer.workflows.team.packets import Merged, export_packet, merge_packet
from avviewer.workflows.team.progress_table import write_progress

_NAME_LETTERS = 40  # of a grader's name, in the name of their packet's folder


class TeamCommands(QObject):
    def __init__(self, window: QWidget, session: Session, messages: Messages, files: Files) -> None:
        super().__init__(window)
        self._window, self._session, self._messages, self._files = window, session, messages, files
        self._in_packet = False
        session.catalog_changed.connect(self._on_catalog)

    @property
    def can_coordinate(self) -> bool:
        """Not in a packet, whose grader could otherwise lift the rules that it was sent with."""
        return self._session.catalog is not None and not self._in_packet

    def _on_catalog(self) -> None:
        catalog = self._session.catalog
        self._in_packet = catalog is not None and catalog.study.photos.are_copies
        QTimer.singleShot(0, self, self._introduce_packet)  # after the window has cleared the last study's messages

    def _introduce_packet(self) -> None:
        if (catalog := self._session.catalog) and self._in_packet and not catalog.study.readings.all():
            self._messages.tell(
                f"This packet is for {catalog.study.grader}. Finish its photos, and you will be told what to send back."
            )

    def change_grader(self, catalog: Catalog) -> None:
        study = catalog.study
        name, same = dialogs.grader_box(study), QCheckBox(f"This is a new name for “{study.grader.replace('&', '&&')}”")
        note = "Each grader sees only their own readings, notes, states and AVRs."
        if dialogs.ask_form(self._window, "Who is grading?", note, {"Name": name, "": same}):
            shown = self._session.key
            self._session.show(None)
            try:
                if same.isChecked():
                    rename_grader(study, name.currentText())
                else:
                    study.settings.grader = enroll(study, name.currentText())
            finally:
                self._session.start_over(at=shown._replace(grader=study.grader) if shown and same.isChecked() else None)

    def delete_grader(self, catalog: Catalog) -> None:
        if not (removable := removable_graders(catalog.study)):
            raise UserError(
                "Only a grader who has no readings, and who is not grading now, can be deleted. There is none."
            )
        name = QComboBox()
        name.addItems(removable)
        note = "These graders have no readings here. Merging a packet of theirs would bring them back."
        if dialogs.ask_form(self._window, "Delete a grader", note, {"Grader": name}):
            remove_grader(catalog.study, name.currentText())
            self._messages.succeed(f"{name.currentText()} is no longer a grader of this study.")

    def change_rules(self, catalog: Catalog) -> None:
        if (form := RoundForm(catalog.study)).ask(self._window):
            self._session.show(None)
            try:
                form.store()
            finally:
                self._session.start_over()
            if catalog.rules.in_round:
                self._messages.succeed("The round is set. Export a packet for each grader, or let them grade here.")

    def show_progress(self, catalog: Catalog, look: Look) -> None:
        self._session.save_effort()
        window = ProgressWindow(self._window, catalog.study)

        def show_photo(photo: PhotoId) -> None:
            window.accept()
            own, reference = (ReadingKey(photo, catalog.study.grader, round_) for round_ in (FIRST, REFERENCE))
            self._session.show(reference if reference in catalog.entries else own)

        def save() -> None:
            try:
                if path := self._files.ask_new_table("progress"):
                    write_progress(window.rows.table, window.rows.rows, path)
                    window.note.setText(f"Saved the listed photos in {path}")
            except (UserError, OSError) as error:
                window.note.setText(explain(error))

        window.photo_wanted.connect(show_photo)
        window.adjudication_wanted.connect(
            lambda photo: self._open_adjudication(window, catalog, look, photo).finished.connect(window.reload)
        )
        window.saving_wanted.connect(save)
        _open(window)

    def export_packet(self, catalog: Catalog) -> None:
        name = dialogs.grader_box(catalog.study, "")
        note = (
            "A packet is a folder with coded copies of the photos that this grader has yet to finish."
            " It holds this round's rules and model, and nobody's readings."
        )

        def check() -> None:
            if not name.currentText().strip():
                raise UserError("Choose a grader, or type a new name.")

        if not dialogs.ask_form(self._window, "Export a packet", note, {"For the grader": name}, check):
            return
        grader = " ".join(name.currentText().split())
        plain_name = re.sub(r"[^\w -]", "", grader)[:_NAME_LETTERS]
        if out := self._files.ask_empty_folder("Write the packet into", f"Packet for {plain_name}"):

            def done(problems: list[str]) -> None:
                catalog.reload_proposer()
                self._messages.report(f"Send {grader} this whole folder, to drop on their window: {out}", problems)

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
        read_twice = {photo for photo, standing in standings(catalog.study).items() if len(standing.ready) > 1}
        if not read_twice:
            self._messages.tell("There is nothing to adjudicate yet: no photo has two finished readings.")
        elif self._may_see(catalog, read_twice):
            self._open_adjudication(self._window, catalog, look).ended.connect(self._messages.send)

    def _may_see(self, catalog: Catalog, photos: set[PhotoId]) -> bool:
        """Whether any of them is open to this grader. If none is, they are asked whether they grade at all."""
        return bool(photos - masked_photos(catalog.study)) or ask_to_unmask(self._window, catalog.study)

    def _open_adjudication(
        self, parent: QWidget, catalog: Catalog, look: Look, only: PhotoId | None = None
    ) -> AdjudicationWindow:
        self._session.show(None)
        dialog = AdjudicationWindow(parent, catalog.study, look, only)
        dialog.resize(self._window.size())
        dialog.finished.connect(self._session.start_over)
        _open(dialog)
        return dialog

    def show_agreement(self, catalog: Catalog) -> None:
        def work(progress: Progress) -> tuple[Agreement, str]:
            agreement = measure_agreement(catalog.study, progress, masked_photos(catalog.study))
            return agreement, agreement_page(agreement)

        if not (finished := {each.key.photo for each in catalog.study.readings.all() if each.state.finished}):
            self._messages.tell("There are no finished readings to compare yet.")
        elif self._may_see(catalog, finished):
            catalog.jobs.start("Comparing", work, lambda result: self._show_page(*result))

    def _show_page(self, agreement: Agreement, page: str) -> None:
        window = AgreementWindow(self._window, page)

        def save() -> None:
            try:
                if out := self._files.ask_empty_folder("Save into", "Agreement"):
                    write_agreement(agreement, page, out)
                    write_columns(out)
                    window.note.setText(f"Saved agreement.html and its tables in {out}")
            except (UserError, OSError) as error:
                window.note.setText(explain(error))

        window.saving_wanted.connect(save)
        _open(window)


def _open(dialog: QDialog) -> None:
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()
