"""A lock on a study's file that lasts whatever else this process does with that file.

SQLite's own lock on Linux and macOS is a POSIX lock, which a process loses as soon as it closes any other handle of
the file: after looking for photos in the study's folder, say. These locks belong to one handle alone, and SQLite in
other programs respects them as it does its own.
"""

import os
import struct
import sys
from pathlib import Path
from typing import BinaryIO

if sys.platform != "win32":
    import fcntl

# The bytes that SQLite locks. Its file format keeps them free of data.
_FIRST_BYTE, _BYTES = 0x40000000, 512


def lock_file(path: Path) -> BinaryIO | None:
    """The handle that holds the lock until it is closed. Raises BlockingIOError if another has it.

    None where SQLite must lock for itself: on Windows, whose locks belong to a handle already, and on a disk that
    has no such locks or cannot be written.
    """
    if sys.platform == "win32":
        return None
    try:
        handle = os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT, 0o644), "r+b", buffering=0)
    except OSError:
        return None
    try:
        if sys.platform == "linux":
            region = struct.pack("hhqqi0q", fcntl.F_WRLCK, os.SEEK_SET, _FIRST_BYTE, _BYTES, 0)
            fcntl.fcntl(handle, fcntl.F_OFD_SETLK, region)
        else:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        handle.close()
        if isinstance(error, BlockingIOError):
            raise
        return None
    return handle
