"""Where two segments seem to be one vessel, or to cross."""

from dataclasses import dataclass

End = tuple[int, int]  # a segment's index, and 0 for its first point or 1 for its last


@dataclass(frozen=True)
class Link:
    first: End
    second: End
    strength: float  # log odds, from geometry alone, that both have the same label: below zero where they cross
