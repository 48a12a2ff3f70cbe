"""Bring a study of an older format up to date, whole or not at all.

`to_N.sql` turns format N − 1 into format N. Running them all must give the tables of `schema.sql`.
"""

from importlib.resources import files

from avviewer.study.file.backups import backup_before_migration
from avviewer.study.file.database import FORMAT_VERSION, Database
from avviewer.study.migrations.given_maps import forget_given_maps
from avviewer.study.migrations.to_3 import find_copies, find_dates, mend_cameras


def migrate(database: Database) -> None:
    """After a backup, which the release that made the study can still open."""
    if database.version < FORMAT_VERSION:
        with backup_before_migration(database):
            _alter(database, commit=True)


def migrate_until_closed(database: Database) -> None:
    """For reading someone else's study. Its file stays as it is, so that their AV Viewer still opens it."""
    _alter(database, commit=False)


def _alter(database: Database, commit: bool) -> None:
    version = database.version

    def repair() -> None:
        if version == 1:
            forget_given_maps(database)
        if version <= 2:
            find_dates(database)
            find_copies(database)
            mend_cameras(database)

    database.alter(_script(version), commit, repair)


def _script(version: int) -> str:
    later = range(version + 1, FORMAT_VERSION + 1)
    return "\n".join((files(__package__) / f"to_{each}.sql").read_text(encoding="utf-8") for each in later)
