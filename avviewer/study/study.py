"""One study: its photos, readings, models and settings."""

from pathlib import Path
from typing import Self

from avviewer.study.facts import Facts
from avviewer.study.file.database import Database, StudyError
from avviewer.study.migrations import migrate, migrate_until_closed
from avviewer.study.models import Models
from avviewer.study.photos import Photos
from avviewer.study.readings import Readings
from avviewer.study.remarks import Notebook
from avviewer.study.results import Results
from avviewer.study.settings import Settings

SUFFIX = ".avstudy"
_FIRST_GRADER = "Grader 1"


class Study:
    def __init__(self, path: Path, create: bool = False, keep_changes: bool = True) -> None:
        """A study of an older format is migrated. Without `keep_changes`, closing takes back that and all else."""
        if not create and not path.is_file():
            raise StudyError(f"There is no study at {path}.")
        if not create and path.stat().st_size == 0:
            raise StudyError(f"{path.name} is damaged: the file is empty.")
        self.path = path
        self.database = Database(path)
        try:
            (migrate if keep_changes else migrate_until_closed)(self.database)
        except BaseException:
            self.database.close()
            raise
        self.settings = Settings(self.database)
        self.photo_facts = Facts(self.database, "photo")
        self.reading_facts = Facts(self.database, "reading")
        self.photos = Photos(self.database)
        self.readings = Readings(self.database)
        self.results = Results(self.database)
        self.models = Models(self.database)
        self.notebook = Notebook(self.database, self.readings)

    def close(self) -> None:
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def grader(self) -> str:
        """Whose readings the window shows."""
        return self.settings.grader or next(iter(self.readings.graders()), _FIRST_GRADER)


def is_study(path: Path) -> bool:
    """By name, or by content for a study that was named otherwise."""
    if path.suffix.lower() == SUFFIX:
        return True
    try:
        with path.open("rb") as file:
            return file.read(15) == b"SQLite format 3"
    except OSError:
        return False
