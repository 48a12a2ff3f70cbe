"""Label maps in, and exports and reports out."""

from copy import copy
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QCheckBox, QComboBox, QWidget

from avviewer.drawing.look import Look
from avviewer.drawing.render import Pyramid
from avviewer.formats.data_set import DataSet, Item, is_data_set, open_data_set, pair_maps
from avviewer.formats.label_maps import RefusedMapError, WrongSizeError
from avviewer.formats.map_colors import AmbiguousPaletteError
from avviewer.formats.own_folders import refuse_as_truth
from avviewer.gui.commands.files import Files
from avviewer.gui.commands.unmasking import may_see_all
from avviewer.gui.exchange.classes_dialog import ask_classes
from avviewer.gui.exchange.export_dialog import ask_export
from avviewer.gui.exchange.report import write_report
from avviewer.gui.exchange.report_pictures import marked_picture
from avviewer.gui.state.catalog import Catalog
from avviewer.gui.state.messages import Messages, Offer
from avviewer.gui.state.session import Session
from avviewer.gui.widgets import dialogs
from avviewer.photo.read import read_photo
from avviewer.vessels.errors import UserError
from avviewer.workflows.exchange.data_set_files import write_shown_map
from avviewer.workflows.exchange.export import Exported, export_study
from avviewer.workflows.exchange.importing import Imported, import_items
from avviewer.workflows.review.chart import entries_of_patient, visit_in_words
from avviewer.workflows.review.follow_up import FollowUp
from avviewer.workflows.review.worklist import load_photo, refuse_to_overwrite_photo, study_scale
from avviewer.workflows.rules.grading import enroll_other, study_rules
from avviewer.workflows.rules.masking import refuse_in_masked_packet

_PICTURE_SIZE = (600, 600)  # each unit is three pixels
_MOST_SHOWN = 5  # refusals in one question


@dataclass
class _Import:
    """It takes another pass for the maps that each question was about."""

    grader: str
    starts_round: bool
    notes: list[str]
    problems: list[str] = field(default_factory=list)
    readings: int = 0
    known: int = 0


