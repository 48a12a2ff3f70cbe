"""Bring a study of an older format up to date, whole or not at all.

`to_N.sql` turns format N − 1 into format N. Running them all must give the tables of `schema.sql`.
"""

from importlib.resources import files

from avviewer.study.backups import backup_before_migration
from avviewer.study.database import FORMAT_VERSION, Database


def migrate(database: Database) -> None:
    """After a backup, which the release that made the study can still open."""
    if database.version < FORMAT_VERSION:
        with backup_before_migration(database):
            database.alter(_script(database.version))


def migrate_until_closed(database: Database) -> None:
    """For reading someone else's study. Its file stays as it is, so that their AV Viewer still opens it."""
    database.alter(_script(database.version), commit=False)


def _script(version: int) -> str:
    later = range(version + 1, FORMAT_VERSION + 1)
    return "\n".join((files(__package__) / f"to_{each}.sql").read_text(encoding="utf-8") for each in later)
