"""A photo's segments, as a model finds them, matched to its ground truth."""

from avviewer.analysis.propose import find_segments
from avviewer.classify.matching import MatchedSegments, match_segments
from avviewer.photo.evidence import Evidence, Segmenter
from avviewer.photo.field import find_field
from avviewer.vessels.arrays import Bytes
from avviewer.vessels.truth import Truth


def match_photo(rgb: Bytes, truth: Truth, segmenter: Segmenter) -> tuple[MatchedSegments | None, Evidence]:
    """The segments are None where the segmenter finds no vessel."""
    field = find_field(rgb)
    evidence = segmenter(rgb, field)
    if (found := find_segments(rgb, field, evidence)) is None:
        return None, evidence
    return match_segments(found.tracing.shapes, found.tracing.links, found.features, found.frame, truth), evidence
