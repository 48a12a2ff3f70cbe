"""Rolling copies of a study, in a folder beside it."""

import hashlib
import os
import re
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import date, datetime
from pathlib import Path

from avviewer.study.codec import DamagedStepError, Encoded, decode_steps
from avviewer.study.file.database import FORMAT_VERSION, NEW_STAMP, Database, StudyError

SUFFIX, FOLDER_SUFFIX, PARTIAL = ".avbackup", " backups", "partial"
_TIME = "%Y-%m-%d %H.%M.%S"
# Earlier releases numbered none, and know no other form. So the backup that one may go back to has no number.
_NAME = re.compile(r"(?P<time>\d{4}-\d\d-\d\d \d\d\.\d\d\.\d\d) (no (?P<number>\d+) )?.{8}")
_LATEST, _DAYS = 5, 7
# In place of the stamp of a backup that was made before a migration. These are never rolled out.
_OF_FORMAT = "format-"
_DAMAGED = f"latest, with a damaged reading{SUFFIX}"
# Whatever a person has put into the study changes one of these.
_WORK = (
    "SELECT id, revision FROM readings",
    "SELECT id, patient, eye, visit, date, turn, um_per_px FROM photos",
    "SELECT photo, note, reason FROM remarks",
    "SELECT * FROM verdicts",
    "SELECT * FROM photo_facts",
    "SELECT * FROM reading_facts",
    "SELECT name FROM models",
)


def backup_folder(study: Path) -> Path:
    return study.with_name(study.name + FOLDER_SUFFIX)


def backups_of(study: Path) -> dict[Path, datetime]:
    """The newest first, by their numbers: the clock may have been set back between two of them."""
    found = {}
    for path in backup_folder(study).glob(f"*{SUFFIX}"):
        if named := _NAME.fullmatch(path.stem):
            found[path] = _number(path), datetime.strptime(named["time"], _TIME), _OF_FORMAT not in path.name
    return {path: found[path][1] for path in sorted(found, key=found.__getitem__, reverse=True)}


def back_up(database: Database, on_step: Callable[[float], None]) -> None:
    """Does nothing if no work has been done since the last backup. `on_step` may raise to stop."""
    stamp = hashlib.sha256(repr([database.rows(query) for query in _WORK]).encode()).hexdigest()[:8]
    latest, folder = next(iter(backups_of(database.path)), None), backup_folder(database.path)
    if not database.value("SELECT 1 FROM readings") or (latest and latest.stem.endswith(stamp)):
        return
    _remember_folder(database)
    try:
        with _partial_copy(database, on_step) as partial:
            with closing(sqlite3.connect(partial)) as copy:
                whole = _readings_are_whole(copy, latest, on_step)
                copied = copy.execute("SELECT hash FROM photos").fetchall()
            # No photo can be erased between this check and the backup's appearing, after which erasing reaches it.
            with database.transaction():
                if not set(copied) <= set(database.rows("SELECT hash FROM photos")):
                    return
                partial.replace(folder / (_name(f"no {_number(latest) + 1} {stamp}") if whole else _DAMAGED))
    except sqlite3.Error as error:
        raise StudyError(
            f"{database.path.name} could not be backed up: {error}. Its older backups are kept."
        ) from error
    if not whole:
        raise StudyError(
            f"A reading in {database.path.name} is damaged. File › Restore a backup may have it: the older backups"
            f' are all kept. Your newer work is backed up as "{_DAMAGED}" in {folder}.'
        )
    (folder / _DAMAGED).unlink(missing_ok=True)
    backups = {path: made for path, made in backups_of(database.path).items() if _OF_FORMAT not in path.name}
    last_of_day: dict[date, Path] = {}
    for path, made in backups.items():
        last_of_day.setdefault(made.date(), path)
    for path in backups.keys() - {*list(backups)[:_LATEST], *list(last_of_day.values())[:_DAYS]}:
        path.unlink()


