"""A photo's segments, as a model finds them, held against its ground truth."""

from avviewer.analysis.propose import Proposer, find_segments, labeled
from avviewer.classify.matching import MatchedSegments, match_segments
from avviewer.classify.mistakes import Mistakes, Yardstick
from avviewer.photo.evidence import Evidence
from avviewer.photo.field import Field
from avviewer.vessels.arrays import Bytes
from avviewer.vessels.label_image import label_image
from avviewer.vessels.truth import Truth


def match_photo(rgb: Bytes, field: Field, evidence: Evidence, truth: Truth) -> MatchedSegments | None:
    """None where the evidence holds no vessel."""
    if (found := find_segments(rgb, field, evidence)) is None:
        return None
    return match_segments(found.shapes, found.links, found.features, truth)


def proposed_labels(proposer: Proposer, rgb: Bytes, field: Field) -> Bytes:
    """The label image of its proposal, without the time that the widths and the landmarks take."""
    if (found := find_segments(rgb, field, proposer.segmenter(rgb, field))) is None:
        return label_image(rgb.shape[:2], ())
    segments = labeled(found.shapes, proposer.model.ensemble.probabilities(found.features, found.links))
    return label_image(rgb.shape[:2], (each for each in segments if found.mapped[each.id]))


def mistakes_of(proposer: Proposer, rgb: Bytes, field: Field, truth: Truth) -> Mistakes:
    return Yardstick(truth, field.diameter).mistakes(proposed_labels(proposer, rgb, field))
