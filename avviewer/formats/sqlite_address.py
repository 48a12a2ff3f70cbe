"""A file's address for SQLite, which takes its options only that way."""

import os
from pathlib import Path
from urllib.parse import quote


def sqlite_address(path: Path, option: str) -> str:
    """Not `Path.as_uri`, which makes a host of the server in a network drive's path. SQLite refuses any host."""
    return f"file:{quote(os.fsencode(path.absolute()), safe='')}?{option}"
