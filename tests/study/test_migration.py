import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from avviewer.study.file.backups import backup_folder, backups_of
from avviewer.study.file.database import StudyError
from avviewer.study.settings import Assistance, Order
from avviewer.study.study import Study
from tests.conftest import FORMATS


@pytest.fixture
def old(tmp_path):
    return shutil.copyfile(FORMATS / "version-1/study.avstudy", tmp_path / "old.avstudy")


def contents(path):
    with closing(sqlite3.connect(path)) as connection:
        queries = ("PRAGMA user_version", "SELECT * FROM readings", "SELECT * FROM steps", "SELECT * FROM remarks")
        return [
            connection.execute(query).fetchall() for query in (*queries, "SELECT name FROM sqlite_schema ORDER BY 1")
        ]


def test_a_study_is_backed_up_in_its_old_format_once(old):
    before = contents(old)
    for _ in range(2):
        Study(old).close()
    (backup,) = backups_of(old)
    assert contents(backup) == before != contents(old)


@pytest.mark.parametrize(
    ("worded", "assistance", "order"),
    [
        (("vessels and labels", "In the study's order"), Assistance.LABELS, Order.STUDY),
        (("vessels without labels", "By name"), Assistance.VESSELS, Order.NAME),
        (("the bare photo", "By patient"), Assistance.NONE, Order.PATIENT),
        (("the bare photo", "Most in need of review first"), Assistance.NONE, Order.NEED),
        (("the bare photo", "Most to teach first"), Assistance.NONE, Order.TRAINING_VALUE),
    ],
)
def test_choices_that_format_1_stored_in_the_windows_words_are_kept(tmp_path, worded, assistance, order):
    path = shutil.copyfile(FORMATS / "version-1.avstudy", tmp_path / "old.avstudy")
    stored = {"assistance": worded[0], "order": worded[1], "analyzed with order": worded[1]}
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.executemany("INSERT OR REPLACE INTO settings VALUES (?, ?)", stored.items())
    with Study(path) as study:
        settings = study.settings
        assert (settings.assistance, settings.order, settings.analyzed_order) == (assistance, order, order)


KILLED_AT = """
import os, pathlib, signal, sqlite3, sys
from avviewer.study.study import Study

def connect(*given, connect=sqlite3.connect, **options):
    connection = connect(*given, **options)
    connection.execute("PRAGMA cache_size = 1")  # so that uncommitted changes reach the file
    kill = lambda: os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
    connection.set_trace_callback(lambda statement: sys.argv[2] in statement and kill())
    return connection

sqlite3.connect = connect
Study(pathlib.Path(sys.argv[1]))
"""


@pytest.mark.parametrize("statement", ["VACUUM", "ALTER TABLE new_remarks", "PRAGMA application_id ="])
def test_a_migration_that_is_killed_leaves_the_old_study_and_succeeds_next_time(old, statement, tmp_path):
    before = contents(old)
    ended = subprocess.run([sys.executable, "-c", KILLED_AT, old, statement], check=False)
    assert ended.returncode in (-9, signal.SIGTERM)
    for_old_release = shutil.copytree(tmp_path, tmp_path / "copy", ignore=shutil.ignore_patterns("copy")) / old.name
    assert contents(for_old_release) == before
    with Study(old) as study:
        assert len(study.readings.all()) == len(before[1])
    assert all(contents(backup) == before for backup in backups_of(old))


@pytest.mark.parametrize("full_for", ["partial", "old.avstudy"])
def test_a_migration_on_a_full_disk_changes_nothing(old, monkeypatch, full_for):
    def connect(address, connect=sqlite3.connect, **options):
        connection = connect(address, **options)
        if str(address).partition("?")[0].endswith(full_for):
            connection.execute("PRAGMA max_page_count = 1")  # SQLite then fails as it does on a full disk
        return connection

    before = old.read_bytes()
    with monkeypatch.context() as full_disk:
        full_disk.setattr(sqlite3, "connect", connect)
        with pytest.raises(StudyError, match="Free some space"):
            Study(old)
    assert (old.read_bytes(), list(backup_folder(old).iterdir())) == (before, [])
    Study(old).close()


def test_the_id_of_a_removed_reading_does_not_come_back(old):
    with closing(sqlite3.connect(old)) as connection, connection:
        (last,) = connection.execute("SELECT max(id) FROM readings").fetchone()
        connection.executescript(f"PRAGMA foreign_keys = ON; DELETE FROM readings WHERE id = {last}")
    with Study(old) as study:
        first = study.readings.all()[0]
        key, steps = first.key._replace(grader="New"), study.readings.steps(first.id)
        assert study.readings.start(key, steps[0], first.state, first.summary) == last + 1


def test_a_damaged_reading_does_not_keep_the_others_from_migrating(old):
    with closing(sqlite3.connect(old)) as connection, connection:
        connection.execute("UPDATE steps SET facts = 'no JSON' WHERE reading = 1")
    with Study(old) as study:
        assert study.readings.history(2)
