"""Why a file cannot be written, in the user's words. On Windows, that is mostly because Excel has it open."""

import errno
import os
from collections.abc import Iterable
from pathlib import Path


def explain(error: Exception) -> str:
    """The message to show. The system's own names an error number, and often a scratch file of ours."""
    if not isinstance(error, OSError) or not error.strerror:
        return str(error)
    if error.errno == errno.ENOSPC:
        return "The disk is full. Free some space, and try again."
    if not isinstance(error.filename, str | Path):
        return f"{error.strerror}."
    # Of the two files in a renaming, the second is in the way if it exists.
    path = Path(error.filename2 if error.filename2 and os.path.exists(error.filename2) else error.filename)
    if not isinstance(error, PermissionError):
        return f"{path} cannot be used: {error.strerror}."
    if os.path.isfile(path):
        # Windows gives one error for both.
        return f"{path} is open in another program, such as Excel, or is protected. Close it there, and try again."
    return f"You may not use {path if os.path.isdir(path) else path.parent}. Choose a folder of your own."


def check_replaceable(paths: Iterable[Path]) -> None:
    """Raises PermissionError for a file that another program holds open, so that a long job fails before it begins."""
    for path in filter(os.path.isfile, paths):
        # Windows refuses this just when it would refuse to replace the file. It changes nothing on any system.
        path.replace(path)
