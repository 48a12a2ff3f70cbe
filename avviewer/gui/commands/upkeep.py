"""Commands that keep a study usable over the years, and its backups."""

from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QComboBox, QWidget

from avviewer.formats.photo_tables import details_table
from avviewer.gui.cohort.names_form import ask_name_parts
from avviewer.gui.commands.files import Files
from avviewer.gui.exchange.table_columns import with_chosen_columns
from avviewer.gui.state.catalog import Catalog
from avviewer.gui.state.messages import Messages
from avviewer.gui.state.session import Session
from avviewer.gui.widgets import dialogs
from avviewer.study.file.backups import backups_of, restore
from avviewer.vessels.errors import UserError
from avviewer.workflows.review.details import Attachment, attach, match_table
from avviewer.workflows.review.upkeep import relocate

_MOST_SHOWN = 5  # photos in one question


class UpkeepCommands(QObject):
    def __init__(self, window: QWidget, session: Session, messages: Messages, files: Files) -> None:
        super().__init__(window)
        self._window, self._session, self._messages, self._files = window, session, messages, files

    def find_moved_photos(self, catalog: Catalog) -> None:
        if (folder := self._files.ask_directory("The folder that the photos are now in or below")) is None:
            return

        def done(sentence: str) -> None:
            catalog.retry()
            self._session.show(self._session.key)
            self._messages.tell(sentence)

        catalog.jobs.start("Looking for photos", partial(relocate, catalog.study, folder), done, catalog.retry)

    def attach_table(self, catalog: Catalog) -> None:
        if path := self._files.ask_table():
            table = with_chosen_columns(self._window, details_table(path))
            if table is not None:
                work = partial(match_table, catalog.study, table)
                catalog.jobs.start("Checking the photos", work, partial(self._attach, catalog))

    def read_names(self, catalog: Catalog) -> None:
        if catalog.rules.coded:
            raise UserError("Names and patients are hidden in a round with repeats, which they would give away.")
        photos = [each for each in catalog.study.photos.all() if not each.problem]
        if (example := self._session.record) and (attachment := ask_name_parts(self._window, example, photos)):
            self._attach(catalog, attachment)

    def _attach(self, catalog: Catalog, attachment: Attachment) -> None:
        if reassigned := attachment.reassigned:
            named = [f"{file.name}: from {file.patient} to {new.patient}" for file, new in reassigned[:_MOST_SHOWN]]
            question = f"Give {len(reassigned)} of the photos to other patients than they have?"
            advice = "Cameras use the same file names again, so check that these details go with these photos."
            details = "\n".join([advice, *([] if catalog.rules.coded else ["", *named])])
            if not dialogs.confirm(self._window, question, details, "Change the patients"):
                return
        try:
            self._messages.report(*attach(catalog.study, attachment))
        except UserError as error:
            self._messages.fail(str(error))
        self._session.reload_details()

    def restore_backup(self) -> None:
        if (study := self._files.last_tried or self._files.ask_study_file("The study to restore")) is None:
            return
        if not (backups := backups_of(study)):
            raise UserError(f"{study.name} has no backup yet. One is made every ten minutes of work, and on closing.")
        box = QComboBox()
        box.addItems([f"{made:%A %Y-%m-%d, %H:%M:%S}" for made in backups.values()])
        note = f"The backup becomes a new study beside {study.name}, which stays as it is."
        if dialogs.ask_form(self._window, "Restore a backup", note, {"As it was on": box}):
            self._files.open_study(restore(study, list(backups)[box.currentIndex()]))
