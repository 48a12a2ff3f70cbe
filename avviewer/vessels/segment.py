"""A piece of vessel, and what is said of it."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np

from avviewer.vessels.arrays import Floats, Ints, median

SegmentId = int

_SURE = 0.8  # the probability of a label that is not shown as uncertain


class Label(StrEnum):
    ARTERY = "artery"
    VEIN = "vein"
    UNDECIDED = "undecided"
    # A rejected segment keeps its pixels, so that one click brings it back.
    NOT_VESSEL = "not a vessel"

    @property
    def decided(self) -> bool:
        return self in (Label.ARTERY, Label.VEIN)

    @property
    def opposite(self) -> "Label":
        """The other of artery and vein. What is neither becomes an artery."""
        return Label.VEIN if self is Label.ARTERY else Label.ARTERY


CLASSES = (Label.ARTERY, Label.VEIN)


class Provenance(StrEnum):
    PROPOSED = "proposed"
    CONFIRMED = "confirmed"
    CORRECTED = "corrected"


class Counting(StrEnum):
    """Where in the zone a segment's vessel counts."""

    USUAL = "usual"  # where it runs, if it is among the six widest there
    INWARD = "inward"  # as if it came from the inner ring
    OUTWARD = "outward"  # as if it went on to the outer ring
    WHOLE_ZONE = "whole zone"  # both
    ALWAYS = "always"  # the same, and even in place of a wider one


class Concern(StrEnum):
    """What may be wrong with a vessel that the AVR rests on, or with the disc or the photo."""

    LABEL = "label"
    NO_WALLS = "no walls"
    BREAKS_OFF = "breaks off"
    WIDTH_JUMPS = "width jumps"
    BULGE = "bulge"  # it is left out of the width, unless WIDTH_JUMPS is dismissed
    FUSED = "fused"
    LOOSE = "loose"  # it never reaches the disc
    DISC = "disc"
    PHOTO = "photo"  # its blur, size, quality or view; no answer mends it
    # Only the whole map's check asks these.
    GAP = "gap"  # one of its ends seems to go on
    ORIGIN = "origin"  # it belongs to a piece that leads nowhere


@dataclass(frozen=True, eq=False)
class Shape:
    """Where a segment lies, in pixels of the upright photo. Its arrays are never changed."""

    centerline: Floats  # (points, 2) as x, y; at least two points
    widths: Floats  # (points,) across the mask
    pixels: Ints  # ascending indices into the flattened photo
    # (points, 2): signed distances along the normal to the vessel's two walls, as measured on the
    # photo. NaN where they cannot be measured, as at a junction.
    walls: Floats

    @cached_property
    def length(self) -> float:
        return float(np.hypot(*(self.centerline[1:] - self.centerline[:-1]).T).sum())

    @cached_property
    def width(self) -> float:
        return median(self.widths)

    @cached_property
    def box(self) -> tuple[float, ...]:
        """Left, top, right and bottom, with room for pixels that lie off the centerline."""
        margin = 3 * float(self.widths.max()) + 8
        return (*(self.centerline.min(0) - margin).tolist(), *(self.centerline.max(0) + margin).tolist())

    @cached_property
    def normals(self) -> Floats:
        """Unit vectors across the vessel, (points, 2)."""
        steps = np.arange(len(self.centerline))
        along = self.centerline[np.minimum(steps + 2, steps[-1])] - self.centerline[np.maximum(steps - 2, 0)]
        along[~along.any(1)] = (1, 0)
        return along[:, ::-1] * (-1, 1) / np.hypot(*along.T)[:, None]


@dataclass(frozen=True)
class Segment:
    id: SegmentId
    shape: Shape
    label: Label = Label.UNDECIDED
    artery_probability: float | None = None  # as proposed; None where no model was asked
    provenance: Provenance = Provenance.PROPOSED
    excluded: frozenset[int] = frozenset()  # centerline points that a grader left out of the measures
    pinned: frozenset[int] = frozenset()  # those at which alone a grader wants its vessel measured
    counting: Counting = Counting.USUAL
    dismissed: frozenset[Concern] = frozenset()  # what a grader has looked at, and found to be in order

    @property
    def vouched(self) -> bool:
        return self.provenance is not Provenance.PROPOSED

    @property
    def unlabeled(self) -> bool:
        """Nobody has labeled it, not even as undecided."""
        return self.label is Label.UNDECIDED and not self.vouched

    @property
    def doubt(self) -> float:
        """The chance that artery and vein are swapped here: zero once a grader has vouched."""
        if self.vouched or self.artery_probability is None or not self.label.decided:
            return 0.0
        return min(self.artery_probability, 1 - self.artery_probability)

    @property
    def uncertain(self) -> bool:
        return self.doubt > 1 - _SURE
