"""The study file: its tables, migrations and backups."""
