"""Signs of disease that a grader marks. A mark is a place in the photo, so that it outlasts any edit of the vessels."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


class Sign(StrEnum):
    NICKING = "nicking"  # of a vein, where an artery crosses it
    FOCAL_NARROWING = "focal narrowing"


class Mark(NamedTuple):
    sign: Sign
    x: float
    y: float

    @property
    def place(self) -> complex:
        return complex(self.x, self.y)


@dataclass(frozen=True)
class Signs:
    marks: tuple[Mark, ...] = ()
    sought: frozenset[Sign] = frozenset()  # those that a grader says they have looked for

    def of(self, sign: Sign) -> list[Mark]:
        return [mark for mark in self.marks if mark.sign is sign]

    def count(self, sign: Sign) -> int | None:
        """None where nobody has looked."""
        return len(self.of(sign)) or (0 if sign in self.sought else None)