class ExchangeCommands(QObject):
    def __init__(self, window: QWidget, session: Session, messages: Messages, files: Files) -> None:
        super().__init__(window)
        self._window, self._session, self._messages, self._files = window, session, messages, files

    def import_maps(self) -> None:
        if (folder := self._files.ask_directory("A data set, or a folder of label maps for the open photos")) is None:
            return
        study = self._files.ensure_study().study
        refuse_in_masked_packet(study)
        if is_data_set(folder):
            found = open_data_set(folder)
        else:
            refuse_as_truth(folder)
            if not (photos := [photo.path for photo in study.photos.all() if not photo.problem]):
                raise UserError(f"{folder.name} is no data set. Open the photos first, and then their maps.")
            found = pair_maps(photos, folder)
            found = DataSet([item for item in found.items if item.labels], found.notes)
        items = found.items
        name, kind, colors = dialogs.grader_box(study), QComboBox(), QCheckBox("Let me say what the maps' values mean")
        kind.addItems(["Ground truth, as accepted readings", "Another model's proposals, to review"])
        asked = [item for item in items if item.labels and not (item.veins or item.problem or item.partial)]
        colors.setEnabled(bool(asked))
        note = f"Photos with a label map: {sum(bool(item.labels) for item in items)}. Each map has to fit its photo."
        fields: dict[str, QWidget] = {"Whose readings are they?": name, "They are": kind, "": colors}
        if not dialogs.ask_form(self._window, "Import label maps", note, fields):
            return
        reader, proposed, classes = name.currentText(), kind.currentIndex() > 0, None
        if colors.isChecked() and not (classes := self._ask_classes(asked)):
            return
        was_in_round = study_rules(study).in_round
        whole = _Import(enroll_other(study, reader), study_rules(study).in_round and not was_in_round, found.notes)
        self._import([replace(item, proposed=proposed, palette=classes or item.palette) for item in items], whole)

    def export(self, catalog: Catalog) -> None:
        study, browse = catalog.study, partial(self._files.ask_directory, "Export into")
        if not may_see_all(self._window, study):
            return
        if chosen := ask_export(self._window, browse, study.photos.other_headings()):
            self._session.save_effort()
            catalog.jobs.start(
                "Exporting",
                lambda progress: export_study(
                    study, chosen.out, progress, chosen.palette, chosen.keep_names, chosen.contents
                ),
                partial(self._on_exported, chosen.out),
            )

    def save_report(self, look: Look) -> None:
        session = self._session
        entry, review = session.entry, session.review
        if entry is None or review is None or (catalog := session.catalog) is None:
            return
        stem = f"{entry.patient} {visit_in_words(entry)}".strip() if entry.patient else Path(entry.name).stem
        # Background work goes on behind the file dialog, and may bring another photo up.
        if (path := self._files.ask_report(stem)) and session.still_shows(review):
            # The grader works on while it is written, so it takes all as it is now.
            entries = entries_of_patient(catalog.entries.values(), entry)
            follow_up = FollowUp(catalog.study, catalog.proposer, entries, copy(review))
            catalog.jobs.start(
                "Saving the report",
                lambda _: write_report(path, catalog.study, follow_up, entry, look),
                lambda _: self._saved(path),
            )

    def save_map(self) -> None:
        """As it is shown. Unless it is accepted, its stamp keeps it from coming back as ground truth."""
        if (review := self._session.review) and (path := self._ask_png("Save the label map", "labels")):
            write_shown_map(path, review.vessels, review.state)
            self._saved(path)

    def save_picture(self, look: Look) -> None:
        entry, review, catalog = self._session.entry, self._session.review, self._session.catalog
        if entry and review and catalog and (path := self._ask_png("Save a picture", "picture")):
            scale, photo = study_scale(catalog.study, entry.photo).on(review.vessels), Pyramid(load_photo(entry.photo))
            if not marked_picture(_PICTURE_SIZE, photo, review, scale, look, named=False).save(str(path)):
                raise UserError(f"{path} cannot be written.")
            self._saved(path)

    def _ask_png(self, title: str, what: str) -> Path | None:
        entry, catalog = self._session.entry, self._session.catalog
        if not (entry and catalog and (path := self._files.ask_new_png(title, f"{Path(entry.name).stem}_{what}"))):
            return None
        refuse_to_overwrite_photo(catalog.study, path)
        return path

    def _saved(self, path: Path) -> None:
        self._messages.succeed(f"Saved {path}", Offer("Open", partial(self._open, path), lasts=False))

    def _on_exported(self, out: Path, outcome: Exported) -> None:
        offer = Offer("Open the folder", partial(self._open, out))
        self._messages.report(f"{outcome.sentence} See {out}", outcome.problems, offer)

    def _open(self, path: Path) -> None:
        if not QDesktopServices.openUrl(QUrl.fromLocalFile(path)):
            self._messages.fail(f"No program on this computer opens {path}")

    def _import(self, items: list[Item], whole: _Import) -> None:
        if catalog := self._session.catalog:
            self._session.show(None)
            work = partial(import_items, catalog.study, items, whole.grader)
            catalog.jobs.start("Importing", work, partial(self._on_imported, whole), self._session.start_over)

    def _on_imported(self, whole: _Import, outcome: Imported) -> None:
        again = self._ask_about(outcome.failures)
        whole.readings += outcome.readings
        whole.known += outcome.known
        whole.notes += outcome.notes
        whole.problems += [str(error) for item, error in outcome.failures if item.photo not in again]
        if again:
            self._import(list(again.values()), whole)
            return
        self._session.start_over()
        known = f" Here already: {whole.known}." if whole.known else ""
        listed = f" You see them whenever {whole.grader} is the grader." if whole.readings or whole.known else ""
        started = " With a second grader, a grading round has begun." if whole.starts_round else ""
        sentence = f"Label maps imported: {whole.readings}.{known}{listed}{started}"
        if listed and whole.notes and not whole.problems:  # such as photos without a map, which is no failure
            self._messages.tell("\n".join([sentence, *whole.notes]))
        else:
            self._messages.report(sentence, whole.problems + whole.notes)

    def _ask_about(self, failures: list[tuple[Item, UserError]]) -> dict[Path, Item]:
        """Ask what only the user can know, once for all the maps that it concerns. Returns those to try again."""
        masking = self._messages.masking()
        ambiguous, resized, refused = (
            [(item, masking.text(str(error))) for item, error in failures if isinstance(error, kind)]
            for kind in (AmbiguousPaletteError, WrongSizeError, RefusedMapError)
        )
        again: list[Item] = []
        if ambiguous and (palette := self._ask_classes([item for item, _ in ambiguous])):
            again += [replace(item, palette=palette) for item, _ in ambiguous]
        details = "Stretching is right only if a map shows the whole photo, neither cropped nor padded."
        if resized and dialogs.confirm(
            self._window, f"{resized[0][1]} Maps like it: {len(resized)}.", details, "Stretch"
        ):
            again += [replace(item, resize=True) for item, _ in resized]
        if refused and self._ask_to_overrule([refusal for _, refusal in refused]):
            again += [replace(item, overrule=True) for item, _ in refused]
        return {item.photo: item for item in again}

    def _ask_classes(self, items: list[Item]) -> str:
        """By the first one's map."""
        first, study = items[0], self._files.ensure_study().study
        rgb = read_photo(first.photo).rgb
        name = self._messages.masking().text(first.labels.name if first.labels else "")
        return ask_classes(self._window, name, rgb, first.read_values(rgb.shape), len(items), study.settings.classes)

    def _ask_to_overrule(self, refusals: list[str]) -> bool:
        more = [f"… and {len(refusals) - _MOST_SHOWN} more."] if len(refusals) > _MOST_SHOWN else []
        details = "Import a refused map only if you know that it is right. Exports then mark it as overruled."
        return dialogs.confirm(self._window, "\n".join([*refusals[:_MOST_SHOWN], *more]), details, "Import anyway")
