"""Segments from a finished label map."""

from avviewer.photo.field import Frame
from avviewer.tracing.trace import trace_mask
from avviewer.vessels.arrays import Bytes
from avviewer.vessels.label_image import ARTERY, UNDECIDED, UNREVIEWED, VEIN
from avviewer.vessels.segment import Label, Provenance, Segment

_KINDS = (
    (ARTERY, Label.ARTERY, Provenance.CONFIRMED),
    (VEIN, Label.VEIN, Provenance.CONFIRMED),
    (UNDECIDED, Label.UNDECIDED, Provenance.CONFIRMED),
    (UNREVIEWED, Label.UNDECIDED, Provenance.PROPOSED),
)


def segments_from_labels(flags: Bytes, grid: Frame) -> list[Segment]:
    """Trace each class alone, so that the segments give the map back pixel for pixel."""
    found: list[Segment] = []
    for flag, label, provenance in _KINDS:
        shapes = trace_mask(flags & flag > 0, grid)
        found += [Segment(key, shape, label, provenance=provenance) for key, shape in enumerate(shapes, len(found))]
    return found
