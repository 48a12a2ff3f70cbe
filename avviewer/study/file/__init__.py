"""The study's SQLite file, with its lock and its backups."""