@contextmanager
def backup_before_migration(database: Database) -> Iterator[None]:
    """The backup is on the disk before the migration inside begins."""
    backup = backup_folder(database.path) / _name(f"{_OF_FORMAT}{database.version}")
    try:
        with _partial_copy(database, lambda _: None) as partial:
            partial.replace(backup)
    except (sqlite3.Error, OSError) as error:
        raise StudyError(
            f"{database.path.name} is from an earlier AV Viewer, and must be backed up before it is converted."
            f" That failed: {getattr(error, 'strerror', error)}. The study is unchanged."
            " Free some space, or copy it to a folder of your own."
        ) from error
    try:
        yield
    except StudyError:
        # The study is as it was, and each further try would fill the disk with another copy.
        backup.unlink()
        raise
    _remember_folder(database)
    # By this, erasing knows the backup for the study's own, also after a renaming.
    with suppress(sqlite3.Error), closing(sqlite3.connect(backup)) as copy, copy:
        identity = database.rows("SELECT name, value FROM settings WHERE name = 'identity'")
        copy.executemany("INSERT OR IGNORE INTO settings VALUES (?, ?)", identity)


def restore(study: Path, backup: Path) -> Path:
    """Make a new study of a backup, beside the old one, which stays as it is."""
    restored = study.with_stem(f"{study.stem} as of {backups_of(study)[backup]:{_TIME}}")
    while restored.exists():
        restored = restored.with_stem(f"{restored.stem} again")
    shutil.copyfile(backup, partial := restored.with_suffix(".partial"))
    partial.replace(restored)
    return restored


def _name(stamp: str) -> str:
    return f"{datetime.now():{_TIME}} {stamp}{SUFFIX}"


def _number(backup: Path | None) -> int:
    named = _NAME.fullmatch(backup.stem) if backup else None
    return int(named["number"] or 0) if named else 0


def _remember_folder(database: Database) -> None:
    with database.transaction():
        folder = os.fsencode(backup_folder(database.path).resolve())
        database.rows("INSERT OR IGNORE INTO backup_folders VALUES (?)", folder)


@contextmanager
def _partial_copy(database: Database, on_step: Callable[[float], None]) -> Iterator[Path]:
    """A copy without what can be computed again. It is deleted unless it is renamed."""
    (folder := backup_folder(database.path)).mkdir(exist_ok=True)
    (partial := folder / PARTIAL).unlink(missing_ok=True)
    try:
        with closing(sqlite3.connect(partial, isolation_level=None)) as copy:
            copy.execute("PRAGMA journal_mode = OFF")
            database.copy_to(copy, on_step)
            if copy.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                raise sqlite3.DatabaseError("the study is damaged")
            copy.executescript(f"DELETE FROM proposals; DELETE FROM results; {NEW_STAMP}; VACUUM")
        with partial.open("r+b") as file:
            os.fsync(file.fileno())
        yield partial
    finally:
        partial.unlink(missing_ok=True)


def _readings_are_whole(copy: sqlite3.Connection, latest: Path | None, on_step: Callable[[float], None]) -> bool:
    """Replay each reading but those that the latest backup holds byte for byte, which were replayed for it."""
    checked = _checked_readings(latest) if latest else set()
    readings = copy.execute("SELECT id, position FROM readings").fetchall()
    for reading, position in readings:
        on_step(1.0)
        steps = _steps(copy, reading)
        if position >= len(steps):
            return False
        if _digest(steps) not in checked:
            try:
                decode_steps([Encoded(facts.decode(), geometry) for facts, geometry in steps])
            except (DamagedStepError, UnicodeDecodeError):
                return False
    return True


def _checked_readings(backup: Path) -> set[bytes]:
    try:
        with closing(sqlite3.connect(backup)) as earlier:
            # Those of format 1 were made without this check.
            if earlier.execute("PRAGMA user_version").fetchone() != (FORMAT_VERSION,):
                return set()
            return {_digest(_steps(earlier, reading)) for (reading,) in earlier.execute("SELECT id FROM readings")}
    except sqlite3.Error:
        return set()


def _steps(connection: sqlite3.Connection, reading: int) -> list[tuple[bytes, bytes]]:
    query = "SELECT CAST(facts AS BLOB), CAST(geometry AS BLOB) FROM steps WHERE reading = ? ORDER BY position"
    return connection.execute(query, (reading,)).fetchall()


def _digest(steps: list[tuple[bytes, bytes]]) -> bytes:
    return hashlib.sha256(b"".join(part for step in steps for part in step)).digest()
