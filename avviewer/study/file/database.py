"""The study's SQLite file: opened by one program at a time, and changed only in transactions."""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

from avviewer.formats.sqlite_address import sqlite_address
from avviewer.study.file.lock import lock_file
from avviewer.vessels.errors import UserError

FORMAT_VERSION = 3
_APPLICATION_ID = int.from_bytes(b"AVVW")
_FAILURES = {
    sqlite3.SQLITE_BUSY: "{} is already open in another window or program. Close it there first.",
    sqlite3.SQLITE_FULL: "The disk that holds {} is full, so nothing more can be saved. Free some space.",
    sqlite3.SQLITE_READONLY: "{} is read-only, so nothing can be saved in it. Copy it to a folder of your own.",
    sqlite3.SQLITE_CANTOPEN: "{} cannot be opened. Check that its folder exists and that you may write to it.",
    sqlite3.SQLITE_IOERR: "{} cannot be read or written. Check that its disk is connected and not full.",
    sqlite3.SQLITE_CONSTRAINT: "An import or a merge has just changed this part of {}. Open the photo again.",
    sqlite3.SQLITE_CORRUPT: "{} is damaged. It has been left as it is. Try File › Restore a backup.",
    sqlite3.SQLITE_NOTADB: "{} is damaged or is not an AV Viewer study. It has been left as it is.",
}
# Checking a larger study would delay its opening. It is checked whenever it is backed up.
_MOST_CHECKED_BYTES = 50_000_000
# With every change, so that a file which was copied over the open one shows. Network shares set a file's times late.
NEW_STAMP = "INSERT OR REPLACE INTO settings VALUES ('last change', hex(randomblob(8)))"


class StudyError(UserError):
    pass


class Database:
    """Any thread may use it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.RLock()
        with self._explained(), ExitStack() as opened:
            address = str(path)
            try:
                handle = lock_file(path)
            except BlockingIOError:
                raise StudyError(_FAILURES[sqlite3.SQLITE_BUSY].format(path.name)) from None
            if handle:
                opened.enter_context(handle)
                # Not nolock=1: SQLite would take our lock for a writer's, and not roll back after a crash.
                address = sqlite_address(path, "vfs=unix-none")
            last = opened.enter_context(ExitStack())  # after SQLite has closed, and before the lock goes
            self._connection = sqlite3.connect(
                address, timeout=0, isolation_level=None, check_same_thread=False, uri=bool(handle)
            )
            opened.callback(self._connection.close)
            self._prepare()
            self._file, self._stamp = path.stat(), self._stamp_on_disk()
            last.callback(self._remove_empty_journal)
            self._opened = opened.pop_all()

    @property
    def version(self) -> int:
        return self.value("PRAGMA user_version")

    def close(self) -> None:
        with self._lock:
            self._opened.close()

    def rows(self, query: str, *values: object) -> list[Any]:
        with self._lock, self._explained():
            return self._connection.execute(query, values).fetchall()

    def value(self, query: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        return next((row[0] for row in self.rows(query, *values)), None)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All inside is on the disk when this ends, or none of it is. An inner one joins the outer."""
        with self._lock, self._explained():
            if self._connection.in_transaction:
                yield
                return
            # SQLite would go on writing to the old file, which nobody can open again, or into the new one's pages.
            if not self._is_in_place() or self._stamp_on_disk() != self._stamp:
                raise StudyError(
                    f"{self.path.name} has been moved or replaced, perhaps by a sync program. Quit, and open it again."
                )
            self._connection.execute("BEGIN EXCLUSIVE")
            changes, stamp = self._connection.total_changes, self._stamp
            with self._connection:
                yield
                if self._connection.total_changes != changes:
                    stamp = self.value(f"{NEW_STAMP} RETURNING value")
            self._stamp = stamp

    def alter(self, script: str, commit: bool = True, repair: Callable[[], None] = lambda: None) -> None:
        """Run the SQL that leads to the present format, and then `repair`, in one transaction.

        Uncommitted, it lasts until closing.
        """
        with self._lock, self._explained():
            # Dropping a table to rebuild it would otherwise delete all that refers to it.
            self.rows("PRAGMA foreign_keys = OFF")
            marks = f"PRAGMA application_id = {_APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION}; {NEW_STAMP};"
            try:
                self._connection.executescript(f"BEGIN EXCLUSIVE;\n{script}\n{marks}")
                repair()
                if commit:
                    self._connection.commit()
            except BaseException:
                self._connection.rollback()
                raise
            self.rows("PRAGMA foreign_keys = ON")
            self._stamp = self._stamp_on_disk()

    def copy_to(self, target: sqlite3.Connection, on_step: Callable[[float], None]) -> None:
        """Other threads go on between the steps, and what they commit is copied too."""

        def step(_status: int, left: int, pages: int) -> None:
            self._lock.release()
            try:
                on_step(1 - left / max(pages, 1))
                time.sleep(0.001)
            finally:
                self._lock.acquire()

        with self._lock:
            self._connection.backup(target, pages=256, progress=step)

    def _prepare(self) -> None:
        # The exclusive lock lasts until closing, and ends with the process if that is killed.
        for setting in ("locking_mode = EXCLUSIVE", "synchronous = FULL", "secure_delete = ON", "foreign_keys = ON"):
            self.rows(f"PRAGMA {setting}")
        self.rows("PRAGMA trusted_schema = OFF")
        self.rows("PRAGMA fullfsync = ON")  # on macOS, a plain sync leaves the data in the drive's cache
        new = self.value("PRAGMA page_count") == 0
        if not new:
            self._check()
        # A rollback journal, unlike WAL, is safe on a network share. Truncating it leaves no removed data behind.
        self.rows("PRAGMA journal_mode = TRUNCATE")
        if new:
            self.alter((files(__package__) / "schema.sql").read_text(encoding="utf-8"))
        else:
            # A trial write takes the lock, and finds a read-only study before any work is done in it.
            self._connection.executescript(f"BEGIN EXCLUSIVE; PRAGMA user_version = {FORMAT_VERSION}; ROLLBACK;")

    def _is_in_place(self) -> bool:
        return self.path.exists() and os.path.samestat(self.path.stat(), self._file)

    def _stamp_on_disk(self) -> str | None:
        try:
            self.rows("PRAGMA shrink_memory")  # holding the lock, SQLite trusts the pages that it has read
            return self.value("SELECT value FROM settings WHERE name = 'last change'")
        except (StudyError, sqlite3.Error):
            return "unreadable"

    def _remove_empty_journal(self) -> None:
        """A grader could take it for the file to send back."""
        journal = Path(f"{self.path}-journal")
        with suppress(OSError):
            if self._is_in_place() and journal.stat().st_size == 0:
                journal.unlink()

    def _check(self) -> None:
        if self.value("PRAGMA application_id") != _APPLICATION_ID or self.version < 1:
            raise StudyError(f"{self.path.name} is not an AV Viewer study.")
        if self.version > FORMAT_VERSION:
            raise StudyError(f"{self.path.name} was made by a newer AV Viewer. Update AV Viewer to open it.")
        if self.path.stat().st_size < _MOST_CHECKED_BYTES and self.value("PRAGMA quick_check(1)") != "ok":
            raise StudyError(_FAILURES[sqlite3.SQLITE_CORRUPT].format(self.path.name))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if (message := _FAILURES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)) is None:
                raise
            raise StudyError(message.format(self.path.name)) from error
