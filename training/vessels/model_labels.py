"""A released model labels what people have not. An eye's visits vote together, so a clear one teaches a poor one."""

from collections.abc import Sequence
from itertools import combinations

import cv2
import numpy as np
from scipy.special import expit, logit

from avviewer.align.alignment import align
from avviewer.network.training.examples import Example, Layer
from avviewer.photo.evidence import Evidence
from avviewer.photo.field import resize
from avviewer.vessels.arrays import Floats
from avviewer.vessels.segment import SegmentId
from avviewer.vessels.vessel_map import VesselMap

Odds = dict[SegmentId, float]  # the logarithm of the odds that a segment is an artery

_MOST_VOTE = 5.0
_HALF_SURE = 2.0  # the odds at which a label counts half
_BESIDE = np.ones((5, 5), np.uint8)  # people draw a vessel's edges a little otherwise


def pooled_odds(visits: Sequence[VesselMap]) -> list[Odds]:
    """Each segment's own vote, and that of each other visit as far as it shows the segment."""
    own = [_votes(vessels) for vessels in visits]
    pooled = [dict(votes) for votes in own]
    for first, second in combinations(range(len(visits)), 2):
        if (alignment := align(visits[first], visits[second])) is None:
            continue
        fixed, moving, _ = alignment.matches
        sides = (first, alignment.fixed, fixed), (second, alignment.moving, moving)
        for (voter, its_lines, its_points), (asker, lines, points) in (sides, sides[::-1]):
            votes = np.zeros(len(lines.points))
            votes[points] = [own[voter][key] for key in its_lines.segments[its_points]]
            for key in pooled[asker]:
                pooled[asker][key] += float(votes[lines.segments == key].mean())
    return pooled


def _votes(vessels: VesselMap) -> Odds:
    chances = {key: each.artery_probability for key, each in vessels.segments.items()}
    return {key: float(np.clip(logit(chance), -_MOST_VOTE, _MOST_VOTE)) for key, chance in chances.items()}


def fill_in_vessels(example: Example, evidence: Evidence) -> None:
    """Wherever they are not known."""
    assert evidence.probability is not None
    layers = example.layers
    unknown = layers[Layer.KNOWN] == 0
    layers[Layer.VESSEL][unknown] = resize(evidence.probability, layers.shape[:0:-1])[unknown]


def fill_in_classes(example: Example, evidence: Evidence, vessels: VesselMap, odds: Odds) -> None:
    """Crops are drawn to the segments of which this visit alone was less sure than all together."""
    layers, frame = example.layers, evidence.frame
    sureness = np.zeros((2, vessels.size[0] * vessels.size[1]), np.uint8)
    for key, segment in vessels.segments.items():
        sureness[int(odds[key] < 0), segment.shape.pixels] = 255 * expit(3 * (abs(odds[key]) - _HALF_SURE))
    artery, vein = (cv2.dilate(frame.cut(each.reshape(vessels.size), 2), _BESIDE) / 255 for each in sureness)
    crossing = _crossing(example, evidence)
    # Where both classes lie close, the widening may have mixed them up.
    classes = [(1 - crossing) * artery * (vein == 0), (1 - crossing) * vein * (artery == 0), crossing]
    layers[Layer.ARTERY_ONLY :] = np.rint(np.multiply(classes, layers[Layer.VESSEL]))
    taught = [
        vessels.segments[key].shape.centerline[::20]
        for key, vote in _votes(vessels).items()
        if vote * np.sign(odds[key]) < _HALF_SURE < abs(odds[key])
    ]
    if taught:
        example.spots = frame.from_photo(np.concatenate(taught))


def fill_in_crossings(example: Example, evidence: Evidence) -> None:
    layers, crossing = example.layers, _crossing(example, evidence)
    layers[Layer.ARTERY_ONLY : Layer.CROSSING] = np.rint(layers[Layer.ARTERY_ONLY : Layer.CROSSING] * (1 - crossing))
    layers[Layer.CROSSING] = np.rint(crossing * layers[Layer.VESSEL])


def _crossing(example: Example, evidence: Evidence) -> Floats:
    assert evidence.crossing_logit is not None
    return expit(cv2.resize(evidence.crossing_logit, example.layers.shape[:0:-1]))
