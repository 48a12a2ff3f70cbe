"""Photos and their labels, prepared for the network."""

from dataclasses import dataclass
from enum import IntEnum

import cv2
import numpy as np
from skimage.morphology import skeletonize

from avviewer.network.inputs import FIELD_PX, Levels, network_input
from avviewer.photo.evidence import Evidence
from avviewer.photo.field import Frame, find_field, frame_field, resize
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
    frame: Frame
    levels: Levels
    layers: Bytes  # (Layer, height, width), at twice the frame's resolution
    disc: Floats | None  # x, y and diameter in frame pixels
    sampling: Sampling
    # What people have labeled. In training from scratch, the rest is model-labelled.
    has_vessels: bool
    has_classes: bool
    has_disc: bool
    spots: Floats | None = None  # x and y in frame pixels, at which half of the crops are centered


def make_example(
    rgb: Bytes, vessel: Mask | None, artery_and_vein: tuple[Mask, Mask] | None, disc: Disc | None, sampling: Sampling
) -> Example:
    frame = frame_field(rgb, find_field(rgb), FIELD_PX)
    sharp = frame.cut(rgb, 2)
    layers = np.zeros((len(Layer), *sharp.shape[:2]), np.uint8)
    layers[: Layer.INSIDE] = sharp.transpose(2, 0, 1)
    layers[Layer.INSIDE] = resize(frame.inside.view(np.uint8) * 255, sharp.shape[1::-1])
    if vessel is not None:
        layers[Layer.VESSEL], layers[Layer.KNOWN] = _cut(frame, vessel), 255
        artery, vein = artery_and_vein or (np.zeros_like(vessel),) * 2
        for layer, mask in enumerate((artery & ~vein, vein & ~artery, artery & vein), Layer.ARTERY_ONLY):
            layers[layer] = _cut(frame, mask)
        # Each class has a centerline of its own, which runs straight through a crossing.
        lines = [skeletonize(_cut(frame, mask) > 90) for mask in (artery, vein, vessel & ~artery & ~vein)]
        layers[Layer.CENTERLINE] = cv2.dilate(np.any(lines, 0).view(np.uint8), np.ones((3, 3), np.uint8))
        layers[Layer.CENTERLINE] *= layers[Layer.VESSEL]
    circle = None
    if disc is not None:
        circle = np.append(frame.from_photo(np.array([disc.x, disc.y])), disc.diameter * frame.scale)
    levels = network_input(frame.rgb, frame.inside)[1]
    return Example(
        frame, levels, layers, circle, sampling, vessel is not None, artery_and_vein is not None, disc is not None
    )


def reading_example(rgb: Bytes, truth: Truth, evidence: Evidence) -> Example:
    """Targets from what a grader vouched for. Elsewhere the network is held to `evidence` and to the sure labels.

    Half of the crops lie where the grader edited. A greater loss there, too, made it mislabel more (benchmarks.clinic).
    """
    flags = truth.vouched
    example = make_example(
        rgb, flags > 0, (flags & ARTERY > 0, flags & VEIN > 0), truth.disc or evidence.disc, Sampling()
    )
    frame, layers = example.frame, example.layers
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
