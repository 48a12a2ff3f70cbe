"""Commands on the study as a whole, and on the photos selected in the worklist."""

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QLineEdit

from avviewer.gui import dialogs
from avviewer.gui.session import Session
from avviewer.gui.worklist import Worklist
from avviewer.workflows.retrain import Training, retrain_study

RETRAINING = "Retraining"


class StudyCommands(QObject):
    def __init__(self, session: Session, worklist: Worklist) -> None:
        super().__init__(session)
        self._session, self._worklist = session, worklist

    def set_patient(self) -> None:
        if (catalog := self._session.catalog) and (photos := self._worklist.selected()):
            code = QLineEdit(catalog.entries[photos[0]].photo.patient)
            note = f"A code, not a name, that ties eyes and visits together. For the selected photos ({len(photos)})."
            if dialogs.ask_form(self._worklist, "Patient code", note, {"Patient code": code}):
                catalog.study.photos.set_patient(photos, code.text())
                catalog.reload()

    def set_scale(self) -> None:
        catalog, photos = self._session.catalog, self._worklist.selected()
        if catalog and (scale := dialogs.ask_scale(self._worklist, self._session.scale, len(photos))):
            catalog.study.photos.set_scale(photos, scale.um_per_px)
            catalog.study.set_setting("disc_um", str(scale.disc_um or ""))
            catalog.reload()
            self._session.edited.emit()

    def remove_photos(self) -> None:
        if (catalog := self._session.catalog) and (photos := self._worklist.selected()):
            name = catalog.entries[photos[0]].photo.path.name if len(photos) == 1 else f"{len(photos)} photos"
            self._remove(photos, name)

    def remove_patient(self) -> None:
        if (catalog := self._session.catalog) and (record := self._session.record) and record.patient:
            photos = [key for key, entry in catalog.entries.items() if entry.photo.patient == record.patient]
            self._remove(photos, f"patient {record.patient}, with all their photos ({len(photos)}),")

    def retrain(self) -> None:
        catalog = self._session.catalog
        if catalog is None or catalog.jobs.is_running(RETRAINING):
            return

        def done(training: Training) -> None:
            catalog.reload_proposer()
            sentence = f"{training.sentence} It makes the proposals from the next photo on; no reading has changed."
            self._session.told.emit("\n".join([sentence, *training.skipped[:3]]))

        catalog.jobs.start(RETRAINING, lambda progress: retrain_study(catalog.study, progress), done)

    def use_shipped_model(self) -> None:
        if catalog := self._session.catalog:
            catalog.study.use_shipped_model()
            self._propose_again()

    def use_method(self, method: str) -> None:
        if catalog := self._session.catalog:
            catalog.study.set_setting("method", method)
            self._propose_again()

    def _propose_again(self) -> None:
        if catalog := self._session.catalog:
            catalog.reload_proposer()
            self._session.show(self._session.photo)

    def _remove(self, photos: list[int], name: str) -> None:
        details = (
            "All their readings and edits are erased, and this cannot be undone. The photo files stay where they are."
        )
        if dialogs.confirm(self._worklist, f"Remove {name} from the study?", details, "Remove"):
            self._session.remove(photos)
