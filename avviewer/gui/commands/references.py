"""Make, share and choose the reference that AVRs are held against."""

from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QLineEdit

from avviewer.gui.cohort.worklist import Worklist
from avviewer.gui.commands.files import Files
from avviewer.gui.state.catalog import Catalog
from avviewer.gui.state.messages import Messages
from avviewer.gui.state.session import Session
from avviewer.gui.widgets import dialogs
from avviewer.measure.reference import LEAST_EYES, Reference
from avviewer.study.readings import FIRST
from avviewer.vessels.errors import UserError
from avviewer.workflows.review.references import make_reference, read_reference


class ReferenceCommands(QObject):
    def __init__(self, session: Session, messages: Messages, worklist: Worklist, files: Files) -> None:
        super().__init__(session)
        self._session, self._messages, self._worklist, self._files = session, messages, worklist, files

    def make(self, catalog: Catalog) -> None:
        if catalog.rules.unassisted or catalog.rules.coded:
            raise UserError("This grading round hides the measures or the patients, which a reference needs.")
        photos, name = set(self._worklist.selected()), QLineEdit("Our clinic's normal eyes", maxLength=80)
        if len(photos) < LEAST_EYES:
            raise UserError(f"Select the photos of at least {LEAST_EYES} normal eyes in the list first.")
        entries = [each for each in catalog.entries.values() if each.photo.id in photos and each.key.round == FIRST]
        note = (
            f"AVRs will be compared with those of {dialogs.selected_photos(len(photos))}, which you have graded normal."
        )
        if dialogs.ask_form(self._worklist, "Your own reference", note, {"Its name in reports": name}):
            work = partial(make_reference, catalog.study, catalog.proposer, entries, name.text().strip() or "our own")
            catalog.jobs.start("Making the reference", work, partial(self.use, catalog))

    def open(self, catalog: Catalog) -> None:
        if path := self._files.ask_reference():
            self.use(catalog, read_reference(path))

    def save(self, catalog: Catalog) -> None:
        if path := self._files.ask_new_reference():
            path.write_text(catalog.reference.to_text(), encoding="utf-8")
            self._messages.succeed(f"Saved {path}. It holds a few figures, and nothing of any one eye.")

    def use(self, catalog: Catalog, reference: Reference | None = None) -> None:
        """Without one, the shipped reference."""
        catalog.study.settings.reference = reference.to_text() if reference else ""
        self._session.reload_details()
        self._messages.succeed(catalog.reference.origin)
