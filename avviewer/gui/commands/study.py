"""Commands on the study as a whole, and on the photos selected in the worklist."""

from functools import partial

from PySide6.QtCore import QObject

from avviewer.gui.cohort.details_form import ask_details
from avviewer.gui.cohort.scale_form import ask_scale
from avviewer.gui.cohort.worklist import Worklist
from avviewer.gui.review.findings_form import ask_findings
from avviewer.gui.state.catalog import Catalog
from avviewer.gui.state.messages import Messages
from avviewer.gui.state.session import Session
from avviewer.gui.widgets import dialogs
from avviewer.study.results import OWN_DISC_UM
from avviewer.workflows.review.cameras import settle_study_cameras
from avviewer.workflows.review.details import correct_details


class StudyCommands(QObject):
    def __init__(self, session: Session, messages: Messages, worklist: Worklist) -> None:
        super().__init__(session)
        self._session, self._messages, self._worklist = session, messages, worklist

    def edit_details(self, catalog: Catalog) -> None:
        """Patient and eye hold for the selected photos; the note is this grader's, on the photo in view."""
        record, review = self._session.record, self._session.review
        if record is None:
            return
        photos = self._worklist.selected()
        records = [] if catalog.rules.coded else [photo for photo in catalog.study.photos.all() if photo.id in photos]
        note = review.remarks.note if review and photos == [record.id] else None
        if changed := ask_details(self._worklist, records, note):
            note = changed.pop("note", None)
            if changed:
                correct_details(catalog.study, records, changed)
            if review and note is not None and self._session.still_shows(review):
                self._session.set_note(note)
            catalog.reload()

    def enter_findings(self) -> None:
        """A finished reading is signed anew with them."""
        session = self._session
        if (review := session.review) is None or (entry := session.entry) is None:
            return
        photo = f"{entry.name} of patient {entry.patient}" if entry.patient else entry.name
        entered = ask_findings(self._worklist, photo, review.vessels.signs, review.remarks.note)
        if entered and session.still_shows(review):
            session.amend(entered.findings)
            session.set_note(entered.note)

    def set_scale(self, catalog: Catalog) -> None:
        photos, shown = self._worklist.selected(), self._session.scale
        if scale := ask_scale(self._worklist, shown, len(photos)):
            study = catalog.study
            with study.database.transaction():
                # "Not known", if it was only left standing, must not clear the scales of the other selected photos.
                if scale.um_per_px or shown.um_per_px:
                    study.photos.describe(photos, {"um_per_px": scale.um_per_px})
                if scale.disc_um != shown.disc_um:
                    study.settings.disc_um = scale.disc_um or None
                    for photo in study.photo_facts.all(OWN_DISC_UM):
                        study.photo_facts.set(photo, OWN_DISC_UM, None)
                study.settings.camera_disc_um = scale.camera_disc_um
            self._session.reload_details()
            if scale.camera_disc_um:
                work = partial(settle_study_cameras, study, catalog.proposer.maker)
                catalog.jobs.start("Measuring the discs", work, self._on_cameras)

    def _on_cameras(self, notes: list[str]) -> None:
        self._session.reload_details()
        if notes:
            self._messages.tell("\n".join(notes))

    def remove_photos(self, catalog: Catalog) -> None:
        if photos := self._worklist.selected():
            names = [entry.name for key, entry in catalog.entries.items() if key.photo == photos[0]]
            name = names[0] if len(photos) == 1 else f"{len(photos)} photos"
            self._remove(photos, name)

    def remove_patient(self, catalog: Catalog) -> None:
        if (record := self._session.record) and record.patient:
            stored = catalog.study.photos
            claimed = {
                photo
                for photo, claims in stored.copies.all().items()
                if any(each.patient == record.patient for each in claims.values())
            }
            photos = [photo.id for photo in stored.all() if photo.patient == record.patient or photo.id in claimed]
            self._remove(photos, f"patient {record.patient}, with all their photos ({len(photos)}),")

    def _remove(self, photos: list[int], name: str) -> None:
        details = (
            "All their readings are erased, from the backups too, and this cannot be undone."
            " The photo files stay, and so do results, exports, packets and restored studies that were made earlier."
        )
        if dialogs.confirm(self._worklist, f"Remove {name} from the study?", details, "Remove"):
            self._session.remove(photos)
