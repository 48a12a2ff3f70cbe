"""The shipped models, the icon and the sample photo."""

from importlib.resources import files
from pathlib import Path


def asset(name: str) -> Path:
    return Path(str(files(__name__) / name))
