"""Photos and their labels, prepared for the network."""

from dataclasses import dataclass
from enum import IntEnum

import cv2
import numpy as np
from skimage.morphology import skeletonize

from avviewer.network.inputs import Levels, network_input
from avviewer.photo.evidence import Evidence
from avviewer.photo.field import Frame, resize
from avviewer.vessels.arrays import Bytes, Floats, Mask
from avviewer.vessels.disc import Disc
from avviewer.vessels.label_image import ARTERY, CROSSING, VEIN
from avviewer.vessels.truth import CORRECTED, Truth

_ACROSS_AN_EDGE = np.ones((9, 9), np.uint8)
_MOST_UNDRAWN = 0.25  # of the network's centerlines, in a map that counts as whole
# A model's own label is a target up to this doubt, in percent, and weighs this much against a grader's.
_MOST_HELD_DOUBT, _HELD_WEIGHT = 10, 0.5


class Layer(IntEnum):
    RED, GREEN, BLUE, INSIDE = range(4)
    VESSEL = 4
    KNOWN = 5  # where people, and not the network, have said what VESSEL holds
    CENTERLINE = 6
    ARTERY_ONLY, VEIN_ONLY, CROSSING = range(7, 10)


@dataclass(frozen=True)
class Sampling:
    zooms: tuple[float, float] = (0.85, 1.2)  # the least and greatest magnification to train at
    share: float = 1  # how often a photo is drawn, relative to the others
    style: int = 0  # numbers a habit of drawing wider or finer; 0 is the one that the network is to have


@dataclass(eq=False)
class Example:
    levels: Levels
    layers: Bytes  # (Layer, height, width), at twice the frame's resolution
    disc: Floats | None  # x, y and diameter in frame pixels
    sampling: Sampling = Sampling()
    spots: Floats | None = None  # x and y in frame pixels, at which half of the crops are centered
    rough_disc: bool = False  # a model found it, so its edge teaches nothing


def make_example(rgb: Bytes, frame: Frame, flags: Bytes | None, disc: Disc | None) -> Example:
    """`frame` is the network's, and `flags` a label image."""
    sharp = frame.cut(rgb, 2)
    layers = np.zeros((len(Layer), *sharp.shape[:2]), np.uint8)
    layers[: Layer.INSIDE] = sharp.transpose(2, 0, 1)
    layers[Layer.INSIDE] = resize(frame.inside.view(np.uint8) * 255, sharp.shape[1::-1])
    if flags is not None:
        vessel, artery, vein = flags > 0, flags & ARTERY > 0, flags & VEIN > 0
        layers[Layer.VESSEL], layers[Layer.KNOWN] = _cut(frame, vessel), 255
        for layer, mask in enumerate((artery & ~vein, vein & ~artery, artery & vein), Layer.ARTERY_ONLY):
            layers[layer] = _cut(frame, mask)
        # Each class has a centerline of its own, which runs straight through a crossing.
        lines = [skeletonize(_cut(frame, mask) > 90) for mask in (artery, vein, vessel & ~artery & ~vein)]
        layers[Layer.CENTERLINE] = cv2.dilate(np.any(lines, 0).view(np.uint8), np.ones((3, 3), np.uint8))
        layers[Layer.CENTERLINE] *= layers[Layer.VESSEL]
    circle = None
    if disc is not None:
        circle = np.append(frame.from_photo(np.array([disc.x, disc.y])), disc.diameter * frame.scale)
    return Example(network_input(frame.rgb, frame.inside)[1], layers, circle)


def reading_example(rgb: Bytes, truth: Truth, evidence: Evidence) -> Example:
    """Targets from what a grader vouched for. Elsewhere the network is held to `evidence` and to the sure labels.

    Half of the crops lie where the grader edited. A greater loss there, too, made it mislabel more (benchmarks.clinic).
    """
    flags, frame = truth.vouched, evidence.frame
    example = make_example(rgb, frame, flags, truth.disc or evidence.disc)
    layers = example.layers
    assert evidence.probability is not None
    size = layers.shape[:0:-1]
    seen = resize(evidence.vessel, size)
    touched = _cut(frame, truth.marks > 0) > 127
    beside = cv2.dilate(layers[Layer.VESSEL], _ACROSS_AN_EDGE) > 60
    undrawn = (seen > 127) & ~beside & ~touched
    # A map that leaves out much of what the network sees was drawn to some least width, or only in part.
    if not truth.independent or skeletonize(undrawn).sum() > _MOST_UNDRAWN * skeletonize(seen > 127).sum():
        unreviewed = _cut(frame, (truth.shown > 0) & (flags == 0)) > 0
        known = (beside | touched) & (cv2.dilate((undrawn | unreviewed).view(np.uint8), _ACROSS_AN_EDGE) == 0) | touched
        layers[Layer.VESSEL] = np.where(known, layers[Layer.VESSEL], resize(evidence.probability, size))
        layers[Layer.KNOWN] = known.view(np.uint8) * 255
    sure = truth.shown * ((flags == 0) & (truth.doubts <= _MOST_HELD_DOUBT))
    for layer, flag in ((Layer.ARTERY_ONLY, ARTERY), (Layer.VEIN_ONLY, VEIN), (Layer.CROSSING, CROSSING)):
        layers[layer] = np.maximum(layers[layer], (_HELD_WEIGHT * _cut(frame, sure == flag)).astype(np.uint8))
    if len(edited := np.argwhere(_cut(frame, truth.marks == CORRECTED) > 127)) and not truth.independent:
        example.spots = edited[:, ::-1] / 2
    return example


def _cut(frame: Frame, mask: Mask) -> Bytes:
    return frame.cut(mask.view(np.uint8) * 255, 2)
