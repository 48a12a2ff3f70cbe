"""A photo's segments, as a model finds them, matched to its ground truth."""

from avviewer.analysis.propose import find_segments
from avviewer.classify.matching import MatchedSegments, match_segments
from avviewer.photo.evidence import Evidence
from avviewer.photo.field import Field
from avviewer.vessels.arrays import Bytes
from avviewer.vessels.truth import Truth


def match_photo(rgb: Bytes, field: Field, evidence: Evidence, truth: Truth) -> MatchedSegments | None:
    """None where the evidence holds no vessel."""
    if (found := find_segments(rgb, field, evidence)) is None:
        return None
    return match_segments(found.shapes, found.mapped, found.links, found.features, found.frame, truth)
