"""Label maps in, and exports and reports out."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QComboBox, QWidget

from avviewer.gui import dialogs
from avviewer.gui.canvas.look import Look
from avviewer.gui.files import Files
from avviewer.gui.report import write_report
from avviewer.gui.session import Session
from avviewer.study.data_set import Item, read_data_set, with_labels
from avviewer.study.map_colors import AmbiguousPaletteError
from avviewer.study.own_folders import refuse_as_truth
from avviewer.study.palettes import PALETTES, WrongSizeError
from avviewer.vessels.errors import UserError
from avviewer.workflows.export import export_study
from avviewer.workflows.grading import enroll_other
from avviewer.workflows.importing import Imported, import_items


class ExchangeCommands(QObject):
    def __init__(self, window: QWidget, session: Session, files: Files) -> None:
        super().__init__(window)
        self._window, self._session, self._files = window, session, files

    def import_maps(self) -> None:
        if (folder := self._files.ask_directory("A data set, or a folder of label maps for the open photos")) is None:
            return
        catalog = self._files.ensure_study()
        if (folder / "images").is_dir():
            items = read_data_set(folder)
        else:
            refuse_as_truth(folder)
            photos = [photo.path for photo in catalog.study.photos.all() if not photo.problem]
            items = [item for item in with_labels(photos, folder) if item.labels]
        if not items:
            raise UserError(
                f"No label map in {folder.name} is named like a photo of this study. Open the photos first."
            )
        name = dialogs.grader_box(catalog.study)
        note = f"The label maps of {len(items)} photos become accepted readings."
        if dialogs.ask_form(self._window, "Import label maps", note, {"Whose readings are they?": name}):
            self._import(items, enroll_other(catalog.study, name.currentText()), [])

    def export(self, ask_palette: bool = False) -> None:
        catalog, palette = self._session.catalog, "rite"
        if catalog is None:
            return
        if ask_palette:
            palette = self._ask_palette("The accepted maps are also written in this palette.")
        if palette and (out := self._files.ask_empty_folder("Export into", catalog.study.path.stem)):
            self._session.save_effort()
            catalog.jobs.start(
                "Exporting",
                lambda progress: export_study(catalog.study, out, progress, palette),
                lambda outcome: self._session.report(f"{outcome.sentence} See {out}", outcome.problems),
            )

    def save_report(self, look: Look) -> None:
        if (entry := self._session.entry) and (path := self._files.ask_pdf(Path(entry.name).stem)):
            write_report(path, self._session, look)
            self._session.told.emit(f"Saved {path}")

    def _import(self, items: list[Item], grader: str, problems: list[str]) -> None:
        if catalog := self._session.catalog:
            self._session.show(None)
            work = partial(import_items, catalog.study, items, grader)
            catalog.jobs.start(
                "Importing", work, partial(self._on_imported, grader, problems), self._session.start_over
            )

    def _on_imported(self, grader: str, problems: list[str], outcome: Imported) -> None:
        """Ask what only the user can know, once for all the maps that it concerns."""
        ambiguous, misfits = (
            [(item, error) for item, error in outcome.failures if isinstance(error, kind)]
            for kind in (AmbiguousPaletteError, WrongSizeError)
        )
        again: dict[Path, Item] = {}
        if ambiguous and (palette := self._ask_palette(f"{ambiguous[0][1]}\n\nMaps like it: {len(ambiguous)}.")):
            again |= {item.photo: replace(item, palette=palette) for item, _ in ambiguous}
        details = "Stretching is right only if a map shows the whole photo, neither cropped nor padded."
        if misfits and dialogs.confirm(
            self._window, f"{misfits[0][1]} Maps like it: {len(misfits)}.", details, "Stretch"
        ):
            again |= {item.photo: replace(item, resize=True) for item, _ in misfits}
        problems = problems + [str(error) for item, error in outcome.failures if item.photo not in again]
        if again:
            self._import(list(again.values()), grader, problems)
        else:
            self._session.start_over()
            self._session.report(f"The import is done. The readings are listed while {grader} is grading.", problems)

    def _ask_palette(self, note: str) -> str:
        palette = QComboBox()
        for name, text in zip(PALETTES, _PALETTE_TEXTS, strict=True):
            palette.addItem(f"{name}: {text}", name)
        palette.setCurrentIndex(-1)
        accepted = dialogs.ask_form(self._window, "Palette", note, {"Palette": palette})
        return str(palette.currentData() or "") if accepted else ""


_PALETTE_TEXTS = (
    "red artery, blue vein, green crossing, white undecided",
    "magenta artery, cyan vein, white crossing, blue undecided",
    "red artery, green vein, as from LabelMe",
    "gray 1 artery, 2 vein, 3 crossing",
    "gray 191 artery, 127 vein, 255 crossing",
    "gray 255 artery, 128 vein",
    "gray 128 artery, 255 vein",
)
