"""Erase photos from a study and from its backups, also those made under an earlier name or in an earlier place."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

from avviewer.formats.sqlite_address import sqlite_address
from avviewer.study.file.backups import FOLDER_SUFFIX, PARTIAL, SUFFIX, backup_folder
from avviewer.study.file.database import Database, StudyError
from avviewer.study.photos import PhotoId, Photos

# Two files with one of these rows in common are versions of one study. Format 1 had no identity, so there it takes
# a reading of the same number and photo that was begun in the same second.
_LINEAGE = """
    SELECT value, NULL, NULL FROM settings WHERE name = 'identity'
    UNION ALL
    SELECT hash, reading, made_at FROM steps
    JOIN readings ON readings.id = reading JOIN photos ON photos.id = photo WHERE steps.position = 0
"""
_Lineage = set[tuple[object, ...]]


def erase_photos(database: Database, photos: Sequence[PhotoId]) -> None:
    """Their files stay. So does a copy of the study, with its own backups."""
    stored = Photos(database)
    hashes = [record.hash for record in map(stored.get, photos) if record]
    lineage = set(database.rows(_LINEAGE))
    stored.remove(photos)
    failures = []
    for backup in _all_backups(database, lineage):
        with suppress(OSError):  # a backup that is still being written drops itself
            backup.with_name(PARTIAL).unlink()
        try:
            _erase_from(backup, hashes)
        except (sqlite3.Error, OSError) as error:
            failures.append(f"{backup.parent}: {error}")
    if failures:
        raise StudyError(f"The photos are removed, but remain in the backups in {failures[0]}.")


def _all_backups(database: Database, lineage: _Lineage) -> Iterator[Path]:
    own = backup_folder(database.path).resolve()
    with suppress(OSError):
        (own / PARTIAL).unlink()
    yield from own.rglob(f"*{SUFFIX}")
    recorded = {Path(os.fsdecode(path)) for (path,) in database.rows("SELECT path FROM backup_folders")}
    for folder in (recorded | set(own.parent.glob(f"*{FOLDER_SUFFIX}"))) - {own}:
        study = folder.with_name(folder.name.removesuffix(FOLDER_SUFFIX))
        if study.is_file() and not study.samefile(database.path) and _is_related(study, lineage) is not False:
            continue  # a copy of this study lives there, or may, and the backups are its own
        related = {backup: _is_related(backup, lineage) for backup in folder.rglob(f"*{SUFFIX}")}
        # One that is too damaged to tell goes with the rest of its folder.
        all_ours = True in related.values() and False not in related.values()
        yield from (backup for backup, ours in related.items() if ours or all_ours)


def _is_related(path: Path, lineage: _Lineage) -> bool | None:
    """None if the file is damaged, or open elsewhere."""
    try:
        with closing(sqlite3.connect(sqlite_address(path, "mode=ro"), timeout=0, uri=True)) as other:
            return not lineage.isdisjoint(other.execute(_LINEAGE))
    except sqlite3.Error:
        return None


def _erase_from(backup: Path, hashes: Sequence[str]) -> None:
    """A damaged backup is deleted, since nothing can be erased from it."""
    try:
        with closing(sqlite3.connect(backup)) as connection, connection:
            connection.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
            connection.executemany("DELETE FROM photos WHERE hash = ?", [(each,) for each in hashes])
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise
        backup.unlink()
