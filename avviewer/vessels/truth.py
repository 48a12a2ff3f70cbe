"""What a grader says of a photo, pixel by pixel, so that any model's segments can be held against it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from avviewer.vessels.arrays import Bytes, Mask
from avviewer.vessels.change import MOVE_EDGES, Change
from avviewer.vessels.disc import Disc
from avviewer.vessels.label_image import CROSSING, UNREVIEWED, flags_of
from avviewer.vessels.reading import State
from avviewer.vessels.segment import Provenance
from avviewer.vessels.vessel_map import VesselMap

CONFIRMED, CORRECTED = 1, 2


@dataclass(frozen=True, eq=False)
class Truth:
    shown: Bytes  # label flags of the whole map, vouched for or not
    marks: Bytes  # CONFIRMED or CORRECTED where the grader acted, rejected and erased vessels included
    doubts: Bytes  # the proposing model's, in percent
    state: State
    assisted: bool  # it began as a model's proposal
    disc: Disc | None  # only one that is vouched for
    edges_moved: bool = False

    @classmethod
    def of_reading(cls, vessels: VesselMap, state: State, changes: Sequence[Change] = ()) -> "Truth":
        """`changes` led to `vessels`. Only they tell of edits that leave no segment vouched for."""
        shown = flags_of(vessels)
        marks, doubts = np.zeros((2, *vessels.size), np.uint8)
        for segment in vessels.segments.values():
            doubts.reshape(-1)[segment.shape.pixels] = round(100 * segment.doubt)
        for provenance, mark in ((Provenance.CONFIRMED, CONFIRMED), (Provenance.CORRECTED, CORRECTED)):
            for segment in vessels.segments.values():
                if segment.provenance is provenance:
                    marks.reshape(-1)[segment.shape.pixels] = mark
        marks[_redrawn(vessels, shown, changes)] = CORRECTED
        disc = vessels.disc if vessels.disc and (vessels.disc.vouched or state is State.ACCEPTED) else None
        edges_moved = any(change.title == MOVE_EDGES for change in changes)
        return cls(shown, marks, doubts, state, bool(vessels.model), disc, edges_moved)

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
        """A whole map that no model had a part in. Only there do gaps speak for themselves."""
        return self.state is State.ACCEPTED and not self.assisted

    @property
    def own_edges(self) -> bool:
        """Whether the vessels are as wide as a person wants them, and not just as a model drew them."""
        return self.independent or (self.state is State.ACCEPTED and self.edges_moved)


def _redrawn(vessels: VesselMap, shown: Bytes, changes: Sequence[Change]) -> Mask:
    """What the grader has erased, added or made a crossing of, with any tool but the edge control."""
    redrawn = np.zeros(shown.size, bool)
    for change in reversed(changes):
        vessels = change.inverse().applied_to(vessels)
        if change.title != MOVE_EDGES:
            for segment in (*change.before, *change.after):
                redrawn[segment.shape.pixels] = True
    began = flags_of(vessels) if changes else shown
    differs = ((began > 0) != (shown > 0)) | ((began == CROSSING) != (shown == CROSSING))
    return redrawn.reshape(shown.shape) & differs
