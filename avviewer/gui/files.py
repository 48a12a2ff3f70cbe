"""Opening studies and photos, and writing exports."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from PySide6.QtCore import QObject, QSettings
from PySide6.QtWidgets import QFileDialog, QWidget

from avviewer.gui.canvas.look import Look
from avviewer.gui.report import write_report
from avviewer.gui.session import Session
from avviewer.photo.read import SUFFIXES
from avviewer.study.study import SUFFIX, Study, is_study
from avviewer.vessels.errors import UserError
from avviewer.workflows.exchange import Outcome, export_study

_MOST_RECENT = 8
_STUDIES = f"AV Viewer studies (*{SUFFIX});;All files (*)"


class Files(QObject):
    def __init__(self, window: QWidget, session: Session, home: Path, settings: QSettings) -> None:
        super().__init__(window)
        self._window, self._session, self._settings = window, session, settings
        self._default_study = home / f"My photos{SUFFIX}"

    def recent(self) -> list[Path]:
        names = str(self._settings.value("recent", "")).splitlines()
        return [path for path in map(Path, names) if path.is_file()]

    def open(self, paths: Sequence[Path]) -> None:
        """Open a study, add photos and folders to the study in use, or both."""
        catalog = self._session.catalog
        # Reading the open study's file here would release this process's lock on it.
        studies = [path for path in paths if self._is_open(path) or is_study(path)]
        photos = [path for path in paths if path not in studies]
        if studies:
            self.open_study(studies[0], show=not photos)
        elif photos and catalog is None:
            self.open_study(self._default_study, create=True, show=False)
        if photos and (catalog := self._session.catalog):
            catalog.add(photos, self._session.show)

    def open_study(self, path: Path, create: bool = False, show: bool = True) -> None:
        if not self._is_open(path):
            self._session.use_study(Study(path, create))
        names = dict.fromkeys(str(each.absolute()) for each in (path, *self.recent()))
        self._settings.setValue("recent", "\n".join(list(names)[:_MOST_RECENT]))
        if show and (catalog := self._session.catalog) and catalog.order:
            waiting = (
                key for key in catalog.order if not catalog.entries[key].state.finished and not catalog.problem(key)
            )
            self._session.show(next(waiting, catalog.order[0]))

    def ask_photos(self) -> None:
        patterns = " ".join(f"*{suffix} *{suffix.upper()}" for suffix in SUFFIXES)
        names, _ = QFileDialog.getOpenFileNames(
            self._window, "Open photos", self._folder(), f"Photos ({patterns});;All files (*)"
        )
        self.open([self._remember(name) for name in names])

    def ask_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self._window, "Open a folder of photos", self._folder()):
            self.open([self._remember(name)])

    def ask_study(self) -> None:
        if name := QFileDialog.getOpenFileName(self._window, "Open a study", self._folder(), _STUDIES)[0]:
            self.open_study(self._remember(name))

    def ask_new_study(self) -> None:
        options = QFileDialog.Option.DontConfirmOverwrite
        if name := QFileDialog.getSaveFileName(self._window, "New study", self._folder(), _STUDIES, options=options)[0]:
            path = self._remember(name.removesuffix(SUFFIX) + SUFFIX)
            if path.exists():
                raise UserError(f"{path.name} exists already, and a study is never overwritten. Choose another name.")
            self.open_study(path, create=True)

    def ask_export(self) -> None:
        catalog = self._session.catalog
        if catalog and (name := QFileDialog.getExistingDirectory(self._window, "Export into", self._folder())):
            out = self._remember(name)
            if any(out.iterdir()):
                out /= f"{catalog.study.path.stem} {datetime.now():%Y-%m-%d %H.%M.%S}"

            def done(outcome: Outcome) -> None:
                signal = self._session.failed if outcome.problems else self._session.told
                signal.emit("\n".join([f"{outcome.sentence('Exported')} See {out}", *outcome.problems[:3]]))

            catalog.jobs.start("Exporting", lambda progress: export_study(catalog.study, out, progress), done)

    def ask_report(self, look: Look) -> None:
        if record := self._session.record:
            proposed = str(Path(self._folder(), f"{record.path.stem}.pdf"))
            if name := QFileDialog.getSaveFileName(self._window, "Save a report", proposed, "PDF (*.pdf)")[0]:
                path = self._remember(name if name.lower().endswith(".pdf") else f"{name}.pdf")
                write_report(path, self._session, look)
                self._session.told.emit(f"Saved {path}")

    def _is_open(self, path: Path) -> bool:
        catalog = self._session.catalog
        return catalog is not None and path.resolve() == catalog.study.path.resolve()

    def _folder(self) -> str:
        return str(self._settings.value("folder", str(Path.home())))

    def _remember(self, name: str) -> Path:
        self._settings.setValue("folder", str(Path(name).parent))
        return Path(name)
