"""What a grader says of a photo, pixel by pixel, so that any model's segments can be held against it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from avviewer.vessels.arrays import Bytes
from avviewer.vessels.disc import Disc
from avviewer.vessels.label_image import UNREVIEWED, label_image
from avviewer.vessels.reading import State
from avviewer.vessels.segment import Provenance
from avviewer.vessels.vessel_map import VesselMap

CONFIRMED, CORRECTED = 1, 2


@dataclass(frozen=True, eq=False)
class Truth:
    shown: Bytes  # label flags of the whole map, vouched for or not
    marks: Bytes  # CONFIRMED or CORRECTED where the grader acted, rejected vessels included
    doubts: Bytes  # the proposing model's, in percent
    state: State
    assisted: bool  # it began as a model's proposal
    disc: Disc | None  # only one that is vouched for

    @classmethod
    def of_reading(cls, vessels: VesselMap, state: State) -> "Truth":
        marks, doubts = np.zeros((2, *vessels.size), np.uint8)
        for segment in vessels.segments.values():
            doubts.reshape(-1)[segment.shape.pixels] = round(100 * segment.doubt)
        for provenance, mark in ((Provenance.CONFIRMED, CONFIRMED), (Provenance.CORRECTED, CORRECTED)):
            for segment in vessels.segments.values():
                if segment.provenance is provenance:
                    marks.reshape(-1)[segment.shape.pixels] = mark
        disc = vessels.disc if vessels.disc and (vessels.disc.vouched or state is State.ACCEPTED) else None
        return cls(
            label_image(vessels.size, vessels.segments.values()), marks, doubts, state, bool(vessels.model), disc
        )

    @classmethod
    def of_label_map(cls, flags: Bytes, partial: bool, disc: Disc | None) -> "Truth":
        marks = ((flags > 0) & (flags != UNREVIEWED)).view(np.uint8)
        return cls(
            flags, marks, np.zeros(flags.shape, np.uint8), State.IN_PROGRESS if partial else State.ACCEPTED, False, disc
        )

    @cached_property
    def vouched(self) -> Bytes:
        """Label flags of the ground truth alone."""
        return self.shown if self.state is State.ACCEPTED else self.shown * (self.marks > 0)

    @property
    def independent(self) -> bool:
        """A whole map that no model had a part in. Only there do edges and gaps speak for themselves."""
        return self.state is State.ACCEPTED and not self.assisted
