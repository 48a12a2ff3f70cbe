"""Signs of disease that a grader marks. A mark is a place in the photo, so that it outlasts any edit of the vessels."""

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


class Sign(StrEnum):
    NICKING = "nicking"  # of a vein, where an artery crosses it
    FOCAL_NARROWING = "focal narrowing"


class Finding(StrEnum):
    """The signs of hypertensive retinopathy (Wong and Mitchell 2004), the mildest first."""

    GENERAL_NARROWING = "generalized narrowing"
    FOCAL_NARROWING = "focal narrowing"
    NICKING = "nicking"
    WALL_OPACITY = "opaque arteriolar walls"
    HEMORRHAGES = "hemorrhages"
    MICROANEURYSMS = "microaneurysms"
    COTTON_WOOL = "cotton-wool spots"
    EXUDATES = "hard exudates"
    DISC_SWELLING = "swelling of the disc"


class Grade(StrEnum):
    """Of hypertensive retinopathy, by the same classification. Only a clinician gives one."""

    NONE = "none"
    MILD = "mild"
    MODERATE = "moderate"
    MALIGNANT = "malignant"


class Caliper(NamedTuple):
    from_x: float
    from_y: float
    to_x: float
    to_y: float

    @property
    def length_px(self) -> float:
        return math.dist(self[:2], self[2:])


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
    grade: Grade | None = None
    findings: frozenset[Finding] = frozenset()  # as ticked
    calipers: tuple[Caliper, ...] = ()

    @property
    def seen(self) -> list[Finding]:
        return [each for each in Finding if each in self.findings | self.marked]

    @property
    def marked(self) -> set[Finding]:
        return {Finding(mark.sign) for mark in self.marks}

    def of(self, sign: Sign) -> list[Mark]:
        return [mark for mark in self.marks if mark.sign is sign]

    def count(self, sign: Sign) -> int | None:
        """None where nobody has looked."""
        return len(self.of(sign)) or (0 if sign in self.sought else None)
