"""The optic disc."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Disc:
    """A circle, in pixels of the upright photo."""

    x: float
    y: float
    diameter: float
    vouched: bool = False  # a person placed it
