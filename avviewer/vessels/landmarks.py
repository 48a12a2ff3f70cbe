"""The fovea, and which eye a photo shows."""

from dataclasses import dataclass
from enum import StrEnum


@dataclass(frozen=True)
class Fovea:
    """A point, in pixels of the upright photo."""

    x: float
    y: float
    vouched: bool = False  # a person placed it


class Side(StrEnum):
    OD = "OD"  # the right eye
    OS = "OS"  # the left eye
