"""Opening studies and photos, and asking for files and folders."""

import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QFileDialog, QWidget

from avviewer.analysis import model
from avviewer.assets import asset
from avviewer.formats.own_folders import looks_empty
from avviewer.gui.state.catalog import Catalog
from avviewer.gui.state.messages import Messages
from avviewer.gui.state.preferences import Preferences
from avviewer.gui.state.session import Session
from avviewer.gui.widgets import dialogs
from avviewer.measure import reference
from avviewer.photo.find import COHORT, SUFFIXES
from avviewer.study.study import SUFFIX, Study, is_study
from avviewer.vessels.errors import UserError
from avviewer.workflows.rules.grading import enroll
from avviewer.workflows.rules.models import model_problem

_MOST_RECENT = 8
_STUDIES = f"AV Viewer studies (*{SUFFIX});;All files (*)"
_REFERENCES = f"References (*{reference.SUFFIX})"
_MODELS = f"AV Viewer models (*{model.SUFFIX});;All files (*)"


class Files(QObject):
    def __init__(
        self, window: QWidget, session: Session, messages: Messages, home: Path, preferences: Preferences
    ) -> None:
        super().__init__(window)
        self._window, self._session, self._messages, self._preferences = window, session, messages, preferences
        self._default_study = home / f"My photos{SUFFIX}"
        self._practice = home / f"Practice{SUFFIX}"
        self.last_tried: Path | None = None  # the open study, or one that has just failed to open

    def recent(self) -> list[Path]:
        return [path for path in self._preferences.recent if path.is_file() and path != self._practice.absolute()]

    def open(self, paths: Sequence[Path]) -> None:
        """Open a study, add photos and folders to the study in use, or both."""
        paths = [
            next((path / name for name in (f"packet{SUFFIX}", COHORT) if (path / name).is_file()), path)
            for path in paths
        ]
        studies = [path for path in paths if is_study(path)]
        photos = [path for path in paths if path not in studies]
        if studies:
            self.open_study(studies[0])
        if photos:
            self.ensure_study().add(photos, self._session.show)

    def ensure_study(self) -> Catalog:
        """Real photos never join the practice study."""
        catalog = None if self._is_open(self._practice) else self._session.catalog
        return catalog or self._use(self._default_study, create=True)

    def open_sample(self) -> None:
        """In a study of its own, which begins afresh each time."""
        catalog = self._session.catalog if self._is_open(self._practice) else None
        catalog = catalog or self._use(self._practice, create=True)
        self._session.remove([photo.id for photo in catalog.study.photos.all()])
        catalog.add([asset("sample.jpg")], self._session.show)

    def open_study(self, path: Path, create: bool = False) -> None:
        if not self._is_open(path):
            self._use(path, create)
        self._session.resume()

    def ask_photos(self) -> None:
        patterns = " ".join(f"*{suffix} *{suffix.upper()}" for suffix in SUFFIXES)
        kinds = f"Photos ({patterns});;All files (*)"
        names, _ = QFileDialog.getOpenFileNames(self._window, "Open photos", self._folder(), kinds)
        self.open([self._remember(name) for name in names])

    def ask_folder(self) -> None:
        if folder := self.ask_directory("Open a folder of photos"):
            self.open([folder])

    def ask_study(self) -> None:
        if path := self.ask_study_file("Open a study"):
            self.open_study(path)

    def ask_new_study(self) -> None:
        options = QFileDialog.Option.DontConfirmOverwrite
        if name := QFileDialog.getSaveFileName(self._window, "New study", self._folder(), _STUDIES, options=options)[0]:
            path = self._remember(name.removesuffix(SUFFIX) + SUFFIX)
            if path.exists():
                raise UserError(f"{path.name} exists already, and a study is never overwritten. Choose another name.")
            self.open_study(path, create=True)

    def ask_study_file(self, title: str) -> Path | None:
        return self._ask_file(title, _STUDIES)

    def ask_directory(self, title: str) -> Path | None:
        name = QFileDialog.getExistingDirectory(self._window, title, self._folder())
        return self._remember(name) if name else None

    def ask_empty_folder(self, title: str, name: str) -> Path | None:
        """The chosen folder if it is empty, and else a new one in it."""
        folder = self.ask_directory(title)
        return folder / f"{name} {datetime.now():%Y-%m-%d %H.%M.%S}" if folder and not looks_empty(folder) else folder

    def ask_pdf(self, stem: str) -> Path | None:
        return self._ask_file_to_write("Save a report", stem, ".pdf", "PDF (*.pdf)")

    def ask_report(self, stem: str) -> Path | None:
        kinds = {"PDF (*.pdf)": ".pdf", "DICOM, for a PACS (*.dcm)": ".dcm"}
        start = str(Path(self._folder(), re.sub(r'[\\/:*?"<>|]', "-", stem) + ".pdf"))
        name, kind = QFileDialog.getSaveFileName(self._window, "Save the patient's report", start, ";;".join(kinds))
        typed = Path(name).suffix.lower()
        suffix = typed if typed == ".dcm" else kinds.get(kind, ".pdf")
        return self._with_suffix(name.removesuffix(".pdf") if suffix == ".dcm" else name, suffix)

    def ask_reference(self) -> Path | None:
        return self._ask_file("Use a reference", _REFERENCES)

    def ask_new_reference(self) -> Path | None:
        return self._ask_file_to_write("Save the reference", "reference", reference.SUFFIX, _REFERENCES)

    def ask_new_png(self, title: str, stem: str) -> Path | None:
        return self._ask_file_to_write(title, stem, ".png", "PNG (*.png)")

    def ask_new_table(self, stem: str) -> Path | None:
        return self._ask_file_to_write("Save the table", stem, ".csv", "Tables (*.csv)")

    def ask_table(self) -> Path | None:
        kinds = "Tables (*.csv *.xlsx *.xls *.ods *.tsv *.txt);;All files (*)"
        return self._ask_file("A table of image, patient, eye, visit and scale", kinds)

    def ask_model(self) -> Path | None:
        return self._ask_file("Import a model", _MODELS)

    def ask_new_model(self, stem: str) -> Path | None:
        return self._ask_file_to_write("Export the model", stem, model.SUFFIX, _MODELS)

    def _ask_file_to_write(self, title: str, stem: str, suffix: str, kinds: str) -> Path | None:
        name = QFileDialog.getSaveFileName(self._window, title, str(Path(self._folder(), stem + suffix)), kinds)[0]
        return self._with_suffix(name, suffix)

    def _with_suffix(self, name: str, suffix: str) -> Path | None:
        if not name or name.lower().endswith(suffix):
            return self._remember(name) if name else None
        # The dialog has asked before replacing the name as typed, but not this one.
        if (path := self._remember(name + suffix)).exists():
            raise UserError(f"{path.name} exists already. Choose another name, or pick that file to replace it.")
        return path

    def _ask_file(self, title: str, kinds: str) -> Path | None:
        name = QFileDialog.getOpenFileName(self._window, title, self._folder(), kinds)[0]
        return self._remember(name) if name else None

    def _use(self, path: Path, create: bool) -> Catalog:
        self.last_tried = path
        study = Study(path, create)
        try:
            # Asked before anything is shown, or the last grader's work would be on the screen.
            if len(study.readings.graders()) > 1:
                name, note = dialogs.grader_box(study), f"Several graders work in {path.name}."
                if not dialogs.ask_form(self._window, "Who is grading?", note, {"Name": name}):
                    raise UserError(f"{path.name} was not opened, because no grader was chosen.")
                study.settings.grader = enroll(study, name.currentText())
            elif not study.readings.graders() and (own := self._name_given_in_practice()):
                study.settings.grader = enroll(study, own)
            catalog = self._session.use_study(study)
        except BaseException:
            study.close()
            raise
        if problem := model_problem(study):
            self._messages.report("The study's own model cannot be used.", [problem])
        studies = dict.fromkeys(each.absolute() for each in (path, *self.recent()))
        self._preferences.recent = list(studies)[:_MOST_RECENT]
        return catalog

    def _name_given_in_practice(self) -> str | None:
        """The first start opens the practice study, so that is where people give their name."""
        catalog = self._session.catalog
        return catalog.study.settings.grader if catalog and self._is_open(self._practice) else None

    def _is_open(self, path: Path) -> bool:
        catalog = self._session.catalog
        return catalog is not None and path.resolve() == catalog.study.path.resolve()

    def _folder(self) -> str:
        return str(self._preferences.folder)

    def _remember(self, name: str) -> Path:
        self._preferences.folder = Path(name).parent
        return Path(name)
