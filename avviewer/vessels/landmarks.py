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

    @property
    def in_words(self) -> str:
        return "right eye (OD)" if self is Side.OD else "left eye (OS)"


class Landmark(StrEnum):
    """The values are the names of a map's fields."""

    FOVEA = "fovea"
    SIDE = "side"


def eye_contradiction(given: str, found: Side | None) -> str:
    """A sentence if the photo shows another eye than a table, a DICOM file or the user gave, and else nothing."""
    if found is None or given not in tuple(Side) or given == found:
        return ""
    return f"The eye is given as {given}, but the photo looks like a {found.in_words}."
