"""Rolling copies of a study, in a folder beside it."""

import hashlib
import shutil
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path

from avviewer.study.database import Database, StudyError

_SUFFIX, _TIME = ".avbackup", "%Y-%m-%d %H.%M.%S"
_LATEST, _DAYS = 5, 7
# Whatever a person has put into the study changes one of these.
_WORK = (
    "SELECT id, revision FROM readings",
    "SELECT id, patient, eye, visit, um_per_px FROM photos",
    "SELECT photo, note, reason FROM remarks",
    "SELECT * FROM verdicts",
    "SELECT name FROM models",
)


def backups_of(study: Path) -> dict[Path, datetime]:
    """The newest first."""
    paths = sorted(_folder(study).glob(f"????-??-?? ??.??.?? ????????{_SUFFIX}"), reverse=True)
    return {path: datetime.strptime(path.stem[:-9], _TIME) for path in paths}


def back_up(database: Database, on_step: Callable[[float], None]) -> None:
    """Does nothing if no work has been done since the last backup. `on_step` may raise to stop."""
    stamp = hashlib.sha256(repr([database.rows(query) for query in _WORK]).encode()).hexdigest()[:8]
    latest = next(iter(backups_of(database.path)), None)
    if not database.value("SELECT 1 FROM readings") or (latest and latest.stem.endswith(stamp)):
        return
    (folder := _folder(database.path)).mkdir(exist_ok=True)
    (partial := folder / "partial").unlink(missing_ok=True)
    try:
        with closing(sqlite3.connect(partial, isolation_level=None)) as copy:
            database.copy_to(copy, on_step)
            if copy.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                raise sqlite3.DatabaseError("the study is damaged")
            copy.executescript("PRAGMA journal_mode = OFF; DELETE FROM proposals; DELETE FROM results; VACUUM")
            copied = copy.execute("SELECT hash FROM photos").fetchall()
        # No photo can be erased between this check and the backup's appearing, after which erasing reaches it.
        with database.transaction():
            if set(copied) <= set(database.rows("SELECT hash FROM photos")):
                partial.replace(folder / f"{datetime.now():{_TIME}} {stamp}{_SUFFIX}")
    except sqlite3.Error as error:
        raise StudyError(
            f"{database.path.name} could not be backed up: {error}. Its older backups are kept."
        ) from error
    finally:
        partial.unlink(missing_ok=True)
    backups = backups_of(database.path)
    last_of_day = {made.date(): path for path, made in reversed(backups.items())}
    for path in backups.keys() - {*list(backups)[:_LATEST], *list(last_of_day.values())[-_DAYS:]}:
        path.unlink()


def restore(study: Path, backup: Path) -> Path:
    """Make a new study of a backup, beside the old one, which stays as it is."""
    restored = study.with_stem(f"{study.stem} as of {backups_of(study)[backup]:{_TIME}}")
    while restored.exists():
        restored = restored.with_stem(f"{restored.stem} again")
    shutil.copyfile(backup, partial := restored.with_suffix(".partial"))
    partial.replace(restored)
    return restored


def erase_from_backups(study: Path, hashes: Sequence[str]) -> None:
    with suppress(OSError):  # a backup that is still being written drops itself
        (_folder(study) / "partial").unlink()
    for path in backups_of(study):
        try:
            with closing(sqlite3.connect(path)) as backup, backup:
                backup.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
                backup.executemany("DELETE FROM photos WHERE hash = ?", [(each,) for each in hashes])
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise StudyError(
                    f"The photos are removed, but remain in the backups in {path.parent}: {error}."
                ) from error
            path.unlink()


def _folder(study: Path) -> Path:
    return study.with_name(f"{study.name} backups")
